#include "server/worker/zones.h"

#include "proto/placement.h"
#include "proto/validate.h"
#include "server/base/sort.h"
#include "server/worker/audience.h"
#include "server/worker/kinds/deformed.h"
#include "server/worker/kinds/dynamic.h"
#include "server/worker/kinds/thin.h"
#include "server/worker/thin/links.h"
#include "server/worker/trails.h"

enum {
    READ_AHEAD = 12
};

bool cz_zones_place(cz_share *share, uint32_t slot)
{
    cz_body *body = &share->bodies.records.items[slot];
    cz_proxy *proxy = &share->bodies.proxies.items[slot];
    bool gridded = cz_body_can_pair(body) && body->motion != CZ_MOTION_STATIC;
    bool same_cells = false;
    if (!cz_grid_place(&share->grid, slot, proxy, gridded, &same_cells)) {
        return false;
    }
    body->inland &= same_cells;
    body->wide = cz_body_can_pair(body) && proxy->cells.span[0] == 0;
    return !body->wide || cz_wide_place(&share->wide, &share->bodies, slot);
}

/* A body's bounds are queued for a peer once, and are then the last in its list. */
static bool is_queued(const cz_peer *peer, uint32_t slot)
{
    return peer->bounds.count && peer->bounds.items[peer->bounds.count - 1] == slot;
}

static bool queue_bounds(cz_share *share, uint32_t slot, uint32_t rank)
{
    cz_body *body = &share->bodies.records.items[slot];
    cz_peer *peer = &share->peers[rank];
    if (rank == share->rank || is_queued(peer, slot)) {
        return true;
    }
    body->audience = cz_audience_with(body->audience, rank);
    return cz_array_push(&peer->bounds, slot) && (!body->wide || cz_array_push(&peer->poses, slot));
}

static bool is_inland(const cz_share *share, const cz_cells *cells)
{
    cz_key_range keys = cz_cells_keys(cells);
    return cz_placement_rank_has(share->placement, share->rank, keys.least) &&
           cz_placement_rank_has(share->placement, share->rank, keys.greatest);
}

static bool tell_peers(cz_share *share, uint32_t slot)
{
    cz_body *body = &share->bodies.records.items[slot];
    const cz_cells *cells = &share->bodies.proxies.items[slot].cells;
    uint64_t old_audience = body->audience;
    if (body->inland && !old_audience) {
        return true;
    }
    body->audience = 0;
    body->inland = cells->span[0] > 0 && is_inland(share, cells);
    for (uint32_t rank = 0; body->wide && rank < share->ranks; rank++) {
        if (!queue_bounds(share, slot, rank)) {
            return false;
        }
    }
    int32_t cell[3] = {cells->low[0], cells->low[1], cells->low[2]};
    for (bool more = cells->span[0] > 0 && !body->inland; more; more = cz_cells_next(cells, cell)) {
        if (!queue_bounds(share, slot, cz_placement_rank_of_cell(share->placement, cz_cell_key(cell)))) {
            return false;
        }
    }
    uint32_t told[CZ_MAX_WORKERS];
    for (uint32_t i = cz_audience_list(old_audience, share->ranks, told); i-- > 0;) {
        cz_peer *peer = &share->peers[told[i]];
        if (told[i] == share->rank || is_queued(peer, slot)) {
            continue;
        }
        cz_form_withdraw(share, body, told[i]);
        if (!cz_array_push(&peer->withdrawn, body->id)) {
            return false;
        }
    }
    return !body->audience || body->motion == CZ_MOTION_STATIC || cz_array_push(&share->borderers, slot);
}

/* Starts to load a body and its proxy, and returns the next touched one. */
static inline uint32_t fetch_touched(const cz_body_table *bodies, uint32_t slot)
{
    cz_body_fetch_whole(bodies, slot);
    return slot == CZ_NONE ? slot : cz_bits_next(&bodies->touched, slot + 1);
}

cz_status cz_zones_publish(cz_share *share, cz_error *error)
{
    double world_margin = share->placement->settings->margin;
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_BOUNDS);
    uint32_t coming = cz_bits_next(&share->bodies.touched, 0);
    for (int i = 0; i < READ_AHEAD; i++) {
        coming = fetch_touched(&share->bodies, coming);
    }
    CZ_EACH_BIT (slot, &share->bodies.touched) {
        coming = fetch_touched(&share->bodies, coming);
        cz_body *body = &share->bodies.records.items[slot];
        if (body->holder != share->rank) {
            continue;
        }
        share->meter.spent.work += CZ_WORK_OF_A_BODY;
        cz_bits_set(&share->bodies.published, slot, true);
        cz_bits_set(&share->bodies.unchanged, slot, body->changed_tick != share->tick);
        CZ_NEED(!body->deformed || cz_form_prepare(share, slot));
        double reach = cz_body_reach(body, world_margin);
        cz_dop *bounds = &share->bodies.proxies.items[slot].bounds;
        body->joins = !body->sensor && (body->thin || cz_body_role(body) != CZ_ROLE_FIXED);
        if (body->thin) {
            CZ_NEED(cz_links_announce(share, body) &&
                    (body->changed_tick != share->tick || cz_thin_prepare(share, slot, reach, bounds)));
        } else if (body->changed_tick == share->tick && cz_share_has_forces(share)) {
            CZ_TRY(cz_dynamic_prepare(share, slot, &share->forces.timing, error));
            cz_dynamic_bounds(body, reach, &share->forces.timing, bounds);
            body->snug = false;
        } else if (body->changed_tick == share->tick) {
            cz_dynamic_forget_drift(body);
            cz_geometry_bounds(body->geometry, &body->pose, reach, &body->hint, bounds);
            body->snug = true;
        }
        CZ_NEED(!share->trails.sweeping || body->changed_tick != share->tick ||
                cz_trail_cover(share, slot, reach, bounds));
        CZ_NEED(cz_zones_place(share, slot) && (share->ranks == 1 || tell_peers(share, slot)));
    }
    return CZ_OK;
}

