#include "tests/sim/faults/network.h"

#include <stdlib.h>

/* Each of these can outlast an eviction and the recovery that follows. */
#define LONGEST_RESTART (1.5 * CZ_SIM_FAILURE_TIMEOUT)
#define LONGEST_FORGETTING (2 * CZ_SIM_FAILURE_TIMEOUT)
#define LONGEST_DELAY (1.5 * CZ_SIM_FAILURE_TIMEOUT)

static cz_process *coordinator_of(const cz_network *network)
{
    return network->process_of[CZ_COORDINATOR];
}

bool cz_process_is_forgotten(const cz_process *process)
{
    return process->network->sim->now >= process->forgotten_at;
}

/* Delays of every order of magnitude. */
void cz_network_hand_over(cz_network *network, cz_node from, cz_node to, cz_message *note)
{
    cz_sim *sim = network->sim;
    double time = cz_sim_soon(sim);
    if (cz_sim_chance(sim, network->def.delays)) {
        time += cz_random_between(&sim->random, 0, LONGEST_DELAY) / (1U << cz_random_below(&sim->random, 10));
    }
    network->counts.stale_notes += !network->process_of[from]->member;
    cz_sim_deliver(sim, time, from, to, note);
}

static void transmit(cz_sim *sim, cz_node from, cz_node to, cz_message *note)
{
    cz_process *sender = sim->network->process_of[from];
    cz_process *receiver = sim->network->process_of[to];
    if (sender == receiver) {
        cz_network_hand_over(sim->network, from, to, cz_message_retain(note));
    } else if (!cz_process_is_forgotten(receiver)) {
        cz_sim_link_post(cz_sim_link_between(sender, receiver), &(cz_route){from, &to, 1}, note->root);
    }
}

static const cz_pb_standing *standing_in(const cz_message *notice)
{
    static const cz_pb_standing none = COLLIZONE__V1__STANDING__INIT;
    return notice ? ((const cz_pb_notice *)notice->root)->standing : &none;
}

void cz_network_take_standing(cz_process *from, cz_message *notice)
{
    cz_message_release(from->heard);
    from->heard = notice;
}

static void report_standing(cz_process *process)
{
    cz_pb_trouble troubles[CZ_SIM_MOST_WORKERS];
    cz_pb_trouble *listed[CZ_SIM_MOST_WORKERS];
    cz_pb_standing standing = COLLIZONE__V1__STANDING__INIT;
    standing.troubles = listed;
    for (cz_node other = 1; other <= process->network->sim->worker_count; other++) {
        const cz_sim_link *link = process->links[other];
        if (link && link->state != CZ_PEER_FINE && !cz_process_is_forgotten(link->to)) {
            cz_pb_trouble *trouble = &troubles[standing.n_troubles];
            *trouble = (cz_pb_trouble)COLLIZONE__V1__STANDING__TROUBLE__INIT;
            CZ_SET(trouble, key, other);
            CZ_SET(trouble, lost, link->state == CZ_PEER_LOST);
            CZ_PUT(&standing, troubles, trouble);
        }
    }
    if (standing.n_troubles == 0 && standing_in(process->said)->n_troubles == 0) {
        return;
    }
    cz_pb_notice notice = COLLIZONE__V1__NOTICE__INIT;
    notice.body_case = CZ_NOTICE(STANDING);
    notice.standing = &standing;
    cz_message_release(process->said);
    process->said = cz_sim_copy(&notice.base);
    cz_sim_link_post(cz_sim_link_between(process, coordinator_of(process->network)), &(cz_route){0},
                     &notice.base);
}

size_t cz_network_members(const cz_network *network, cz_process **members)
{
    size_t count = 0;
    for (cz_node id = 1; id <= network->sim->worker_count; id++) {
        if (network->process_of[id]->first == id && network->process_of[id]->member) {
            members[count++] = network->process_of[id];
        }
    }
    return count;
}

/* Half of the time it is harsher than the product, whose coordinator refuses the process's frames at once. */
static void evict(cz_process *process)
{
    cz_sim *sim = process->network->sim;
    cz_sim_trace(sim, "workers %u to %u are evicted", process->first, process->last);
    process->member = false;
    process->forgotten_at =
        sim->now + cz_random_below(&sim->random, 2) * cz_random_between(&sim->random, 0, LONGEST_FORGETTING);
    process->network->counts.evictions++;
    bool silent = cz_sim_link_between(coordinator_of(process->network), process)->state == CZ_PEER_LOST;
    cz_coordinator_workers_lost(
        sim->coordinator,
        &(cz_loss){process->first, process->last - process->first + 1, silent, "it was evicted"});
}

static bool evict_one(cz_network *network)
{
    cz_process *members[CZ_SIM_MOST_WORKERS];
    cz_dossier dossiers[CZ_SIM_MOST_WORKERS] = {0};
    size_t count = cz_network_members(network, members);
    for (size_t i = 0; i < count; i++) {
        cz_peer_state state = cz_sim_link_between(coordinator_of(network), members[i])->state;
        dossiers[i] = (cz_dossier){members[i]->first, state, true, standing_in(members[i]->heard)};
    }
    cz_eviction eviction;
    if (!cz_verdict_on_members(dossiers, count, &eviction)) {
        return false;
    }
    network->counts.blamed += eviction.trouble != NULL;
    evict(members[eviction.culprit]);
    return true;
}

