/* Signs that rounding cannot change, after Shewchuk, "Adaptive Precision Floating-Point Arithmetic and Fast
 * Robust Geometric Predicates" (1997). They are exact unless a product underflows, which takes a coordinate
 * under 1e-85 that is not zero. */
#ifndef CZ_COLLISION_PRIMITIVES_EXACT_H
#define CZ_COLLISION_PRIMITIVES_EXACT_H

#include <float.h>

#include "server/base/vec3.h"

/* An *expansion* is a sum of doubles whose bits do not overlap, in rising order of size and with no zeros.
 * These return the number of terms that they wrote. A result may not be one of its own operands. */

/* a - b, in at most two terms. */
int cz_expansion_difference(double a, double b, double *result);

/* In at most a_count + b_count terms. */
int cz_expansion_sum(const double *a, int a_count, const double *b, int b_count, double *result);

/* In at most 2 * count terms. */
int cz_expansion_scale(const double *terms, int count, double factor, double *result);

/* In at most 2 * a_count * b_count terms. `spare` has room for that many and 2 * a_count more. */
int cz_expansion_product(const double *a, int a_count, const double *b, int b_count, double *result,
                         double *spare);

static inline int cz_expansion_sign(const double *terms, int count)
{
    return count == 0 ? 0 : terms[count - 1] > 0 ? 1 : -1;
}

int cz_orient2d_exactly(double ax, double ay, double bx, double by, double cx, double cy);
int cz_orient3d_exactly(const cz_vec3 *a, const cz_vec3 *b, const cz_vec3 *c, const cz_vec3 *d);

/* The most that rounding can change each determinant, as a share of the sum of its terms' sizes. */
#define CZ_ORIENT2D_ERROR (2 * DBL_EPSILON)
#define CZ_ORIENT3D_ERROR (4 * DBL_EPSILON)

/* 1 if a, b and c turn anticlockwise, -1 if clockwise, and 0 if they lie on a line. */
static inline int cz_orient2d(double ax, double ay, double bx, double by, double cx, double cy)
{
    double left = (bx - ax) * (cy - ay);
    double right = (by - ay) * (cx - ax);
    double error = CZ_ORIENT2D_ERROR * (fabs(left) + fabs(right));
    if (fabs(left - right) > error || error == 0) {
        return (left > right) - (left < right);
    }
    return cz_orient2d_exactly(ax, ay, bx, by, cx, cy);
}

/* ((b - a) x (c - a)) . (d - a), and the most that it may be off by. */
static inline double cz_rough_volume(cz_vec3 a, cz_vec3 b, cz_vec3 c, cz_vec3 d, double *error)
{
    cz_vec3 u = cz_sub(b, a);
    cz_vec3 v = cz_sub(c, a);
    cz_vec3 w = cz_sub(d, a);
    *error = CZ_ORIENT3D_ERROR * ((fabs(u.y * v.z) + fabs(u.z * v.y)) * fabs(w.x) +
                                  (fabs(u.z * v.x) + fabs(u.x * v.z)) * fabs(w.y) +
                                  (fabs(u.x * v.y) + fabs(u.y * v.x)) * fabs(w.z));
    return cz_dot(cz_cross(u, v), w);
}

/* Its sign: 1 if d is on the side from which a, b and c turn anticlockwise. */
static inline int cz_orient3d(cz_vec3 a, cz_vec3 b, cz_vec3 c, cz_vec3 d)
{
    double error;
    double volume = cz_rough_volume(a, b, c, d, &error);
    if (fabs(volume) > error || error == 0) {
        return (volume > 0) - (volume < 0);
    }
    return cz_orient3d_exactly(&a, &b, &c, &d);
}

/* A tenth of what is promised of a time of contact. */
#define CZ_CROSSING_ERROR 1e-10

/* The share of a segment, from 0 to 1, at which it meets the plane of three points. However flat the angle,
 * it is within CZ_CROSSING_ERROR. */
double cz_plane_crossing(const cz_vec3 *plane, cz_vec3 from, cz_vec3 to);

#endif
