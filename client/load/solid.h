/* The verifier's own geometry of one shape. It shares no code with the service's. */
#ifndef CZ_LOAD_SOLID_H
#define CZ_LOAD_SOLID_H

#include <collizone/shape.h>

#include "server/base/array.h"
#include "server/base/vec3.h"

enum {
    CZ_LOAD_MAX_VERTICES = 256 /* a hull's faces are found by trying every three */
};

typedef struct cz_load_face {
    cz_vec3 normal;
    double offset;
} cz_load_face;

typedef struct cz_load_edge {
    cz_vec3 direction;
    cz_vec3 sides[2]; /* the normals of its faces; zero for a capsule's segment */
} cz_load_edge;

/* Unless it is curved, a solid is the hull of its corners with a ball swept over it. */
typedef struct cz_load_solid {
    cz_shape_def def;
    bool curved; /* a cylinder, a cone or an ellipsoid */
    double ball;
    double reach;     /* no point is further from its origin */
    double roughness; /* how far a corner is off a face that the service may merge with its own */
    CZ_ARRAY(cz_vec3) corners;
    CZ_ARRAY(cz_load_face) faces;
    CZ_ARRAY(cz_load_edge) edges;
} cz_load_solid;

/* Refuses a shape that has no volume or no end. Free it even then. */
cz_status cz_load_solid_make(const cz_shape_def *def, cz_load_solid *solid, cz_error *error);
void cz_load_solid_free(cz_load_solid *solid);

typedef struct cz_load_placed {
    const cz_load_solid *solid;
    const cz_shape *adviser; /* the library's shape, which only ever suggests a direction */
    cz_pose pose;
    cz_mat3 rotation;
} cz_load_placed;

cz_load_placed cz_load_place(const cz_load_solid *solid, const cz_shape *adviser, cz_pose pose);

static inline cz_vec3 cz_load_origin(const cz_load_placed *body)
{
    return cz_vec3_load(body->pose.position);
}

/* The body's furthest point along a unit direction, relative to its origin. */
cz_vec3 cz_load_support(const cz_load_placed *body, cz_vec3 unit);

/* Likewise the furthest of all the differences of a point of a and a point of b. */
cz_vec3 cz_load_difference_along(const cz_load_placed *a, const cz_load_placed *b, cz_vec3 unit);

/* The least of b along a direction minus the greatest of a; minus infinity if it has no length. */
double cz_load_gap_along(const cz_load_placed *a, const cz_load_placed *b, cz_vec3 direction);

/* A convex function that is negative inside and zero on the surface, and changes no faster than distance. */
double cz_load_level(const cz_load_placed *body, cz_vec3 point);

#endif
