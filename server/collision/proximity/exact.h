/* The exact engine: every local minimum distance within a limit, as in Johnson and Cohen (2001) and the
 * LMD++ of Joussemet's thesis.
 *
 * Where a whole plateau is equally near, only its corners are listed. Crossings are listed as vague. */
#ifndef CZ_COLLISION_PROXIMITY_EXACT_H
#define CZ_COLLISION_PROXIMITY_EXACT_H

#include "server/collision/proximity/nearest.h"
#include "server/collision/proximity/regions.h"

/* No list is longer. */
enum {
    CZ_MOST_MINIMA = 4096
};

typedef struct cz_exact {
    cz_descent descent;
    cz_minima *found;
    cz_nearest least;
    uint64_t near_pairs; /* of triangles within the limit */
    bool cut;            /* some were left out */
    bool out_of_memory;
} cz_exact;

/* Empties the list. */
cz_exact cz_exact_start(cz_couple *couple, double limit, cz_minima *found);

/* From the roots. The least distance is always among those found. A cloud has no surface to be least on, so
 * it gives the shortest segment from each of its regions. */
void cz_exact_search_all(cz_exact *exact, const cz_regions *regions);

/* From a seed: a branch of each body, both of which are rigid. */
void cz_exact_search_seed(cz_exact *exact, const cz_branch *a, const cz_branch *b);

#endif
