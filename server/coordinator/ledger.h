/* The contacts of a world's recent ticks. Most are kept as the workers' findings, and a table of every live
 * contact is made only for a reader that wants one. */
#ifndef CZ_COORDINATOR_LEDGER_H
#define CZ_COORDINATOR_LEDGER_H

#include "server/coordinator/collate.h"

/* One tick. */
typedef struct cz_sheet {
    cz_message *news;  /* its lenders are the findings that have rows; NULL once there is `whole` */
    cz_message *whole; /* these two have a table for their root, and are made when first wanted */
    cz_message *changes;
    size_t bytes;
    bool complete; /* every live contact is in it, so it needs no sheet before it */
    bool eventful; /* a contact begins or ends */
    bool forces;
    bool read_whole;
} cz_sheet;

typedef struct cz_ledger {
    CZ_ARRAY(cz_sheet) sheets; /* from `first` on, which is complete, up to the latest tick */
    size_t first;
    uint64_t next_tick;
    size_t live;        /* contacts on the latest tick */
    size_t loose_bytes; /* in the sheets since the last complete one */
    size_t bytes;
} cz_ledger;

/* Adds the next tick from its Findings notes, or from the one table that they were collated into. `registry`
 * is as in cz_collation. False when memory has run out. */
bool cz_ledger_add(cz_ledger *ledger, cz_message *const *findings, size_t count, bool forces,
                   const cz_registry *registry);

/* Starts an empty ledger at a tick whose whole table is the root of `table`. False when memory has run out.
 */
bool cz_ledger_start(cz_ledger *ledger, uint64_t tick, cz_message *table, bool forces);

/* A tick's table, as the root of a message that stays the ledger's. With `only_changes` it may lack the rows
 * that persist. NULL when memory has run out. */
cz_message *cz_ledger_read(cz_ledger *ledger, uint64_t tick, bool only_changes);

/* Whether a reader has had every row of the latest tick. */
bool cz_ledger_was_read_whole(const cz_ledger *ledger);

/* Called for each tick in turn, once no reader will want those before it. */
void cz_ledger_forget_before(cz_ledger *ledger, uint64_t tick);

void cz_ledger_free(cz_ledger *ledger);

#endif
