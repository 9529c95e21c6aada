/* Batches of pair queries, shared out among the workers. */
#ifndef CZ_COORDINATOR_BATCHES_H
#define CZ_COORDINATOR_BATCHES_H

#include "server/coordinator/context.h"
#include "server/coordinator/loss.h"

typedef struct cz_batch_part {
    cz_node worker;
    size_t rows;
    cz_message *answers;
} cz_batch_part;

typedef struct cz_batch {
    uint64_t id;
    cz_call call;
    cz_message *request;
    CZ_ARRAY(cz_batch_part) parts; /* in order of row; none until there is a worker */
    int strikes;                   /* workers that died while they had a part */
} cz_batch;

typedef struct cz_batches {
    CZ_ARRAY(cz_batch) open;
    uint64_t last_id;
    size_t next_worker;
} cz_batches;

cz_status cz_batches_take(cz_batches *batches, cz_call call, cz_message *request, cz_error *error);

/* Sends out the batches that wait, if there is a worker. */
void cz_batches_advance(cz_context *context, cz_batches *batches);

void cz_batches_hear(cz_context *context, cz_batches *batches, cz_node from, cz_message *note);

/* Those that had a part on the workers wait to be sent out again, unless they may be what kills them. */
void cz_batches_workers_lost(cz_context *context, cz_batches *batches, const cz_loss *loss);

/* Forgets those of a session that has ended. */
void cz_batches_abandon(cz_batches *batches, uint64_t session);

bool cz_batches_wait_for(const cz_batches *batches, cz_node worker);

void cz_batches_free(cz_batches *batches);

#endif
