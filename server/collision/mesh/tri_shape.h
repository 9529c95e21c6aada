/* A triangle as a convex geometry, with no allocation, so that every convex routine serves triangles too. */
#ifndef CZ_COLLISION_MESH_TRI_SHAPE_H
#define CZ_COLLISION_MESH_TRI_SHAPE_H

#include "server/collision/classes.h"
#include "server/collision/mesh/triangle.h"

/* It points into itself, so it may not be copied. */
typedef struct cz_tri_shape {
    cz_geometry geometry;
    cz_vec3 vertices[3];
    cz_hull_block block;
    float rough_vertices[4][4];
    cz_hull_face faces[2];
} cz_tri_shape;

/* The geometry is in the triangle's frame, has no mass, and lasts as long as `shape`. */
const cz_geometry *cz_tri_shape_make(cz_tri_shape *shape, const cz_tri *tri, double radius);

/* The pose that moves nothing. */
extern const cz_pose cz_identity_pose;

#endif