static bool push_two(cz_words *words, uint64_t first, uint64_t second)
{
    return cz_array_push(words, first) && cz_array_push(words, second);
}

static bool propose(cz_share *share, cz_overlap overlap)
{
    const cz_body *records = share->bodies.records.items;
    bool first_leads = cz_body_leads(&records[overlap.slots[0]], &records[overlap.slots[1]]);
    uint32_t lead_slot = overlap.slots[!first_leads];
    uint32_t other_slot = overlap.slots[first_leads];
    const cz_body *lead = &records[lead_slot];
    const cz_body *other = &records[other_slot];
    if (!cz_filters_pass(lead, other)) {
        return true;
    }
    bool proposed =
        lead->holder == share->rank
            ? cz_array_push(&share->pairs.proposals, cz_proposal_of(&share->bodies, lead_slot, other_slot))
            : push_two(&share->peers[lead->holder].pairs, lead->id, other->id);
    /* Every worker has a wide body's pose, but not its vertices. */
    if (!proposed || other->holder == lead->holder || (other->wide && !other->deformed)) {
        return proposed;
    }
    return other->holder == share->rank
               ? cz_share_want(share, other_slot, lead->holder)
               : push_two(&share->peers[other->holder].wanted, other->id, lead->holder);
}

static bool is_pair(const void *context, cz_overlap overlap)
{
    const cz_share *share = context;
    const cz_body *records = share->bodies.records.items;
    return cz_share_pairs_them(share, &records[overlap.slots[0]], &records[overlap.slots[1]]);
}

cz_status cz_zones_sweep(cz_share *share, cz_error *error)
{
    cz_body_table *bodies = &share->bodies;
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_OVERLAPS);
    CZ_EACH_BIT (slot, &bodies->touched) {
        CZ_NEED(cz_bits_has(&bodies->published, slot) || cz_share_holds(share, slot) ||
                cz_zones_place(share, slot));
    }
    cz_overlaps *overlaps = &share->overlaps;
    cz_quota quota = {&bodies->touched, &bodies->unchanged, is_pair, share, share->placement->max_pairs, 0};
    overlaps->count = 0;
    CZ_NEED(cz_grid_sweep(&share->grid, bodies->proxies.items, &quota, overlaps) &&
            cz_wide_sweep(&share->wide, bodies, share->autonomy ? CZ_NONE : share->rank, &quota, overlaps));
    bool spent = share->grid.overfull || cz_quota_is_spent(&quota, overlaps);
    CZ_TRY(cz_validate_pair_count(spent ? UINT64_MAX : 0, quota.limit, error));
    share->counted_overlaps = quota.counted;
    share->meter.spent.work += CZ_WORK_OF_A_PAIR * overlaps->count;
    return CZ_OK;
}

cz_status cz_zones_propose(cz_share *share, cz_error *error)
{
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_OVERLAPS);
    const cz_body_table *bodies = &share->bodies;
    const cz_overlaps *overlaps = &share->overlaps;
    for (size_t i = 0; i < overlaps->count; i++) {
        const cz_overlap *coming = &overlaps->items[CZ_MIN(i + READ_AHEAD, overlaps->count - 1)];
        for (int side = 0; side < 2; side++) {
            __builtin_prefetch(&bodies->records.items[coming->slots[side]].id);
            __builtin_prefetch(&bodies->records.items[coming->slots[side]].holder);
        }
        CZ_NEED(propose(share, overlaps->items[i]));
    }
    return CZ_OK;
}

cz_status cz_zones_answer(cz_share *share, cz_error *error)
{
    cz_words *wanted = &share->wanted;
    CZ_NEED(cz_sort(wanted->items, wanted->count, sizeof *wanted->items, 1));
    for (size_t i = 0; i < wanted->count; i++) {
        uint32_t rank = (uint32_t)(wanted->items[i] >> 32);
        uint32_t slot = (uint32_t)wanted->items[i];
        if (i == 0 || wanted->items[i] != wanted->items[i - 1]) {
            cz_body *body = &share->bodies.records.items[slot];
            body->audience = cz_audience_with(body->audience, rank);
            CZ_NEED(cz_array_push(&share->peers[rank].poses, slot));
        }
    }
    wanted->count = 0;
    return CZ_OK;
}
