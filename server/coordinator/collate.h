/* Makes one table of contacts from the sorted tables of several workers and ticks. */
#ifndef CZ_COORDINATOR_COLLATE_H
#define CZ_COORDINATOR_COLLATE_H

#include "server/coordinator/registry.h"

typedef struct cz_source {
    const cz_pb_contacts *table;
    uint64_t tick;
    size_t first, end; /* the rows to take */
} cz_source;

typedef CZ_ARRAY(cz_source) cz_sources;

typedef struct cz_collation {
    const cz_source *sources; /* in order of tick */
    size_t source_count;
    uint64_t tick; /* to report */
    bool forces, only_changes;
    /* For the autonomous clock, where a worker may not know what was last reported, or that a body has gone.
     * The first source is then the last tick's whole table, if there was one. */
    const cz_registry *registry;
} cz_collation;

/* These two return a message whose root is the table, or NULL when memory has run out. */
cz_message *cz_collate(const cz_collation *job);
cz_message *cz_collated_create(size_t rows, size_t points, bool forces);

/* Appends to a table that has room for all of the sources' rows. False when memory has run out. */
bool cz_collate_onto(const cz_collation *job, cz_message *collated);

static inline cz_pb_contacts *cz_collated_table(const cz_message *collated)
{
    return (cz_pb_contacts *)collated->root;
}

#endif
