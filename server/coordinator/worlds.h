/* The service's worlds, and what clients ask of them. */
#ifndef CZ_COORDINATOR_WORLDS_H
#define CZ_COORDINATOR_WORLDS_H

#include "server/coordinator/world.h"

typedef struct cz_worlds {
    CZ_ARRAY(cz_world_state *) all; /* in order of creation */
    uint64_t last_id;
} cz_worlds;

/* Takes any request about worlds. After a failure the call is still the caller's to answer. */
cz_status cz_worlds_request(cz_context *context, cz_worlds *worlds, cz_call call, cz_message *request,
                            cz_error *error);

void cz_worlds_hear(cz_context *context, cz_worlds *worlds, cz_node from, cz_message *note);

/* Takes a session out of every world. */
void cz_worlds_dismiss(cz_context *context, cz_worlds *worlds, uint64_t session);

/* Starts what was waiting for a worker. */
void cz_worlds_advance(cz_context *context, cz_worlds *worlds);

void cz_worlds_workers_lost(cz_context *context, cz_worlds *worlds, const cz_loss *loss);

void cz_worlds_free(cz_worlds *worlds);

#endif
