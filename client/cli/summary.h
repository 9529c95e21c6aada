/* What each pair did over a run, and the verdict. */
#ifndef CZ_CLI_SUMMARY_H
#define CZ_CLI_SUMMARY_H

#include <collizone/results.h>
#include <collizone/robot.h>
#include <stdio.h>

#include "client/cli/bumps.h"
#include "client/cli/clearances.h"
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
    bool between;          /* its least distance is only where a path first met the clearance */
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
    struct {
        bool followed, converged;
        cz_id ids[2];  /* 0 while all are clear */
        uint64_t tick; /* that it was on the way to */
        double share;  /* of that way */
    } paths;           /* of the robots' joints between ticks, and their first contact */
    cz_notices notices;
    cz_bump_tally bumps;
    cz_clearances clearances;
    CZ_ARRAY(const char *) names;
    cz_id_map name_of_id;
    cz_arena arena;
} cz_summary;

/* `name` is NULL or empty for a body that has none. */
cz_status cz_summary_name(cz_summary *summary, cz_id id, const char *name, cz_error *error);
const char *cz_summary_name_of(const cz_summary *summary, cz_id id);

/* For people: its name, cut short, or else its id. */
cz_text_phrase cz_summary_label(const cz_summary *summary, cz_id id);

/* Its size, in millimetres or metres. */
cz_text_phrase cz_summary_length(double metres);

cz_status cz_summary_add(cz_summary *summary, const cz_report *report, cz_error *error);

/* Takes in the verdict on the robots' path to a tick, before that tick's report. */
cz_status cz_summary_add_path(cz_summary *summary, const cz_verdicts *verdict, uint64_t tick,
                              cz_error *error);

static inline double cz_summary_path_time(const cz_summary *summary)
{
    return ((double)summary->paths.tick - 1 + summary->paths.share) * summary->dt;
}

/* Takes in the bodies as the run left them. */
void cz_summary_end(cz_summary *summary, const cz_bodies *bodies);

/* Both reorder the pairs, so nothing may be added afterwards. */
void cz_summary_write_json(cz_summary *summary, cz_output *output);
void cz_summary_print(cz_summary *summary, FILE *stream);

/* For qsort over `pairs`: the least distance first, and of equal ones the earliest. */
int cz_encounter_by_distance(const void *a, const void *b);

void cz_summary_free(cz_summary *summary);

#endif
