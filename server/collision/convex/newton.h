/* The nearest stationary point of the gap between curved cores, by Newton's method on their exact surfaces.
 * GJK and EPA gain about one bit a step there; this doubles the bits. */
#ifndef CZ_COLLISION_CONVEX_NEWTON_H
#define CZ_COLLISION_CONVEX_NEWTON_H

#include "server/collision/convex/pair.h"

typedef struct cz_local_answer {
    cz_separation separation;
    cz_simplex simplex; /* the points of the difference that hold the witness */

    /* No direction within some angle of the normal has a greater gap. This is the tangent of half that angle.
     */
    double clear;
} cz_local_answer;

/* An apex goes to infinity as the tangent of half its angle nears 1. */
#define CZ_WIDEST_APEX 0.8

CZ_INLINE double cz_apex_cosine(const cz_local_answer *answer)
{
    double tangent = cz_lesser(answer->clear, CZ_WIDEST_APEX);
    return (1 - tangent * tangent) / (1 + tangent * tangent);
}

/* A point outside the difference that reaches the depth only in directions that the answer has cleared, so
 * that a proof may count it as one of the difference's own. */
CZ_INLINE cz_vec3 cz_apex(const cz_local_answer *answer)
{
    double tangent = cz_lesser(answer->clear, CZ_WIDEST_APEX);
    return cz_scale(answer->separation.normal,
                    -answer->separation.gap * (1 + tangent * tangent) / (1 - tangent * tangent));
}

#define cz_newton CZ_VARIANT(cz_newton)

/* Starts from a unit normal and the elements of one to three vertices. True if it finds a normal with a
 * witness: that is the answer if the gap is positive, and otherwise a depth that is least only locally.
 * The vertices may be the answer's own. */
bool cz_newton(const cz_convex_pair *pair, const cz_vec3 *normal, const cz_vertex *vertices, int count,
               cz_local_answer *answer);

#endif
