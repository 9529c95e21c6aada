#include "server/collision/cavity/mobile.h"

#include <inttypes.h>
#include <string.h>

#include "server/collision/cavity/flood.h"
#include "server/collision/cavity/glide.h"
#include "server/collision/cavity/locate.h"

enum {
    /* Freeing one edge may foul the next. */
    MOST_FREEING_PASSES = 8,
    /* The first push that is tried on an edge is the length of it that is in the wall, over this. */
    LEAST_PUSH = 64
};

cz_vec3 cz_bead_home(const cz_mobile *mobile, const cz_bead *bead)
{
    const uint32_t *ends = mobile->wiring->edges.items + 2 * bead->edge;
    cz_vec3 first = mobile->motes.items[ends[0]].berth.position;
    return cz_add_scaled(first, cz_sub(mobile->motes.items[ends[1]].berth.position, first), bead->ratio);
}

/* The first triangle that a wall passes through, or CZ_NONE. */
static uint32_t find_pierced_face(cz_walker *walker, const cz_mobile *mobile)
{
    const cz_indices *triangles = &mobile->wiring->triangles;
    for (size_t i = 0; mobile->rules.tracking == CZ_TRACKING_FACES && i < triangles->count; i += 3) {
        const cz_mote *motes = mobile->motes.items;
        const uint32_t *corners = triangles->items + i;
        cz_piercing found;
        if (motes[corners[0]].berth.state != CZ_BURIED &&
            cz_flood(walker, &motes[corners[0]].berth, motes[corners[1]].berth.position,
                     motes[corners[2]].berth.position, &found)) {
            return (uint32_t)(i / 3);
        }
    }
    return CZ_NONE;
}

static size_t tracked_edge_count(const cz_mobile *mobile)
{
    return mobile->rules.tracking >= CZ_TRACKING_EDGES ? mobile->wiring->edges.count / 2 : 0;
}

static cz_status check_placing(cz_walker *walker, cz_mobile *mobile, const cz_vec3 *positions,
                               cz_error *error)
{
    cz_mote *motes = mobile->motes.items;
    for (size_t i = 0; i < mobile->motes.count; i++) {
        motes[i].velocity = (cz_vec3){0, 0, 0};
        if (!cz_cavity_locate(walker, positions[i], i ? &motes[i - 1].berth : NULL, &motes[i].berth)) {
            return cz_fail_at(error, CZ_ERROR_CONFLICT, i,
                              "vertex %zu, at (%g, %g, %g) in the cavity, is in a wall or outside", i,
                              positions[i].x, positions[i].y, positions[i].z);
        }
    }
    for (size_t edge = 0; edge < tracked_edge_count(mobile); edge++) {
        const uint32_t *ends = mobile->wiring->edges.items + 2 * edge;
        cz_piercing found;
        if (!cz_edge_is_clear(walker, &motes[ends[0]].berth, &motes[ends[1]].berth, &found)) {
            const cz_tile *tile = cz_dart_tile(walker->cavity, found.wall);
            return cz_fail_at(error, CZ_ERROR_CONFLICT, ends[0],
                              "the edge from vertex %" PRIu32 " to %" PRIu32
                              " passes through a wall, at face %d of cell %" PRIu32,
                              ends[0], ends[1], tile->face, tile->cell);
        }
    }
    uint32_t pierced = find_pierced_face(walker, mobile);
    if (pierced != CZ_NONE) {
        return cz_fail_at(error, CZ_ERROR_CONFLICT, mobile->wiring->triangles.items[3 * pierced],
                          "a wall passes through triangle %" PRIu32, pierced);
    }
    return CZ_OK;
}

cz_status cz_mobile_place(cz_walker *walker, cz_mobile *mobile, const cz_vec3 *positions, cz_error *error)
{
    CZ_NEED(cz_array_reserve(&mobile->motes, mobile->wiring->rest.count));
    mobile->motes.count = mobile->wiring->rest.count;
    mobile->beads.count = 0;
    mobile->snagged = false;
    cz_status status = check_placing(walker, mobile, positions, error);
    mobile->motes.count = status == CZ_OK ? mobile->motes.count : 0;
    CZ_NEED(!walker->out_of_memory);
    return status;
}

