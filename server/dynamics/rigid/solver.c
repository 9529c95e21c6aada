#include "server/dynamics/rigid/solver.h"

#include <stddef.h>

#include "server/base/sort.h"
#include "server/dynamics/rigid/press.h"

/* How many of a spring's leading numbers a substep changes, and how many a single point or a patch uses. */
enum {
    CHANGING_VALUES = offsetof(cz_spring, axes) / sizeof(double),
    POINT_VALUES = offsetof(cz_spring, gaps) / sizeof(double) + 1,
    PATCH_VALUES = sizeof(cz_spring) / sizeof(double)
};

bool cz_solver_start(cz_solver *solver, const cz_timing *timing)
{
    solver->timing = *timing;
    solver->movers.count = solver->springs.count = solver->links.count = solver->kicked.count = 0;
    solver->substep = 0;
    return cz_array_push(&solver->movers, (cz_mover){0});
}

cz_mover *cz_solver_add_mover(cz_solver *solver)
{
    return cz_array_reserve(&solver->movers, solver->movers.count + 1)
               ? &solver->movers.items[solver->movers.count++]
               : NULL;
}

cz_spring *cz_solver_add_spring(cz_solver *solver, cz_id a, cz_id b, uint32_t mover_a, uint32_t mover_b)
{
    uint32_t index = (uint32_t)solver->springs.count;
    if (!cz_array_reserve(&solver->springs, index + 1) ||
        !cz_array_push(&solver->links, (cz_link){a, b, {mover_a, mover_b}, index, 0})) {
        return NULL;
    }
    return &solver->springs.items[solver->springs.count++];
}

static bool put_in_order(cz_solver *solver)
{
    cz_link *links = solver->links.items;
    for (size_t i = 1; i < solver->links.count; i++) {
        if (cz_pair_order(links[i - 1].a, links[i - 1].b, links[i].a, links[i].b) > 0) {
            return cz_sort(links, solver->links.count, sizeof *links, 2);
        }
    }
    return true;
}

bool cz_solver_brace(cz_solver *solver)
{
    if (!put_in_order(solver) || !cz_array_reserve(&solver->kicked, solver->movers.count)) {
        return false;
    }
    cz_mover *movers = solver->movers.items;
    for (size_t i = 0; i < solver->links.count; i++) {
        const cz_link *link = &solver->links.items[i];
        for (int end = 0; end < 2; end++) {
            if (movers[link->movers[end]].own) {
                cz_spring_count(&solver->springs.items[link->spring], end, &movers[link->movers[end]]);
            }
        }
    }
    for (uint32_t i = 0; i < solver->movers.count; i++) {
        if (movers[i].springs) {
            cz_mover_brace(&movers[i]);
            solver->kicked.items[solver->kicked.count] = i;
            solver->kicked.count += movers[i].role == CZ_ROLE_DYNAMIC;
        }
    }
    return true;
}

static double *lane_values(const cz_solver *solver, size_t lane)
{
    return (double *)&solver->blocks.items[lane / CZ_LANES].pressed + lane % CZ_LANES;
}

static void put_lane(cz_solver *solver, size_t lane, const cz_spring *spring, const uint32_t *movers,
                     size_t count)
{
    double *values = lane_values(solver, lane);
    for (size_t i = 0; i < count; i++) {
        values[i * CZ_LANES] = ((const double *)spring)[i];
    }
    for (int end = 0; end < 2; end++) {
        solver->blocks.items[lane / CZ_LANES].movers[end][lane % CZ_LANES] = movers[end];
    }
}

static size_t blocks_for(size_t springs)
{
    return (springs + CZ_LANES - 1) / CZ_LANES;
}

bool cz_solver_pack(cz_solver *solver)
{
    size_t patches = 0;
    for (size_t i = 0; i < solver->springs.count; i++) {
        patches += cz_spring_is_patch(&solver->springs.items[i]);
    }
    solver->point_blocks = blocks_for(solver->springs.count - patches);
    size_t blocks = solver->point_blocks + blocks_for(patches);
    if (!cz_array_reserve(&solver->blocks, blocks)) {
        return false;
    }
    solver->blocks.count = blocks;
    size_t next[2] = {0, solver->point_blocks * CZ_LANES};
    const cz_mover *movers = solver->movers.items;
    for (size_t i = 0; i < solver->links.count; i++) {
        cz_link *link = &solver->links.items[i];
        cz_spring *spring = &solver->springs.items[link->spring];
        cz_spring_tune(spring, &movers[link->movers[0]].stance, &movers[link->movers[1]].stance,
                       &solver->timing);
        bool patch = cz_spring_is_patch(spring);
        link->lane = (uint32_t)next[patch]++;
        put_lane(solver, link->lane, spring, link->movers, patch ? PATCH_VALUES : POINT_VALUES);
    }
    for (int patch = 0; patch < 2; patch++) {
        for (; next[patch] % CZ_LANES; next[patch]++) {
            put_lane(solver, next[patch], &(cz_spring){0}, (uint32_t[2]){0}, PATCH_VALUES);
        }
    }
    return true;
}

void cz_solver_substep(cz_solver *solver)
{
    cz_pressing work = {solver->blocks.items, solver->point_blocks, solver->blocks.count,
                        solver->movers.items, &solver->timing,      solver->substep++ == 0};
#if CZ_HAS_AVX2
    (cz_simd_enabled() ? cz_press_avx2 : cz_press_portable)(&work);
#else
    cz_press_portable(&work);
#endif
    for (size_t i = 0; i < solver->kicked.count; i++) {
        cz_mover_kick(&solver->movers.items[solver->kicked.items[i]], solver->timing.substep);
    }
}

void cz_solver_unpack(cz_solver *solver)
{
    cz_mover *movers = solver->movers.items;
    for (size_t i = 0; i < solver->links.count; i++) {
        const cz_link *link = &solver->links.items[i];
        cz_spring *spring = &solver->springs.items[link->spring];
        const double *values = lane_values(solver, link->lane);
        for (size_t value = 0; value < CHANGING_VALUES; value++) {
            ((double *)spring)[value] = values[value * CZ_LANES];
        }
        for (int end = 0; end < 2; end++) {
            movers[link->movers[end]].disturbed |= movers[link->movers[!end]].stance.restless > 0;
            movers[link->movers[end]].supported |= spring->pressed > 0;
        }
    }
}

void cz_solver_free(cz_solver *solver)
{
    cz_array_free(&solver->movers);
    cz_array_free(&solver->springs);
    cz_array_free(&solver->links);
    cz_array_free(&solver->kicked);
    cz_array_free(&solver->blocks);
}
