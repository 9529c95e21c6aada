/* A script's clients at work on a simulated cluster, and a record of what they did and were told. */
#ifndef CZ_TESTS_SIM_FAULTS_PERFORMANCE_H
#define CZ_TESTS_SIM_FAULTS_PERFORMANCE_H

#include "tests/sim/faults/caller.h"
#include "tests/sim/faults/follower.h"

/* An act as it was carried out. */
typedef struct cz_deed {
    cz_act act;        /* with a reference of its own to the request */
    uint64_t id;       /* of the request */
    cz_message *reply; /* NULL while it is open */
    bool undone;       /* by a restart */
    bool altered;      /* by one: the undisturbed run may get another reply */
    uint64_t session;
    bool applied_early; /* by a restart, before the tick that it names */
} cz_deed;

typedef struct cz_seat {
    struct cz_venue *venue;
    cz_actor actor;
    bool taken, drives, subscribed;
    bool follows_bodies;
    cz_follower steps, feed;
} cz_seat;

/* A world, as its clients know it. */
typedef struct cz_venue {
    uint64_t id, incarnation;
    size_t open;  /* deeds */
    bool crashed; /* at some time */
    bool behind;  /* since a crash, which took it back to this tick, its drivers have yet to catch up */
    uint64_t restart_tick;
    uint64_t edited_tick; /* the last that an edit named which that crash applied early */
    uint64_t told;        /* the incarnation in a REWOUND that has not been acted on, or 0; */
    uint32_t told_after;  /* and after which start of the coordinator it came */
    cz_seat seats[CZ_ACTORS];
} cz_venue;

typedef struct cz_performance {
    cz_sim *sim;
    const cz_script *script;
    bool restarted;
    double longest_pause; /* before each step */
    cz_caller callers[CZ_ACTORS];
    cz_caller_counts counts;
    size_t disk_refusals, rewound_refusals, motion_resent;
    cz_venue venues[CZ_SCRIPT_WORLDS];
    CZ_ARRAY(cz_deed *) deeds;
} cz_performance;

/* The simulation must have a latency. `mishaps` is as in cz_caller. */
cz_performance *cz_performance_create(cz_sim *sim, const cz_script *script, double mishaps);

/* Fails the test if a reply is not what the act expects, or takes simulated minutes. */
cz_deed *cz_perform(cz_performance *performance, const cz_act *act);

/* Waits for a world's open deeds. */
void cz_performance_wait(cz_performance *performance, const cz_venue *venue);

/* Waits for all that is open, and for the subscribers to catch up with the drivers. */
void cz_performance_finish(cz_performance *performance);

/* Lets something happen, and fails the test if that is long after `since`. */
void cz_performance_idle(cz_performance *performance, double since, const char *awaited);

/* Close it before the simulation is freed, and free it after. */
void cz_performance_close(cz_performance *performance);
void cz_performance_free(cz_performance *performance);

#endif
