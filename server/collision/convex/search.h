/* The signed distance between any two bounded cores. */
#ifndef CZ_COLLISION_CONVEX_SEARCH_H
#define CZ_COLLISION_CONVEX_SEARCH_H

#include "server/collision/convex/pair.h"
#include "server/collision/dispatch.h"

#define cz_search CZ_VARIANT(cz_search)

/* `hint` may be NULL. */
void cz_search(const cz_convex_pair *pair, cz_pair_hint *hint, cz_separation *separation);

#endif
