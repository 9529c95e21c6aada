/* The deposits that are on their way to the store. */
#ifndef CZ_COORDINATOR_DEPOSITS_H
#define CZ_COORDINATOR_DEPOSITS_H

#include "proto/outbox.h"

typedef struct cz_open_deposit {
    cz_deposit deposit;
    uint64_t world; /* whose archive it has, or 0 for entries */
} cz_open_deposit;

typedef CZ_ARRAY(cz_open_deposit *) cz_deposits; /* oldest first */

/* These are false when memory has run out. */

/* Retains the record. With NULL it is an erasure. */
bool cz_deposit_add(cz_deposit *deposit, cz_record_key key, cz_message *record);

/* Empties `deposit`, unless it fails. */
bool cz_deposits_send(cz_deposits *deposits, const cz_outbox *outbox, cz_deposit *deposit, uint64_t world);

/* Moves the oldest into `deposit`, and returns its world. */
uint64_t cz_deposits_take(cz_deposits *deposits, cz_deposit *deposit);

/* Keeps only the first `count` changes. */
void cz_deposit_shorten(cz_deposit *deposit, size_t count);

void cz_deposit_free(cz_deposit *deposit);
void cz_deposits_free(cz_deposits *deposits);

#endif
