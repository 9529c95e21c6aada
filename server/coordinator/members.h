/* What a world's members ask of it. */
#ifndef CZ_COORDINATOR_MEMBERS_H
#define CZ_COORDINATOR_MEMBERS_H

#include "server/coordinator/world.h"

/* Takes a request to create, import or join the world. */
cz_status cz_members_admit(cz_context *context, cz_world_state *world, cz_call call,
                           const cz_pb_request *request, cz_error *error);

/* Takes any request but one to leave. After a failure the call is still the caller's to answer. `entry` is
 * the stored one if the request is being taken again, and otherwise NULL. */
cz_status cz_members_serve(cz_context *context, cz_world_state *world, cz_member *member, cz_call call,
                           cz_message *message, const cz_pb_entry *entry, cz_error *error);

/* The refusals that depend on more than the store has. */
cz_status cz_members_check(const cz_context *context, const cz_world_state *world, const cz_member *member,
                           const cz_pb_request *request, cz_error *error);

#endif
