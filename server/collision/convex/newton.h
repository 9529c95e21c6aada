/* The nearest stationary point of the gap between curved cores, by Newton's method on their exact surfaces.
 * GJK and EPA gain about one bit a step there; this doubles the bits. */
#ifndef CZ_COLLISION_CONVEX_NEWTON_H
#define CZ_COLLISION_CONVEX_NEWTON_H

#include "server/collision/convex/pair.h"

typedef struct cz_local_answer {
    cz_separation separation;
    cz_simplex simplex; /* the points of the difference that hold the witness */

    /* No direction within some angle of the normal has a greater gap. This point lies outside the difference,
     * and reaches the depth in just those directions, so EPA may count it as one of its own. */
    bool has_apex;
    cz_vec3 apex;
} cz_local_answer;

#define cz_newton CZ_VARIANT(cz_newton)

/* Starts from a unit normal and the elements of one to three vertices. True if it finds a normal with a
 * witness: that is the answer if the gap is positive, and otherwise a depth that is least only locally.
 * The vertices may be the answer's own. */
bool cz_newton(const cz_convex_pair *pair, const cz_vec3 *normal, const cz_vertex *vertices, int count,
               cz_local_answer *answer);

#endif