static void review(cz_sim *sim, const cz_sim_event *event)
{
    cz_process *process = event->subject;
    cz_network *network = process->network;
    if (!process->alive) {
        return;
    }
    for (cz_process *other = network->newest; other; other = other->older) {
        if (other != process && !cz_process_is_forgotten(other)) {
            cz_sim_link_pulse(cz_sim_link_between(process, other));
        }
    }
    if (process == coordinator_of(network)) {
        while (evict_one(network)) {
        }
    } else if (cz_sim_link_between(process, coordinator_of(network))->state == CZ_PEER_LOST) {
        network->counts.rejoins++;
        cz_process_crash(process);
    } else {
        report_standing(process);
    }
    cz_sim_event next = *event;
    next.time = sim->now + CZ_HEARTBEAT_SECONDS;
    cz_sim_schedule(sim, next);
}

static void start_process(cz_network *network, cz_node first, uint32_t workers)
{
    cz_sim *sim = network->sim;
    cz_process *process = cz_sim_make(sizeof *process);
    *process = (cz_process){network,
                            first,
                            sim->worker_count + workers,
                            .alive = true,
                            .member = true,
                            .forgotten_at = INFINITY,
                            .older = network->newest};
    network->newest = network->process_of[CZ_MIN(first, CZ_SIM_MOST_WORKERS)] = process;
    sim->local = first == CZ_COORDINATOR;
    cz_sim_trace(sim, "%u %s workers join, from %u", workers, sim->local ? "local" : "remote",
                 sim->worker_count + 1);
    while (sim->worker_count < process->last) {
        network->process_of[CZ_MIN(sim->worker_count + 1, CZ_SIM_MOST_WORKERS)] = process;
        cz_sim_add_worker(sim);
    }
    double time = sim->now + cz_random_between(&sim->random, 0, CZ_HEARTBEAT_SECONDS);
    cz_sim_schedule(sim, (cz_sim_event){.time = time, .node = first, .happen = review, .subject = process});
}

/* The subject is the coordinator's process that it means to join. */
static void join(cz_sim *sim, const cz_sim_event *event)
{
    const cz_process *coordinator = event->subject;
    cz_network *network = coordinator->network;
    if (coordinator->alive && sim->now < network->no_joins_until) {
        cz_network_join(network, (uint32_t)event->number, network->no_joins_until - sim->now + sim->latency);
    } else if (coordinator->alive) {
        start_process(network, sim->worker_count + 1, (uint32_t)event->number);
    }
}

void cz_network_join(cz_network *network, uint32_t workers, double delay)
{
    cz_sim_schedule(network->sim, (cz_sim_event){.time = network->sim->now + delay,
                                                 .node = CZ_COORDINATOR,
                                                 .happen = join,
                                                 .subject = coordinator_of(network),
                                                 .number = workers});
}

void cz_process_crash(cz_process *process)
{
    cz_sim *sim = process->network->sim;
    if (!process->alive) {
        return;
    }
    cz_sim_trace(sim, "workers %u to %u end", process->first, process->last);
    process->alive = false;
    process->rebuffs = cz_random_below(&sim->random, 2);
    for (cz_node id = process->first; id <= process->last; id++) {
        cz_sim_kill_worker(sim, id);
    }
    cz_network_join(process->network, process->last - process->first + 1,
                    cz_random_between(&sim->random, 0, LONGEST_RESTART));
}

void cz_process_quit(cz_process *process)
{
    cz_process_crash(process);
    if (process->member) {
        evict(process);
    }
}

void cz_process_freeze(cz_process *process, double seconds)
{
    cz_sim *sim = process->network->sim;
    for (cz_node id = process->first; id <= process->last; id++) {
        sim->nodes[id].stalled_until = fmax(sim->nodes[id].stalled_until, sim->now + seconds);
    }
}

void cz_process_cut(cz_process *from, cz_process *to, double seconds)
{
    cz_sim_link *link = cz_sim_link_between(from, to);
    link->cut_until = fmax(link->cut_until, from->network->sim->now + seconds);
}

static bool is_sound(const cz_process *process)
{
    const cz_sim *sim = process->network->sim;
    bool sound = process->alive && sim->nodes[process->first].stalled_until <= sim->now;
    for (cz_node other = 0; sound && other <= sim->worker_count; other++) {
        const cz_sim_link *link = process->links[other];
        sound = !link || !link->to->member || (link->state == CZ_PEER_FINE && link->cut_until <= sim->now);
    }
    return sound;
}

bool cz_network_is_calm(const cz_network *network)
{
    bool calm = coordinator_of(network)->alive;
    for (const cz_process *process = network->newest; calm && process; process = process->older) {
        calm = !process->member || is_sound(process);
    }
    return calm;
}

cz_network *cz_network_create(cz_sim *sim, cz_network_def def)
{
    sim->network = cz_sim_make(sizeof *sim->network);
    *sim->network = (cz_network){.sim = sim, .def = def};
    sim->transmit = transmit;
    return sim->network;
}

void cz_network_begin(cz_network *network, uint32_t local_workers)
{
    start_process(network, CZ_COORDINATOR, local_workers);
}

void cz_network_end(cz_network *network)
{
    for (cz_process *process = network->newest; process; process = process->older) {
        process->alive = process->member = false;
        process->forgotten_at = 0;
    }
    cz_sim_kill_coordinator(network->sim);
}

void cz_network_free(cz_network *network)
{
    cz_network_end(network);
    cz_sim_settle(network->sim);
    while (network->newest) {
        cz_process *process = network->newest;
        network->newest = process->older;
        for (cz_node other = 0; other <= network->sim->worker_count; other++) {
            cz_sim_link_free(process->links[other]);
        }
        cz_message_release(process->said);
        cz_message_release(process->heard);
        free(process);
    }
    free(network);
}
