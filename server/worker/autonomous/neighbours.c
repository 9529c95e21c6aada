#include "server/worker/autonomous/neighbours.h"

#include <inttypes.h>

#include "proto/placement.h"
#include "server/worker/guests.h"
#include "server/worker/kinds/deformed.h"
#include "server/worker/kinds/dynamic.h"

/* Bounds cover a body's own step, the one before, and this many of the world's periods more: for the sake of
 * a slower partner, and of the time that news takes. */
#define PERIODS_AHEAD 3

/* On this clock an audience has a bit for every 64th rank. */
static uint64_t audience_bit(uint32_t rank)
{
    return UINT64_C(1) << (rank % 64);
}

static void tell(cz_share *share, uint32_t slot, uint32_t rank)
{
    share->autonomy->tracks.items[slot].unwanted &= ~audience_bit(rank);
    share->bodies.records.items[slot].audience |= audience_bit(rank);
    cz_bits_set(&share->autonomy->neighbours[rank].changed, slot, true);
}

static void refresh_bounds(cz_share *share, cz_body *body, cz_dop *bounds)
{
    cz_timing timing = cz_autonomy_timing(share, cz_body_period(share, body));
    double reach = cz_body_reach(body, share->placement->settings->margin);
    cz_dynamic_bounds(body, reach, &timing, bounds);
    if (body->motion != CZ_MOTION_STATIC) {
        cz_dop_stretch(bounds, cz_scale(body->twist.velocity, -timing.dt));
        cz_dop_stretch(bounds, cz_scale(body->twist.velocity,
                                        PERIODS_AHEAD * CZ_MAX(timing.dt, share->placement->settings->dt)));
    }
}

static uint64_t hosts_of(const cz_share *share, const cz_body *body, const cz_dop *bounds)
{
    cz_cells cells = body->motion == CZ_MOTION_STATIC ? (cz_cells){0} : cz_grid_cells(&share->grid, bounds);
    uint64_t hosts = cells.span[0] ? 0 : UINT64_MAX;
    int32_t cell[3] = {cells.low[0], cells.low[1], cells.low[2]};
    for (bool more = cells.span[0] > 0; more; more = cz_cells_next(&cells, cell)) {
        hosts |= audience_bit(cz_placement_rank_of_cell(share->placement, cz_cell_key(cell)));
    }
    return hosts;
}

/* A wish to be spared waits until the body is touched, when any agent that still needs it will say so again.
 */
static bool choose_audience(cz_share *share, uint32_t slot)
{
    cz_body *body = &share->bodies.records.items[slot];
    cz_track *track = &share->autonomy->tracks.items[slot];
    uint64_t before = body->audience;
    body->audience =
        cz_body_can_pair(body)
            ? (before & ~track->unwanted) | hosts_of(share, body, &share->bodies.proxies.items[slot].bounds)
            : 0;
    track->unwanted = 0;
    for (uint32_t rank = 0; rank < share->ranks; rank++) {
        cz_neighbour *neighbour = &share->autonomy->neighbours[rank];
        uint64_t bit = rank == share->rank ? 0 : audience_bit(rank);
        cz_bits_set(&neighbour->changed, slot, body->audience & bit);
        if ((before & ~body->audience & bit) && !cz_array_push(&neighbour->withdrawn, body->id)) {
            return false;
        }
        if (before & ~body->audience & bit) {
            cz_form_withdraw(share, body, rank);
        }
    }
    return true;
}

bool cz_neighbours_note_touched(cz_share *share)
{
    cz_body_table *bodies = &share->bodies;
    CZ_EACH_BIT (slot, &bodies->touched) {
        cz_body *body = &bodies->records.items[slot];
        bool held = body->holder == share->rank;
        if (held && body->changed_tick == share->tick) {
            refresh_bounds(share, body, &bodies->proxies.items[slot].bounds);
            cz_bits_set(&share->autonomy->unreported, slot, true);
        }
        /* One that has been removed still has its audience. */
        if (share->ranks > 1 && (held || body->audience) && !choose_audience(share, slot)) {
            return false;
        }
    }
    return true;
}

