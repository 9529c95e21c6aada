/* Clients' edits, from their arrival until a command takes them to the workers. */
#ifndef CZ_COORDINATOR_INPUTS_H
#define CZ_COORDINATOR_INPUTS_H

#include "server/coordinator/world.h"

/* The tick for a member's edit that names none. */
uint64_t cz_inputs_next_tick(const cz_world_state *world, const cz_member *member);

/* Whether there is room for one more edit. */
cz_status cz_inputs_check_room(const cz_limits *limits, const cz_world_state *world, const cz_member *member,
                               const cz_pb_edit *edit, cz_error *error);

/* Takes an edit request and answers it. `entry.tick` is the member's next. `imminent` says that the next tick
 * waits for nothing but the workers, so that an edit for the one after can soon be checked, and its reply may
 * wait for that. */
cz_status cz_inputs_take(cz_context *context, cz_world_state *world, cz_scheduled_edit entry, bool imminent,
                         cz_error *error);

/* Retains its request. */
cz_status cz_inputs_schedule(cz_inputs *inputs, cz_scheduled_edit edit, cz_error *error);

/* NULL when memory has run out. */
cz_message *cz_inputs_landed_reply(cz_message *request, uint64_t tick);

/* For a restored world: takes the edits that are scheduled up to `tick` as if that were the next. */
cz_status cz_inputs_skip_to(cz_context *context, cz_world_state *world, uint64_t tick, cz_error *error);

void cz_inputs_drop_motion_of(cz_inputs *inputs, uint64_t client);

/* As a tick starts: opens the next one's inputs, with the edits that were scheduled for it. */
cz_status cz_inputs_turn_over(cz_context *context, cz_world_state *world, cz_error *error);

/* For a client that has left: its bodies are orphaned if `keep`, and else go, as do its scheduled edits. */
cz_status cz_inputs_release_owner(cz_context *context, cz_world_state *world, uint64_t client, bool keep,
                                  const cz_error *reason, cz_error *error);

void cz_inputs_abandon(cz_context *context, cz_inputs *inputs, const cz_error *reason);
/* Fills a repeated field. False when memory has run out. */
bool cz_refusals_write(const cz_refusals *refusals, cz_message *message, cz_pb_refusal ***parts,
                       size_t *count);

void cz_inputs_free(cz_inputs *inputs);

#endif
