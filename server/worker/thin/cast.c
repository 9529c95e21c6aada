#include "server/worker/thin/cast.h"

#include <stdlib.h>

#include "server/base/sort.h"

/* A body that is struck may fly off this many times as fast as what struck it. */
#define REBOUND 2

static int compare_two_words(const void *a, const void *b)
{
    const uint64_t *first = a;
    const uint64_t *second = b;
    return cz_pair_order(first[0], first[1], second[0], second[1]);
}

uint32_t cz_island_find(const cz_island *island, cz_id id)
{
    const uint64_t key[] = {island->bodies->root, id};
    const cz_cast_body *body =
        bsearch(key, island->bodies, island->body_count, sizeof *body, compare_two_words);
    const cz_cast_other *other =
        !body && island->other_count
            ? bsearch(key, island->others, island->other_count, sizeof *other, compare_two_words)
            : NULL;
    return body    ? (uint32_t)(body - island->bodies)
           : other ? (uint32_t)(island->body_count + (size_t)(other - island->others))
                   : CZ_NONE;
}

cz_status cz_cast_drop_sewn_pairs(cz_share *share, cz_error *error)
{
    cz_thin_links *ties = &share->thin.ties;
    const cz_body *records = share->bodies.records.items;
    if (ties->count == 0) {
        return CZ_OK;
    }
    cz_words sewn = {0};
    bool listed = true;
    for (size_t i = 0; listed && i < ties->count; i++) {
        const cz_thin_link *tie = &ties->items[i];
        listed = cz_array_push(&sewn, CZ_MIN(tie->thin, tie->other)) &&
                 cz_array_push(&sewn, CZ_MAX(tie->thin, tie->other));
    }
    listed = listed && cz_sort(sewn.items, ties->count, sizeof(cz_id[2]), 2);
    size_t kept = 0;
    for (size_t i = 0; listed && i < share->pairs.proposals.count; i++) {
        cz_proposal pair = share->pairs.proposals.items[kept] = share->pairs.proposals.items[i];
        const cz_body *a = &records[pair.slot_a];
        const cz_body *b = &records[pair.slot_b];
        kept += !(a->thin && b->thin && a->holder == b->holder &&
                  bsearch(&pair, sewn.items, ties->count, sizeof(cz_id[2]), compare_two_words));
    }
    share->pairs.proposals.count = listed ? kept : 0;
    cz_array_free(&sewn);
    CZ_NEED(listed);
    return CZ_OK;
}

/* The rest that return a bool are false when memory has run out. */

static bool add_other(cz_share *share, const cz_body *thin, uint32_t slot, bool tied)
{
    cz_cast_other other = {cz_thin_root_of(&share->thin, thin->id), share->bodies.records.items[slot].id,
                           slot, tied};
    return cz_array_push(&share->thin.others, other);
}

static bool add_anchors(cz_share *share, const cz_body *body)
{
    const cz_thin *thin = cz_body_thin(body);
    for (size_t i = 0; thin->pins && i < thin->vertex_count; i++) {
        uint32_t slot = thin->pins[i].anchor ? cz_body_find(&share->bodies, thin->pins[i].anchor) : CZ_NONE;
        bool known =
            slot != CZ_NONE && (cz_share_holds(share, slot) || cz_bits_has(&share->bodies.posed, slot));
        const cz_body *anchor = known ? &share->bodies.records.items[slot] : NULL;
        if (anchor && !anchor->thin &&
            (!add_other(share, body, slot, true) ||
             (cz_body_sleeps(anchor) && !cz_array_push(&share->pairs.let_go, slot)))) {
            return false;
        }
    }
    return true;
}

/* A thin body is touched on every tick, so all its pairs are due, and it leads those with any other kind. */
static bool list_all(cz_share *share)
{
    cz_thin_tick *tick = &share->thin;
    const cz_body *records = share->bodies.records.items;
    CZ_EACH_BIT (slot, &share->bodies.touched) {
        cz_body *body = &share->bodies.records.items[slot];
        if (body->thin && body->holder == share->rank &&
            !(cz_thin_equip(body) &&
              cz_array_push(&tick->bodies, (cz_cast_body){cz_thin_root_of(tick, body->id), body->id, slot, 0,
                                                          CZ_NO_FEATURE, 0}) &&
              add_anchors(share, body))) {
            return false;
        }
    }
    for (size_t i = 0; tick->bodies.count && i < share->pairs.due.count; i++) {
        uint32_t index = share->pairs.due.items[i];
        const cz_proposal *pair = &share->pairs.pairs.items[index].bodies;
        bool a_is_own = records[pair->slot_a].thin && cz_share_holds(share, pair->slot_a);
        const cz_body *thin = &records[a_is_own ? pair->slot_a : pair->slot_b];
        uint32_t other = a_is_own ? pair->slot_b : pair->slot_a;
        bool meets = thin->thin && thin->holder == share->rank &&
                     (pair->a == pair->b || !(thin->sensor || records[other].sensor));
        if (meets && !(cz_array_push(&tick->pairs, (cz_cast_pair){cz_thin_root_of(tick, thin->id), index}) &&
                       (records[other].thin || add_other(share, thin, other, false)))) {
            return false;
        }
    }
    return cz_sort(tick->bodies.items, tick->bodies.count, sizeof(cz_cast_body), 2) &&
           cz_sort(tick->pairs.items, tick->pairs.count, sizeof(cz_cast_pair), 2);
}

