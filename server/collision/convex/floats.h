/* Eight floats at a time, for proofs that have room to spare. As in lanes.h, both builds give the same bits.
 */
#ifndef CZ_COLLISION_CONVEX_FLOATS_H
#define CZ_COLLISION_CONVEX_FLOATS_H

#include "server/collision/convex/lanes.h"

#define CZ_FLOATS 8

typedef float cz_floats __attribute__((vector_size(32), aligned(4), may_alias));
typedef int32_t cz_integers __attribute__((vector_size(32), aligned(4), may_alias));
typedef float cz_four_floats __attribute__((vector_size(16), aligned(4), may_alias));

/* Eight vectors. */
typedef struct cz_floats3 {
    cz_floats x, y, z;
} cz_floats3;

#ifdef CZ_BUILD_AVX2

CZ_INLINE cz_floats cz_floats_all(float value)
{
    return _mm256_set1_ps(value);
}

CZ_INLINE cz_floats cz_floats_join(cz_four_floats low, cz_four_floats high)
{
    return _mm256_set_m128(high, low);
}

CZ_INLINE cz_integers cz_integers_of_bytes(const uint8_t *bytes)
{
    return (cz_integers)_mm256_cvtepu8_epi32(_mm_loadu_si64(bytes));
}

/* A bit for each lane in which a > b. */
CZ_INLINE unsigned cz_floats_above(cz_floats a, cz_floats b)
{
    return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ));
}

/* In each lane, the one of sixteen that the lowest four bits of its index name. */
CZ_INLINE cz_floats cz_floats_pick(cz_floats low, cz_floats high, cz_integers indices)
{
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(low, (__m256i)indices),
                            _mm256_permutevar8x32_ps(high, (__m256i)indices),
                            (cz_floats)_mm256_slli_epi32((__m256i)indices, 28));
}

#else

typedef union cz_float_halves {
    cz_floats whole;
    cz_four_floats half[2];
} cz_float_halves;

CZ_INLINE cz_floats cz_floats_join(cz_four_floats low, cz_four_floats high)
{
    return (cz_float_halves){.half = {low, high}}.whole;
}

CZ_INLINE cz_floats cz_floats_all(float value)
{
    cz_four_floats half = {value, value, value, value};
    return cz_floats_join(half, half);
}

CZ_INLINE cz_integers cz_integers_of_bytes(const uint8_t *bytes)
{
    return (cz_integers){bytes[0], bytes[1], bytes[2], bytes[3], bytes[4], bytes[5], bytes[6], bytes[7]};
}

CZ_INLINE unsigned cz_floats_above(cz_floats a, cz_floats b)
{
    unsigned bits = 0;
    for (int i = 0; i < CZ_FLOATS; i++) {
        bits |= (unsigned)(a[i] > b[i]) << i;
    }
    return bits;
}

CZ_INLINE cz_floats cz_floats_pick(cz_floats low, cz_floats high, cz_integers indices)
{
    union {
        cz_floats halves[2];
        float each[2 * CZ_FLOATS];
    } table = {{low, high}};
    const float *at = table.each;
    indices &= 15;
    return cz_floats_join((cz_four_floats){at[indices[0]], at[indices[1]], at[indices[2]], at[indices[3]]},
                          (cz_four_floats){at[indices[4]], at[indices[5]], at[indices[6]], at[indices[7]]});
}

#endif

CZ_INLINE cz_floats cz_floats_of_integers(cz_integers integers)
{
    return __builtin_convertvector(integers, cz_floats);
}

CZ_INLINE cz_floats3 cz_floats3_all(cz_vec3 v)
{
    return (cz_floats3){cz_floats_all((float)v.x), cz_floats_all((float)v.y), cz_floats_all((float)v.z)};
}

CZ_INLINE cz_floats3 cz_floats3_sub(cz_floats3 a, cz_floats3 b)
{
    return (cz_floats3){a.x - b.x, a.y - b.y, a.z - b.z};
}

CZ_INLINE cz_floats cz_floats3_dot(cz_floats3 a, cz_floats3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

CZ_INLINE cz_floats3 cz_floats3_cross(cz_floats3 a, cz_floats3 b)
{
    return (cz_floats3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

#endif