/* A bead goes once it is back in line, and the edge is clear without it. */
static bool straighten(const cz_runner *runner)
{
    if (runner->mote->berth.state == CZ_BURIED ||
        !cz_runner_glide(runner, cz_bead_home(runner->mobile, &runner->mobile->beads.items[runner->bead]))) {
        return false;
    }
    const cz_berth *before = &cz_runner_partner(runner, 0).mote->berth;
    const cz_berth *after = &cz_runner_partner(runner, 1).mote->berth;
    cz_piercing found;
    return before->state != CZ_BURIED && after->state != CZ_BURIED &&
           cz_edge_is_clear(runner->walker, before, after, &found) &&
           !cz_flood(runner->walker, before, runner->mote->berth.position, after->position, &found);
}

void cz_mobile_move(cz_walker *walker, cz_mobile *mobile, const cz_vec3 *targets)
{
    for (uint32_t vertex = 0; vertex < mobile->motes.count; vertex++) {
        cz_mote *mote = &mobile->motes.items[vertex];
        if (vertex + 2 * CZ_BERTHS_AHEAD < mobile->motes.count) {
            cz_berths_fetch(walker->cavity, &mote[CZ_BERTHS_AHEAD].berth, &mote[2 * CZ_BERTHS_AHEAD].berth);
        }
        if (mote->berth.state == CZ_BURIED) {
            mote->velocity = (cz_vec3){0, 0, 0};
        } else {
            cz_runner_glide(&(cz_runner){walker, mobile, mote, vertex, CZ_NONE}, targets[vertex]);
        }
    }
    for (uint32_t i = 0; i < mobile->beads.count;) {
        cz_bead *bead = &mobile->beads.items[i];
        if (straighten(&(cz_runner){walker, mobile, &bead->mote, CZ_NONE, i})) {
            memmove(bead, bead + 1, (--mobile->beads.count - i) * sizeof *bead);
        } else {
            i++;
        }
    }
}

/* Moves a particle whatever its edges meet. What it slides on is recorded only for a vertex. */
static void shove(cz_walker *walker, cz_mobile *mobile, cz_mote *mote, uint32_t vertex, cz_vec3 goal)
{
    size_t first = mobile->bumps.count;
    bool free = cz_runner_glide(&(cz_runner){walker, mobile, mote, CZ_NONE, CZ_NONE}, goal);
    mobile->bumps.count = free || vertex == CZ_NONE ? first : mobile->bumps.count;
    for (size_t i = first; i < mobile->bumps.count; i++) {
        mobile->bumps.items[i].kind = CZ_BUMP_PUSHED;
        mobile->bumps.items[i].vertex = vertex;
        mobile->bumps.items[i].time = 0;
    }
}

static void find_again(cz_walker *walker, cz_mobile *mobile, cz_mote *mote, uint32_t vertex)
{
    cz_vec3 position = mote->berth.position;
    cz_berth_restart(walker, &mote->berth);
    if (mote->berth.state == CZ_BURIED) {
        mobile->snagged = true;
    } else {
        shove(walker, mobile, mote, vertex, position);
    }
}

typedef enum freeing {
    WAS_CLEAR,
    PUSHED_CLEAR,
    STUCK
} freeing;

