/* What each pair did over a run, and the verdict. */
#ifndef CZ_CLI_SUMMARY_H
#define CZ_CLI_SUMMARY_H

#include <collizone/results.h>
#include <stdio.h>

#include "client/cli/notices.h"
#include "proto/text/index.h"
#include "proto/text/words.h"
#include "server/base/arena.h"

#define CZ_NEVER UINT64_MAX

enum {
    CZ_SUMMARY_ROWS = 14 /* the most pairs that people are shown */
};

typedef struct cz_encounter {
    cz_id ids[2];
    uint64_t first_tick;
    uint64_t first_touch_tick, first_overlap_tick; /* or CZ_NEVER */
    uint64_t least_tick, last_tick;
    double least_distance;
    double greatest_force; /* negative if none was reported */
    bool too_close;        /* for the clearance */
} cz_encounter;

typedef enum cz_deed {
    CZ_OVERLAPPED,
    CZ_TOUCHED,
    CZ_CAME_NEAR,
    CZ_DEEDS
} cz_deed;

/* The most that the pair ever did. */
cz_deed cz_encounter_deed(const cz_encounter *pair);

/* Start with only the first five members set. */
typedef struct cz_summary {
    const char *world;
    double dt;
    bool judged;
    double clearance;
    bool keeps_all; /* otherwise, of very many pairs, those that have parted are only counted */

    uint64_t ticks;
    uint64_t not_converged;
    size_t too_close; /* pairs */
    bool lacks_names; /* a body has been met that cz_summary_name has not been told of */
    CZ_ARRAY(cz_encounter *) pairs;
    cz_text_index by_ids;
    cz_arena pair_arena;
    size_t forgotten[CZ_DEEDS];
    struct {
        size_t count;
        double least_distance;
    } last_contacts;
    struct {
        double force;
        cz_id ids[2];
        uint64_t tick;
    } hardest;
    struct {
        size_t count, asleep;
        cz_id fastest;
        double speed;
    } dynamic; /* at the end */
    cz_notices notices;
    CZ_ARRAY(const char *) names;
    cz_id_map name_of_id;
    cz_arena arena;
} cz_summary;

/* `name` is NULL or empty for a body that has none. */
cz_status cz_summary_name(cz_summary *summary, cz_id id, const char *name, cz_error *error);
const char *cz_summary_name_of(const cz_summary *summary, cz_id id);

/* For people: its name, cut short, or else its id. */
cz_text_phrase cz_summary_label(const cz_summary *summary, cz_id id);

cz_status cz_summary_add(cz_summary *summary, const cz_report *report, cz_error *error);

/* Takes in the bodies as the run left them. */
void cz_summary_end(cz_summary *summary, const cz_bodies *bodies);

/* Both reorder the pairs, so nothing may be added afterwards. */
void cz_summary_write_json(cz_summary *summary, cz_output *output);
void cz_summary_print(cz_summary *summary, FILE *stream);

/* For qsort over `pairs`: the least distance first, and of equal ones the earliest. */
int cz_encounter_by_distance(const void *a, const void *b);

void cz_summary_free(cz_summary *summary);

#endif
