/* The step alone, with no world around it. The ways are the two detectors. */
#include <stdlib.h>
#include <string.h>

#include "server/dynamics/thin/rig.h"
#include "tests/bench/thin/engine.h"

struct thin_engine {
    thin_stage *stage;
};

thin_engine *thin_engine_open(thin_stage *stage, const char *way)
{
    bool tracked = strcmp(way, "tracked") == 0;
    if (!tracked && strcmp(way, "exact") != 0) {
        bench_fail("unknown way '%s'; expected exact or tracked", way);
    }
    stage->rig->detector = tracked ? CZ_DETECTOR_TRACKED : CZ_DETECTOR_EXACT;
    thin_engine *engine = bench_allocate(1, sizeof *engine);
    engine->stage = stage;
    return engine;
}

void thin_engine_step(thin_engine *engine)
{
    cz_step_outcome outcome;
    if (!cz_rig_step(engine->stage->rig, engine->stage->step, &outcome)) {
        bench_fail("out of memory");
    }
    if (!outcome.resolved) {
        bench_fail("a step is unresolved at particle %u", outcome.snag.particles[0]);
    }
}

void thin_engine_read_positions(thin_engine *engine)
{
    const thin_stage *stage = engine->stage;
    for (size_t i = 0; i < stage->point_count; i++) {
        memcpy(stage->points[i].position, &stage->rig->particles.items[i].position, sizeof(cz_vec3));
    }
}

void thin_engine_close(thin_engine *engine)
{
    free(engine);
}
