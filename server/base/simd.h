/* Vector instructions, chosen at run time. A vector path must give the portable path's bits: the same
 * operations in the same order, no fused multiply-add, and ties broken by index. */
#ifndef CZ_BASE_SIMD_H
#define CZ_BASE_SIMD_H

#include <stdbool.h>

#if defined(__x86_64__) && !defined(CZ_ONLY_PORTABLE)
/* All of the intrinsics take longer to parse than most files do, so a file with CZ_AVX2 includes them itself.
 */
#ifdef CZ_BUILD_AVX2
#include <immintrin.h>
#else
#include <emmintrin.h>
#endif
#define CZ_HAS_AVX2 1
/* Marks a function that may be called only while cz_simd_enabled() holds. */
#define CZ_AVX2 __attribute__((target("avx2")))
#else
#define CZ_HAS_AVX2 0
#endif

extern bool cz_simd_avx2 __attribute__((visibility("hidden")));

/* True where the processor has AVX2, unless COLLIZONE_SIMD was "off" when the program started. */
static inline bool cz_simd_enabled(void)
{
    return cz_simd_avx2;
}

/* "avx2" or "portable". */
const char *cz_simd_name(void);

/* For tests, while no other thread runs: asks for the vector path or for the portable one. */
void cz_simd_choose(bool vectors);

#endif
