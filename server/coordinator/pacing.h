/* The autonomous clock on the coordinator. It tells each worker the time whenever that one has a step due,
 * and makes reports of whatever has come back. Snapshots and searches run beside this, and do not hold it up.
 */
#ifndef CZ_COORDINATOR_PACING_H
#define CZ_COORDINATOR_PACING_H

#include "server/coordinator/world.h"

cz_status cz_pacing_hear(cz_world_state *world, cz_node from, cz_message *findings, cz_error *error);

cz_status cz_pacing_advance(cz_context *context, cz_world_state *world, cz_error *error);

/* Whether no worker has a step of this clock under way, or findings that are in no report yet. */
bool cz_pacing_is_quiet(const cz_world_state *world);

#endif
