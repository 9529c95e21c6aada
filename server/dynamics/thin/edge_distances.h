/* The squares of the distances of many pairs of edges, four at a time, as cz_square_foot_roughly gives them.
 */
#ifndef CZ_DYNAMICS_THIN_EDGE_DISTANCES_H
#define CZ_DYNAMICS_THIN_EDGE_DISTANCES_H

#include <stddef.h>

#include "server/collision/convex/lanes.h"

typedef struct cz_placed_edge {
    cz_vec3 start;
    double square; /* of its length */
    cz_vec3 along;
    double inverse; /* of that */
} cz_placed_edge;

/* A pair has an edge's index in each half. `squares` needs room up to the next multiple of four. */
typedef void cz_edge_distances_routine(const cz_placed_edge *edges, const uint64_t *pairs, size_t count,
                                       double *squares);
cz_edge_distances_routine cz_edge_distances_portable, cz_edge_distances_avx2;

#endif
