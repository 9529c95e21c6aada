/* What one worker and each of its peers have to say to each other in the phases of a tick. */
#ifndef CZ_WORKER_EXCHANGE_H
#define CZ_WORKER_EXCHANGE_H

#include "proto/outbox.h"

typedef struct cz_crossing {
    cz_id other;
    uint32_t lead; /* a slot */
    uint32_t spring;
} cz_crossing;

typedef struct cz_peer {
    /* To be sent: slots, and then ids as the Exchange has them. */
    cz_indices bounds, poses, migrants;
    cz_indices migrant_pairs; /* indices of the pairs that the migrants lead */
    cz_words withdrawn, pairs, wanted;
    CZ_ARRAY(cz_crossing) springs;
    cz_indices stances; /* slots, once each; they go out before every substep */
    /* Received, and waiting for their phase, by the parity of its round. A peer is never two ahead. */
    cz_message *received[2];
} cz_peer;

struct cz_share;

/* Begins a phase: sends every peer its one message, even an empty one. */
cz_status cz_exchange_send(struct cz_share *share, cz_pb_phase phase, bool news, cz_error *error);

/* Keeps a peer's note until its phase comes. */
cz_status cz_exchange_keep(struct cz_share *share, cz_node from, cz_message *note, cz_error *error);

bool cz_exchange_is_complete(const struct cz_share *share);

/* Acts on all the peers' messages of a complete phase, in order of rank. The share then says whether any
 * worker had news. */
cz_status cz_exchange_take(struct cz_share *share, cz_error *error);

void cz_peer_free(cz_peer *peer);

#endif