/* The key of a request about a body, for a rank or for CZ_MAX_WORKERS, which stands for none. */
static bool is_first_asked(cz_neighbour *neighbour, cz_id id, uint32_t rank, bool *first)
{
    uint64_t key = id * (CZ_MAX_WORKERS + 1) + rank;
    *first = cz_id_map_get(&neighbour->asked, key) == CZ_NONE;
    return !*first || cz_id_map_put(&neighbour->asked, key, 0);
}

static bool introduce(cz_share *share, const cz_body *body, uint32_t rank)
{
    cz_neighbour *holder = &share->autonomy->neighbours[body->holder];
    bool first = false;
    return is_first_asked(holder, body->id, rank, &first) &&
           (!first || (cz_array_push(&holder->wanted, body->id) && cz_array_push(&holder->wanted, rank)));
}

/* Every worker has the static bodies, and finds its own bodies' pairs with them. */
static bool propose(cz_share *share, const uint32_t *slots)
{
    cz_body_table *bodies = &share->bodies;
    bool second_is_ours = cz_share_holds(share, slots[1]);
    uint32_t our_slot = slots[second_is_ours];
    uint32_t their_slot = slots[!second_is_ours];
    const cz_body *ours = &bodies->records.items[our_slot];
    const cz_body *theirs = &bodies->records.items[their_slot];
    bool both_move = ours->motion != CZ_MOTION_STATIC && theirs->motion != CZ_MOTION_STATIC;
    if (!cz_filters_pass(ours, theirs)) {
        return true;
    }
    if (ours->holder != share->rank) {
        return !both_move || ours->holder == theirs->holder ||
               (introduce(share, ours, theirs->holder) && introduce(share, theirs, ours->holder));
    }
    if (theirs->holder != share->rank) {
        if (ours->motion == CZ_MOTION_STATIC) {
            return true;
        }
        cz_bits_set(&bodies->posed, their_slot, cz_bits_has(&bodies->touched, their_slot));
        share->autonomy->tracks.items[our_slot].unwanted &=
            both_move ? ~audience_bit(theirs->holder) : UINT64_MAX;
        if (both_move && !(ours->audience & audience_bit(theirs->holder))) {
            tell(share, our_slot, theirs->holder);
        }
    }
    return cz_array_push(&share->pairs.proposals, cz_proposal_of(bodies, our_slot, their_slot));
}

bool cz_neighbours_propose(cz_share *share)
{
    for (size_t i = 0; i < share->overlaps.count; i++) {
        if (!propose(share, share->overlaps.items[i].slots)) {
            return false;
        }
    }
    CZ_EACH_BIT (slot, &share->bodies.touched) {
        const cz_body *body = &share->bodies.records.items[slot];
        if (body->holder == share->rank && body->deformed && !cz_form_prepare(share, slot)) {
            return false;
        }
        if (body->holder == share->rank || !body->listed || body->wide ||
            cz_bits_has(&share->bodies.posed, slot)) {
            continue;
        }
        cz_neighbour *holder = &share->autonomy->neighbours[body->holder];
        bool first = false;
        if (!is_first_asked(holder, body->id, CZ_MAX_WORKERS, &first) ||
            (first && !cz_array_push(&holder->unwanted, body->id))) {
            return false;
        }
    }
    return true;
}

static bool write_bodies(cz_message *message, const cz_share *share, const cz_indices *slots)
{
    cz_pb_exchange *exchange = message->note->exchange;
    exchange->bounds = cz_guests_write_bounds(message, &share->bodies, slots);
    exchange->poses = cz_guests_write_poses(message, share, slots);
    if (!exchange->bounds || !exchange->poses || !CZ_ROOM(message, exchange->poses, times, slots->count)) {
        return false;
    }
    for (size_t i = 0; i < slots->count; i++) {
        CZ_PUT(exchange->poses, times, cz_autonomy_time_of(share, slots->items[i]));
    }
    return true;
}

