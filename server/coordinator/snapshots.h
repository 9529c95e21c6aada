/* The answers to read_bodies. */
#ifndef CZ_COORDINATOR_SNAPSHOTS_H
#define CZ_COORDINATOR_SNAPSHOTS_H

#include "server/coordinator/world.h"

/* As a READ command goes out: takes the calls that wait, and the names and owners, which the next edit may
 * change. */
cz_status cz_snapshots_start(cz_world_state *world, cz_error *error);

/* Once every worker has answered. */
cz_status cz_snapshots_finish(cz_context *context, cz_world_state *world, cz_error *error);

#endif
