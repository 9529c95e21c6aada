/* Up to four contact points, from clipping the two supporting features against each other. */
#ifndef CZ_COLLISION_CONVEX_MANIFOLD_H
#define CZ_COLLISION_CONVEX_MANIFOLD_H

#include "server/collision/convex/feature.h"
#include "server/collision/convex/pair.h"

/* A point of core a, and how far along the normal core b lies from it. */
typedef struct cz_touch {
    cz_vec3 on_a;
    double gap;
} cz_touch;

/* Seen along the normal, two edges that cross at an angle with a greater sine share only one point. */
#define CZ_CROSSING 1e-3

/* A quick test that is false for most contacts that have only their witness. */
CZ_INLINE bool cz_may_spread(const cz_convex_pair *pair, cz_vec3 normal)
{
    unsigned of_a = cz_feature_axes(pair->a, normal);
    unsigned of_b = cz_feature_axes(pair->b, cz_pair_towards_a(pair, normal));
    bool edges = !(of_a & (of_a - 1)) & !(of_b & (of_b - 1));
    /* The triple product of the normal and the two axes. */
    static const uint8_t axis_of[8] = {[2] = 1, [4] = 2};
    cz_vec3 across = cz_cross(cz_column(&pair->rotation, axis_of[of_b]), normal);
    double sine = (const double[3]){across.x, across.y, across.z}[axis_of[of_a]];
    return (of_a != 0) & (of_b != 0) & !(edges & (fabs(sine) > CZ_CROSSING));
}

#define cz_manifold CZ_VARIANT(cz_manifold)

/* Returns the number of touches, all within the pair's limit. The first has the separation's gap. If
 * the separation has no witness and the features give none either, it returns zero. */
int cz_manifold(const cz_convex_pair *pair, const cz_separation *separation, bool has_witness,
                cz_touch touches[CZ_MAX_POINTS]);

#endif
