/* Simulated time: what is yet to happen, in order. */
#ifndef CZ_TESTS_SIM_EVENTS_H
#define CZ_TESTS_SIM_EVENTS_H

#include "proto/outbox.h"

struct cz_sim;

/* A node that is stalled puts its events off. This one never is. */
#define CZ_SIM_OUTSIDE UINT32_MAX

typedef struct cz_sim_event {
    struct cz_sim_event *next;
    double time;
    cz_node node;
    void (*happen)(struct cz_sim *sim, const struct cz_sim_event *event);
    void *subject;
    uint64_t number;
    cz_message *message; /* the event's own reference, or NULL */
} cz_sim_event;

/* Every event happens, at the latest when the simulation is freed. */
void cz_sim_schedule(struct cz_sim *sim, cz_sim_event event);

/* A seeded time soon after now. */
double cz_sim_soon(struct cz_sim *sim);

/* A started step needs these to go on. The first runs one event, and is false if there was none. */
bool cz_sim_run_one(struct cz_sim *sim);
void cz_sim_settle(struct cz_sim *sim);

/* With a latency: lets time go by. The first stops after one event or alarm of the coordinator's. */
void cz_sim_advance(struct cz_sim *sim, double until);
void cz_sim_pass(struct cz_sim *sim, double seconds);

#endif
