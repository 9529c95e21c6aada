#include "tests/sim/faults/saboteur.h"

#include "tests/support/test.h"

enum {
    MOST_BLOWS = 2,
    STEPS_BETWEEN_BLOWS = 2, /* the first may be the one that was interrupted */
    PATIENCE_IN_NOTES = 400,
    MOST_PROCESSES = 6
};

/* Lost heartbeats can put a verdict off for a while. */
#define SURE_EVICTION (CZ_SIM_FAILURE_TIMEOUT + 4 * CZ_HEARTBEAT_SECONDS)

static uint32_t below(cz_saboteur *saboteur, uint32_t limit)
{
    return cz_random_below(&saboteur->network->sim->random, limit);
}

cz_message *cz_sim_overview(cz_sim *sim)
{
    cz_pb_hello hello = COLLIZONE__V1__HELLO__INIT;
    CZ_SET(&hello, version, CZ_PROTOCOL_VERSION);
    uint64_t connection = ++sim->last_connection;
    cz_message *welcome = sim->coordinator
                              ? cz_sim_request_at_once(sim, connection, CZ_REQUEST_OF(HELLO, hello, &hello))
                              : NULL;
    if (!welcome) {
        return NULL;
    }
    cz_pb_request request = *CZ_REQUEST_OF(STATUS, status, &(cz_pb_nothing)COLLIZONE__V1__NOTHING__INIT);
    CZ_SET(&request, session, welcome->reply->welcome->session);
    cz_message_release(welcome);
    cz_message *reply = cz_sim_request_at_once(sim, connection, &request);
    cz_coordinator_disconnected(sim->coordinator, connection);
    return reply;
}

static void check_waiting(cz_sim *sim, const cz_sim_event *event)
{
    cz_saboteur *saboteur = event->subject;
    cz_message *reply = cz_sim_overview(sim);
    const cz_pb_overview *overview = reply ? reply->reply->overview : NULL;
    for (size_t i = 0; overview && overview->n_workers == 0 && i < overview->n_worlds; i++) {
        const cz_pb_overview_world *world = overview->worlds[i];
        if (!world->waiting || world->failure) {
            ck_abort_msg("with no worker left, the status does not say that a world waits: %s",
                         world->failure ? world->failure : "it says nothing");
        }
        saboteur->tally->of[CZ_WAITED_FOR_A_WORKER]++;
    }
    cz_message_release(reply);
}

static void black_out(cz_saboteur *saboteur, cz_process **members, size_t count)
{
    cz_sim *sim = saboteur->network->sim;
    for (size_t i = 0; i < count; i++) {
        cz_process_crash(members[i]);
    }
    saboteur->network->no_joins_until = sim->now + SURE_EVICTION;
    cz_sim_schedule(sim, (cz_sim_event){.time = sim->now + SURE_EVICTION,
                                        .node = CZ_SIM_OUTSIDE,
                                        .happen = check_waiting,
                                        .subject = saboteur});
}

static void cut_both_ways(cz_process *a, cz_process *b, double seconds)
{
    cz_process_cut(a, b, seconds);
    cz_process_cut(b, a, seconds);
}

/* Some cuts and freezes end about when the verdict falls, and others long after. */
static void hit(cz_saboteur *saboteur, cz_count blow, cz_process *victim, cz_process *peer)
{
    cz_network *network = saboteur->network;
    cz_process *coordinator = network->process_of[CZ_COORDINATOR];
    cz_process *members[CZ_SIM_MOST_WORKERS];
    size_t count = cz_network_members(network, members);
    double seconds = CZ_SIM_FAILURE_TIMEOUT * cz_random_between(&network->sim->random, 1, 2.5);
    cz_sim_trace(network->sim, "%s for worker %u, %s, with %u, for %.2f s", cz_count_name(blow),
                 victim->first, cz_count_name(saboteur->moment), peer->first, seconds);
    saboteur->tally->of[blow]++;
    if (blow == CZ_CRASH) {
        cz_process_crash(victim);
    } else if (blow == CZ_QUIT) {
        cz_process_quit(victim);
    } else if (blow == CZ_FREEZE || blow == CZ_HICCUP) {
        cz_process_freeze(victim, blow == CZ_FREEZE ? seconds : seconds / 4);
    } else if (blow == CZ_ISOLATION) {
        cut_both_ways(victim, coordinator, seconds);
        for (size_t i = 0; i < count; i++) {
            if (members[i] != victim) {
                cut_both_ways(victim, members[i], seconds);
            }
        }
    } else if (blow == CZ_ONE_WAY_CUT) {
        bool outwards = below(saboteur, 2);
        cz_process_cut(outwards ? victim : coordinator, outwards ? coordinator : victim, seconds);
    } else if (blow == CZ_CUT_BETWEEN_WORKERS) {
        cut_both_ways(victim, peer, seconds);
    } else {
        black_out(saboteur, members, count);
    }
}

