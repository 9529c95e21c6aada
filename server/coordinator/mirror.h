/* A copy of a world's bodies as its latest report has them, kept only while a subscriber needs one.
 *
 * Which bodies there are, and their names and owners, come from the registry as a tick starts, since by its
 * end the registry has the next tick's edits. The other columns come from the workers' findings. */
#ifndef CZ_COORDINATOR_MIRROR_H
#define CZ_COORDINATOR_MIRROR_H

#include "server/coordinator/registry.h"
#include "server/coordinator/rows.h"

/* What the rows do not have of a body. */
typedef struct cz_label {
    cz_id id;
    uint64_t owner;
    char *name;       /* its own copy, or NULL */
    cz_message *form; /* its Vertices, or NULL */
    bool removed;     /* only in a label that waits for its report */
    bool has_row;     /* a worker has told the rest */
    bool awaited;     /* it was there at the start, so the mirror is incomplete without its row */
} cz_label;

/* A zeroed one is off. */
typedef struct cz_mirror {
    bool on, started;
    cz_words noted;              /* bodies whose labels may have changed since the last tick started */
    bool all_noted;              /* in place of a list */
    CZ_ARRAY(cz_label) upcoming; /* for the next report */
    CZ_ARRAY(cz_label) labels;
    cz_rows rows; /* in the labels' order */
    cz_id_map index_of_id;
    size_t awaited;
    cz_words changed, gone; /* for the report in hand */
} cz_mirror;

/* Whether it has every body of the latest report. */
static inline bool cz_mirror_is_complete(const cz_mirror *mirror)
{
    return mirror->started && mirror->awaited == 0;
}

/* For bodies that have been added to the registry, removed from it or given another owner. */
void cz_mirror_note(cz_mirror *mirror, const cz_registry *registry, const cz_id *ids, size_t count);

/* As a tick starts; it turns the mirror on. After a failure, here or below, the mirror can only be freed. */
cz_status cz_mirror_prepare(cz_mirror *mirror, const cz_registry *registry, cz_error *error);

/* As a tick ends: takes the bodies of any of the workers, and writes what has changed into `report`. */
cz_status cz_mirror_update(cz_mirror *mirror, const cz_pb_findings *const *findings, size_t count,
                           cz_message *report, cz_error *error);

/* A Changes message with every body. NULL when memory has run out, which leaves the mirror as it was. */
cz_message *cz_mirror_write_whole(const cz_mirror *mirror);

/* Turns it off. */
void cz_mirror_free(cz_mirror *mirror);

#endif
