#include "tests/sim/faults/trial.h"

#include <inttypes.h>

#include "server/coordinator/lasting.h"
#include "tests/sim/faults/exports.h"
#include "tests/sim/faults/reach.h"
#include "tests/sim/faults/restarts.h"
#include "tests/sim/faults/rewinds.h"
#include "tests/support/test.h"

#define LATENCY 2e-4

/* Longer than any note is held up or an evicted process lingers. */
#define SETTLING_SECONDS (4 * CZ_SIM_FAILURE_TIMEOUT)

enum {
    MOST_RESTARTS = 5,
    ACTS_BETWEEN_EXPORTS = 40 /* on average, and between reads of a tape */
};

/* What a trial has besides its lost workers. */
typedef enum theme {
    NOTHING_ELSE,
    STORE,
    CLEAN_STOPS,
    CRASHES,
    TRANSPLANTS,
    RECORDING
} theme;

typedef struct trial {
    cz_sim *sim;
    cz_tally *tally;
    cz_script script;
    cz_performance *performance;
    cz_witness witness;
    cz_saboteur saboteur;
    cz_restarts restarts;
    uint64_t removed[CZ_SCRIPT_WORLDS]; /* the ids that the present replay has removed */
} trial;

#define ONE_OF(sim, ...)                                                                                     \
    ((const double[]){__VA_ARGS__})[cz_random_below(&(sim)->random, CZ_COUNT_OF(((double[]){__VA_ARGS__})))]

static void arriving(void *context, cz_node from, cz_node to, cz_message *message)
{
    trial *run = context;
    const cz_pb_note *note = message->note;
    const cz_pb_command *command = note->body_case == CZ_NOTE(COMMAND) ? note->command : NULL;
    if (run->sim->traces && note->body_case != CZ_NOTE(EXCHANGE)) {
        cz_sim_trace(
            run->sim, "    %u -> %u: %s %d%s%s, world %" PRIu64 ", epoch %" PRIu64 ", tick %" PRIu64, from,
            to, protobuf_c_message_descriptor_get_field(cz_pb_note_type, note->body_case)->name,
            command ? (int)command->action : 0, command && command->replay ? " replay" : "",
            command && command->checkpoint ? " checkpoint" : "", note->world, note->epoch, note->tick);
    }
    cz_witness_arriving(&run->witness, from, to, message);
    uint32_t world = cz_witness_number(&run->witness, note->world);
    if (command && command->replay && world < CZ_SCRIPT_WORLDS) {
        cz_reach_count_replay(run->tally, run->performance, world, command, &run->removed[world]);
    }
    cz_saboteur_arriving(&run->saboteur, from, to, message);
    cz_restarts_consider(&run->restarts, false);
}

static void depositing(void *context)
{
    cz_restarts_consider(&((trial *)context)->restarts, true);
}

static void worked(void *context, cz_node worker)
{
    cz_witness_worked(&((trial *)context)->witness, worker);
}

/* More than four workers hold a census. */
static void staff(cz_sim *sim)
{
    cz_coordinator_set_instalment_pairs(sim->coordinator, (uint32_t)ONE_OF(sim, 0, 2, 5));
    cz_coordinator_set_checkpoint_ticks(sim->coordinator, (uint32_t)ONE_OF(sim, 0, 1, 2, 3, 5, 8));
    cz_network_begin(sim->network, (uint32_t)ONE_OF(sim, 0, 0, 0, 1, 2));
    for (int left = (int)ONE_OF(sim, 1, 2, 2, 3, 3, 4); left > 0; left--) {
        uint32_t workers = (uint32_t)ONE_OF(sim, 1, 1, 1, 1, 1, 2, 3);
        cz_network_join(sim->network, workers, ONE_OF(sim, 0, 0, 0, 0.05));
    }
}

static void note_deletion(void *context, void *subject, cz_message *reply)
{
    (void)context;
    *(cz_status *)subject = cz_status_of(reply);
}

/* Nothing may be left of the worlds on any member or in the store, even if they go as an epoch opens. */
static void clear_up(trial *run)
{
    cz_performance *performance = run->performance;
    cz_network_join(run->sim->network, 1, 0);
    cz_process *members[CZ_SIM_MOST_WORKERS];
    if (cz_network_members(run->sim->network, members)) {
        cz_process_quit(members[0]);
    }
    for (uint32_t world = 0; world < run->script.worlds; world++) {
        for (cz_actor actor = 0; actor < CZ_ACTORS; actor++) {
            performance->venues[world].seats[actor].subscribed = false;
        }
        cz_pb_names names = {PROTOBUF_C_MESSAGE_INIT(cz_pb_names_type), 1,
                             &(char *){(char[]){(char)('0' + world), 0}}};
        cz_status status = CZ_ERROR_TIMEOUT;
        cz_caller_send(&performance->callers[CZ_FOUNDER], CZ_REQUEST_OF(DELETE_WORLDS, delete_worlds, &names),
                       note_deletion, &status);
        for (double since = run->sim->now; status != CZ_OK;) {
            cz_performance_idle(performance, since, "a world to be deleted");
        }
    }
    cz_sim_pass(run->sim, SETTLING_SECONDS);
    for (cz_node id = 1; id <= run->sim->worker_count; id++) {
        const cz_worker *worker =
            run->sim->network->process_of[id]->member ? run->sim->nodes[id].worker : NULL;
        for (uint32_t world = 0; worker && world < run->script.worlds; world++) {
            if (cz_worker_share(worker, performance->venues[world].id)) {
                ck_abort_msg("worker %u still has a part of world %u, which was deleted", id, world);
            }
        }
    }
    for (size_t i = 0; run->sim->disk && i < run->sim->disk->records.count; i++) {
        if (run->sim->disk->records.items[i].key.world) {
            ck_abort_msg("the store still has a record of a world that was deleted");
        }
    }
}

