/* What each pair did over a run, and the verdict. */
#ifndef CZ_CLI_SUMMARY_H
#define CZ_CLI_SUMMARY_H

#include <collizone/results.h>
#include <stdio.h>

#include "client/cli/output.h"
#include "proto/text/index.h"
#include "server/base/arena.h"

#define CZ_NEVER UINT64_MAX

typedef struct cz_encounter {
    cz_id ids[2];
    uint64_t first_tick;
    uint64_t first_touch_tick, first_overlap_tick; /* or CZ_NEVER */
    uint64_t least_tick;
    double least_distance;
    bool too_close; /* for the clearance */
} cz_encounter;

/* Start with only the first four members set. */
typedef struct cz_summary {
    const char *world;
    double dt;
    bool judged;
    double clearance;

    uint64_t ticks;
    uint64_t not_converged;
    size_t too_close; /* pairs */
    bool lacks_names; /* a body has been met that cz_summary_name has not been told of */
    CZ_ARRAY(cz_encounter *) pairs;
    cz_text_index by_ids;
    CZ_ARRAY(const char *) names;
    cz_id_map name_of_id;
    cz_arena arena;
} cz_summary;

/* `name` is NULL or empty for a body that has none. */
cz_status cz_summary_name(cz_summary *summary, cz_id id, const char *name, cz_error *error);
const char *cz_summary_name_of(const cz_summary *summary, cz_id id);

cz_status cz_summary_add(cz_summary *summary, const cz_report *report, cz_error *error);

/* Both reorder the pairs, so nothing may be added afterwards. */
void cz_summary_write_json(cz_summary *summary, cz_output *output);
void cz_summary_print(cz_summary *summary, FILE *stream);

/* For qsort over `pairs`: the least distance first, and of equal ones the earliest. */
int cz_encounter_by_distance(const void *a, const void *b);

void cz_summary_free(cz_summary *summary);

#endif
