/* Pairs of cores whose signed distance has a formula. Each fills the separation. */
#ifndef CZ_COLLISION_PRIMITIVES_CLOSED_FORMS_H
#define CZ_COLLISION_PRIMITIVES_CLOSED_FORMS_H

#include "server/collision/convex/pair.h"

#define cz_separate_point CZ_VARIANT(cz_separate_point)

/* b is a point, and a is a point, segment, box, cylinder or cone. It reads only the pair's offset. */
void cz_separate_point(const cz_convex_pair *pair, cz_separation *separation);

#define cz_separate_ellipsoid CZ_VARIANT(cz_separate_ellipsoid)

/* b is a point and a is an ellipsoid. False if rounding spoils the witness, which is left to the search. */
bool cz_separate_ellipsoid(const cz_convex_pair *pair, cz_separation *separation);

#define cz_separate_boxes CZ_VARIANT(cz_separate_boxes)

/* Two boxes. False if it finds no witness, as between parallel faces; then a negative gap and its normal are
 * still right, but a positive gap may fall short of the distance. */
bool cz_separate_boxes(const cz_convex_pair *pair, cz_separation *separation);

#define cz_separate_parallel CZ_VARIANT(cz_separate_parallel)

/* A cylinder or cone against one of those or a segment, with axes that are parallel within the accuracy. */
CZ_INLINE bool cz_are_parallel_revolutions(const cz_convex_pair *pair)
{
    double tilt = fabs(pair->rotation.row[0].z) + fabs(pair->rotation.row[1].z);
    return tilt * pair->size <= pair->accuracy / 2 && pair->a->core >= CZ_CORE_CONE &&
           pair->a->core <= CZ_CORE_CYLINDER && pair->b->core != CZ_CORE_POINT &&
           pair->b->core != CZ_CORE_ELLIPSOID;
}

/* For such a pair. False if the nearest points are on two rims or tips, which is left to the search. */
bool cz_separate_parallel(const cz_convex_pair *pair, cz_separation *separation);

/* a is a plane. */
CZ_INLINE void cz_separate_plane(const cz_convex_pair *pair, cz_separation *separation)
{
    cz_vec3 lowest =
        cz_pair_from_b(pair, cz_core_support(pair->b, cz_neg(pair->rotation.row[2]), &separation->top_b));
    separation->normal = (cz_vec3){0, 0, 1};
    separation->gap = lowest.z;
    separation->on_a = (cz_vec3){lowest.x, lowest.y, 0};
}

#endif
