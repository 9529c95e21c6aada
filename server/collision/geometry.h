/* A shape built for queries. It never changes, so any number of threads may read it. */
#ifndef CZ_COLLISION_GEOMETRY_H
#define CZ_COLLISION_GEOMETRY_H

#include <collizone/types.h>

#include "server/base/vec3.h"
#include "server/collision/dop.h"

typedef struct cz_geometry cz_geometry;

/* Where a body's last search for its bounds ended. Zeroed to start; it travels with the body as plain
 * 32-bit words, and any value is safe. */
typedef struct cz_bounds_hint {
    uint32_t words[CZ_DOP_AXES];
} cz_bounds_hint;

/* The definition has been validated. Fails only when memory runs out. */
cz_status cz_geometry_build(const cz_shape_def *def, cz_geometry **geometry, cz_error *error);

void cz_geometry_free(cz_geometry *geometry);

/* A sphere of no radius, and a plane, which are never freed. */
const cz_geometry *cz_geometry_point(void);
const cz_geometry *cz_geometry_plane(void);

/* True for a plane too. */
bool cz_geometry_is_convex(const cz_geometry *geometry);

/* NULL unless it has triangles. */
const struct cz_mesh *cz_geometry_mesh(const cz_geometry *geometry);

bool cz_geometry_is_cloud(const cz_geometry *geometry);

/* NULL unless it is a cable or a cloth: its definition, with its fabric and its vertices at rest. */
const cz_shape_def *cz_geometry_thin(const cz_geometry *geometry);

/* Infinite for a plane. */
double cz_geometry_diameter(const cz_geometry *geometry);

/* A body of uniform density, in its own frame. One that is thinner than CZ_LEAST_THICKNESS of its diameter
 * counts as that thick, so only a point or a plane has no volume; all of theirs is zero but the axes. */
typedef struct cz_solid {
    double volume;
    double centre[3]; /* of mass */
    double axes[4];   /* a unit quaternion that turns x, y and z into the principal axes */
    double
        moments[3]; /* of inertia about those, for each kilogram; equal bit for bit where symmetry says so */
    double radius;  /* no point is farther from the centre */
    double thickness; /* about the least width: that of a box with the same moments */
    bool round;       /* a ball, which turning does not change */
    bool curved;      /* a cylinder, cone or ellipsoid */
} cz_solid;

#define CZ_LEAST_THICKNESS 1e-3

const cz_solid *cz_geometry_solid(const cz_geometry *geometry);

/* Bounds that hold every point within `reach` of the body. The pose's quaternion is unit. */
void cz_geometry_bounds(const cz_geometry *geometry, const cz_pose *pose, double reach, cz_bounds_hint *hint,
                        cz_dop *bounds);

/* Work is counted, never timed, so that a limit on it falls alike on every machine. A unit is about the cost
 * of testing one node of a tree. */
typedef uint64_t cz_effort;

/* Where a search met a body. */
typedef struct cz_hit {
    double distance;
    cz_vec3 point;    /* on the body */
    cz_vec3 normal;   /* unit, out of it */
    uint32_t feature; /* its triangle or part, or CZ_NO_FEATURE */
    bool collides;    /* by more than the tolerance, and without moving */
    bool converged;
} cz_hit;

typedef struct cz_ray {
    cz_vec3 origin;
    cz_vec3 direction; /* unit */
    double limit;      /* it decides whether there is a hit, and never changes one's bits */
} cz_ray;

/* True, with the hit filled, if the ray meets the body. One that starts inside collides at its origin, and
 * one that only leaves the surface misses. */
bool cz_geometry_ray(const cz_geometry *geometry, const cz_pose *pose, const cz_ray *ray, cz_hit *hit,
                     cz_effort *effort);

#endif
