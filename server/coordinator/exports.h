/* Clients' exports and imports of worlds. */
#ifndef CZ_COORDINATOR_EXPORTS_H
#define CZ_COORDINATOR_EXPORTS_H

#include "server/coordinator/world.h"

cz_status cz_exports_take(cz_world_state *world, cz_call call, const cz_pb_export_world *wish,
                          cz_error *error);

/* As an archive is drafted: it is the one for all that wait, and their recordings start. */
void cz_exports_start(cz_world_state *world);

/* Answers those, with the finished archive. */
void cz_exports_finish(cz_context *context, cz_world_state *world, const cz_pb_archive *archive);

void cz_exports_abandon(cz_context *context, cz_world_state *world, const cz_error *reason);

/* A world that nobody knows of yet, and the Record that it was made from. */
typedef struct cz_import {
    cz_world_state *world;
    cz_message *record;
} cz_import;

cz_status cz_import_read(const cz_context *context, uint64_t id, const cz_pb_import_world *wish,
                         cz_import *import, cz_error *error);

void cz_import_free(cz_import *import);

#endif
