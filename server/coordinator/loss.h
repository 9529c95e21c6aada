/* Workers that have gone for good, all at once. */
#ifndef CZ_COORDINATOR_LOSS_H
#define CZ_COORDINATOR_LOSS_H

#include "proto/outbox.h"

typedef struct cz_loss {
    cz_node first; /* the ids are consecutive */
    uint32_t count;
    bool may_have_died; /* false if they left, or were dropped while they still answered */
    const char *reason;
} cz_loss;

#endif
