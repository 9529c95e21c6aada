#include "tests/sim/faults/restarts.h"

#include "server/coordinator/lasting.h"
#include "tests/sim/faults/rewinds.h"
#include "tests/support/test.h"

/* A script has a few thousand notes and a hundred deposits. */
#define CHANCE_AT_A_NOTE 5e-4
#define CHANCE_AT_A_DEPOSIT 0.015
#define HASTY_CHANCE 0.1

#define LONGEST_DOWNTIME 1.0
#define SHUTDOWN_TIMEOUT 25.0

static void after(cz_restarts *restarts, double longest, void (*happen)(cz_sim *, const cz_sim_event *))
{
    cz_sim *sim = restarts->performance->sim;
    double time = sim->now + cz_random_between(&sim->random, 0, longest);
    cz_sim_schedule(
        sim, (cz_sim_event){.time = time, .node = CZ_SIM_OUTSIDE, .happen = happen, .subject = restarts});
}

static void start(cz_sim *sim, const cz_sim_event *event)
{
    cz_restarts *restarts = event->subject;
    cz_sim_trace(sim, "the coordinator starts");
    cz_disk_start_coordinator(sim->disk);
    cz_message *reply = cz_sim_overview(sim);
    const cz_pb_overview *overview = reply->reply->overview;
    cz_rewinds_take_restart(restarts->performance, overview, !restarts->clean);
    cz_message_release(reply);
    restarts->staff(sim);
    sim->disk->fullness = restarts->fullness;
    restarts->hasty = cz_sim_chance(sim, 0.3);
    restarts->under_way = restarts->saboteur->resting = false;
}

static void stop(cz_sim *sim, const cz_sim_event *event)
{
    cz_restarts *restarts = event->subject;
    cz_sim_trace(sim, "the coordinator %s", restarts->clean ? "has shut down" : "crashes");
    restarts->tally->of[restarts->clean ? CZ_CLEAN_STOPS : CZ_COORDINATOR_CRASHES]++;
    restarts->tally->of[CZ_CRASHES_IN_RECOVERY] += cz_saboteur_sees_a_recovery(restarts->saboteur);
    restarts->tally->of[CZ_CRASHES_SOON_AFTER_A_START] += restarts->hasty && !restarts->clean;
    cz_disk_interrupt(sim->disk);
    cz_network_end(sim->network);
    for (cz_actor actor = 0; actor < CZ_ACTORS; actor++) {
        cz_caller_drop(&restarts->performance->callers[actor]);
    }
    cz_caller_drop(&restarts->saboteur->operator);
    after(restarts, LONGEST_DOWNTIME, start);
}

static void stop_once_shut(cz_sim *sim, const cz_sim_event *event)
{
    cz_restarts *restarts = event->subject;
    if (cz_coordinator_is_shut(sim->coordinator)) {
        stop(sim, event);
    } else if (sim->now < restarts->stop_time + SHUTDOWN_TIMEOUT) {
        after(restarts, 10 * sim->latency, stop_once_shut);
    } else {
        ck_abort_msg("the coordinator does not finish shutting down");
    }
}

/* Only a world that has workers can be stored as it stands. */
static bool can_stop_cleanly(const cz_restarts *restarts, cz_sim *sim)
{
    cz_message *reply = cz_sim_overview(sim);
    bool can = cz_network_is_calm(sim->network) && !restarts->saboteur->draining &&
               reply->reply->overview->n_workers;
    for (size_t i = 0; i < reply->reply->overview->n_worlds; i++) {
        can &= !reply->reply->overview->worlds[i]->waiting;
    }
    cz_message_release(reply);
    return can;
}

/* Among crashes, a shut-down may meet lost workers and a full disk, and then counts as one. */
static void begin(cz_sim *sim, const cz_sim_event *event)
{
    cz_restarts *restarts = event->subject;
    bool shutting = !restarts->crashes || cz_sim_chance(sim, 0.25);
    restarts->clean =
        shutting && can_stop_cleanly(restarts, sim) && (!restarts->crashes || cz_sim_chance(sim, 0.5));
    /* A client that left while the disk was full would be back for a while, which no script allows for. */
    if ((!restarts->crashes || sim->disk->owed) && !restarts->clean) {
        restarts->under_way = false;
        return;
    }
    restarts->left -= restarts->left > 0;
    restarts->fullness = sim->disk->fullness;
    restarts->saboteur->resting = restarts->clean;
    if (restarts->clean) {
        sim->disk->fullness = 0;
        sim->disk->full_until = -1;
    }
    if (shutting) {
        cz_sim_trace(sim, "the coordinator is told to shut down");
        restarts->stop_time = sim->now;
        cz_coordinator_shut_down(sim->coordinator);
    }
    after(restarts, 0, shutting ? stop_once_shut : stop);
}

void cz_restarts_consider(cz_restarts *restarts, bool depositing)
{
    cz_sim *sim = restarts->performance->sim;
    double chance = restarts->hasty ? HASTY_CHANCE : depositing ? CHANCE_AT_A_DEPOSIT : CHANCE_AT_A_NOTE;
    if (restarts->left && !restarts->under_way && cz_sim_chance(sim, chance)) {
        restarts->under_way = true;
        after(restarts, depositing ? sim->disk->longest_write + 2 * sim->latency : 0, begin);
    }
}
