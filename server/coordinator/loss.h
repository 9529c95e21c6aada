/* Workers that have gone for good, all at once. */
#ifndef CZ_COORDINATOR_LOSS_H
#define CZ_COORDINATOR_LOSS_H

#include "proto/outbox.h"

/* The first death in a piece of work may be chance, and so may one more as it is done again. */
enum {
    CZ_MOST_STRIKES = 3
};

typedef struct cz_loss {
    cz_node first; /* the ids are consecutive */
    uint32_t count;
    bool may_have_died; /* false if they left, or were dropped while they still answered */
    const char *reason;
} cz_loss;

#endif