static bool write_news(cz_message *message, cz_share *share, uint32_t rank)
{
    cz_neighbour *neighbour = &share->autonomy->neighbours[rank];
    cz_indices slots = {0};
    bool written = true;
    CZ_EACH_BIT (slot, &neighbour->changed) {
        cz_bits_set(&neighbour->changed, slot, false);
        written &= !cz_share_holds(share, slot) || cz_array_push(&slots, slot);
    }
    cz_pb_exchange *exchange = message->note->exchange;
    written = written && write_bodies(message, share, &slots) &&
              cz_forms_send(message, share, &slots, rank, &exchange->forms) &&
              CZ_COPY(message, exchange, withdrawn, neighbour->withdrawn.items, neighbour->withdrawn.count) &&
              CZ_COPY(message, exchange, wanted, neighbour->wanted.items, neighbour->wanted.count) &&
              CZ_COPY(message, exchange, unwanted, neighbour->unwanted.items, neighbour->unwanted.count);
    cz_array_free(&slots);
    neighbour->withdrawn.count = neighbour->wanted.count = neighbour->unwanted.count = 0;
    cz_id_map_free(&neighbour->asked);
    neighbour->unacknowledged = neighbour->greeted = true;
    return written;
}

static cz_status send_to(cz_share *share, uint32_t rank, bool news, cz_error *error)
{
    cz_message *message = cz_share_note(share, CZ_NOTE(EXCHANGE));
    cz_pb_exchange *exchange = message ? CZ_PART(message, exchange) : NULL;
    if (exchange) {
        message->note->exchange = exchange;
        CZ_SET(exchange, news, news);
        CZ_SET(exchange, revision, share->world_revision);
    }
    bool written = exchange && (!news || write_news(message, share, rank));
    return cz_share_send(share, share->placement->workers[rank], message, written, error);
}

cz_status cz_neighbours_send(cz_share *share, cz_error *error)
{
    for (uint32_t rank = 0; rank < share->ranks; rank++) {
        const cz_neighbour *neighbour = &share->autonomy->neighbours[rank];
        if (rank != share->rank && !neighbour->unacknowledged &&
            (!neighbour->greeted || neighbour->withdrawn.count || neighbour->asked.count ||
             cz_bits_next(&neighbour->changed, 0) != CZ_NONE)) {
            CZ_TRY(send_to(share, rank, true, error));
        }
    }
    return CZ_OK;
}

cz_status cz_neighbours_hear(cz_share *share, cz_node from, cz_message *note, cz_error *error)
{
    uint32_t rank = cz_placement_rank_of_node(share->placement, from);
    const cz_pb_exchange *exchange = note->note->exchange;
    if (rank == CZ_NONE || rank == share->rank ||
        (exchange->news && share->autonomy->neighbours[rank].waiting)) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "worker %" PRIu32 " spoke out of turn", from);
    }
    if (!exchange->news) {
        share->autonomy->neighbours[rank].unacknowledged = false;
        return CZ_OK;
    }
    if (!exchange->bounds || !exchange->poses || exchange->poses->n_ids != exchange->bounds->n_ids ||
        exchange->poses->n_times != exchange->poses->n_ids) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "worker %" PRIu32 " sent bounds without poses", from);
    }
    share->autonomy->neighbours[rank].waiting = cz_message_retain(note);
    return CZ_OK;
}

static void withdraw(cz_share *share, uint32_t slot)
{
    share->bodies.records.items[slot].listed = false;
    cz_body_touch(&share->bodies, slot);
}

