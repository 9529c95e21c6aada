/* What one worker and each of its peers have to say to each other in the phases of a tick. */
#ifndef CZ_WORKER_EXCHANGE_H
#define CZ_WORKER_EXCHANGE_H

#include "proto/outbox.h"

enum {
    CZ_PHASES = CZ_PHASE(MIGRATION) + 1
};

typedef struct cz_peer {
    /* To be sent: slots, and then ids as the Exchange has them. */
    cz_indices bounds, poses, migrants;
    cz_indices migrant_pairs; /* indices of the pairs that the migrants lead */
    cz_words withdrawn, pairs, wanted;
    /* Received, and waiting for their phase. A peer is never a whole round of phases ahead. */
    cz_message *received[CZ_PHASES];
} cz_peer;

struct cz_share;

/* Sends every peer its one message of the phase, even an empty one. */
cz_status cz_exchange_send(struct cz_share *share, cz_pb_phase phase, cz_error *error);

/* Keeps a peer's note until its phase comes. */
cz_status cz_exchange_keep(struct cz_share *share, cz_node from, cz_message *note, cz_error *error);

bool cz_exchange_is_complete(const struct cz_share *share, cz_pb_phase phase);

/* Acts on all the peers' messages of a complete phase, in order of rank. */
cz_status cz_exchange_take(struct cz_share *share, cz_pb_phase phase, cz_error *error);

void cz_peer_free(cz_peer *peer);

#endif
