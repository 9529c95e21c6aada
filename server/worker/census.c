#include "server/worker/census.h"

#include "server/worker/forces/waking.h"

enum {
    /* Two levels serve 273 workers, and a parent's 33 messages a phase stay near what its borders cost
     * anyway. */
    FAN_OUT = 16
};

static uint32_t parent_of(uint32_t rank)
{
    return (rank - 1) / FAN_OUT;
}

static uint32_t first_child(const cz_share *share)
{
    return CZ_MIN(share->rank * FAN_OUT + 1, share->ranks);
}

static uint32_t child_count(const cz_share *share)
{
    return CZ_MIN(share->ranks - first_child(share), FAN_OUT);
}

static bool is_under(uint32_t rank, uint32_t top)
{
    while (rank > top) {
        rank = parent_of(rank);
    }
    return rank == top;
}

/* Moves the tallies of `top` and the ranks under it into a message. */
static bool write_tally(cz_message *message, cz_share *share, uint32_t top)
{
    cz_pb_exchange *exchange = message->note->exchange;
    cz_pb_tally *tally = exchange->tally = CZ_PART(message, tally);
    if (!tally || !CZ_ROOM(message, tally, ranks, share->ranks) ||
        !CZ_ROOM(message, tally, counts, share->ranks)) {
        return false;
    }
    for (uint32_t rank = top; rank < share->ranks; rank++) {
        if (share->peers[rank].tally && is_under(rank, top)) {
            CZ_PUT(tally, ranks, rank);
            CZ_PUT(tally, counts, share->peers[rank].tally);
            share->peers[rank].tally = 0;
        }
    }
    return CZ_COPY(message, exchange, woken, share->forces.woken.items, share->forces.woken.count);
}

static cz_status send_tally(cz_share *share, uint32_t to, uint32_t top, cz_error *error)
{
    cz_message *message = cz_exchange_note(share);
    return cz_share_send(share, share->placement->workers[to], message,
                         message && write_tally(message, share, top), error);
}

static cz_status pass_down(cz_share *share, cz_error *error)
{
    for (uint32_t i = 0; i < child_count(share); i++) {
        CZ_TRY(send_tally(share, first_child(share) + i, first_child(share) + i, error));
    }
    share->round.expected = share->peers[share->rank].tally;
    share->peers[share->rank].tally = 0;
    cz_words *woken = &share->forces.woken;
    CZ_TRY(cz_waking_take(share, woken->items, woken->count, error));
    woken->count = 0;
    return CZ_OK;
}

static cz_status pass_up_if_whole(cz_share *share, cz_error *error)
{
    if (share->round.missing_tallies > 0) {
        return CZ_OK;
    }
    share->round.missing_tallies = CZ_NONE;
    if (share->rank == 0) {
        return pass_down(share, error);
    }
    CZ_TRY(send_tally(share, parent_of(share->rank), 0, error));
    share->forces.woken.count = 0;
    return CZ_OK;
}

cz_status cz_census_start(cz_share *share, cz_error *error)
{
    share->round.expected = CZ_NONE;
    share->round.missing_tallies = child_count(share);
    return pass_up_if_whole(share, error);
}

cz_status cz_census_hear(cz_share *share, uint32_t rank, const cz_pb_exchange *exchange, cz_error *error)
{
    cz_round *round = &share->round;
    bool from_above = round->missing_tallies == CZ_NONE;
    bool sound = round->expected == CZ_NONE &&
                 (from_above ? rank == parent_of(share->rank) : rank > 0 && parent_of(rank) == share->rank);
    const cz_pb_tally *tally = exchange->tally;
    for (size_t i = 0; sound && i < tally->n_ranks; i++) {
        sound = tally->ranks[i] < share->ranks;
        share->peers[sound ? tally->ranks[i] : 0].tally += tally->counts[i];
    }
    if (!sound) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "a peer's tally does not fit the census");
    }
    round->news |= exchange->news;
    for (size_t i = 0; i < exchange->n_woken; i++) {
        CZ_NEED(cz_array_push(&share->forces.woken, exchange->woken[i]));
    }
    if (from_above) {
        return pass_down(share, error);
    }
    round->missing_tallies--;
    return pass_up_if_whole(share, error);
}
