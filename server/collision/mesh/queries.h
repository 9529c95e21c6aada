/* What the geometry and pair tables call for rigid meshes and height fields. */
#ifndef CZ_COLLISION_MESH_QUERIES_H
#define CZ_COLLISION_MESH_QUERIES_H

#include "server/collision/convex/queries.h"
#include "server/collision/swept/slide.h"

cz_bounds_routine cz_mesh_bounds_portable, cz_mesh_bounds_avx2;
cz_ray_routine cz_mesh_ray_portable, cz_mesh_ray_avx2;

/* The first geometry is a mesh. The second is convex or a mesh, or a plane where the name says so. */
cz_sites_routine cz_mesh_sites, cz_mesh_plane_sites;
cz_distance_routine cz_mesh_distance, cz_mesh_plane_distance;

/* As cz_pair_clearance, for the geometries of cz_mesh_sites. */
double cz_mesh_clearance(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                         const cz_pose *pose_b, double limit);

/* As cz_slide_hits, where one is a mesh and the other is convex or a mesh. */
bool cz_mesh_slide(const cz_slide *slide, const cz_geometry *body, const cz_pose *pose, cz_hit *hit,
                   cz_effort *effort);

#endif
