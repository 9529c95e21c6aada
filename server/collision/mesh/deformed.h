/* A mesh whose vertices change. Unlike any other geometry it belongs to one body, and no query may run while
 * it is being changed. As both sides of a pair, it is tested against itself. */
#ifndef CZ_COLLISION_MESH_DEFORMED_H
#define CZ_COLLISION_MESH_DEFORMED_H

#include "server/collision/geometry.h"

/* How many vertices a geometry takes: 0 unless it is a mesh, or has been made from one. */
size_t cz_deformed_vertex_count(const cz_geometry *geometry);

/* Those of a mesh, or the present ones of a deformed geometry: x y z for each. */
const double *cz_deformed_vertices(const cz_geometry *geometry);

/* It must be given vertices before its first query, and is freed by cz_geometry_free. The mesh must outlast
 * its queries. NULL when memory has run out. */
cz_geometry *cz_deformed_create(const cz_geometry *mesh);

/* Copies the vertices, and refits. `earlier` has those of the tick before, or is NULL if it has not moved
 * since; it may be what the geometry itself has given. With `sweeps`, the bounds cover the straight paths
 * between the two. False when memory has run out, and it must then be given vertices again. */
bool cz_deformed_set(cz_geometry *deformed, const double *vertices, const double *earlier, bool sweeps);

/* NULL if it has none. */
const double *cz_deformed_earlier(const cz_geometry *deformed);

/* Forgets the earlier vertices, at no cost. */
void cz_deformed_settle(cz_geometry *deformed);

bool cz_deformed_sweeps(const cz_geometry *deformed);
bool cz_deformed_meets_itself(const cz_geometry *deformed);

/* How far deformation has moved a point of a triangle since the tick before, in the world frame. Zero for any
 * other class of geometry. */
cz_vec3 cz_geometry_surface_shift(const cz_geometry *geometry, const cz_pose *pose, uint32_t triangle,
                                  cz_vec3 point);

/* Totals since it was made. */
typedef struct cz_deformed_work {
    uint64_t refits;
    uint64_t boxes;  /* that those have made: of triangles and nodes, or entries in cells */
    uint64_t builds; /* of its tree, the first among them */
} cz_deformed_work;

cz_deformed_work cz_deformed_work_of(const cz_geometry *deformed);

#endif
