#include "server/dynamics/rigid/solver.h"

#include <string.h>

#include "server/base/sort.h"
#include "server/dynamics/rigid/blocks.h"

#if CZ_HAS_AVX2
#define CHOSEN_BUILD(name) (cz_simd_enabled() ? name##_avx2 : name##_portable)
#else
#define CHOSEN_BUILD(name) name##_portable
#endif

bool cz_solver_start(cz_solver *solver, const cz_timing *timing)
{
    solver->timing = *timing;
    solver->movers.count = solver->links.count = solver->kicked.count = 0;
    solver->blows.list.count = 0;
    for (cz_action_kind kind = 0; kind < CZ_SPRING_KINDS; kind++) {
        solver->blocks[kind].springs = 0;
    }
    solver->shuffled = false;
    solver->substep = 0;
    return cz_array_push(&solver->movers, (cz_mover){0});
}

cz_mover *cz_solver_add_mover(cz_solver *solver)
{
    return cz_array_reserve(&solver->movers, solver->movers.count + 1)
               ? &solver->movers.items[solver->movers.count++]
               : NULL;
}

/* A vector that straddles two cache lines costs twice as much to load. */
static bool make_room(cz_blocks *blocks, cz_action_kind kind)
{
    size_t used = cz_blocks_count(blocks) * cz_block_size(kind);
    size_t skipped = blocks->first ? (size_t)(blocks->first - blocks->memory.items) : 0;
    if (!cz_array_reserve(&blocks->memory, used + cz_block_size(kind) + sizeof(cz_lanes))) {
        return false;
    }
    blocks->first = blocks->memory.items + -(uintptr_t)blocks->memory.items % sizeof(cz_lanes);
    if (blocks->first != blocks->memory.items + skipped) {
        memmove(blocks->first, blocks->memory.items + skipped, used);
    }
    return true;
}

CZ_INLINE void put_values(double *lane, const cz_spring *spring, size_t count)
{
#pragma GCC unroll 64
    for (size_t i = 0; i < count; i++) {
        lane[i * CZ_LANES] = ((const double *)spring)[i];
    }
}

static bool append(cz_blocks *blocks, cz_action_kind kind, const uint32_t *movers, const cz_spring *spring)
{
    size_t lane = blocks->springs % CZ_LANES;
    if (lane == 0 && !make_room(blocks, kind)) {
        return false;
    }
    cz_spring_block *block = cz_block_at(blocks, kind, blocks->springs++ / CZ_LANES);
    block->movers[0][lane] = movers[0];
    block->movers[1][lane] = movers[1];
    double *values = (double *)&block->pressed + lane;
    if (kind == CZ_ACTION_POINT) {
        put_values(values, spring, CZ_POINT_VALUES);
    } else if (kind == CZ_ACTION_PATCH) {
        put_values(values, spring, CZ_PATCH_VALUES);
    } else {
        put_values(values, spring, CZ_SITE_VALUES);
    }
    return true;
}

bool cz_solver_add(cz_solver *solver, cz_id a, cz_id b, const uint32_t *movers, const cz_action *action)
{
    cz_action_kind kind = (cz_action_kind)action->kind;
    if (solver->links.count) {
        cz_link last = solver->links.items[solver->links.count - 1];
        solver->shuffled |= cz_pair_order(last.a, last.b, a, b) > 0;
    }
    if (kind == CZ_ACTION_BLOW) {
        return cz_array_push(&solver->links, (cz_link){a, b, (uint32_t)solver->blows.list.count, kind}) &&
               cz_array_push(&solver->blows.list,
                             cz_blow_start(&action->blow, a, b, movers, &solver->timing));
    }
    return cz_array_push(&solver->links, (cz_link){a, b, (uint32_t)solver->blocks[kind].springs, kind}) &&
           append(&solver->blocks[kind], kind, movers, &action->spring);
}

CZ_INLINE const cz_spring_block *get_values(const cz_solver *solver, const cz_link *link, cz_spring *spring,
                                            size_t count)
{
    const cz_spring_block *block =
        cz_block_at(&solver->blocks[link->kind], link->kind, link->lane / CZ_LANES);
    const double *lane = (const double *)&block->pressed + link->lane % CZ_LANES;
    for (size_t i = 0; i < count; i++) {
        ((double *)spring)[i] = lane[i * CZ_LANES];
    }
    return block;
}

void cz_solver_read(const cz_solver *solver, size_t index, cz_action *action)
{
    const cz_link *link = &solver->links.items[index];
    *action = (cz_action){.kind = link->kind, .spring = {0}};
    if (link->kind == CZ_ACTION_BLOW) {
        action->blow = solver->blows.list.items[link->lane].blow;
    } else {
        get_values(solver, link, &action->spring, cz_spring_values(link->kind));
    }
}

