/* The requests by which bodies change hands. Each answers its call, unless it fails. */
#ifndef CZ_COORDINATOR_OWNERS_H
#define CZ_COORDINATOR_OWNERS_H

#include "server/coordinator/world.h"

cz_status cz_owners_transfer(cz_context *context, cz_world_state *world, const cz_member *member,
                             cz_call call, const cz_pb_transfer *transfer, cz_error *error);

/* Claims the bodies that have no owner, and leaves a wish with the owners of the rest. */
cz_status cz_owners_ask(cz_context *context, cz_world_state *world, const cz_member *member, cz_call call,
                        const cz_pb_ids *asked, cz_error *error);

#endif
