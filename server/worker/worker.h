/* A worker, as a state machine: notes and finished jobs go in, notes and jobs come out. */
#ifndef CZ_WORKER_WORKER_H
#define CZ_WORKER_WORKER_H

#include "proto/outbox.h"

typedef struct cz_worker cz_worker;

/* NULL when memory has run out. */
cz_worker *cz_worker_create(cz_node id, const cz_outbox *outbox);

/* Validates the note, and retains it if it is early. */
void cz_worker_receive(cz_worker *worker, cz_node from, cz_message *note);

/* Takes back, and frees, a job that has run. */
void cz_worker_finish(cz_worker *worker, cz_job *job);

/* The worker's part of a world, or NULL. */
struct cz_share *cz_worker_share(const cz_worker *worker, uint64_t world);

void cz_worker_free(cz_worker *worker);

#endif
