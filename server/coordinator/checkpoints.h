/* Asks a world's workers for checkpoints, gathers them, and makes archives of those that are wanted. */
#ifndef CZ_COORDINATOR_CHECKPOINTS_H
#define CZ_COORDINATOR_CHECKPOINTS_H

#include "server/coordinator/world.h"

/* Whether a command with this action, and with the accepted edits, should ask for one. */
bool cz_checkpoints_are_due(const cz_context *context, const cz_world_state *world, cz_pb_action action);

/* Once such a command has gone out, and before the next tick's inputs are opened. */
cz_status cz_checkpoints_begin(cz_context *context, cz_world_state *world, cz_pb_action action,
                               cz_error *error);

cz_status cz_checkpoints_hear(cz_context *context, cz_world_state *world, cz_node from, cz_message *note,
                              cz_error *error);

/* Takes the one that was asked for, if all of it has come and the tick before it has been reported. */
cz_status cz_checkpoints_advance(cz_context *context, cz_world_state *world, cz_error *error);

/* While the workers are idle: makes an archive if one is wanted that no tick will bring. The last checkpoint
 * may do for it. */
cz_status cz_checkpoints_offer(cz_context *context, cz_world_state *world, bool *needs_command,
                               cz_error *error);

/* Gives up the one that was asked for. */
void cz_checkpoints_cancel(cz_world_state *world);

#endif
