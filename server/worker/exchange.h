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
    cz_indices sightings; /* among the monitors' */
    CZ_ARRAY(cz_crossing) springs;
    cz_indices stances; /* slots, once each; they go out before every substep */
    bool coupled;       /* a spring joins one of its bodies to one of this worker's */
    uint32_t tally;     /* the messages to it that the census has counted so far */
} cz_peer;

typedef struct cz_peer_note {
    uint32_t rank;
    cz_message *note;
} cz_peer_note;

/* The phase that a worker is in. */
typedef struct cz_round {
    uint64_t number; /* counts the epoch's */
    cz_pb_phase phase;
    bool news;                       /* see Exchange.news */
    CZ_ARRAY(cz_peer_note) arrivals; /* of this round and of later ones, in order of rank */
    uint32_t expected;               /* messages of data; CZ_NONE until the census has said */
    uint32_t missing_tallies;        /* from below in the census; CZ_NONE once their sum has gone up */
} cz_round;

struct cz_share;

/* A note with an Exchange of the present round, and no data yet. NULL when memory has run out. */
cz_message *cz_exchange_note(const struct cz_share *share);

/* Begins a phase: sends the peers what has been queued for them. */
cz_status cz_exchange_send(struct cz_share *share, cz_pb_phase phase, bool news, cz_error *error);

/* Keeps a peer's note until its phase comes. */
cz_status cz_exchange_keep(struct cz_share *share, cz_node from, cz_message *note, cz_error *error);

/* Takes the census as far as it goes, and says whether all of the phase's messages have come. */
cz_status cz_exchange_check(struct cz_share *share, bool *complete, cz_error *error);

/* Acts on all the peers' messages of a complete phase, in order of rank. The round then says whether any
 * worker had news. */
cz_status cz_exchange_take(struct cz_share *share, cz_error *error);

void cz_peer_free(cz_peer *peer);
void cz_round_free(cz_round *round);

#endif
