#include "server/worker/exchange.h"

#include <inttypes.h>
#include <string.h>

#include "proto/placement.h"
#include "server/worker/state.h"

enum {
    POSE_VALUES = sizeof(cz_pose) / sizeof(double)
};

static cz_pb_bounds *write_bounds(cz_message *message, const cz_body_table *bodies, const cz_indices *slots)
{
    size_t rows = slots->count;
    cz_pb_bounds *table = CZ_PART(message, bounds);
    if (!table || !CZ_ROOM(message, table, ids, rows) ||
        !CZ_ROOM(message, table, bounds, CZ_DOP_VALUES * rows) || !CZ_ROOM(message, table, layers, rows) ||
        !CZ_ROOM(message, table, masks, rows) || !CZ_ROOM(message, table, motions, rows) ||
        !CZ_ROOM(message, table, diameters, rows)) {
        return NULL;
    }
    for (size_t i = 0; i < rows; i++) {
        const cz_body *body = &bodies->records.items[slots->items[i]];
        CZ_PUT(table, ids, body->id);
        CZ_PUT_ALL(table, bounds, &bodies->proxies.items[slots->items[i]].bounds, CZ_DOP_VALUES);
        CZ_PUT(table, layers, body->layers);
        CZ_PUT(table, masks, body->mask);
        CZ_PUT(table, motions, (cz_pb_motion)body->motion);
        CZ_PUT(table, diameters, body->diameter);
    }
    return table;
}

static cz_pb_poses *write_poses(cz_message *message, const cz_body_table *bodies, const cz_indices *slots)
{
    size_t rows = slots->count;
    cz_pb_poses *table = CZ_PART(message, poses);
    if (!table || !CZ_ROOM(message, table, ids, rows) || !CZ_ROOM(message, table, shapes, rows) ||
        !CZ_ROOM(message, table, poses, POSE_VALUES * rows) || !CZ_ROOM(message, table, margins, rows) ||
        !CZ_ROOM(message, table, changed_ticks, rows) || !CZ_ROOM(message, table, reset_ticks, rows)) {
        return NULL;
    }
    for (size_t i = 0; i < rows; i++) {
        const cz_body *body = &bodies->records.items[slots->items[i]];
        CZ_PUT(table, ids, body->id);
        CZ_PUT(table, shapes, body->shape);
        CZ_PUT_ALL(table, poses, &body->pose, POSE_VALUES);
        CZ_PUT(table, margins, body->margin);
        CZ_PUT(table, changed_ticks, body->changed_tick);
        CZ_PUT(table, reset_ticks, body->reset_tick);
    }
    return table;
}

/* Only what the phase's own work queued is there to be written. */
static bool write_exchange(cz_message *message, const cz_share *share, uint32_t rank, cz_pb_phase phase)
{
    const cz_peer *peer = &share->peers[rank];
    cz_pb_exchange *exchange = message->note->exchange = CZ_PART(message, exchange);
    if (!exchange) {
        return false;
    }
    CZ_SET(exchange, phase, phase);
    return (!peer->bounds.count ||
            (exchange->bounds = write_bounds(message, &share->bodies, &peer->bounds))) &&
           (!peer->poses.count || (exchange->poses = write_poses(message, &share->bodies, &peer->poses))) &&
           (!peer->migrants.count || (exchange->migrants = cz_state_of_migrants(message, share, rank))) &&
           CZ_COPY(message, exchange, withdrawn, peer->withdrawn.items, peer->withdrawn.count) &&
           CZ_COPY(message, exchange, pairs, peer->pairs.items, peer->pairs.count) &&
           CZ_COPY(message, exchange, wanted, peer->wanted.items, peer->wanted.count);
}

