/* What the geometry and pair tables call for rigid meshes and height fields. */
#ifndef CZ_COLLISION_MESH_QUERIES_H
#define CZ_COLLISION_MESH_QUERIES_H

#include "server/collision/convex/queries.h"

cz_bounds_routine cz_mesh_bounds_portable, cz_mesh_bounds_avx2;
cz_ray_routine cz_mesh_ray_portable, cz_mesh_ray_avx2;

#endif
