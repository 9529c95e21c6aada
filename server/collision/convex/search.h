/* The signed distance between any two bounded cores. */
#ifndef CZ_COLLISION_CONVEX_SEARCH_H
#define CZ_COLLISION_CONVEX_SEARCH_H

#include "server/collision/convex/newton.h"
#include "server/collision/dispatch.h"

#define cz_search CZ_VARIANT(cz_search)

/* Sets the answer's separation, and uses the rest as room to work. `hint` may be NULL. */
void cz_search(const cz_convex_pair *pair, cz_pair_hint *hint, cz_local_answer *answer);

#endif
