#include "client/lib/checksum.h"

#include <xxhash.h>

uint64_t cz_checksum(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, size, seed);
}

cz_status cz_checksum_need_for_files(cz_error *error)
{
    (void)error;
    return CZ_OK;
}
