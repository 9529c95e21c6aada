/* What the coordinator asks of a store: to keep Records by key, a batch at a time. */
#ifndef CZ_PROTO_DEPOSIT_H
#define CZ_PROTO_DEPOSIT_H

#include "proto/message.h"

/* The numbers are stored. */
typedef enum cz_shelf {
    CZ_SHELF_SERVICE = 0,
    CZ_SHELF_SHAPES = 1,
    CZ_SHELF_ARCHIVE = 2,
    CZ_SHELF_ENTRIES = 3,
    /* Written by a shut-down, and erased by the next start, which a full disk allows. While it is there, the
     * world has lost nothing. Its Record is empty, or has an archive that a crash must not go back to. */
    CZ_SHELF_SEAL = 4,
    CZ_SHELF_LAST = CZ_SHELF_SEAL
} cz_shelf;

/* Records are read back in order of these fields, each of which is below 2^63. */
typedef struct cz_record_key {
    uint64_t world; /* 0 for the service's own */
    cz_shelf shelf;
    uint64_t serial;
} cz_record_key;

/* Puts the record, in place of any with that key. With none, erases all of that world and shelf up to and
 * including that serial. */
typedef struct cz_change {
    cz_record_key key;
    cz_message *record;
} cz_change;

/* Changes that reach the disk in order, all or none. Deposits are made in the order in which they are given.
 * It stays the coordinator's, which leaves it alone until it is told how it went, or is freed. */
typedef struct cz_deposit {
    CZ_ARRAY(cz_change) changes;
} cz_deposit;

/* One that does not may work on a full disk. */
static inline bool cz_deposit_puts(const cz_deposit *deposit)
{
    for (size_t i = 0; i < deposit->changes.count; i++) {
        if (deposit->changes.items[i].record) {
            return true;
        }
    }
    return false;
}

#endif
