/* Records of a chosen size, whose contents follow from their key, and a store that is checked against them.
 */
#ifndef CZ_TESTS_STORE_RECORDS_H
#define CZ_TESTS_STORE_RECORDS_H

#include <string.h>

#include "server/daemon/store.h"
#include "tests/support/test.h"
#include "tests/unit/store/disk.h"

/* Puts `count` entries with the serials from `first`, of about `bytes` each, in one deposit. */
cz_status cz_records_put(cz_store *store, uint64_t world, uint64_t first, size_t count, int64_t bytes,
                         cz_error *error);
cz_status cz_records_erase(cz_store *store, uint64_t world, uint64_t last, cz_error *error);

typedef struct cz_records {
    size_t count;
    cz_record_key last;
    int64_t bytes;
} cz_records;

/* Asserts the order and the contents of what it reads. */
cz_status cz_records_open(const char *path, cz_store **store, cz_records *found, cz_error *error);

/* Opens the store, and closes it again. */
cz_records cz_records_in(const char *path);

#endif
