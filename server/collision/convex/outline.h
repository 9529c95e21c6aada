/* The vertices, edges and faces of a point set's hull, as indices into the set. */
#ifndef CZ_COLLISION_CONVEX_OUTLINE_H
#define CZ_COLLISION_CONVEX_OUTLINE_H

#include <collizone/types.h>

#include "server/base/array.h"
#include "server/base/vec3.h"

typedef struct cz_link {
    uint32_t key, item;
} cz_link;

typedef CZ_ARRAY(cz_link) cz_links;

typedef struct cz_outline {
    cz_links edges;        /* from a point to a point, once each way */
    cz_links face_corners; /* from a face to a point, in order */
    cz_links point_faces;  /* from a point to each face that it lies in */
    CZ_ARRAY(cz_vec3) face_normals;
    double error; /* how far from convex it may be */
} cz_outline;

/* Fills a zeroed outline, which has no edges if the points are all one. Returns CZ_ERROR_MEMORY, or
 * CZ_ERROR_FAILED when qhull finds no hull that is accurate enough. */
cz_status cz_outline_find(cz_outline *outline, const cz_vec3 *points, size_t count);

void cz_outline_free(cz_outline *outline);

#endif
