/* What the geometry and pair tables call for convex shapes and planes, in both builds. */
#ifndef CZ_COLLISION_CONVEX_QUERIES_H
#define CZ_COLLISION_CONVEX_QUERIES_H

#include "server/collision/dispatch.h"

typedef void cz_bounds_routine(const cz_geometry *geometry, const cz_pose *pose, double reach,
                               cz_bounds_hint *hint, cz_dop *bounds);

typedef bool cz_contact_routine(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                                const cz_pose *pose_b, double margin, cz_pair_hint *hint,
                                cz_contact *contact);

typedef bool cz_distance_routine(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                                 const cz_pose *pose_b, double margin, cz_pair_hint *hint, cz_distance *found,
                                 cz_effort *effort);

/* It only adds to the sites. False when memory has run out. */
typedef bool cz_sites_routine(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                              const cz_pose *pose_b, double margin, cz_pair_hint *hint, cz_sites *sites);

typedef bool cz_ray_routine(const cz_geometry *geometry, const cz_pose *pose, const cz_ray *ray, cz_hit *hit,
                            cz_effort *effort);

cz_bounds_routine cz_convex_bounds_portable, cz_convex_bounds_avx2, cz_plane_bounds;
cz_contact_routine cz_convex_contact_portable, cz_convex_contact_avx2;
cz_distance_routine cz_convex_distance_portable, cz_convex_distance_avx2;
cz_ray_routine cz_convex_ray_portable, cz_convex_ray_avx2;

#endif
