/* Makes one table of contacts from the sorted tables of several workers and ticks. */
#ifndef CZ_COORDINATOR_COLLATE_H
#define CZ_COORDINATOR_COLLATE_H

#include "server/coordinator/registry.h"

typedef struct cz_source {
    const cz_pb_contacts *table;
    uint64_t tick;
} cz_source;

typedef struct cz_collation {
    const cz_source *sources; /* in order of tick */
    size_t source_count;
    uint64_t tick; /* to report */
    bool forces, only_changes;
    /* For the autonomous clock, where a worker may not know what was last reported, or that a body has gone.
     * The first source is then the last tick's whole table, if there was one. */
    const cz_registry *registry;
} cz_collation;

/* A message whose root is the table. NULL when memory has run out. */
cz_message *cz_collate(const cz_collation *job);

#endif
