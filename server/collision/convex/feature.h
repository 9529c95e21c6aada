/* The part of a core's surface that faces a direction: a point, an edge or a face. */
#ifndef CZ_COLLISION_CONVEX_FEATURE_H
#define CZ_COLLISION_CONVEX_FEATURE_H

#include "server/collision/convex/shape.h"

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

#define cz_find_feature CZ_VARIANT(cz_find_feature)

/* False if it is only a point. `direction` is unit, and `top` is a hull's support vertex along it. */
bool cz_find_feature(const cz_convex *shape, const cz_vec3 *direction, uint32_t top, cz_feature *feature);

#endif