/* The victim is an end of the note that is arriving, if one is a worker process. */
static bool strike(cz_saboteur *saboteur, cz_node from, cz_node to)
{
    cz_process *members[CZ_SIM_MOST_WORKERS];
    size_t count = cz_network_members(saboteur->network, members);
    cz_process *victim = saboteur->network->process_of[from && (!to || below(saboteur, 2)) ? from : to];
    if (victim->first == CZ_COORDINATOR || !victim->member || !victim->alive) {
        return false;
    }
    cz_process *peer = members[below(saboteur, (uint32_t)count)];
    cz_count blow = CZ_CRASH + below(saboteur, CZ_HICCUP + 1 - CZ_CRASH);
    blow = blow == CZ_CUT_BETWEEN_WORKERS && peer == victim ? CZ_QUIT : blow;
    saboteur->tally->of[saboteur->moment] += blow != CZ_HICCUP;
    hit(saboteur, blow, victim, peer);
    if (++saboteur->blows < MOST_BLOWS && blow <= CZ_ISOLATION && peer != victim && below(saboteur, 3) == 0) {
        saboteur->blows++;
        saboteur->tally->of[CZ_TWO_AT_ONCE]++;
        hit(saboteur, CZ_CRASH + below(saboteur, CZ_ISOLATION + 1 - CZ_CRASH), peer, victim);
    }
    return true;
}

static void finish_drain(void *context, void *subject, cz_message *reply)
{
    cz_saboteur *saboteur = context;
    cz_process *process = subject;
    saboteur->draining = NULL;
    if (cz_status_of(reply) == CZ_OK) {
        saboteur->tally->of[CZ_DRAINS]++;
        cz_process_quit(process);
    } else if (process->member) { /* it is none after a restart */
        ck_abort_msg("a drain failed: %s", reply->reply->error->message);
    }
}

static void drain(cz_saboteur *saboteur, cz_process *process)
{
    cz_node ids[CZ_SIM_MOST_WORKERS];
    cz_pb_drain wish = COLLIZONE__V1__DRAIN__INIT;
    wish.workers = ids;
    for (cz_node id = process->first; id <= process->last; id++) {
        CZ_PUT(&wish, workers, id);
    }
    cz_sim_trace(saboteur->network->sim, "workers %u to %u are to be drained", process->first, process->last);
    saboteur->draining = process;
    saboteur->operator.session = 0;
    cz_caller_send(&saboteur->operator, CZ_REQUEST_OF(DRAIN, drain, &wish), finish_drain, process);
}

/* A second blow is mostly aimed at the recovery from the first. Two of the moments must be brought about. */
static void take_aim(cz_saboteur *saboteur)
{
    cz_process *members[CZ_SIM_MOST_WORKERS];
    size_t count = cz_network_members(saboteur->network, members);
    saboteur->moment = saboteur->blows && below(saboteur, 4)
                           ? CZ_IN_RECOVERY + below(saboteur, 2)
                           : below(saboteur, saboteur->blows ? CZ_MOMENT_COUNT : CZ_IN_RECOVERY);
    saboteur->spared = below(saboteur, 1U << below(saboteur, 5));
    saboteur->patience = PATIENCE_IN_NOTES;
    if (saboteur->moment == CZ_IN_DRAIN && count && !saboteur->draining) {
        drain(saboteur, members[below(saboteur, (uint32_t)count)]);
    } else if (saboteur->moment == CZ_IN_NEW_EPOCH && count < MOST_PROCESSES) {
        cz_network_join(saboteur->network, 1, 0);
    }
}

static bool is_command(const cz_pb_note *note, cz_pb_action action)
{
    return note->body_case == CZ_NOTE(COMMAND) && note->command->action == action;
}

static bool has_come(const cz_saboteur *saboteur, const struct cz_progress *progress, const cz_pb_note *note)
{
    cz_pb_note_case kind = note->body_case;
    bool opening = kind == CZ_NOTE(OPEN) || kind == CZ_NOTE(OPENED) ||
                   (kind == CZ_NOTE(COMMAND) && note->command->n_restore);
    switch (saboteur->moment) {
    case CZ_WITH_MIGRANTS:
        return kind == CZ_NOTE(EXCHANGE) && note->exchange->migrants;
    case CZ_AT_STEP:
        return is_command(note, CZ_ACTION(STEP));
    case CZ_AT_INSTALMENT:
        return kind == CZ_NOTE(INSTALMENT);
    case CZ_AT_FINDINGS:
        return kind == CZ_NOTE(FINDINGS);
    case CZ_AT_SHAPES:
        return kind == CZ_NOTE(SHAPES);
    case CZ_IN_CHECKPOINT:
        return kind == CZ_NOTE(CHECKPOINT) || (kind == CZ_NOTE(COMMAND) && note->command->checkpoint);
    case CZ_IN_READ:
        return kind == CZ_NOTE(BODIES) || is_command(note, CZ_ACTION(READ));
    case CZ_IN_SEARCH:
        return kind == CZ_NOTE(FOUND) || is_command(note, CZ_ACTION(SEARCH));
    case CZ_IN_DRAIN:
        return saboteur->draining && (opening || kind == CZ_NOTE(CHECKPOINT));
    case CZ_IN_NEW_EPOCH:
        return opening && !progress->recovering;
    case CZ_IN_RECOVERY:
        return opening && progress->recovering;
    case CZ_IN_REPLAY:
        return !opening && progress->recovering;
    default:
        return kind == CZ_NOTE(EXCHANGE) && note->exchange->has_phase &&
               (int)note->exchange->phase == (int)saboteur->moment;
    }
}

