/* Routes a world's inputs: each worker gets the rows for the bodies that it holds. */
#ifndef CZ_COORDINATOR_COMMANDS_H
#define CZ_COORDINATOR_COMMANDS_H

#include "server/coordinator/world.h"

/* Sends every worker a command. All but a SAVE carry the waiting shapes, saved state and edits. */
cz_status cz_commands_send(cz_context *context, cz_world_state *world, cz_pb_action action, cz_error *error);

#endif