static void set_up(trial *run, theme kind)
{
    cz_sim *sim = run->sim;
    sim->latency = LATENCY;
    sim->erratic = ONE_OF(sim, 0, 1) != 0;
    sim->hooks = (cz_sim_hooks){run, arriving, worked, depositing};
    cz_network_def weather;
    weather.loss = ONE_OF(sim, 0, 0.001, 0.01);
    weather.strays = ONE_OF(sim, 0, 0.02);
    weather.delays = ONE_OF(sim, 0, 0.002, 0.02);
    cz_network_create(sim, weather);
    run->performance = cz_performance_create(sim, &run->script, ONE_OF(sim, 0, 0.003, 0.02));
    run->performance->longest_pause = ONE_OF(sim, 0, 0.002, 0.1);
    run->restarts = (cz_restarts){run->performance,
                                  &run->saboteur,
                                  run->tally,
                                  staff,
                                  kind == CLEAN_STOPS || kind == CRASHES ? MOST_RESTARTS : 0,
                                  .crashes = kind == CRASHES};
    if (kind != NOTHING_ELSE && (kind <= CRASHES || cz_sim_chance(sim, 0.5))) {
        double longest_write = ONE_OF(sim, 1e-4, 2e-3, 0.03);
        cz_sim_kill_coordinator(sim);
        cz_disk_start_coordinator(cz_disk_create(sim, longest_write, ONE_OF(sim, 0, 0.01, 0.05)));
    }
    staff(sim);
    cz_saboteur_start(&run->saboteur, sim->network, &run->witness, run->script.worlds, run->tally);
}

/* Returns whether a recording was made. */
static bool perform(trial *run, theme kind)
{
    cz_performance *performance = run->performance;
    bool recording = false;
    for (size_t i = 0; i < run->script.acts.count; i++) {
        const cz_act *act = &run->script.acts.items[i];
        cz_perform_through_rewinds(performance, act);
        bool now =
            performance->venues[0].id && !act->open && cz_sim_chance(run->sim, 1.0 / ACTS_BETWEEN_EXPORTS);
        if (now && kind == TRANSPLANTS) {
            cz_transplant(performance);
            run->tally->of[CZ_TRANSPLANTS]++;
        } else if (now && kind == RECORDING && run->script.clocks[0] != CZ_CLOCK_AUTONOMOUS) {
            (recording ? cz_collect_tape : cz_start_recording)(performance);
            recording = true;
        }
    }
    run->saboteur.retired = true;
    run->restarts.left = 0;
    for (double since = run->sim->now; run->saboteur.draining || run->restarts.under_way;) {
        cz_performance_idle(performance, since, "a drain or a restart");
    }
    cz_rewinds_finish(performance);
    cz_performance_finish(performance);
    if (recording) {
        cz_collect_tape(performance);
    }
    return recording;
}

void cz_trial_run(uint64_t seed, bool traces, cz_tally *tally)
{
    static const theme themes[] = {NOTHING_ELSE, CRASHES,      CLEAN_STOPS, NOTHING_ELSE, CRASHES,
                                   TRANSPLANTS,  NOTHING_ELSE, CRASHES,     RECORDING,    STORE};
    theme kind = themes[seed % CZ_COUNT_OF(themes)];
    cz_sim *sim = cz_sim_create(~seed, 0);
    sim->traces = traces;
    trial run = {sim, tally, cz_script_write(seed, kind == TRANSPLANTS), .witness.sim = sim};
    set_up(&run, kind);
    if (perform(&run, kind)) {
        tally->of[CZ_SAME_REPORTS_FROM_TAPE] += cz_replay_recording(run.performance, seed);
    }
    cz_reach_count_recoveries(tally, run.performance);
    clear_up(&run);
    cz_reach_count_the_rest(tally, run.performance, &run.witness,
                            cz_compare_with_undisturbed(run.performance, &run.witness));

    cz_disk *disk = sim->disk;
    cz_saboteur_close(&run.saboteur);
    cz_performance_close(run.performance);
    cz_network_free(sim->network);
    cz_sim_free(sim);
    cz_disk_free(disk);
    cz_performance_free(run.performance);
    cz_witness_free(&run.witness);
    cz_script_free(&run.script);
}