static bool has_lost_a_worker(const cz_network *network, const cz_message *opening)
{
    const cz_pb_open *open = opening ? opening->note->open : NULL;
    for (size_t rank = 0; open && rank < open->n_workers; rank++) {
        if (!network->process_of[open->workers[rank]]->member) {
            return true;
        }
    }
    return false;
}

static void follow(cz_saboteur *saboteur, struct cz_progress *progress, cz_message *message)
{
    const cz_pb_note *note = message->note;
    bool restarted =
        progress->opening && progress->opening->note->open->workers[0] < saboteur->network->sim->first_worker;
    if (note->body_case == CZ_NOTE(OPEN) && (note->epoch > progress->epoch || restarted)) {
        progress->recovering =
            !restarted && (progress->recovering || has_lost_a_worker(saboteur->network, progress->opening));
        progress->epoch = note->epoch;
        cz_message_release(progress->opening);
        progress->opening = cz_message_retain(message);
    }
    if (note->epoch != progress->epoch || !is_command(note, CZ_ACTION(STEP)) || note->command->replay) {
        return;
    }
    progress->recovering = false;
    if (note->tick != progress->tick) {
        progress->tick = note->tick;
        progress->steps++;
    }
}

/* On the autonomous clock, losses count against a world until each of its workers has had a step. */
static void forgive(cz_saboteur *saboteur)
{
    bool calm = cz_network_is_calm(saboteur->network);
    bool further = true;
    for (struct cz_progress *progress = saboteur->progress; progress < saboteur->progress + saboteur->worlds;
         progress++) {
        progress->steps =
            calm && !has_lost_a_worker(saboteur->network, progress->opening) ? progress->steps : 0;
        further &= progress->steps >= STEPS_BETWEEN_BLOWS;
    }
    if (further) {
        saboteur->blows = 0;
        take_aim(saboteur);
    }
}

void cz_saboteur_arriving(cz_saboteur *saboteur, cz_node from, cz_node to, cz_message *note)
{
    uint32_t world = cz_witness_number(saboteur->witness, note->note->world);
    if (saboteur->retired || world == CZ_SCRIPT_WORLDS) {
        return;
    }
    struct cz_progress *progress = &saboteur->progress[world];
    follow(saboteur, progress, note);
    if (saboteur->blows && !saboteur->resting && to != CZ_COORDINATOR && from == CZ_COORDINATOR) {
        forgive(saboteur);
    }
    if (saboteur->blows >= MOST_BLOWS || saboteur->resting || note->note->epoch != progress->epoch) {
        return;
    }
    bool due = has_come(saboteur, progress, note->note);
    if (due && saboteur->spared) {
        saboteur->spared--;
    } else if (due && strike(saboteur, from, to)) {
        for (world = 0; world < saboteur->worlds; world++) {
            saboteur->progress[world].steps = 0;
        }
        saboteur->patience = 0;
    }
    if (saboteur->patience-- == 0) {
        take_aim(saboteur);
    }
}

bool cz_saboteur_sees_a_recovery(const cz_saboteur *saboteur)
{
    bool recovering = false;
    for (uint32_t world = 0; world < saboteur->worlds; world++) {
        recovering |= saboteur->progress[world].recovering;
    }
    return recovering;
}

void cz_saboteur_start(cz_saboteur *saboteur, cz_network *network, const cz_witness *witness, uint32_t worlds,
                       cz_tally *tally)
{
    *saboteur = (cz_saboteur){network, witness, worlds, .tally = tally};
    cz_caller_open(&saboteur->operator, network->sim, 0, &saboteur->operator_counts, saboteur);
    take_aim(saboteur);
}

void cz_saboteur_close(cz_saboteur *saboteur)
{
    saboteur->retired = true;
    cz_caller_close(&saboteur->operator);
    for (uint32_t world = 0; world < CZ_SCRIPT_WORLDS; world++) {
        cz_message_release(saboteur->progress[world].opening);
        saboteur->progress[world].opening = NULL;
    }
}
