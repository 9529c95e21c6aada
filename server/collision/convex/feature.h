/* The part of a core's surface that faces a direction: a point, an edge or a face. */
#ifndef CZ_COLLISION_CONVEX_FEATURE_H
#define CZ_COLLISION_CONVEX_FEATURE_H

#include "server/collision/convex/shape.h"

/* The sine of the greatest tilt at which an edge or a face still counts as lying flat, about 3 degrees.
 * The far end of a steeper one is within reach only if the near end has sunk by a twentieth of its length. */
#define CZ_FLAT 0.05

typedef enum cz_feature_kind {
    CZ_FEATURE_EDGE,
    CZ_FEATURE_POLYGON,
    CZ_FEATURE_DISC, /* its corners are those of an inscribed polygon */
    CZ_FEATURE_PLANE /* it has no corners */
} cz_feature_kind;

typedef struct cz_feature {
    cz_feature_kind kind;
    int count;
    double roughness;                 /* see cz_hull_face */
    cz_vec3 normal;                   /* outwards; not for an edge */
    cz_vec3 origin;                   /* a point of the face; a disc's centre */
    double radius;                    /* of a disc */
    cz_vec3 corners[CZ_FACE_CORNERS]; /* anticlockwise from outside */
} cz_feature;

/* A bit for each of a core's axes along which its feature may extend, with no search. A cone's side counts as
 * lying along z, as it is seen to along the direction. A hull or a plane has them all. */
CZ_INLINE unsigned cz_feature_axes(const cz_convex *shape, cz_vec3 direction)
{
    static const uint8_t of_edges[CZ_CORE_PLANE + 1] = {
        [CZ_CORE_SEGMENT] = 4, [CZ_CORE_CONE] = 4, [CZ_CORE_CYLINDER] = 4, [CZ_CORE_BOX] = 7};
    static const uint8_t of_caps[CZ_CORE_PLANE + 1] = {[CZ_CORE_CONE] = 3, [CZ_CORE_CYLINDER] = 3};
    /* Sines differ by no more than their angles, which exceed their sines by less than a hundredth here. */
    cz_lanes tilts = cz_lanes_abs(cz_lanes_of(direction.x, direction.y, direction.z - shape->side_rise, 1));
    unsigned flat = cz_lanes_above(cz_lanes_all(1.01 * CZ_FLAT), tilts);
    return (flat & of_edges[shape->core]) | ((flat & 3) == 3) * of_caps[shape->core] |
           (shape->core >= CZ_CORE_HULL) * 7U;
}

#define cz_find_feature CZ_VARIANT(cz_find_feature)

/* False if it is only a point. `direction` is unit, and `top` is a hull's support vertex along it. */
bool cz_find_feature(const cz_convex *shape, const cz_vec3 *direction, uint32_t top, cz_feature *feature);

#endif
