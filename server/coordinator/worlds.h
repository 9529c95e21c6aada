/* The service's worlds, and what clients ask of them. */
#ifndef CZ_COORDINATOR_WORLDS_H
#define CZ_COORDINATOR_WORLDS_H

#include "server/coordinator/exports.h"

typedef struct cz_worlds {
    CZ_ARRAY(cz_world_state *) all; /* in order of creation */
    uint64_t last_id;
    cz_import arriving; /* read ahead of its request, for the store */
} cz_worlds;

/* NULL if there is none. A deleted world keeps its id, and not its name. */
cz_world_state *cz_worlds_by_id(const cz_worlds *worlds, uint64_t id);
cz_world_state *cz_worlds_by_name(const cz_worlds *worlds, const char *name);

/* Whether there may be another world, with this name. */
cz_status cz_worlds_check_room(const cz_context *context, const cz_worlds *worlds, const char *name,
                               cz_error *error);

/* Sets `arriving`, if there is room for it. */
cz_status cz_worlds_read_import(const cz_context *context, cz_worlds *worlds, const cz_pb_import_world *wish,
                                cz_error *error);

/* As cz_world_turn_back, for a request to any world. */
bool cz_worlds_turn_back(cz_context *context, const cz_worlds *worlds, cz_call call,
                         const cz_pb_request *request);

/* Takes any request about worlds. After a failure the call is still the caller's to answer. */
cz_status cz_worlds_request(cz_context *context, cz_worlds *worlds, cz_call call, cz_message *request,
                            cz_error *error);

void cz_worlds_hear(cz_context *context, cz_worlds *worlds, cz_node from, cz_message *note);

/* Takes a session out of every world. */
void cz_worlds_dismiss(cz_context *context, cz_worlds *worlds, uint64_t session);

/* Starts what was waiting for a worker, the time or the store. */
void cz_worlds_advance(cz_context *context, cz_worlds *worlds);

/* The store's answer to a world's archive. */
void cz_worlds_filed(cz_context *context, cz_worlds *worlds, uint64_t id, const cz_error *failure);

void cz_worlds_workers_lost(cz_context *context, cz_worlds *worlds, const cz_loss *loss);

void cz_worlds_free(cz_worlds *worlds);

#endif
