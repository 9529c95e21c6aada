/* A world's clearance monitors on one worker. Every worker has them all, and runs its own pairs of each:
 * within the tick, or, if the monitor runs free, in a job that starts again as soon as it is back. */
#ifndef CZ_WORKER_QUERIES_MONITORS_H
#define CZ_WORKER_QUERIES_MONITORS_H

#include "proto/outbox.h"
#include "server/worker/queries/lookout.h"

typedef struct cz_monitor_post {
    cz_message *definition; /* with a Monitor for a root */
    cz_id lost_body;        /* if it has ended, which the next tick reports */
    cz_lookout *lookout;    /* NULL while a job has it */
    cz_glimpse *glimpses;   /* all of one tick */
    uint64_t tick;

    /* If it runs free. */
    uint64_t serial; /* by which its job finds it again */
    uint64_t rounds;
    uint32_t rounds_left; /* before it rests */
} cz_monitor_post;

typedef struct cz_monitors {
    CZ_ARRAY(cz_monitor_post) posts;
    cz_sightings sightings;
    bool listed; /* those are of the present monitors' bodies */
    uint64_t last_serial;
} cz_monitors;

/* For every edit. */
cz_status cz_monitors_edit(struct cz_share *share, const cz_pb_edit *edit, cz_error *error);

/* Before the tick's bounds go out. */
cz_status cz_monitors_begin_tick(struct cz_share *share, cz_error *error);

/* Once the peers' have come: adds to the tick's findings and its digest, and wakes those that run free. */
cz_status cz_monitors_run(struct cz_share *share, cz_error *error);

/* False when memory has run out. */
bool cz_monitors_save(cz_message *message, const struct cz_share *share, cz_pb_state *state);
cz_status cz_monitors_restore(struct cz_share *share, const cz_pb_state *state, cz_error *error);

void cz_monitors_free(cz_monitors *monitors);

/* The note that a job is about, if it is a monitor's. Otherwise NULL. */
const cz_pb_note *cz_monitor_job_note(const cz_job *job);

/* Sends its gaps, and starts the next round. The job is still to be destroyed. */
cz_status cz_monitor_job_finish(struct cz_share *share, cz_job *job, cz_error *error);

#endif
