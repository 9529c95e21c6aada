#include "server/worker/exchange.h"

#include <inttypes.h>

#include "proto/placement.h"
#include "server/worker/census.h"
#include "server/worker/forces/crossings.h"
#include "server/worker/forces/waking.h"
#include "server/worker/guests.h"
#include "server/worker/kinds/deformed.h"
#include "server/worker/state.h"
#include "server/worker/thin/links.h"

/* A peer is at most one round ahead, with a message and a tally, or else past the substeps. */
enum {
    MOST_ARRIVALS_A_PEER = 4
};

cz_message *cz_exchange_note(const cz_share *share)
{
    cz_message *message = cz_share_note(share, CZ_NOTE(EXCHANGE));
    cz_pb_exchange *exchange = message ? CZ_PART(message, exchange) : NULL;
    if (!exchange) {
        cz_message_release(message);
        return NULL;
    }
    message->note->exchange = exchange;
    CZ_SET(exchange, phase, share->round.phase);
    CZ_SET(exchange, round, share->round.number);
    CZ_SET(exchange, news, share->round.news);
    return message;
}

/* Only what the phase's own work queued is there to be written. */
static bool write_exchange(cz_message *message, const cz_share *share, uint32_t rank)
{
    const cz_peer *peer = &share->peers[rank];
    cz_pb_exchange *exchange = message->note->exchange;
    const cz_words *woken = &share->forces.woken;
    return CZ_COPY(message, exchange, woken, woken->items, woken->count) &&
           CZ_COPY(message, exchange, links, share->thin.outgoing.items, 4 * share->thin.outgoing.count) &&
           cz_crossings_write(message, share, rank) && cz_sightings_write(message, share, rank) &&
           (!peer->bounds.count ||
            (exchange->bounds = cz_guests_write_bounds(message, &share->bodies, &peer->bounds))) &&
           (!peer->poses.count || (exchange->poses = cz_guests_write_poses(message, share, &peer->poses))) &&
           (exchange->phase != CZ_PHASE(QUERIES) ||
            cz_forms_send(message, share, &peer->poses, rank, &exchange->forms)) &&
           (!peer->migrants.count || (exchange->migrants = cz_state_of_migrants(message, share, rank))) &&
           CZ_COPY(message, exchange, withdrawn, peer->withdrawn.items, peer->withdrawn.count) &&
           CZ_COPY(message, exchange, pairs, peer->pairs.items, peer->pairs.count) &&
           CZ_COPY(message, exchange, wanted, peer->wanted.items, peer->wanted.count);
}

static bool has_data(const cz_peer *peer)
{
    return peer->bounds.count || peer->poses.count || peer->migrants.count || peer->withdrawn.count ||
           peer->pairs.count || peer->wanted.count || peer->springs.count || peer->sightings.count;
}

static cz_status send_data(cz_share *share, uint32_t rank, cz_error *error)
{
    cz_message *message = cz_exchange_note(share);
    bool written = message && write_exchange(message, share, rank);
    cz_peer *peer = &share->peers[rank];
    peer->bounds.count = peer->poses.count = peer->migrants.count = peer->migrant_pairs.count = 0;
    peer->withdrawn.count = peer->pairs.count = peer->wanted.count = peer->springs.count = 0;
    peer->sightings.count = 0;
    return cz_share_send(share, share->placement->workers[rank], message, written, error);
}

cz_status cz_exchange_send(cz_share *share, cz_pb_phase phase, bool news, cz_error *error)
{
    cz_round *round = &share->round;
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_EXCHANGE);
    round->phase = phase;
    round->news = news;
    round->expected = 0;
    /* Both ends know of a spring, so the substeps need no census. */
    bool substep = phase == CZ_PHASE(SUBSTEP);
    bool census = !substep && share->ranks > CZ_MOST_RANKS_WITHOUT_CENSUS;
    for (uint32_t rank = 0; rank < share->ranks; rank++) {
        cz_peer *peer = &share->peers[rank];
        if (rank != share->rank &&
            (substep ? peer->coupled : !census || has_data(peer) || share->thin.outgoing.count)) {
            CZ_TRY(send_data(share, rank, error));
            peer->tally += census;
            round->expected++;
        }
    }
    share->thin.outgoing.count = 0;
    if (census) {
        return cz_census_start(share, error);
    }
    share->forces.woken.count = 0;
    return CZ_OK;
}

cz_status cz_exchange_keep(cz_share *share, cz_node from, cz_message *note, cz_error *error)
{
    cz_round *round = &share->round;
    uint32_t rank = cz_placement_rank_of_node(share->placement, from);
    if (rank == CZ_NONE || rank == share->rank || note->note->exchange->round < round->number ||
        round->arrivals.count >= (size_t)MOST_ARRIVALS_A_PEER * share->ranks) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "worker %" PRIu32 " spoke out of turn", from);
    }
    CZ_NEED(cz_array_reserve(&round->arrivals, round->arrivals.count + 1));
    size_t at = round->arrivals.count++;
    for (; at > 0 && round->arrivals.items[at - 1].rank > rank; at--) {
        round->arrivals.items[at] = round->arrivals.items[at - 1];
    }
    round->arrivals.items[at] = (cz_peer_note){rank, cz_message_retain(note)};
    return CZ_OK;
}

