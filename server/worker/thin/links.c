#include "server/worker/thin/links.h"

#include <inttypes.h>

#include "server/worker/kinds/deformed.h"
#include "server/worker/kinds/thin.h"
#include "server/worker/migration.h"

void cz_links_begin(cz_share *share)
{
    cz_thin_tick *tick = &share->thin;
    tick->in_world = false;
    tick->ties.count = tick->links.count = tick->islanders.count = tick->gathered.count = 0;
    tick->bodies.count = tick->pairs.count = tick->others.count = tick->islands.count = 0;
    cz_id_map_free(&tick->islander_of_id);
}

static bool queue(cz_thin_tick *tick, cz_thin_links *own, cz_thin_link link)
{
    return cz_array_push(own, link) && cz_array_push(&tick->outgoing, link);
}

bool cz_links_announce(cz_share *share, const cz_body *body)
{
    const cz_thin *thin = cz_body_thin(body);
    share->thin.in_world = true;
    cz_id last = 0;
    for (size_t i = 0; thin->pins && i < thin->vertex_count; i++) {
        cz_id anchor = thin->pins[i].anchor;
        if (anchor && anchor != last &&
            !queue(&share->thin, &share->thin.ties, (cz_thin_link){body->id, share->rank, anchor, 0})) {
            return false;
        }
        last = anchor ? anchor : last;
    }
    return true;
}

cz_status cz_links_take(cz_share *share, const cz_pb_exchange *exchange, cz_error *error)
{
    cz_thin_links *kept = exchange->phase == CZ_PHASE(BOUNDS) ? &share->thin.ties : &share->thin.links;
    for (size_t i = 0; 4 * i < exchange->n_links; i++) {
        cz_thin_link link = ((const cz_thin_link *)exchange->links)[i];
        if (!link.thin || !link.other || link.thin_holder >= share->ranks ||
            link.other_holder >= share->ranks) {
            return cz_fail(error, CZ_ERROR_PROTOCOL, "a peer's link names no body, or no worker");
        }
        CZ_NEED(cz_array_push(kept, link));
    }
    return CZ_OK;
}

/* The first of a link is thin, and if both are it has the lower id. */
static bool link_with(cz_share *share, cz_id thin, uint64_t holder, const cz_body *other)
{
    cz_thin_link link = other->thin && other->id < thin
                            ? (cz_thin_link){other->id, other->holder, thin, holder}
                            : (cz_thin_link){thin, holder, other->id, other->holder};
    return queue(&share->thin, &share->thin.links, link);
}

static uint32_t held_anchor(const cz_share *share, const cz_thin_link *tie)
{
    uint32_t slot = cz_body_find(&share->bodies, tie->other);
    return slot != CZ_NONE && cz_share_holds(share, slot) ? slot : CZ_NONE;
}

/* A sensor is pulled by a cable like any other. */
static bool follows_its_ties(const cz_body *anchor)
{
    return anchor->thin || cz_body_role(anchor) != CZ_ROLE_FIXED;
}

cz_status cz_links_find(cz_share *share, cz_error *error)
{
    const cz_body *records = share->bodies.records.items;
    for (size_t i = 0; i < share->overlaps.count; i++) {
        cz_overlap overlap = share->overlaps.items[i];
        bool first_is_thin = records[overlap.slots[0]].thin;
        const cz_body *thin = &records[overlap.slots[!first_is_thin]];
        const cz_body *other = &records[overlap.slots[first_is_thin]];
        CZ_NEED(!(thin->thin && thin->joins && other->joins && cz_share_pairs_them(share, thin, other)) ||
                link_with(share, thin->id, thin->holder, other));
    }
    for (size_t i = 0; i < share->thin.ties.count; i++) {
        const cz_thin_link *tie = &share->thin.ties.items[i];
        uint32_t slot = held_anchor(share, tie);
        CZ_NEED(slot == CZ_NONE || !follows_its_ties(&records[slot]) ||
                link_with(share, tie->thin, tie->thin_holder, &records[slot]));
    }
    return CZ_OK;
}

/* CZ_NONE when memory has run out. */
static uint32_t islander_of(cz_thin_tick *tick, cz_id id, uint64_t holder)
{
    uint32_t index = cz_id_map_get(&tick->islander_of_id, id);
    if (index != CZ_NONE) {
        return index;
    }
    index = (uint32_t)tick->islanders.count;
    return cz_array_push(&tick->islanders, (cz_islander){id, (uint32_t)holder, index, false}) &&
                   cz_id_map_put(&tick->islander_of_id, id, index)
               ? index
               : CZ_NONE;
}

static uint32_t find_root(cz_islander *all, uint32_t index)
{
    while (all[index].parent != index) {
        index = all[index].parent = all[all[index].parent].parent;
    }
    return index;
}

static bool unite(cz_thin_tick *tick)
{
    for (size_t i = 0; i < tick->links.count; i++) {
        const cz_thin_link *link = &tick->links.items[i];
        uint32_t thin = islander_of(tick, link->thin, link->thin_holder);
        if (thin == CZ_NONE || islander_of(tick, link->other, link->other_holder) == CZ_NONE) {
            return false;
        }
        tick->islanders.items[thin].thin = true;
    }
    cz_islander *all = tick->islanders.items;
    for (size_t i = 0; i < tick->links.count; i++) {
        uint32_t a = find_root(all, cz_id_map_get(&tick->islander_of_id, tick->links.items[i].thin));
        uint32_t b = find_root(all, cz_id_map_get(&tick->islander_of_id, tick->links.items[i].other));
        bool a_stays = !all[b].thin || all[a].id < all[b].id;
        all[a_stays ? b : a].parent = a_stays ? a : b;
    }
    for (uint32_t i = 0; i < tick->islanders.count; i++) {
        all[i].parent = find_root(all, i);
    }
    return true;
}

