/* The distance between two cores (Gilbert, Johnson and Keerthi, 1988), which stops at the first axis that
 * shows them to be out of range (van den Bergen's ISA-GJK, 1999). */
#ifndef CZ_COLLISION_CONVEX_GJK_H
#define CZ_COLLISION_CONVEX_GJK_H

#include "server/collision/convex/newton.h"

#define cz_gjk CZ_VARIANT(cz_gjk)

/* Goes on from the answer's simplex, one to three points of the difference. True, with the separation filled,
 * when that settles the matter. False when the simplex holds the origin, to within the pair's accuracy. */
bool cz_gjk(const cz_convex_pair *pair, cz_local_answer *answer);

#endif
