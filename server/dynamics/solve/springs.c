/* Newton's method on a piecewise quadratic: solve with the rows that push, and see which do then. */
#include "server/dynamics/solve/system.h"

enum {
    /* The next step starts from this one's rows, so a few that still flicker do no harm. */
    MOST_PASSES = 8
};

/* Returns whether any changed by more than the tolerance. */
static bool choose_rows(cz_system *system, double tolerance)
{
    bool changed = false;
    for (size_t i = 0; i < system->rows.count; i++) {
        cz_constraint *row = &system->rows.items[i];
        if (row->idle) {
            continue;
        }
        double excess = cz_constraint_value(row, system->changes.items) - row->bound;
        bool active = row->equality || excess > 0;
        row->impulse = row->active && active ? excess / row->softness : 0;
        /* A stiff row that pulls does so with much force and little excess. */
        double felt = row->active
                          ? -excess / (row->softness * system->nodes.items[row->nodes[0]].mass.row[0].x)
                          : excess;
        changed |= active != row->active && felt > tolerance;
        row->active = active;
    }
    return changed;
}

cz_solving cz_solve_by_springs(cz_system *system, double tolerance)
{
    cz_vec3 *right = cz_allocate(system->nodes.count, sizeof *right);
    cz_solving outcome = right ? CZ_UNSETTLED : CZ_NO_MEMORY;
    for (int pass = 0; outcome == CZ_UNSETTLED && pass < MOST_PASSES; pass++) {
        for (size_t node = 0; node < system->nodes.count; node++) {
            right[node] = system->nodes.items[node].impulse;
        }
        for (size_t i = 0; i < system->rows.count; i++) {
            cz_constraint *row = &system->rows.items[i];
            row->active |= row->equality;
            if (row->active) {
                cz_constraint_spread(row, row->bound / row->softness, right);
            }
        }
        if (!cz_system_factor(system, true)) {
            outcome = CZ_NO_MEMORY;
        } else {
            bool converged = cz_system_solve(system, right, system->changes.items, tolerance);
            outcome = !choose_rows(system, tolerance) && converged ? CZ_SOLVED : CZ_UNSETTLED;
        }
    }
    cz_free(right);
    return outcome;
}