static uint32_t host_of(const cz_thin_tick *tick, const cz_islander *body)
{
    return tick->islanders.items[body->parent].holder;
}

/* An anchor that stays where it is held is a guest of its island's worker, near its bounds or not. */
static bool lend_anchors(cz_share *share)
{
    const cz_thin_tick *tick = &share->thin;
    for (size_t i = 0; i < tick->ties.count; i++) {
        const cz_thin_link *tie = &tick->ties.items[i];
        uint32_t index = cz_id_map_get(&tick->islander_of_id, tie->thin);
        uint32_t host =
            index == CZ_NONE ? (uint32_t)tie->thin_holder : host_of(tick, &tick->islanders.items[index]);
        uint32_t slot = held_anchor(share, tie);
        if (slot != CZ_NONE && host != share->rank && !follows_its_ties(&share->bodies.records.items[slot]) &&
            !cz_share_want(share, slot, host)) {
            return false;
        }
    }
    return true;
}

static void keep_held(const cz_share *share, cz_indices *slots)
{
    size_t kept = 0;
    for (size_t i = 0; i < slots->count; i++) {
        slots->items[kept] = slots->items[i];
        kept += cz_share_holds(share, slots->items[i]);
    }
    slots->count = kept;
}

/* What publishing began for the bodies that have left, their new holder finishes. */
static void forget_departed(cz_share *share)
{
    keep_held(share, &share->forces.prepared);
    keep_held(share, &share->trails.changed);
    keep_held(share, &share->borderers);
    size_t kept = 0;
    for (size_t i = 0; i < share->pairs.proposals.count; i++) {
        cz_proposal with_itself = share->pairs.proposals.items[i];
        share->pairs.proposals.items[kept] = with_itself;
        kept += cz_share_holds(share, with_itself.slot_a);
    }
    share->pairs.proposals.count = kept;
}

static cz_status misplaced(cz_id id, cz_error *error)
{
    return cz_fail(error, CZ_ERROR_PROTOCOL, "a link has body %" PRIu64 " on the wrong worker", id);
}

cz_status cz_links_join(cz_share *share, bool *gathering, cz_error *error)
{
    cz_thin_tick *tick = &share->thin;
    CZ_NEED(unite(tick) && lend_anchors(share));
    *gathering = false;
    for (size_t i = 0; i < tick->islanders.count; i++) {
        const cz_islander *body = &tick->islanders.items[i];
        uint32_t host = host_of(tick, body);
        uint32_t slot = cz_body_find(&share->bodies, body->id);
        bool held = slot != CZ_NONE && cz_share_holds(share, slot);
        CZ_TRY(held == (body->holder == share->rank) ? CZ_OK : misplaced(body->id, error));
        *gathering |= host != body->holder;
        if (held && host != share->rank) {
            CZ_NEED(cz_array_push(&share->peers[host].migrants, slot) &&
                    cz_array_push(&tick->gathered, body->id) && cz_array_push(&tick->gathered, host));
        } else if (slot != CZ_NONE && host != share->rank) {
            share->bodies.records.items[slot].holder = host;
        }
    }
    if (*gathering) {
        CZ_TRY(cz_migration_send(share, CZ_PHASE(GATHER), error));
        forget_departed(share);
    }
    return CZ_OK;
}

cz_status cz_links_welcome(cz_share *share, cz_error *error)
{
    const cz_thin_tick *tick = &share->thin;
    for (size_t i = 0; i < tick->islanders.count; i++) {
        const cz_islander *islander = &tick->islanders.items[i];
        if (host_of(tick, islander) != share->rank || islander->holder == share->rank) {
            continue;
        }
        uint32_t slot = cz_body_find(&share->bodies, islander->id);
        CZ_TRY(slot != CZ_NONE && cz_share_holds(share, slot) ? CZ_OK : misplaced(islander->id, error));
        const cz_body *body = &share->bodies.records.items[slot];
        bool changed = body->changed_tick == share->tick;
        CZ_NEED((!body->deformed || cz_form_prepare(share, slot)) &&
                (!changed || body->motion != CZ_MOTION_KINEMATIC ||
                 (body->matter && cz_array_push(&share->forces.prepared, slot))) &&
                (!changed || !share->trails.sweeping || cz_array_push(&share->trails.changed, slot)));
    }
    return CZ_OK;
}

void cz_thin_tick_free(cz_thin_tick *tick)
{
    cz_array_free(&tick->outgoing);
    cz_array_free(&tick->ties);
    cz_array_free(&tick->links);
    cz_id_map_free(&tick->islander_of_id);
    cz_array_free(&tick->islanders);
    cz_array_free(&tick->gathered);
    cz_array_free(&tick->bodies);
    cz_array_free(&tick->pairs);
    cz_array_free(&tick->others);
    cz_array_free(&tick->motions);
    cz_array_free(&tick->islands);
    cz_array_free(&tick->footings);
    cz_id_map_free(&tick->first_footing);
    cz_array_free(&tick->parts);
    cz_array_free(&tick->vertices);
}
