/* Contact points that share a normal, of which the deepest and the outermost are kept. */
#ifndef CZ_COLLISION_MESH_PATCH_H
#define CZ_COLLISION_MESH_PATCH_H

#include "server/collision/dispatch.h"

/* Every corner of a rectangle is the farthest in one of so many directions. */
#define CZ_PATCH_WAYS 8

typedef struct cz_patch_point {
    cz_vec3 on_mesh;
    double distance;
    uint32_t triangle;
} cz_patch_point;

typedef struct cz_patch {
    cz_vec3 normal;
    double tolerance;
    bool converged;
    bool complete; /* it has all the points of its plane */
    cz_patch_point deepest;
    cz_vec3 ways[CZ_PATCH_WAYS];
    cz_patch_point outermost[CZ_PATCH_WAYS];
} cz_patch;

/* Starts with a contact's witness. */
void cz_patch_init(cz_patch *patch, const cz_distance *contact);

/* Adds a point, but not as the deepest. */
void cz_patch_widen(cz_patch *patch, cz_patch_point point);

/* The deepest point, and up to three that span the rest and are more than `least_spread` from the others. */
cz_site cz_patch_site(cz_patch *patch, double least_spread);

#endif
