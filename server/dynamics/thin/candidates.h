/* The pairs that may need a contact in a try. They hold for as long as each particle's path
 * stays in its box, so most tries find them once for all their solves. */
#ifndef CZ_DYNAMICS_THIN_CANDIDATES_H
#define CZ_DYNAMICS_THIN_CANDIDATES_H

#include "server/collision/tree/finder.h"
#include "server/dynamics/thin/pairs.h"

/* Shares of a pair's thickness. One that starts a try within the first has a contact. One that sinks to the
 * second gets a contact, or a stiffer one. The programme has no give, so it takes a pair on at the third. */
#define CZ_CONTACT_REACH 1.02
#define CZ_SPRINGS_FLOOR 0.5
#define CZ_PROGRAMME_FLOOR 0.98

typedef struct cz_candidates {
    CZ_ARRAY(cz_thin_pair) pairs; /* measured, and in no set order */
    bool too_many;
    CZ_ARRAY(cz_extent) boxes; /* of the particles */

    CZ_ARRAY(double) travels;      /* how far from its start a particle may get in its box */
    CZ_ARRAY(cz_quad) lows, highs; /* the boxes, in floats from the first particle */
    cz_indices corners[3];         /* of the vertices, edges and faces, each as a triangle */
    cz_finder finders[3];
    cz_vectors seen;                /* the starts, in the frame of the obstacle in hand */
    CZ_ARRAY(uint8_t) sides_passed; /* by each, of the box of its part in hand */
    cz_indices found;
    cz_words sides;
} cz_candidates;

/* For the work's present ends and frames. With `widen` they also hold for whatever they did before. False
 * when memory has run out. */
bool cz_candidates_find(cz_rig *rig, bool widen);

bool cz_candidates_hold(const cz_rig *rig);

void cz_candidates_free(cz_candidates *candidates);

#endif
