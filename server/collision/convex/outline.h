/* The vertices, edges and faces of a point set's hull, as indices into the set. */
#ifndef CZ_COLLISION_CONVEX_OUTLINE_H
#define CZ_COLLISION_CONVEX_OUTLINE_H

#include <collizone/types.h>

#include "server/base/array.h"
#include "server/collision/convex/hull.h"

typedef struct cz_link {
    uint32_t key, item;
} cz_link;

typedef CZ_ARRAY(cz_link) cz_links;

static inline bool cz_add_edge(cz_links *edges, uint32_t a, uint32_t b)
{
    return cz_array_push(edges, (cz_link){a, b}) && cz_array_push(edges, (cz_link){b, a});
}

typedef struct cz_outline {
    cz_links edges;        /* from a point to a point, once each way */
    cz_links face_corners; /* from a face to a point, in order */
    cz_links point_faces;  /* from a point to each face that it lies in */
    CZ_ARRAY(cz_hull_face) faces;
    CZ_ARRAY(cz_vec3) facet_normals; /* of a hull that is to have planes */
    cz_bulk bulk;
    double error; /* how far from convex it may be */
} cz_outline;

/* Fills a zeroed outline. A lone point has an edge to itself. False when memory has run out. */
bool cz_outline_find(cz_outline *outline, const cz_vec3 *points, size_t count);

void cz_outline_free(cz_outline *outline);

#endif
