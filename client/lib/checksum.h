/* The checksum of exports and recordings: XXH3, which a client-only build may lack. */
#ifndef CZ_CLIENT_LIB_CHECKSUM_H
#define CZ_CLIENT_LIB_CHECKSUM_H

#include "server/base/error.h"

/* Always good for comparing bytes within this process. */
uint64_t cz_checksum(const void *bytes, size_t size, uint64_t seed);

/* Fails unless it is also the one that files have. */
cz_status cz_checksum_need_for_files(cz_error *error);

#endif
