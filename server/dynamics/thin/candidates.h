/* The pairs that may come within their thickness in a try. They hold for as long as each particle's path
 * stays in its box, so most tries find them once for all their solves. */
#ifndef CZ_DYNAMICS_THIN_CANDIDATES_H
#define CZ_DYNAMICS_THIN_CANDIDATES_H

#include "server/collision/tree/finder.h"
#include "server/dynamics/thin/pairs.h"

typedef struct cz_candidates {
    CZ_ARRAY(cz_thin_pair) pairs; /* measured, and in no set order */
    bool too_many;
    CZ_ARRAY(cz_extent) boxes; /* of the particles */

    CZ_ARRAY(double) travels;      /* how far from its start a particle may get in its box */
    CZ_ARRAY(cz_quad) lows, highs; /* the boxes, in floats from the first particle */
    cz_indices corners[3];         /* of the vertices, edges and faces, each as a triangle */
    cz_finder finders[3];
    cz_indices found;
    cz_words sides;
} cz_candidates;

/* For the work's present ends and frames. With `widen` they also hold for whatever they did before. False
 * when memory has run out. */
bool cz_candidates_find(cz_rig *rig, bool widen);

bool cz_candidates_hold(const cz_rig *rig);

void cz_candidates_free(cz_candidates *candidates);

#endif
