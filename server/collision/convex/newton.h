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

/* The elements that touch. Beyond one on each core there may be two more, each the far end of a *ridge*. */
typedef struct cz_features {
    uint16_t element_a, element_b; /* only the low bits, which for a huge hull name the wrong ones */
    uint16_t ridge_ends[2];        /* those on a come first */
    uint8_t ridges_on_a, ridges_on_b;
} cz_features;

#define cz_features_of CZ_VARIANT(cz_features_of)
#define cz_newton_confirm CZ_VARIANT(cz_newton_confirm)
#define cz_newton CZ_VARIANT(cz_newton)

/* Starts from a unit normal and the elements of one to three vertices. True if it finds a normal with a
 * witness: that is the answer if the gap is positive, and otherwise a depth that is least only locally.
 * The vertices may be the answer's own. */
bool cz_newton(const cz_convex_pair *pair, const cz_vec3 *normal, const cz_vertex *vertices, int count,
               cz_local_answer *answer);

/* Those of the first three vertices, as far as they fit. */
cz_features cz_features_of(const cz_simplex *simplex);

/* As cz_newton, but quicker, and true only if just these features still touch. They must exist. `near` is
 * about the normal, of any length. The answer's simplex is not set. */
bool cz_newton_confirm(const cz_convex_pair *pair, const cz_features *features, const cz_vec3 *near,
                       cz_local_answer *answer);

#endif
