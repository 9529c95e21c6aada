/* The search for the highest load that holds a goal: it doubles or halves the load until the verdict changes,
 * and then bisects. It only chooses the loads; the caller runs the trials. */
#ifndef CZ_LOAD_SEARCH_H
#define CZ_LOAD_SEARCH_H

#include "client/load/result.h"

typedef enum cz_load_knob {
    CZ_LOAD_BODIES,
    CZ_LOAD_CLIENTS,
    CZ_LOAD_RATE,
    CZ_LOAD_KNOBS
} cz_load_knob;

extern const char *const cz_load_knob_names[CZ_LOAD_KNOBS];

enum {
    CZ_LOAD_MAX_TRIALS = 64 /* more than any range of loads needs */
};

typedef struct cz_load_point {
    double load;
    double latency; /* at the goal's percentile */
    double median;
    double ticks_per_second;
    bool held, kept_up, gave_up;
} cz_load_point;

typedef struct cz_load_search {
    cz_load_knob knob;
    double least, most, first;
    double held;   /* the highest load that has held, or 0 */
    double failed; /* the lowest that has not, or 0 */
    cz_load_point points[CZ_LOAD_MAX_TRIALS];
    size_t count;
} cz_load_search;

/* `most` is the user's limit, or 0. */
cz_status cz_load_search_start(cz_load_search *search, cz_load_knob knob, const cz_load_plan *plan,
                               double most, cz_error *error);

/* Sets the next load in the scenario; false when the search has ended. */
bool cz_load_search_next(const cz_load_search *search, cz_load_scenario *scenario);

void cz_load_search_note(cz_load_search *search, const cz_load_result *result);

#endif