static bool is_due(const cz_round *round, cz_peer_note arrival, bool tally)
{
    const cz_pb_exchange *exchange = arrival.note->note->exchange;
    return exchange->round == round->number && (exchange->tally != NULL) == tally;
}

typedef cz_status arrival_taker(cz_share *share, uint32_t rank, const cz_pb_exchange *exchange,
                                cz_error *error);

static cz_status check_place(const cz_share *share, const cz_pb_note *note, cz_error *error)
{
    if (note->tick != share->tick || note->exchange->phase != share->round.phase) {
        return cz_fail(error, CZ_ERROR_PROTOCOL,
                       "a peer is at phase %d of tick %" PRIu64 ", not %d of %" PRIu64,
                       (int)note->exchange->phase, note->tick, (int)share->round.phase, share->tick);
    }
    return CZ_OK;
}

/* Hands over, and lets go of, this round's tallies or its data. */
static cz_status take_due(cz_share *share, bool tallies, arrival_taker *take, cz_error *error)
{
    cz_round *round = &share->round;
    cz_status status = CZ_OK;
    size_t kept = 0;
    for (size_t i = 0; i < round->arrivals.count; i++) {
        cz_peer_note arrival = round->arrivals.items[i];
        if (status != CZ_OK || !is_due(round, arrival, tallies)) {
            round->arrivals.items[kept++] = arrival;
            continue;
        }
        status = check_place(share, arrival.note->note, error);
        status = status == CZ_OK ? take(share, arrival.rank, arrival.note->note->exchange, error) : status;
        cz_message_release(arrival.note);
    }
    round->arrivals.count = kept;
    return status;
}

cz_status cz_exchange_check(cz_share *share, bool *complete, cz_error *error)
{
    CZ_TRY(take_due(share, true, cz_census_hear, error));
    uint32_t received = 0;
    for (size_t i = 0; i < share->round.arrivals.count; i++) {
        received += is_due(&share->round, share->round.arrivals.items[i], false);
    }
    *complete = received >= share->round.expected;
    return CZ_OK;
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
    return cz_forms_take(share, rank, exchange, error);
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

/* Each part counts on what the phases before its own have done, and on what those after it have not. */
static bool suits_its_phase(const cz_pb_exchange *exchange)
{
    cz_pb_phase phase = exchange->phase;
    return (phase == CZ_PHASE(BOUNDS) ||
            !(exchange->bounds || exchange->n_withdrawn || exchange->n_sightings)) &&
           (phase == CZ_PHASE(BOUNDS) || phase == CZ_PHASE(QUERIES) || !exchange->poses) &&
           (phase == CZ_PHASE(QUERIES) || !exchange->forms) &&
           (phase == CZ_PHASE(OVERLAPS) || !(exchange->n_pairs || exchange->n_wanted)) &&
           (phase == CZ_PHASE(WAKING) || !exchange->n_woken) &&
           (phase == CZ_PHASE(BOUNDS) || phase == CZ_PHASE(LINKS) || !exchange->n_links) &&
           (phase == CZ_PHASE(MIGRATION) || phase == CZ_PHASE(GATHER) || !exchange->migrants);
}

static cz_status take_data(cz_share *share, uint32_t rank, const cz_pb_exchange *exchange, cz_error *error)
{
    if (!suits_its_phase(exchange)) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "a peer sent what belongs to another phase");
    }
    share->round.news |= exchange->news;
    CZ_TRY(cz_waking_take(share, exchange->woken, exchange->n_woken, error));
    CZ_TRY(cz_crossings_take(share, rank, exchange, error));
    CZ_TRY(cz_links_take(share, exchange, error));
    CZ_NEED(cz_sightings_take(share, exchange));
    take_withdrawn(share, exchange);
    CZ_TRY(take_guests(share, rank, exchange, error));
    CZ_TRY(take_overlaps(share, exchange, error));
    return exchange->migrants ? cz_state_restore(share, exchange->migrants, error) : CZ_OK;
}

cz_status cz_exchange_take(cz_share *share, cz_error *error)
{
    CZ_TRY(take_due(share, false, take_data, error));
    share->round.number++;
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
    cz_array_free(&peer->sightings);
}

void cz_round_free(cz_round *round)
{
    for (size_t i = 0; i < round->arrivals.count; i++) {
        cz_message_release(round->arrivals.items[i].note);
    }
    cz_array_free(&round->arrivals);
}