/* This worker may be ahead of the sender, and have replaced the body or removed its shape. */
static cz_status take_body(cz_share *share, uint32_t rank, const cz_pb_exchange *exchange, size_t row,
                           cz_error *error)
{
    const cz_pb_poses *poses = exchange->poses;
    if (cz_id_map_get(&share->shapes.entry_of_id, poses->shapes[row]) == CZ_NONE) {
        return CZ_OK;
    }
    uint32_t slot = cz_body_find_or_make(&share->bodies, poses->ids[row]);
    CZ_NEED(slot != CZ_NONE && cz_autonomy_cover(share));
    cz_body *body = &share->bodies.records.items[slot];
    if (body->holder == share->rank) {
        return CZ_OK;
    }
    cz_track *track = &share->autonomy->tracks.items[slot];
    bool known = body->listed && body->holder == rank && body->shape == poses->shapes[row] &&
                 body->motion == (uint8_t)poses->motions[row];
    if (!known || poses->times[row] > track->time) {
        *track = (cz_track){.earlier_time = known ? track->time : INFINITY,
                            .earlier_pose = body->pose,
                            .earlier_twist = body->twist};
    }
    track->time = poses->times[row];
    uint64_t reset_tick = known ? body->reset_tick : share->tick;
    body->holder = rank;
    cz_guest_take_bounds(&share->bodies, slot, exchange->bounds, row);
    CZ_TRY(cz_guest_take_pose(share, slot, poses, row, error));
    body->changed_tick = share->tick;
    body->reset_tick = reset_tick;
    return CZ_OK;
}

static uint32_t held_slot(const cz_share *share, cz_id id)
{
    uint32_t slot = cz_body_find(&share->bodies, id);
    return slot != CZ_NONE && cz_share_holds(share, slot) ? slot : CZ_NONE;
}

static cz_status take_news(cz_share *share, uint32_t rank, const cz_pb_exchange *exchange, cz_error *error)
{
    for (size_t i = 0; i < exchange->n_withdrawn; i++) {
        uint32_t slot = cz_body_find(&share->bodies, exchange->withdrawn[i]);
        if (slot != CZ_NONE && share->bodies.records.items[slot].holder == rank) {
            withdraw(share, slot);
        }
    }
    for (size_t row = 0; row < exchange->poses->n_ids; row++) {
        CZ_TRY(take_body(share, rank, exchange, row, error));
    }
    CZ_TRY(cz_forms_take(share, rank, exchange, error));
    for (size_t i = 0; i < exchange->n_unwanted; i++) {
        uint32_t slot = held_slot(share, exchange->unwanted[i]);
        /* Beyond 64 workers a bit stands for several, and stays. */
        if (slot != CZ_NONE && share->ranks <= 64) {
            share->autonomy->tracks.items[slot].unwanted |= audience_bit(rank);
        }
    }
    for (size_t i = 0; i < exchange->n_wanted; i += 2) {
        uint32_t slot = held_slot(share, exchange->wanted[i]);
        uint64_t wanting = exchange->wanted[i + 1];
        if (slot != CZ_NONE && wanting < share->ranks && wanting != share->rank) {
            tell(share, slot, (uint32_t)wanting);
        }
    }
    return CZ_OK;
}

cz_status cz_neighbours_take(cz_share *share, cz_error *error)
{
    for (uint32_t rank = 0; rank < share->ranks; rank++) {
        cz_neighbour *neighbour = &share->autonomy->neighbours[rank];
        if (neighbour->waiting && neighbour->waiting->note->exchange->revision <= share->world_revision) {
            CZ_TRY(take_news(share, rank, neighbour->waiting->note->exchange, error));
            cz_message_release(neighbour->waiting);
            neighbour->waiting = NULL;
            neighbour->heard = true;
            CZ_TRY(send_to(share, rank, false, error));
        }
    }
    return CZ_OK;
}

void cz_neighbour_free(cz_neighbour *neighbour)
{
    cz_message_release(neighbour->waiting);
    cz_array_free(&neighbour->changed);
    cz_array_free(&neighbour->withdrawn);
    cz_array_free(&neighbour->wanted);
    cz_array_free(&neighbour->unwanted);
    cz_id_map_free(&neighbour->asked);
}
