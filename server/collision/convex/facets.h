/* The facets of a solid point set's hull, as indices into the set. */
#ifndef CZ_COLLISION_CONVEX_FACETS_H
#define CZ_COLLISION_CONVEX_FACETS_H

#include "server/collision/convex/outline.h"

typedef struct cz_facet {
    cz_vec3 normal; /* outwards, of any length */
    double area;
    uint32_t first_corner, corner_count; /* in no order */
    uint32_t first_neighbour, neighbour_count;
    bool claimed; /* by a face */
} cz_facet;

typedef struct cz_facets {
    CZ_ARRAY(cz_facet) facets;
    CZ_ARRAY(uint32_t) corners;
    CZ_ARRAY(uint32_t) neighbours;
    cz_links edges; /* once each way */
    double error;   /* how far from convex it may be */
} cz_facets;

/* Both fill zeroed facets from points whose coordinates are within 1 of zero. */

/* Returns CZ_ERROR_MEMORY, or CZ_ERROR_FAILED, with nothing filled, if qhull finds no accurate hull. */
cz_status cz_facets_by_qhull(cz_facets *found, cz_vec3 *points, size_t count);

/* Cannot fail but for memory. `first` are four of the points that span a large tetrahedron. */
cz_status cz_facets_on_grid(cz_facets *found, const cz_vec3 *points, size_t count, const uint32_t first[4]);

#endif
