/* The elements that last touched, and a check that they still do. */
#ifndef CZ_COLLISION_CONVEX_TOUCHING_H
#define CZ_COLLISION_CONVEX_TOUCHING_H

#include "server/collision/convex/newton.h"

/* Beyond an element on each core there may be two more, each the far end of a *ridge*. */
typedef struct cz_touching {
    uint16_t element_a, element_b; /* only the low bits, which for a huge hull name the wrong ones */
    uint16_t ridge_ends[2];        /* those on a come first */
    uint8_t ridges_on_a, ridges_on_b;
} cz_touching;

#define cz_touching_of CZ_VARIANT(cz_touching_of)
#define cz_touching_confirm CZ_VARIANT(cz_touching_confirm)

/* Those of the first three vertices, as far as they fit. */
cz_touching cz_touching_of(const cz_simplex *simplex);

/* As cz_newton, but quicker, and true only if just these features still touch. They must exist. `near` is
 * about the normal, of any length. The answer's simplex is not set. */
bool cz_touching_confirm(const cz_convex_pair *pair, const cz_touching *features, const cz_vec3 *near,
                         cz_local_answer *answer);

#endif
