/* Delivers each note exactly once over a medium that may lose, repeat or reorder pieces, by go-back-N: pieces
 * are numbered and kept until they are acknowledged, and one is taken only in its turn. There are no sockets,
 * threads or clocks here. A zeroed sender or receiver is ready. */
#ifndef CZ_PROTO_NET_SEQUENCE_H
#define CZ_PROTO_NET_SEQUENCE_H

#include "proto/net/parcel.h"
#include "proto/outbox.h"

enum {
    CZ_PIECE_BYTES = 256 * 1024,
    CZ_MAX_PARCEL_BYTES = INT32_MAX /* protobuf's own limit */
};

typedef struct cz_route {
    cz_node from;
    const cz_node *to;
    size_t count;
} cz_route;

typedef struct cz_piece {
    uint64_t sequence;
    cz_route route;
    uint64_t total; /* the size of the parcel if this is only a part of it, else 0 */
    size_t size;
    cz_parcel *parcel; /* from a sender: the piece starts at `offset` in this */
    size_t offset;
    const uint8_t *bytes; /* for a receiver */
} cz_piece;

typedef struct cz_letter cz_letter;

typedef struct cz_sender {
    /* Parcels of one piece and longer ones take turns, so that a short one waits for no long one. */
    struct cz_lane {
        cz_letter *first, *last;
    } lanes[2];
    unsigned turn;
    CZ_ARRAY(struct cz_slice) window; /* the pieces from `acknowledged` on */
    uint64_t acknowledged;
    uint64_t next; /* the sequence of the next piece to send */
} cz_sender;

/* Retains the parcel. False when memory has run out. */
bool cz_sender_post(cz_sender *sender, const cz_route *route, cz_parcel *parcel);

/* False if there is none to send now. The piece is valid until it is acknowledged. */
bool cz_sender_next(cz_sender *sender, cz_piece *piece);

/* The receiver has every piece before `received`. Old news is ignored. */
void cz_sender_acknowledge(cz_sender *sender, uint64_t received);

/* Goes back to the first piece that has not been acknowledged. */
void cz_sender_rewind(cz_sender *sender);

/* Whether all that was posted has been acknowledged. */
bool cz_sender_is_idle(const cz_sender *sender);

void cz_sender_free(cz_sender *sender);

typedef struct cz_receiver {
    uint64_t received;
    cz_parcel *partial;
    size_t filled;
} cz_receiver;

typedef struct cz_arrival {
    bool whole;        /* the piece was new, and is a parcel by itself */
    cz_parcel *parcel; /* or it completed this one, which is now the caller's */
} cz_arrival;

/* After an error the link cannot go on. */
cz_status cz_receiver_take(cz_receiver *receiver, const cz_piece *piece, cz_arrival *arrival,
                           cz_error *error);

void cz_receiver_free(cz_receiver *receiver);

#endif
