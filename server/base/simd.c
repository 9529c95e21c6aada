#include "server/base/simd.h"

#include <stdlib.h>
#include <string.h>

bool cz_simd_avx2;

void cz_simd_choose(bool vectors)
{
#if CZ_HAS_AVX2
    __builtin_cpu_init();
    cz_simd_avx2 = vectors && __builtin_cpu_supports("avx2");
#else
    (void)vectors;
#endif
}

__attribute__((constructor)) static void choose_from_environment(void)
{
    const char *setting = getenv("COLLIZONE_SIMD");
    cz_simd_choose(!setting || strcmp(setting, "off") != 0);
}

const char *cz_simd_name(void)
{
    return cz_simd_avx2 ? "avx2" : "portable";
}
