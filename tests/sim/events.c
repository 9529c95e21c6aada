#include "tests/sim/events.h"

#include <stdlib.h>

#include "tests/sim/cluster.h"

static void enqueue(cz_sim *sim, cz_sim_event *added)
{
    cz_sim_event **link = &sim->events;
    while (*link && (*link)->time <= added->time) {
        link = &(*link)->next;
    }
    added->next = *link;
    *link = added;
}

void cz_sim_schedule(cz_sim *sim, cz_sim_event event)
{
    cz_sim_event *added = cz_sim_make(sizeof *added);
    *added = event;
    enqueue(sim, added);
}

/* Most delays are short, and a few are long enough for whole phases to overtake them. */
double cz_sim_soon(cz_sim *sim)
{
    double longest = sim->latency > 0                         ? 2 * sim->latency
                     : cz_random_below(&sim->random, 10) == 0 ? 0.05
                                                              : 0.001;
    return sim->now + cz_random_between(&sim->random, 0, longest);
}

static double wake(cz_sim *sim)
{
    return sim->coordinator ? cz_coordinator_wake(sim->coordinator, sim->now) : INFINITY;
}

bool cz_sim_run_one(cz_sim *sim)
{
    cz_sim_event *due = sim->events;
    if (!due) {
        return false;
    }
    sim->events = due->next;
    sim->now = due->time;
    if (due->node != CZ_SIM_OUTSIDE && sim->now < sim->nodes[due->node].stalled_until) {
        due->time = sim->nodes[due->node].stalled_until;
        enqueue(sim, due);
        return true;
    }
    if (sim->latency > 0) {
        wake(sim);
    }
    due->happen(sim, due);
    cz_message_release(due->message);
    free(due);
    return true;
}

void cz_sim_settle(cz_sim *sim)
{
    while (cz_sim_run_one(sim)) {
    }
}

void cz_sim_advance(cz_sim *sim, double until)
{
    double next = fmin(wake(sim), until);
    if (sim->events && sim->events->time <= next) {
        cz_sim_run_one(sim);
    } else {
        sim->now = next;
    }
}

void cz_sim_pass(cz_sim *sim, double seconds)
{
    for (double end = sim->now + seconds; sim->now < end;) {
        cz_sim_advance(sim, end);
    }
}
