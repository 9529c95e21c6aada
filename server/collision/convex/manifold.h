/* Up to four contact points, from clipping the two supporting features against each other. */
#ifndef CZ_COLLISION_CONVEX_MANIFOLD_H
#define CZ_COLLISION_CONVEX_MANIFOLD_H

#include "server/collision/convex/pair.h"

/* A point of core a, and how far along the normal core b lies from it. */
typedef struct cz_touch {
    cz_vec3 on_a;
    double gap;
} cz_touch;

#define cz_manifold CZ_VARIANT(cz_manifold)

/* Returns the number of touches, all within the pair's limit. The first has the separation's gap. If
 * the separation has no witness and the features give none either, it returns zero. */
int cz_manifold(const cz_convex_pair *pair, const cz_separation *separation, bool has_witness,
                cz_touch touches[CZ_MAX_POINTS]);

#endif
