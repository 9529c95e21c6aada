/* Four doubles at a time. The hot files are compiled twice, with and without AVX2, from the same text, so
 * both builds do the same operations in the same order and give the same bits. */
#ifndef CZ_COLLISION_CONVEX_LANES_H
#define CZ_COLLISION_CONVEX_LANES_H

#include <stdint.h>

#include "server/base/simd.h"
#include "server/base/vec3.h"

/* The linker's name for a function of a file that is compiled twice. */
#ifdef CZ_BUILD_AVX2
#define CZ_VARIANT(name) name##_avx2
#else
#define CZ_VARIANT(name) name##_portable
#endif

#define CZ_INLINE static inline __attribute__((always_inline))
#define CZ_LANES 4

typedef double cz_lanes __attribute__((vector_size(32), aligned(8), may_alias));
typedef int64_t cz_lane_bits __attribute__((vector_size(32), aligned(8), may_alias));

/* Four vectors. */
typedef struct cz_lanes3 {
    cz_lanes x, y, z;
} cz_lanes3;

/* Unlike fmin and fmax, these are one instruction. They give `b` when either is not a number. */
CZ_INLINE double cz_lesser(double a, double b)
{
    return a < b ? a : b;
}

CZ_INLINE double cz_greater(double a, double b)
{
    return a > b ? a : b;
}

CZ_INLINE double cz_clamp(double value, double low, double high)
{
    return cz_lesser(cz_greater(value, low), high);
}

CZ_INLINE double cz_largest_coordinate(cz_vec3 v)
{
    return cz_greater(fabs(v.x), cz_greater(fabs(v.y), fabs(v.z)));
}

CZ_INLINE cz_lanes cz_lanes_abs(cz_lanes a)
{
    return (cz_lanes)((cz_lane_bits)a & INT64_MAX);
}

#ifdef CZ_BUILD_AVX2

CZ_INLINE cz_lanes cz_lanes_of(double a, double b, double c, double d)
{
    return (cz_lanes){a, b, c, d};
}

CZ_INLINE cz_lanes cz_lanes_min(cz_lanes a, cz_lanes b)
{
    return _mm256_min_pd(a, b);
}

CZ_INLINE cz_lanes cz_lanes_max(cz_lanes a, cz_lanes b)
{
    return _mm256_max_pd(a, b);
}

CZ_INLINE cz_lanes cz_lanes_sqrt(cz_lanes a)
{
    return _mm256_sqrt_pd(a);
}

/* A bit for each lane in which a > b. */
CZ_INLINE unsigned cz_lanes_above(cz_lanes a, cz_lanes b)
{
    return (unsigned)_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_GT_OQ));
}

/* In each lane, a > b ? then : otherwise. */
CZ_INLINE cz_lanes cz_lanes_where_above(cz_lanes a, cz_lanes b, cz_lanes then, cz_lanes otherwise)
{
    return _mm256_blendv_pd(otherwise, then, _mm256_cmp_pd(a, b, _CMP_GT_OQ));
}

CZ_INLINE double cz_lanes_greatest(cz_lanes a)
{
    __m128d halves = _mm_max_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd(a, 1));
    return _mm_cvtsd_f64(_mm_max_sd(halves, _mm_unpackhi_pd(halves, halves)));
}

CZ_INLINE double cz_lanes_least(cz_lanes a)
{
    __m128d halves = _mm_min_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd(a, 1));
    return _mm_cvtsd_f64(_mm_min_sd(halves, _mm_unpackhi_pd(halves, halves)));
}

#else

/* Compilers split arithmetic on wide vectors into halves by themselves, but not comparisons, and they
 * build a wide vector through memory. */
typedef double cz_half __attribute__((vector_size(16)));
typedef int64_t cz_half_bits __attribute__((vector_size(16)));

typedef union cz_halves {
    cz_lanes whole;
    cz_half half[2];
} cz_halves;

CZ_INLINE cz_lanes cz_lanes_of(double a, double b, double c, double d)
{
    return (cz_halves){.half = {{a, b}, {c, d}}}.whole;
}

CZ_INLINE cz_half cz_half_of(cz_lanes a, int which)
{
    return (cz_halves){a}.half[which];
}

CZ_INLINE cz_half cz_half_where_above(cz_lanes a, cz_lanes b, cz_lanes then, cz_lanes otherwise, int which)
{
    cz_half_bits above = (cz_half_bits)(cz_half_of(a, which) > cz_half_of(b, which));
    return (cz_half)((above & (cz_half_bits)cz_half_of(then, which)) |
                     (~above & (cz_half_bits)cz_half_of(otherwise, which)));
}

CZ_INLINE cz_lanes cz_lanes_where_above(cz_lanes a, cz_lanes b, cz_lanes then, cz_lanes otherwise)
{
    return (cz_halves){.half = {cz_half_where_above(a, b, then, otherwise, 0),
                                cz_half_where_above(a, b, then, otherwise, 1)}}
        .whole;
}

