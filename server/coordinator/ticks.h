/* Takes a world's workers through ticks, snapshots and new epochs, one at a time, whichever clock it has. */
#ifndef CZ_COORDINATOR_TICKS_H
#define CZ_COORDINATOR_TICKS_H

#include "server/coordinator/world.h"

/* Takes a worker's note for the present epoch. After a failure, here or below, the world must stop. */
cz_status cz_ticks_hear(cz_context *context, cz_world_state *world, cz_node from, cz_message *note,
                        cz_error *error);

/* Starts whatever is due, if the workers are idle. */
cz_status cz_ticks_advance(cz_context *context, cz_world_state *world, cz_error *error);

/* Makes a report of the findings that are at the workers' posts. */
cz_status cz_ticks_publish(cz_context *context, cz_world_state *world, cz_error *error);

/* Deals the checkpoint out to a new choice of workers, or with none available lets the old ones go. */
cz_status cz_ticks_begin_epoch(cz_context *context, cz_world_state *world, cz_error *error);

/* Between ticks: deals the bodies out afresh, once the workers that have them have saved them. */
cz_status cz_ticks_change_epoch(cz_context *context, cz_world_state *world, cz_error *error);

#endif
