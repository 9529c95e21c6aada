/* What one run of a scenario measured. Times are in milliseconds unless their names say otherwise. */
#ifndef CZ_LOAD_RESULT_H
#define CZ_LOAD_RESULT_H

#include "client/load/plan.h"
#include "client/load/verify.h"

/* Where a client's time goes. Latency is the sum of those from LATE to STEP. */
typedef enum cz_load_part {
    CZ_LOAD_PART_PREPARE,
    CZ_LOAD_PART_LATE,
    CZ_LOAD_PART_EDITS,
    CZ_LOAD_PART_SEARCHES,
    CZ_LOAD_PART_STEP,
    CZ_LOAD_PART_RECORD,
    CZ_LOAD_PARTS
} cz_load_part;

extern const char *const cz_load_part_names[CZ_LOAD_PARTS];

/* Over the timed steps of one client, or of all. */
typedef struct cz_load_tally {
    uint64_t steps;
    uint64_t moved, added, questions, hits;
    uint64_t contacts; /* counted by the first client only */
    uint64_t sent, received;
    double seconds[CZ_LOAD_PARTS];
} cz_load_tally;

void cz_load_tally_add(cz_load_tally *total, const cz_load_tally *more);

typedef struct cz_load_range {
    double least, mean, greatest;
} cz_load_range;

typedef struct cz_load_moment {
    double seconds;        /* when the first client had the tick's report */
    cz_load_range latency; /* over the clients */
} cz_load_moment;

/* The counts are those of the timed ticks. */
typedef struct cz_load_worker {
    uint32_t id;
    uint64_t bodies, work, messages, bytes;
    double *phases; /* a tick */
} cz_load_worker;

typedef struct cz_load_result {
    cz_load_plan plan;
    uint64_t ticks; /* timed, and finished by every client */
    double seconds;
    float *latencies; /* while it runs, by client and then step; afterwards those of `ticks`, in order */
    size_t latency_count;
    cz_load_moment *moments;
    cz_load_tally tally;

    cz_load_worker *workers; /* those that had a part in the timed ticks */
    size_t worker_count;
    const char **phase_names;
    size_t phase_count;
    uint64_t rebalances;
    size_t workers_gone; /* during the timed ticks; their figures went with them */
    bool shared;         /* the service had other worlds, which the workers' figures include */

    cz_load_faults errors;
    cz_load_verdict verdict;
    double verifying_seconds;
    bool interrupted, gave_up;
    cz_arena arena;
} cz_load_result;

/* Takes the differences of the workers' counters. */
cz_status cz_load_result_take_workers(cz_load_result *result, const cz_overview *before,
                                      const cz_overview *after, const char *world, cz_error *error);

/* Once `ticks` is set: fills in the moments' latencies, and sorts all. */
void cz_load_result_sort(cz_load_result *result);

void cz_load_result_free(cz_load_result *result);

/* These are NaN if no tick was timed. A percentile is a latency that occurred: the nearest rank. */
double cz_load_percentile(const cz_load_result *result, double percentile);
double cz_load_mean_latency(const cz_load_result *result);
double cz_load_mean_part(const cz_load_result *result, cz_load_part part);
double cz_load_ticks_per_second(const cz_load_result *result);

/* A count of the tally, for each tick and over all clients. */
double cz_load_per_tick(const cz_load_result *result, uint64_t count);

cz_load_range cz_load_phase_range(const cz_load_result *result, size_t phase);

/* Whether the ticks came at the rate that was asked for, if any was. */
bool cz_load_kept_up(const cz_load_result *result);

bool cz_load_held_goal(const cz_load_result *result);

static inline bool cz_load_is_faultless(const cz_load_result *result)
{
    return result->errors.count == 0 && result->verdict.mismatches.count == 0;
}

#endif
