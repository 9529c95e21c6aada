/* The expanding polytope algorithm (van den Bergen, 2001), with exact predicates and room to grow. */
#ifndef CZ_COLLISION_CONVEX_EXACT_EPA_H
#define CZ_COLLISION_CONVEX_EXACT_EPA_H

#include "server/collision/convex/pair.h"

#define cz_exact_epa CZ_VARIANT(cz_exact_epa)

/* The depth of cores that overlap or touch, from a simplex that holds the origin to within the pair's
 * accuracy. Leaves in the simplex the points that give the witness. Only a polytope of hundreds of faces
 * takes memory from the heap; if there is none, the best answer so far is marked as not converged. */
void cz_exact_epa(const cz_convex_pair *pair, cz_simplex *simplex, cz_separation *separation);

#endif
