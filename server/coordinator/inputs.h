/* Clients' edits, from their arrival until a command takes them to the workers. */
#ifndef CZ_COORDINATOR_INPUTS_H
#define CZ_COORDINATOR_INPUTS_H

#include "server/coordinator/world.h"

/* Takes an edit request and answers it. `imminent` says that the next tick waits for nothing but the workers,
 * so that an edit for the one after can soon be checked, and its reply may wait for that. */
cz_status cz_inputs_take(cz_context *context, cz_world_state *world, const cz_member *member, cz_call call,
                         cz_message *request, bool imminent, cz_error *error);

/* As a tick starts: opens the next one's inputs, with the edits that were scheduled for it. */
cz_status cz_inputs_turn_over(cz_context *context, cz_world_state *world, cz_error *error);

/* For a client that has left: its bodies are orphaned if `keep`, and else go, as do its scheduled edits. */
cz_status cz_inputs_release_owner(cz_context *context, cz_world_state *world, uint64_t client, bool keep,
                                  const cz_error *reason, cz_error *error);

void cz_inputs_abandon(cz_context *context, cz_inputs *inputs, const cz_error *reason);
void cz_inputs_free(cz_inputs *inputs);

#endif
