/* The verifier's broad phase: a tree of boxes around bounding spheres, made afresh for each tick. */
#ifndef CZ_LOAD_NEIGHBOURS_H
#define CZ_LOAD_NEIGHBOURS_H

#include "client/load/solid.h"

typedef struct cz_load_box {
    double low[3], high[3];
} cz_load_box;

/* Zeroed, it is empty. */
typedef struct cz_load_neighbours {
    const cz_load_placed *bodies;
    size_t count, leaves, depth;
    cz_indices order;
    CZ_ARRAY(cz_load_box) boxes; /* node i has the children 2i and 2i + 1 */
} cz_load_neighbours;

/* Both return false when memory has run out. */
bool cz_load_neighbours_make(cz_load_neighbours *tree, const cz_load_placed *bodies, size_t count);

/* Finds at least the bodies that come within `reach` of the segment from `start` to `start + travel`. */
bool cz_load_neighbours_find(const cz_load_neighbours *tree, cz_vec3 start, cz_vec3 travel, double reach,
                             cz_indices *found);

void cz_load_neighbours_free(cz_load_neighbours *tree);

#endif
