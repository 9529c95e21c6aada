#include "server/worker/exchange.h"

#include <inttypes.h>

#include "proto/placement.h"
#include "server/worker/forces/crossings.h"
#include "server/worker/forces/waking.h"
#include "server/worker/guests.h"
#include "server/worker/state.h"

/* Only what the phase's own work queued is there to be written. */
static bool write_exchange(cz_message *message, const cz_share *share, uint32_t rank)
{
    const cz_peer *peer = &share->peers[rank];
    cz_pb_exchange *exchange = message->note->exchange = CZ_PART(message, exchange);
    if (!exchange) {
        return false;
    }
    CZ_SET(exchange, phase, share->awaited);
    CZ_SET(exchange, round, share->round);
    CZ_SET(exchange, news, share->news);
    const cz_words *woken = &share->forces.woken;
    return CZ_COPY(message, exchange, woken, woken->items, woken->count) &&
           cz_crossings_write(message, share, rank) &&
           (!peer->bounds.count ||
            (exchange->bounds = cz_guests_write_bounds(message, &share->bodies, &peer->bounds))) &&
           (!peer->poses.count || (exchange->poses = cz_guests_write_poses(message, share, &peer->poses))) &&
           (!peer->migrants.count || (exchange->migrants = cz_state_of_migrants(message, share, rank))) &&
           CZ_COPY(message, exchange, withdrawn, peer->withdrawn.items, peer->withdrawn.count) &&
           CZ_COPY(message, exchange, pairs, peer->pairs.items, peer->pairs.count) &&
           CZ_COPY(message, exchange, wanted, peer->wanted.items, peer->wanted.count);
}

cz_status cz_exchange_send(cz_share *share, cz_pb_phase phase, bool news, cz_error *error)
{
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_EXCHANGE);
    share->awaited = phase;
    share->news = news;
    for (uint32_t rank = 0; rank < share->ranks; rank++) {
        if (rank == share->rank) {
            continue;
        }
        cz_message *message = cz_share_note(share, CZ_NOTE(EXCHANGE));
        bool written = message && write_exchange(message, share, rank);
        CZ_TRY(cz_share_send(share, share->placement->workers[rank], message, written, error));
        cz_peer *peer = &share->peers[rank];
        peer->bounds.count = peer->poses.count = peer->migrants.count = peer->migrant_pairs.count = 0;
        peer->withdrawn.count = peer->pairs.count = peer->wanted.count = peer->springs.count = 0;
    }
    share->forces.woken.count = 0;
    return CZ_OK;
}

cz_status cz_exchange_keep(cz_share *share, cz_node from, cz_message *note, cz_error *error)
{
    uint32_t rank = cz_placement_rank_of_node(share->placement, from);
    uint64_t parity = note->note->exchange->round % 2;
    if (rank == CZ_NONE || rank == share->rank || share->peers[rank].received[parity]) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "worker %" PRIu32 " spoke out of turn", from);
    }
    share->peers[rank].received[parity] = cz_message_retain(note);
    share->received[parity]++;
    return CZ_OK;
}

bool cz_exchange_is_complete(const cz_share *share)
{
    return share->received[share->round % 2] + 1 == share->ranks;
}

static void take_withdrawn(cz_share *share, const cz_pb_exchange *exchange)
{
    for (size_t i = 0; i < exchange->n_withdrawn; i++) {
        uint32_t slot = cz_body_find(&share->bodies, exchange->withdrawn[i]);
        if (slot != CZ_NONE && !cz_share_holds(share, slot)) {
            share->bodies.records.items[slot].listed = false;
            cz_body_touch(&share->bodies, slot);
        }
    }
}

static cz_status guest_slot(cz_share *share, cz_id id, uint32_t holder, uint32_t *slot, cz_error *error)
{
    *slot = cz_body_find_or_make(&share->bodies, id);
    CZ_NEED(*slot != CZ_NONE);
    if (cz_share_holds(share, *slot)) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "two workers hold body %" PRIu64, id);
    }
    share->bodies.records.items[*slot].holder = holder;
    return CZ_OK;
}

