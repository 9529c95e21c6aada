#include "proto/net/sequence.h"

#include <string.h>

struct cz_letter {
    cz_letter *next;
    cz_parcel *parcel;
    size_t cut;     /* the bytes that have been made into pieces */
    size_t holders; /* its lane and its slices */
    cz_node from;
    size_t count;
    cz_node to[];
};

struct cz_slice {
    cz_letter *letter;
    size_t offset;
};

static void release_letter(cz_letter *letter)
{
    if (--letter->holders == 0) {
        cz_parcel_release(letter->parcel);
        cz_free(letter);
    }
}

bool cz_sender_post(cz_sender *sender, const cz_route *route, cz_parcel *parcel)
{
    cz_letter *letter = cz_allocate(1, sizeof *letter + route->count * sizeof *letter->to);
    if (!letter) {
        return false;
    }
    *letter = (cz_letter){
        .parcel = cz_parcel_retain(parcel), .holders = 1, .from = route->from, .count = route->count};
    for (size_t i = 0; i < route->count; i++) {
        letter->to[i] = route->to[i];
    }
    struct cz_lane *lane = &sender->lanes[parcel->size > CZ_PIECE_BYTES];
    *(lane->first ? &lane->last->next : &lane->first) = letter;
    lane->last = letter;
    return true;
}

/* Without memory for the window it cuts nothing, and a later call tries again. */
static bool cut_slice(cz_sender *sender)
{
    sender->turn ^= sender->lanes[sender->turn ^ 1].first != NULL;
    struct cz_lane *lane = &sender->lanes[sender->turn];
    cz_letter *letter = lane->first;
    if (!letter || !cz_array_push(&sender->window, (struct cz_slice){letter, letter->cut})) {
        return false;
    }
    letter->cut += CZ_PIECE_BYTES;
    if (letter->cut < letter->parcel->size) {
        letter->holders++;
    } else {
        lane->first = letter->next;
    }
    return true;
}

bool cz_sender_next(cz_sender *sender, cz_piece *piece)
{
    size_t place = sender->next - sender->acknowledged;
    if (place == sender->window.count && !cut_slice(sender)) {
        return false;
    }
    struct cz_slice slice = sender->window.items[place];
    cz_parcel *parcel = slice.letter->parcel;
    *piece = (cz_piece){
        .sequence = sender->next++,
        .route = {slice.letter->from, slice.letter->to, slice.letter->count},
        .total = parcel->size > CZ_PIECE_BYTES ? parcel->size : 0,
        .parcel = parcel,
        .offset = slice.offset,
        .size = CZ_MIN(parcel->size - slice.offset, CZ_PIECE_BYTES),
    };
    return true;
}

void cz_sender_acknowledge(cz_sender *sender, uint64_t received)
{
    if (received <= sender->acknowledged || received - sender->acknowledged > sender->window.count) {
        return;
    }
    size_t count = received - sender->acknowledged;
    struct cz_slice *slices = sender->window.items;
    for (size_t i = 0; i < count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): each slice is one of its letter's holders. */
        release_letter(slices[i].letter);
    }
    sender->window.count -= count;
    memmove(slices, slices + count, sender->window.count * sizeof *slices);
    sender->acknowledged = received;
    sender->next = CZ_MAX(sender->next, received);
}

void cz_sender_rewind(cz_sender *sender)
{
    sender->next = sender->acknowledged;
}

bool cz_sender_is_idle(const cz_sender *sender)
{
    return sender->window.count == 0 && !sender->lanes[0].first && !sender->lanes[1].first;
}

void cz_sender_free(cz_sender *sender)
{
    cz_sender_acknowledge(sender, sender->acknowledged + sender->window.count);
    for (size_t i = 0; i < CZ_COUNT_OF(sender->lanes); i++) {
        while (sender->lanes[i].first) {
            cz_letter *letter = sender->lanes[i].first;
            sender->lanes[i].first = letter->next;
            release_letter(letter);
        }
    }
    cz_array_free(&sender->window);
}

static cz_status assemble(cz_receiver *receiver, const cz_piece *piece, cz_arrival *arrival, cz_error *error)
{
    if (!receiver->partial && piece->total <= CZ_MAX_PARCEL_BYTES) {
        CZ_NEED(receiver->partial = cz_parcel_create(piece->total, 0));
        receiver->filled = 0;
    }
    cz_parcel *parcel = receiver->partial;
    if (!parcel || piece->total != parcel->size || piece->size > parcel->size - receiver->filled) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "a piece does not fit its note");
    }
    memcpy(parcel->bytes + receiver->filled, piece->bytes, piece->size);
    receiver->filled += piece->size;
    if (receiver->filled == parcel->size) {
        arrival->parcel = parcel;
        receiver->partial = NULL;
    }
    return CZ_OK;
}

cz_status cz_receiver_take(cz_receiver *receiver, const cz_piece *piece, cz_arrival *arrival, cz_error *error)
{
    *arrival = (cz_arrival){0};
    if (piece->sequence != receiver->received) {
        return CZ_OK;
    }
    if (piece->total > 0) {
        CZ_TRY(assemble(receiver, piece, arrival, error));
    }
    arrival->whole = piece->total == 0;
    receiver->received++;
    return CZ_OK;
}

void cz_receiver_free(cz_receiver *receiver)
{
    cz_parcel_release(receiver->partial);
    receiver->partial = NULL;
}
