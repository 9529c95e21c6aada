/* How a mobile's vertices are joined: not at all, in a line, or by triangles. It never changes. */
#ifndef CZ_COLLISION_CAVITY_WIRING_H
#define CZ_COLLISION_CAVITY_WIRING_H

#include "server/base/array.h"
#include "server/base/vec3.h"

/* Vertex v has the items from starts[v] to before starts[v + 1]. */
typedef struct cz_incidence {
    cz_indices starts, items;
} cz_incidence;

typedef struct cz_wiring {
    CZ_ARRAY(cz_vec3) rest;
    cz_indices edges;     /* 2 vertices for each, the lower first; in order */
    cz_indices triangles; /* 3 for each */
    cz_incidence edges_at, triangles_at;
    int outward; /* of a closed surface: 1 if it turns anticlockwise as seen from outside, or -1. Otherwise 0
                  */
} cz_wiring;

/* The indices are in range. False when memory has run out. Either way it is to be freed. */
bool cz_wiring_build(const double *vertices, size_t vertex_count, bool polyline, const uint32_t *triangles,
                     size_t triangle_count, cz_wiring *wiring);

void cz_wiring_free(cz_wiring *wiring);

#endif
