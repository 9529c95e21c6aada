/* In place of checksum.c, for a client-only build without xxHash. */
#include "client/lib/checksum.h"

/* FNV-1a, so that a driver that catches up still notices a tick that comes out differently. */
uint64_t cz_checksum(const void *bytes, size_t size, uint64_t seed)
{
    uint64_t hash = seed ^ UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    }
    return hash;
}

cz_status cz_checksum_need_for_files(cz_error *error)
{
    return cz_fail(
        error, CZ_ERROR_UNSUPPORTED,
        "this client-only libcollizone was built without xxHash, which exports and recordings need");
}
