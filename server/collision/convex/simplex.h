/* The point of a simplex that is nearest to the origin. */
#ifndef CZ_COLLISION_CONVEX_SIMPLEX_H
#define CZ_COLLISION_CONVEX_SIMPLEX_H

#include "server/collision/convex/pair.h"

#define cz_simplex_reduce CZ_VARIANT(cz_simplex_reduce)

/* Returns that point, sets the weights, and drops the vertices that have none. Four are left only when
 * they hold the origin. Of four, the last must be one that brings the simplex nearer. */
cz_vec3 cz_simplex_reduce(cz_simplex *simplex);

#endif
