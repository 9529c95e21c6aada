/* All that changes a world, kept for a client that records it. */
#ifndef CZ_COORDINATOR_TAPE_H
#define CZ_COORDINATOR_TAPE_H

#include "server/coordinator/context.h"
#include "server/coordinator/messages.h"

/* A zeroed one is off. */
typedef struct cz_tape {
    bool on;
    bool broken; /* it could not take one */
    cz_messages requests;
    cz_words ticks;
    uint64_t bytes;
} cz_tape;

void cz_tape_add(cz_tape *tape, uint64_t tick, cz_message *request);

/* Answers with its entries, and drops them. */
cz_status cz_tape_tell(cz_context *context, cz_tape *tape, cz_call call, cz_error *error);

/* Turns it off. */
void cz_tape_free(cz_tape *tape);

#endif
