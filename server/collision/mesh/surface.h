/* What a mesh is like at a point of its own frame. These go by the triangles' places and not by their
 * indices, so any soup will do. */
#ifndef CZ_COLLISION_MESH_SURFACE_H
#define CZ_COLLISION_MESH_SURFACE_H

#include "server/collision/mesh/mesh.h"

/* A crack or step under this share of the extent is no edge, since mesh files hold floats. */
#define CZ_SEAM_SHARE 2e-7

/* Whether the point is in the solid, thickness aside. On the surface it may be either. */
bool cz_mesh_contains(const cz_mesh *mesh, cz_vec3 point, cz_effort *effort);

typedef struct cz_foot {
    cz_vec3 point;
    double distance;
    uint32_t triangle;
} cz_foot;

/* The nearest point of the triangles. */
cz_foot cz_mesh_foot(const cz_mesh *mesh, cz_vec3 point, cz_effort *effort);

/* A place on a triangle, and a way out from it. */
typedef struct cz_spot {
    const cz_mesh *mesh;
    uint32_t triangle;
    cz_vec3 point;  /* without the thickness */
    cz_vec3 normal; /* unit */
    double seam;    /* a triangle that is this near passes through the point */
    double slant;   /* the sine of the normal's error */
} cz_spot;

/* Whether the normal leads into the solid. */
bool cz_spot_faces_in(const cz_spot *spot, cz_effort *effort);

enum {
    CZ_FRONT = 1, /* where cz_tri_normal points */
    CZ_BACK = 2
};

/* The triangle's sides that are not in the solid: at the spot, or, if it is buried there, near a corner. One
 * with no area has none. */
unsigned cz_spot_open_sides(const cz_spot *spot, cz_effort *effort);

/* Whether the surface has that normal there: it is the triangle's own, or no triangle rises along it from the
 * point. At an inner edge of a flat floor, only the floor's passes. */
bool cz_spot_is_crest(const cz_spot *spot, cz_effort *effort);

#endif
