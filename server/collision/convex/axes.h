/* Changes of frame, with a vector's x, y and z in the first three lanes. */
#ifndef CZ_COLLISION_CONVEX_AXES_H
#define CZ_COLLISION_CONVEX_AXES_H

#include <string.h>

#include "server/collision/convex/lanes.h"

/* What a rotation turns x, y and z into. The fourth lanes mean nothing. */
typedef struct cz_axes {
    cz_lanes x, y, z;
} cz_axes;

#ifdef CZ_BUILD_AVX2
#define CZ_SHUFFLE(lanes, a, b, c, d) __builtin_shufflevector(lanes, lanes, a, b, c, d)
#else
#define CZ_SHUFFLE(lanes, a, b, c, d) cz_lanes_of((lanes)[a], (lanes)[b], (lanes)[c], (lanes)[d])
#endif

CZ_INLINE cz_lanes cz_lanes_of_vector(cz_vec3 v)
{
    return cz_lanes_of(v.x, v.y, v.z, v.z);
}

CZ_INLINE void cz_store_vector(double *xyz, cz_lanes lanes)
{
    memcpy(xyz, &lanes, 2 * sizeof *xyz);
    xyz[2] = lanes[2];
}

CZ_INLINE cz_vec3 cz_vector_of_lanes(cz_lanes lanes)
{
    return (cz_vec3){lanes[0], lanes[1], lanes[2]};
}

/* Of a unit quaternion, x y z w. With a `sense` of -1, those of its inverse, which are the rows of its
 * matrix. */
CZ_INLINE cz_axes cz_axes_of(cz_lanes q, double sense)
{
    double w = 2 * sense;
    cz_lanes times_i = CZ_SHUFFLE(q, 3, 2, 1, 0) * (cz_lanes){w, 2, -2, 0};
    cz_lanes times_j = CZ_SHUFFLE(q, 2, 3, 0, 1) * (cz_lanes){-2, w, 2, 0};
    cz_lanes times_k = CZ_SHUFFLE(q, 1, 0, 3, 2) * (cz_lanes){2, -2, w, 0};
    cz_lanes3 parts = cz_lanes3_all(cz_vector_of_lanes(q));
    return (cz_axes){(parts.z * times_j - parts.y * times_k) + (cz_lanes){1, 0, 0, 0},
                     (parts.x * times_k - parts.z * times_i) + (cz_lanes){0, 1, 0, 0},
                     (parts.y * times_i - parts.x * times_j) + (cz_lanes){0, 0, 1, 0}};
}

CZ_INLINE cz_lanes cz_axes_turn(const cz_axes *axes, cz_vec3 v)
{
    return axes->x * cz_lanes_all(v.x) + axes->y * cz_lanes_all(v.y) + axes->z * cz_lanes_all(v.z);
}

/* The conjugate of a, times b. Equal quaternions give exactly no rotation. */
CZ_INLINE cz_lanes cz_relative_turn(cz_lanes a, cz_lanes b)
{
    cz_lanes flip = {-1, -1, -1, 1};
    return (cz_lanes_all(a[3]) * b + CZ_SHUFFLE(a, 0, 1, 2, 0) * CZ_SHUFFLE(b, 3, 3, 3, 0) * flip) +
           (CZ_SHUFFLE(a, 2, 0, 1, 1) * CZ_SHUFFLE(b, 1, 2, 0, 1) +
            CZ_SHUFFLE(a, 1, 2, 0, 2) * CZ_SHUFFLE(b, 2, 0, 1, 2) * flip);
}

#endif