CZ_INLINE cz_lanes cz_lanes_min(cz_lanes a, cz_lanes b)
{
    return cz_lanes_where_above(b, a, a, b);
}

CZ_INLINE cz_lanes cz_lanes_max(cz_lanes a, cz_lanes b)
{
    return cz_lanes_where_above(a, b, a, b);
}

CZ_INLINE cz_lanes cz_lanes_sqrt(cz_lanes a)
{
    return cz_lanes_of(sqrt(a[0]), sqrt(a[1]), sqrt(a[2]), sqrt(a[3]));
}

CZ_INLINE unsigned cz_lanes_above(cz_lanes a, cz_lanes b)
{
    return (unsigned)((a[0] > b[0]) | (a[1] > b[1]) << 1 | (a[2] > b[2]) << 2 | (a[3] > b[3]) << 3);
}

CZ_INLINE double cz_lanes_greatest(cz_lanes a)
{
    return cz_greater(cz_greater(a[0], a[2]), cz_greater(a[1], a[3]));
}

CZ_INLINE double cz_lanes_least(cz_lanes a)
{
    return cz_lesser(cz_lesser(a[0], a[2]), cz_lesser(a[1], a[3]));
}

#endif

CZ_INLINE cz_lanes cz_lanes_all(double value)
{
    return cz_lanes_of(value, value, value, value);
}

/* To the range from 0 to 1. Not a number gives 0. */
CZ_INLINE cz_lanes cz_lanes_clamp(cz_lanes shares)
{
    return cz_lanes_min(cz_lanes_max(shares, cz_lanes_all(0)), cz_lanes_all(1));
}

/* The value with its lowest eight bits replaced by a tag, so that a minimum or maximum also says which
 * element it was. That moves the value by at most 6e-14 of itself. */
#define CZ_TAG_MASK 0xff

CZ_INLINE cz_lanes cz_lanes_tagged(cz_lanes values, cz_lane_bits tags)
{
    return (cz_lanes)(((cz_lane_bits)values & ~(int64_t)CZ_TAG_MASK) | tags);
}

CZ_INLINE uint32_t cz_tag_of(double tagged)
{
    union {
        double value;
        uint64_t bits;
    } number = {tagged};
    return (uint32_t)(number.bits & CZ_TAG_MASK);
}

CZ_INLINE cz_lanes3 cz_lanes3_all(cz_vec3 v)
{
    return (cz_lanes3){cz_lanes_all(v.x), cz_lanes_all(v.y), cz_lanes_all(v.z)};
}

CZ_INLINE cz_lanes3 cz_lanes3_of(const cz_vec3 *a, const cz_vec3 *b, const cz_vec3 *c, const cz_vec3 *d)
{
    return (cz_lanes3){cz_lanes_of(a->x, b->x, c->x, d->x), cz_lanes_of(a->y, b->y, c->y, d->y),
                       cz_lanes_of(a->z, b->z, c->z, d->z)};
}

CZ_INLINE cz_lanes3 cz_lanes3_sub(cz_lanes3 a, cz_lanes3 b)
{
    return (cz_lanes3){a.x - b.x, a.y - b.y, a.z - b.z};
}

CZ_INLINE cz_lanes cz_lanes3_dot(cz_lanes3 a, cz_lanes3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

CZ_INLINE cz_lanes3 cz_lanes3_cross(cz_lanes3 a, cz_lanes3 b)
{
    return (cz_lanes3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/* The transpose of R, times each. */
CZ_INLINE cz_lanes3 cz_lanes3_unrotate(const cz_mat3 *rotation, cz_lanes3 v)
{
    const cz_vec3 *row = rotation->row;
    return (cz_lanes3){cz_lanes3_dot(v, cz_lanes3_all((cz_vec3){row[0].x, row[1].x, row[2].x})),
                       cz_lanes3_dot(v, cz_lanes3_all((cz_vec3){row[0].y, row[1].y, row[2].y})),
                       cz_lanes3_dot(v, cz_lanes3_all((cz_vec3){row[0].z, row[1].z, row[2].z}))};
}

/* A squared length below this has no usable direction: its products would underflow. */
#define CZ_NO_LENGTH 1e-200

/* 1 / sqrt(value), with the root and the division side by side: searches wait on little else. */
CZ_INLINE double cz_inverse_root(double value)
{
    return sqrt(value) * (1 / value);
}

CZ_INLINE cz_vec3 cz_unit(cz_vec3 v)
{
    return cz_scale(v, 1 / cz_length(v));
}

/* A unit vector at right angles to a unit vector (Duff and others, 2017). */
CZ_INLINE cz_vec3 cz_perpendicular(cz_vec3 unit)
{
    double sign = copysign(1, unit.z);
    double factor = -unit.x / (sign + unit.z);
    return (cz_vec3){1 + sign * unit.x * factor, sign * unit.y * factor, -sign * unit.x};
}

#endif
