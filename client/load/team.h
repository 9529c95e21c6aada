/* What the threads of one trial share: a thread for each client, and the leader's, which started them. */
#ifndef CZ_LOAD_TEAM_H
#define CZ_LOAD_TEAM_H

#include <pthread.h>
#include <stdatomic.h>

#include "client/load/result.h"

/* How long any thread waits without looking whether the trial has stopped. */
#define CZ_LOAD_GLANCE_SECONDS 0.1

typedef struct cz_load_team {
    const cz_load_plan *plan;
    cz_load_crowd crowd;
    const char *world;
    cz_id *shapes;
    cz_load_spool spool;
    _Atomic uint64_t *digests; /* of each tick's report, as the first client had it */
    cz_load_result *result;    /* its faults are guarded by the lock */
    double origin;             /* when the first timed step is due */
    _Atomic uint64_t progress; /* ticks that the first client has finished */
    _Atomic uint64_t too_slow; /* steps that took longer than the goal */

    pthread_mutex_t lock;
    pthread_cond_t for_clients, for_leader;
    uint64_t waiting, round;
    atomic_bool stopped;
    bool dismissed;
} cz_load_team;

/* A client waits for all the others, and then, if `for_leader`, until the leader releases them. False once
 * the trial has stopped. */
bool cz_load_team_meet(cz_load_team *team, bool for_leader);

/* The leader waits a moment for the clients to meet. True once they have, or the trial has stopped. */
bool cz_load_team_gather(cz_load_team *team);
void cz_load_team_release(cz_load_team *team);

/* `error`, which may be NULL, is counted for `who`, unless it may have come of an earlier stop. */
void cz_load_team_stop(cz_load_team *team, const char *who, const cz_error *error);

/* Counts a mismatch if another client had another report of the tick. True for the first to have one. */
bool cz_load_team_compare(cz_load_team *team, uint64_t client, uint64_t tick, uint64_t digest);

/* A client that left would take its bodies along and spoil the others' reports, so all stay until the end. */
void cz_load_team_await_dismissal(cz_load_team *team);
void cz_load_team_dismiss(cz_load_team *team);

#endif
