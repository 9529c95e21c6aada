/* Which workers have a world's bodies and zones. Each answers its call, unless it fails. */
#ifndef CZ_COORDINATOR_WHEREABOUTS_H
#define CZ_COORDINATOR_WHEREABOUTS_H

#include "server/coordinator/world.h"

cz_status cz_whereabouts_of_bodies(cz_context *context, const cz_world_state *world, cz_call call,
                                   const cz_pb_ids *bodies, cz_error *error);

cz_status cz_whereabouts_of_zones(cz_context *context, const cz_world_state *world, cz_call call,
                                  const cz_pb_vertices *points, cz_error *error);

#endif