static cz_status take_guests(cz_share *share, uint32_t rank, const cz_pb_exchange *exchange, cz_error *error)
{
    uint32_t slot = CZ_NONE;
    for (size_t row = 0; exchange->bounds && row < exchange->bounds->n_ids; row++) {
        CZ_TRY(guest_slot(share, exchange->bounds->ids[row], rank, &slot, error));
        cz_guest_take_bounds(&share->bodies, slot, exchange->bounds, row);
    }
    for (size_t row = 0; exchange->poses && row < exchange->poses->n_ids; row++) {
        CZ_TRY(guest_slot(share, exchange->poses->ids[row], rank, &slot, error));
        CZ_TRY(cz_guest_take_pose(share, slot, exchange->poses, row, error));
        cz_bits_set(&share->bodies.posed, slot, true);
    }
    return CZ_OK;
}

static cz_status held_slot(const cz_share *share, cz_id id, uint32_t *slot, cz_error *error)
{
    *slot = cz_body_find(&share->bodies, id);
    if (*slot == CZ_NONE || !cz_share_holds(share, *slot)) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "a peer expects body %" PRIu64 " on the wrong worker", id);
    }
    return CZ_OK;
}

static cz_status take_overlaps(cz_share *share, const cz_pb_exchange *exchange, cz_error *error)
{
    uint32_t slot = CZ_NONE;
    for (size_t i = 0; i < exchange->n_pairs; i += 2) {
        CZ_TRY(held_slot(share, exchange->pairs[i], &slot, error));
        uint32_t other = cz_body_find_or_make(&share->bodies, exchange->pairs[i + 1]);
        CZ_NEED(other != CZ_NONE &&
                cz_array_push(&share->pairs.proposals, cz_proposal_of(&share->bodies, slot, other)));
    }
    for (size_t i = 0; i < exchange->n_wanted; i += 2) {
        CZ_TRY(held_slot(share, exchange->wanted[i], &slot, error));
        if (exchange->wanted[i + 1] >= share->ranks || exchange->wanted[i + 1] == share->rank) {
            return cz_fail(error, CZ_ERROR_PROTOCOL, "a pose is wanted by no peer");
        }
        CZ_NEED(cz_share_want(share, slot, (uint32_t)exchange->wanted[i + 1]));
    }
    return CZ_OK;
}

static cz_status take_one(cz_share *share, uint32_t rank, const cz_pb_note *note, cz_error *error)
{
    const cz_pb_exchange *exchange = note->exchange;
    if (note->tick != share->tick || exchange->round != share->round || exchange->phase != share->awaited) {
        return cz_fail(error, CZ_ERROR_PROTOCOL,
                       "a peer is at phase %d of tick %" PRIu64 ", not %d of %" PRIu64, (int)exchange->phase,
                       note->tick, (int)share->awaited, share->tick);
    }
    share->news |= exchange->news;
    CZ_TRY(cz_waking_take(share, exchange, error));
    CZ_TRY(cz_crossings_take(share, rank, exchange, error));
    take_withdrawn(share, exchange);
    CZ_TRY(take_guests(share, rank, exchange, error));
    CZ_TRY(take_overlaps(share, exchange, error));
    return exchange->migrants ? cz_state_restore(share, exchange->migrants, error) : CZ_OK;
}

cz_status cz_exchange_take(cz_share *share, cz_error *error)
{
    uint64_t parity = share->round % 2;
    for (uint32_t rank = 0; rank < share->ranks; rank++) {
        cz_message **received = &share->peers[rank].received[parity];
        if (*received) {
            CZ_TRY(take_one(share, rank, (*received)->note, error));
            cz_message_release(*received);
            *received = NULL;
        }
    }
    share->received[parity] = 0;
    share->round++;
    return CZ_OK;
}

void cz_peer_free(cz_peer *peer)
{
    cz_array_free(&peer->bounds);
    cz_array_free(&peer->poses);
    cz_array_free(&peer->migrants);
    cz_array_free(&peer->migrant_pairs);
    cz_array_free(&peer->withdrawn);
    cz_array_free(&peer->pairs);
    cz_array_free(&peer->wanted);
    cz_array_free(&peer->springs);
    cz_array_free(&peer->stances);
    cz_message_release(peer->received[0]);
    cz_message_release(peer->received[1]);
}