cz_status cz_exchange_send(cz_share *share, cz_pb_phase phase, cz_error *error)
{
    for (uint32_t rank = 0; rank < share->ranks; rank++) {
        if (rank == share->rank) {
            continue;
        }
        cz_message *message = cz_share_note(share, CZ_NOTE(EXCHANGE));
        bool written = message && write_exchange(message, share, rank, phase);
        CZ_TRY(cz_share_send(share, share->placement->workers[rank], message, written, error));
        cz_peer *peer = &share->peers[rank];
        peer->bounds.count = peer->poses.count = peer->migrants.count = peer->migrant_pairs.count = 0;
        peer->withdrawn.count = peer->pairs.count = peer->wanted.count = 0;
    }
    return CZ_OK;
}

cz_status cz_exchange_keep(cz_share *share, cz_node from, cz_message *note, cz_error *error)
{
    uint32_t rank = cz_placement_rank_of_node(share->placement, from);
    cz_pb_phase phase = note->note->exchange->phase;
    if (rank == CZ_NONE || rank == share->rank || share->peers[rank].received[phase]) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "worker %" PRIu32 " spoke out of turn", from);
    }
    share->peers[rank].received[phase] = cz_message_retain(note);
    share->received[phase]++;
    return CZ_OK;
}

bool cz_exchange_is_complete(const cz_share *share, cz_pb_phase phase)
{
    return share->received[phase] + 1 == share->ranks;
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

static cz_status take_bounds(cz_share *share, uint32_t rank, const cz_pb_bounds *table, cz_error *error)
{
    for (size_t row = 0; table && row < table->n_ids; row++) {
        uint32_t slot = CZ_NONE;
        CZ_TRY(guest_slot(share, table->ids[row], rank, &slot, error));
        cz_body *body = &share->bodies.records.items[slot];
        body->layers = table->layers[row];
        body->mask = table->masks[row];
        body->motion = (uint8_t)table->motions[row];
        body->diameter = table->diameters[row];
        body->listed = true;
        memcpy(&share->bodies.proxies.items[slot].bounds, table->bounds + CZ_DOP_VALUES * row,
               sizeof(cz_dop));
        cz_body_touch(&share->bodies, slot);
    }
    return CZ_OK;
}

static cz_status take_poses(cz_share *share, uint32_t rank, const cz_pb_poses *table, cz_error *error)
{
    for (size_t row = 0; table && row < table->n_ids; row++) {
        uint32_t slot = CZ_NONE;
        CZ_TRY(guest_slot(share, table->ids[row], rank, &slot, error));
        cz_body *body = &share->bodies.records.items[slot];
        CZ_TRY(cz_shape_table_get(&share->shapes, table->shapes[row], &body->geometry, error));
        memcpy(&body->pose, table->poses + POSE_VALUES * row, sizeof body->pose);
        body->margin = table->margins[row];
        body->changed_tick = table->changed_ticks[row];
        body->reset_tick = table->reset_ticks[row];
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
    if (note->tick != share->tick) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "a peer is at tick %" PRIu64 ", not %" PRIu64, note->tick,
                       share->tick);
    }
    const cz_pb_exchange *exchange = note->exchange;
    take_withdrawn(share, exchange);
    CZ_TRY(take_bounds(share, rank, exchange->bounds, error));
    CZ_TRY(take_poses(share, rank, exchange->poses, error));
    CZ_TRY(take_overlaps(share, exchange, error));
    return exchange->migrants ? cz_state_restore(share, exchange->migrants, error) : CZ_OK;
}

cz_status cz_exchange_take(cz_share *share, cz_pb_phase phase, cz_error *error)
{
    for (uint32_t rank = 0; rank < share->ranks; rank++) {
        cz_message **received = &share->peers[rank].received[phase];
        if (*received) {
            CZ_TRY(take_one(share, rank, (*received)->note, error));
            cz_message_release(*received);
            *received = NULL;
        }
    }
    share->received[phase] = 0;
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
    for (int phase = 0; phase < CZ_PHASES; phase++) {
        cz_message_release(peer->received[phase]);
    }
}