/* Pushes both ends away from a ridge that has come through the edge, twice as far at each try. */
static freeing free_edge(cz_walker *walker, cz_mobile *mobile, cz_mote *const *ends, bool may_push)
{
    const cz_cavity *cavity = walker->cavity;
    cz_piercing found;
    if (ends[0]->berth.state == CZ_BURIED || ends[1]->berth.state == CZ_BURIED) {
        return STUCK;
    }
    if (cz_edge_is_clear(walker, &ends[0]->berth, &ends[1]->berth, &found)) {
        return WAS_CLEAR;
    }
    cz_vec3 away = {0, 0, 0};
    double buried_share = 1;
    for (int k = 0; k < 2; k++) {
        cz_berth clone = ends[k]->berth;
        cz_vec3 far = ends[1 - k]->berth.position;
        cz_dart wall;
        if (cz_walk(walker, &clone, far, &wall) == CZ_WALK_COLLISION) {
            away = cz_add(away, cz_dart_normal(cavity, wall));
            buried_share -= cz_walk_time(cavity, clone.position, far, wall);
        }
    }
    cz_vec3 edge = cz_sub(ends[1]->berth.position, ends[0]->berth.position);
    double length = cz_length(edge);
    away = cz_direction_of(cz_add_scaled(away, edge, -cz_dot(away, edge) / cz_dot(edge, edge)));
    double push = fmax(buried_share * length / LEAST_PUSH, cavity->skin);
    while (may_push && !cz_vec3_is_zero(away) && push <= length) {
        cz_mote tried[2] = {*ends[0], *ends[1]};
        for (int k = 0; k < 2; k++) {
            shove(walker, mobile, &tried[k], CZ_NONE, cz_add_scaled(tried[k].berth.position, away, push));
        }
        if (cz_edge_is_clear(walker, &tried[0].berth, &tried[1].berth, &found)) {
            *ends[0] = tried[0];
            *ends[1] = tried[1];
            return PUSHED_CLEAR;
        }
        push *= 2;
    }
    return STUCK;
}

/* Returns whether any was pushed. */
static bool free_edges(cz_walker *walker, cz_mobile *mobile, bool may_push, bool *stuck)
{
    bool pushed = false;
    size_t bead = 0;
    *stuck = false;
    for (size_t edge = 0; edge < tracked_edge_count(mobile); edge++) {
        const uint32_t *ends = mobile->wiring->edges.items + 2 * edge;
        cz_mote *last = &mobile->motes.items[ends[1]];
        for (cz_mote *piece[2] = {&mobile->motes.items[ends[0]]}; piece[0] != last; piece[0] = piece[1]) {
            bool has_bead = bead < mobile->beads.count && mobile->beads.items[bead].edge == edge;
            piece[1] = has_bead ? &mobile->beads.items[bead++].mote : last;
            freeing result = free_edge(walker, mobile, piece, may_push);
            pushed |= result == PUSHED_CLEAR;
            *stuck |= result == STUCK;
        }
    }
    return pushed;
}

void cz_mobile_follow(cz_walker *walker, cz_mobile *mobile)
{
    mobile->snagged = false;
    for (uint32_t vertex = 0; vertex < mobile->motes.count; vertex++) {
        find_again(walker, mobile, &mobile->motes.items[vertex], vertex);
    }
    for (size_t i = 0; i < mobile->beads.count; i++) {
        find_again(walker, mobile, &mobile->beads.items[i].mote, CZ_NONE);
    }
    bool stuck = false;
    for (int pass = 0;
         mobile->motes.count && free_edges(walker, mobile, pass < MOST_FREEING_PASSES, &stuck);) {
        pass++;
    }
    mobile->snagged |= stuck || (mobile->motes.count && find_pierced_face(walker, mobile) != CZ_NONE);
}

static bool reseat(cz_walker *walker, cz_berth *berth)
{
    const cz_cavity *cavity = walker->cavity;
    if (berth->cell >= cavity->cells.count || cavity->cells.items[berth->cell].tile_count == 0) {
        return false;
    }
    cz_vec3 position = berth->position;
    cz_dart wall;
    if (cavity->cells.items[berth->cell].obstacle) {
        *berth = (cz_berth){position, berth->cell, CZ_NONE, CZ_BURIED};
        return true;
    }
    *berth = cz_berth_at_centre(cavity, berth->cell);
    return cz_walk(walker, berth, position, &wall) != CZ_WALK_COLLISION;
}

bool cz_mobile_reseat(cz_walker *walker, cz_mobile *mobile)
{
    bool agrees = true;
    for (size_t i = 0; agrees && i < mobile->motes.count; i++) {
        agrees = reseat(walker, &mobile->motes.items[i].berth);
    }
    for (size_t i = 0; agrees && i < mobile->beads.count; i++) {
        agrees = reseat(walker, &mobile->beads.items[i].mote.berth);
    }
    return agrees;
}

void cz_mobile_free(cz_mobile *mobile)
{
    cz_array_free(&mobile->motes);
    cz_array_free(&mobile->beads);
    cz_array_free(&mobile->bumps);
}
