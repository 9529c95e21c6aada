/* How to run a scenario. */
#ifndef CZ_LOAD_PLAN_H
#define CZ_LOAD_PLAN_H

#include "client/load/scenario.h"

typedef struct cz_load_goal {
    double milliseconds; /* 0: there is none */
    double percentile;
} cz_load_goal;

typedef struct cz_load_plan {
    cz_load_scenario scenario;
    const char *url;
    double timeout; /* seconds, for each answer */
    bool verify;
    cz_load_goal goal;
    bool may_give_up; /* once the goal is far out of reach */

    /* Called often on the caller's thread, with the ticks that have run or been verified. False interrupts.
     */
    bool (*watch)(void *context, uint64_t done, uint64_t total);
    void *context;
} cz_load_plan;

#endif
