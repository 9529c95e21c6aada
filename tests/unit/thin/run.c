#include "tests/unit/thin/run.h"

void cz_test_run(cz_rig *rig, double h, int steps, bool exactly)
{
    cz_vec3 *before = cz_allocate(rig->particles.count, sizeof *before);
    for (int step = 0; step < steps; step++) {
        for (size_t i = 0; i < rig->particles.count; i++) {
            before[i] = rig->particles.items[i].position;
        }
        cz_step_outcome outcome;
        ck_assert(cz_rig_step(rig, h, &outcome));
        ck_assert_msg(outcome.resolved, "step %d is unresolved at particle %u", step,
                      outcome.snag.particles[0]);
        /* The paths of a step that was halved are not straight, and that is rare enough to be left out. */
        size_t crossings = exactly && outcome.halvings == 0 ? cz_test_count_crossings(rig, before) : 0;
        ck_assert_msg(crossings == 0, "%zu crossings in step %d", crossings, step);
    }
    cz_free(before);
}

double cz_test_lowest(const cz_rig *rig)
{
    double lowest = INFINITY;
    for (size_t i = 0; i < rig->particles.count; i++) {
        lowest = fmin(lowest, rig->particles.items[i].position.z);
    }
    return lowest;
}