/* Forces are added in the order of their pairs, whichever worker leads those. */
static bool put_in_order(cz_solver *solver)
{
    size_t count = solver->links.count;
    struct {
        cz_id a, b;
        uint64_t index;
    } *order = cz_allocate(count, sizeof *order);
    for (size_t i = 0; order && i < count; i++) {
        order[i].a = solver->links.items[i].a;
        order[i].b = solver->links.items[i].b;
        order[i].index = i;
    }
    cz_blocks *sorted = solver->spare_blocks;
    for (cz_action_kind kind = 0; kind < CZ_SPRING_KINDS; kind++) {
        sorted[kind].springs = 0;
    }
    __typeof__(solver->blows.list) blows = {0};
    bool done = order && cz_sort(order, count, sizeof *order, 2);
    for (size_t i = 0; done && i < count; i++) {
        cz_link *link = &solver->links.items[order[i].index];
        if (link->kind == CZ_ACTION_BLOW) {
            done = cz_array_push(&blows, solver->blows.list.items[link->lane]);
            link->lane = (uint32_t)blows.count - 1;
            continue;
        }
        cz_spring spring;
        const cz_spring_block *block = get_values(solver, link, &spring, cz_spring_values(link->kind));
        uint32_t movers[2] = {block->movers[0][link->lane % CZ_LANES],
                              block->movers[1][link->lane % CZ_LANES]};
        link->lane = (uint32_t)sorted[link->kind].springs;
        done = append(&sorted[link->kind], link->kind, movers, &spring);
    }
    cz_free(order);
    cz_array_free(&solver->blows.list);
    solver->blows.list = blows;
    for (cz_action_kind kind = 0; kind < CZ_SPRING_KINDS; kind++) {
        cz_blocks old = solver->blocks[kind];
        solver->blocks[kind] = sorted[kind];
        sorted[kind] = old;
    }
    return done;
}

bool cz_solver_brace(cz_solver *solver)
{
    if ((solver->shuffled && !put_in_order(solver)) ||
        !cz_array_reserve(&solver->kicked, solver->movers.count)) {
        return false;
    }
    static const cz_spring idle;
    for (cz_action_kind kind = 0; kind < CZ_SPRING_KINDS; kind++) {
        while (solver->blocks[kind].springs % CZ_LANES) {
            append(&solver->blocks[kind], kind, (uint32_t[2]){0}, &idle);
        }
    }
    cz_mover *movers = solver->movers.items;
    CHOSEN_BUILD(cz_count)(solver->blocks, movers);
    if (!cz_blows_count(&solver->blows, movers, solver->movers.count)) {
        return false;
    }
    for (uint32_t i = 0; i < solver->movers.count; i++) {
        if (movers[i].own && movers[i].springs) {
            cz_mover_brace(&movers[i]);
            solver->kicked.items[solver->kicked.count] = i;
            solver->kicked.count += movers[i].role == CZ_ROLE_DYNAMIC;
        }
    }
    return true;
}

void cz_solver_substep(cz_solver *solver)
{
    bool first = solver->substep++ == 0;
    if (first) {
        CHOSEN_BUILD(cz_tune)(solver->blocks, solver->movers.items, &solver->timing);
    }
    CHOSEN_BUILD(cz_press)(solver->blocks, solver->movers.items, &solver->timing, first);
    if (solver->blows.list.count) {
        cz_blows_strike(&solver->blows, solver->movers.items, &solver->timing, solver->substep - 1);
    }
    for (size_t i = 0; i < solver->kicked.count; i++) {
        cz_mover_kick(&solver->movers.items[solver->kicked.items[i]], solver->timing.substep);
    }
}

void cz_solver_finish(cz_solver *solver)
{
    cz_blows_finish(&solver->blows, solver->movers.items, &solver->timing);
    for (cz_action_kind kind = 0; kind < CZ_SPRING_KINDS; kind++) {
        for (size_t i = 0; i < solver->blocks[kind].springs; i++) {
            const cz_spring_block *block = cz_block_at(&solver->blocks[kind], kind, i / CZ_LANES);
            cz_mover *a = &solver->movers.items[block->movers[0][i % CZ_LANES]];
            cz_mover *b = &solver->movers.items[block->movers[1][i % CZ_LANES]];
            bool pressed = block->pressed[i % CZ_LANES] > 0;
            a->disturbed |= b->stance.restless > 0;
            b->disturbed |= a->stance.restless > 0;
            a->supported |= pressed;
            b->supported |= pressed;
        }
    }
}

void cz_solver_keep(const cz_solver *solver, size_t index, cz_bond *bond)
{
    const cz_link *link = &solver->links.items[index];
    if (link->kind == CZ_ACTION_BLOW) {
        cz_vec3 impulse = solver->blows.list.items[link->lane].impulse;
        *bond = (cz_bond){.mean_force = cz_scale(impulse, 1 / solver->timing.dt), .near = 1};
        return;
    }
    cz_spring spring;
    get_values(solver, link, &spring, CZ_OUTCOME_VALUES);
    cz_spring_keep(&spring, &solver->timing, bond);
}

double cz_solver_landing(const cz_solver *solver, size_t index)
{
    const cz_link *link = &solver->links.items[index];
    return link->kind == CZ_ACTION_BLOW ? solver->blows.list.items[link->lane].landed : CZ_OUT_OF_REACH;
}

void cz_solver_free(cz_solver *solver)
{
    cz_array_free(&solver->movers);
    cz_array_free(&solver->links);
    cz_array_free(&solver->kicked);
    cz_array_free(&solver->blows.list);
    cz_array_free(&solver->blows.debts);
    for (cz_action_kind kind = 0; kind < CZ_SPRING_KINDS; kind++) {
        cz_array_free(&solver->blocks[kind].memory);
        cz_array_free(&solver->spare_blocks[kind].memory);
    }
}