static bool settle_others(cz_thin_tick *tick)
{
    if (!cz_sort(tick->others.items, tick->others.count, sizeof(cz_cast_other), 2)) {
        return false;
    }
    cz_cast_other *all = tick->others.items;
    size_t kept = 0;
    for (size_t i = 0; i < tick->others.count; i++) {
        if (kept && compare_two_words(&all[kept - 1], &all[i]) == 0) {
            all[kept - 1].tied |= all[i].tied;
        } else {
            all[kept++] = all[i];
        }
    }
    tick->others.count = kept;
    return true;
}

/* Replaces the islands. */
static bool divide(cz_thin_tick *tick)
{
    tick->islands.count = 0;
    if (!settle_others(tick) || !cz_array_reserve(&tick->motions, tick->others.count + 1) ||
        !cz_array_reserve(&tick->others, 1) || !cz_array_reserve(&tick->pairs, 1)) {
        return false;
    }
    for (size_t body = 0, other = 0, pair = 0; body < tick->bodies.count;) {
        cz_island island = {tick->bodies.items + body, tick->others.items + other,
                            tick->motions.items + other, tick->pairs.items + pair, .stepped = false};
        cz_id root = island.bodies->root;
        for (; body < tick->bodies.count && tick->bodies.items[body].root == root; body++) {
            island.body_count++;
        }
        for (; other < tick->others.count && tick->others.items[other].root == root; other++) {
            island.other_count++;
        }
        for (; pair < tick->pairs.count && tick->pairs.items[pair].root == root; pair++) {
            island.pair_count++;
        }
        if (!cz_array_push(&tick->islands, island)) {
            return false;
        }
    }
    return true;
}

static double speed_of(const cz_body *body)
{
    cz_twist twist = cz_body_twist(body);
    double lever = cz_geometry_diameter(body->geometry);
    return body->motion == CZ_MOTION_STATIC
               ? 0
               : cz_length(twist.velocity) + (isinf(lever) ? 0 : cz_length(twist.spin) * lever / 2);
}

static double top_speed(const cz_share *share, const cz_island *island)
{
    double most = 0;
    for (size_t i = 0; island->body_count > 1 && i < island->body_count; i++) {
        most = fmax(most, cz_thin_top_speed(cz_body_thin(cz_island_body(share, island, i))));
    }
    for (size_t i = 0; i < island->other_count; i++) {
        most = fmax(most, speed_of(cz_island_other(share, island, i)));
    }
    return most;
}

/* What strikes a body may throw it out of its bounds, where it has no pairs. Every worker has the static
 * bodies, so those at least are found there, but for one whose vertices only its pairs bring. */
static bool add_walls(cz_share *share, const cz_cast_body *own, double reach)
{
    const cz_body *records = share->bodies.records.items;
    const cz_dop *bounds = &share->bodies.proxies.items[own->slot].bounds;
    cz_extent around = cz_extent_grow((cz_extent){{bounds->low[0], bounds->low[1], bounds->low[2]},
                                                  {bounds->high[0], bounds->high[1], bounds->high[2]}},
                                      reach);
    bool added = cz_wide_find_static(&share->wide, &share->bodies, around.low, around.high);
    for (size_t i = 0; added && i < share->wide.found.count; i++) {
        const cz_body *wall = &records[share->wide.found.items[i]];
        added = wall->deformed || wall->sensor || !cz_share_pairs_them(share, &records[own->slot], wall) ||
                add_other(share, &records[own->slot], share->wide.found.items[i], false);
    }
    return added;
}

static bool add_all_walls(cz_share *share)
{
    cz_thin_tick *tick = &share->thin;
    CZ_ARRAY(double) reaches = {0};
    bool added = true;
    for (size_t i = 0; added && i < tick->islands.count; i++) {
        added = cz_array_push(&reaches,
                              REBOUND * share->forces.timing.dt * top_speed(share, &tick->islands.items[i]));
    }
    for (size_t i = 0; added && i < reaches.count; i++) {
        const cz_island *island = &tick->islands.items[i];
        for (size_t k = 0; added && reaches.items[i] > 0 && k < island->body_count; k++) {
            added = add_walls(share, &island->bodies[k], reaches.items[i]);
        }
    }
    cz_array_free(&reaches);
    return added;
}

cz_status cz_cast_islands(cz_share *share, cz_error *error)
{
    cz_thin_tick *tick = &share->thin;
    CZ_NEED(list_all(share) && divide(tick) && add_all_walls(share) && divide(tick));
    return CZ_OK;
}
