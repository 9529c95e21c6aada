/* Room for rounding in a body's bounds. */
#ifndef CZ_COLLISION_CONVEX_ROUNDING_H
#define CZ_COLLISION_CONVEX_ROUNDING_H

#include <float.h>

/* Covers the arithmetic in doubles, as a share of the sum of all the lengths that took part. */
#define CZ_BOUNDS_ROUNDING (32 * DBL_EPSILON)

/* A double that is moved outwards by this share of itself, and by FLT_MIN, still lies outside once it has
 * been rounded to the nearest float. */
#define CZ_FLOAT_ROUNDING (0.5000001 * FLT_EPSILON)

#define CZ_SQRT2 1.4142135623730951

#endif
