/* The lockstep clock on the coordinator: a tick runs when every driver has asked for it. */
#ifndef CZ_COORDINATOR_LOCKSTEP_H
#define CZ_COORDINATOR_LOCKSTEP_H

#include "server/coordinator/world.h"

cz_status cz_clock_ask(cz_world_state *world, cz_member *member, cz_call call, const cz_pb_step *step,
                       cz_error *error);

/* Whether the next tick waits for nothing but work that is under way. */
bool cz_clock_is_due(const cz_context *context, const cz_world_state *world);

/* Takes a worker's note for the present epoch. After a failure, here or below, the world must stop. */
cz_status cz_clock_hear(cz_context *context, cz_world_state *world, cz_node from, cz_message *note,
                        cz_error *error);

/* Starts whatever is due, if the workers are idle. */
cz_status cz_clock_advance(cz_context *context, cz_world_state *world, cz_error *error);

#endif
