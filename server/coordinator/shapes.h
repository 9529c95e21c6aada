/* Clients' requests about a world's shapes, and the shapes that go when a client does. */
#ifndef CZ_COORDINATOR_SHAPES_H
#define CZ_COORDINATOR_SHAPES_H

#include "server/coordinator/world.h"

/* Both answer their call, unless they fail. */
cz_status cz_shapes_take(cz_context *context, cz_catalog *catalog, const cz_member *member, cz_call call,
                         cz_message *request, cz_error *error);
cz_status cz_shapes_tell(cz_context *context, const cz_catalog *catalog, cz_call call, const cz_pb_ids *ids,
                         cz_error *error);

/* Once a client's bodies have gone with it: removes its shapes, and those of the clients that left before it,
 * unless a body or a scheduled edit has them. */
cz_status cz_shapes_release(cz_world_state *world, uint64_t client, cz_error *error);

#endif
