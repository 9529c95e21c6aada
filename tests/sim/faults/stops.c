/* When a recovery must not go on: a tick that kills, a replay that differs, and no memory. */
#include <stdio.h>
#include <string.h>

#include "client/lib/world.h"
#include "server/coordinator/lasting.h"
#include "tests/sim/cluster.h"
#include "tests/support/balls.h"
#include "tests/support/test.h"

enum {
    WORKERS = 6,
    BALLS = 12,
    CHECKPOINT_TICKS = 4,
    FATAL_TICK = 6, /* two after a checkpoint */
    STRIKES = 3
};

#define PATIENCE 10.0

typedef struct rig {
    cz_sim *sim;
    cz_service *service;
    cz_world *worlds[2];
    uint64_t kills, most_kills, struck_epoch;
    bool replayed;
    uint64_t checkpoints;
} rig;

/* A row of balls that touch, and slide through each other. */
static cz_world *create_row(rig *in, const char *name, cz_clock clock, cz_motion motion)
{
    cz_error error;
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.name = name;
    def.spread = true;
    def.zone_size = 2;
    def.clock = clock;
    def.dt = 0.05;
    cz_world *world = NULL;
    cz_sim_require(cz_world_create(in->service, &def, &world, &error), &error);
    cz_shape_def ball = {.struct_size = sizeof ball, .type = CZ_SHAPE_SPHERE, .radius = 0.51};
    cz_id shape = 0;
    cz_sim_require(cz_shapes_add(world, &ball, 1, sizeof ball, &shape, &error), &error);
    cz_body_def bodies[BALLS];
    for (cz_id i = 0; i < BALLS; i++) {
        bodies[i] = cz_test_body(shape, i + 1, (double)i);
        bodies[i].motion = i % 2 ? motion : CZ_MOTION_KINEMATIC;
        bodies[i].velocity[0] = i % 3 ? 3 : -3;
    }
    cz_sim_require(cz_bodies_add(world, bodies, BALLS, sizeof *bodies, NULL, &error), &error);
    return world;
}

static void open_rig(rig *made, uint32_t workers)
{
    *made = (rig){.sim = cz_sim_create(1, workers)};
    made->sim->latency = 1e-4;
    made->sim->hooks.context = made;
    cz_coordinator_set_checkpoint_ticks(made->sim->coordinator, CHECKPOINT_TICKS);
    made->service = cz_sim_connect(made->sim);
}

static void close_rig(rig *done)
{
    cz_world_close(done->worlds[0]);
    cz_world_close(done->worlds[1]);
    cz_service_close(done->service);
    cz_sim_free(done->sim);
}

static cz_status step(rig *in, cz_world *world, uint64_t *hash, cz_error *error)
{
    CZ_TRY(cz_world_step_start(world, error));
    cz_report *report = NULL;
    cz_status status = CZ_ERROR_TIMEOUT;
    for (double end = in->sim->now + PATIENCE; status == CZ_ERROR_TIMEOUT && in->sim->now < end;) {
        cz_sim_advance(in->sim, end);
        status = cz_world_step_finish(world, 0, &report, error);
    }
    *hash = report ? cz_sim_hash_report(report) : 0;
    cz_report_free(report);
    return status;
}

/* Returns the hash of the last. */
static uint64_t run_to(rig *in, cz_world *world, uint64_t tick)
{
    cz_error error;
    uint64_t hash = 0;
    while (cz_world_tick(world) < tick) {
        cz_sim_require(step(in, world, &hash, &error), &error);
    }
    return hash;
}

static uint64_t undisturbed_hash(cz_motion motion)
{
    rig calm;
    open_rig(&calm, 1);
    calm.worlds[0] = create_row(&calm, "calm", CZ_CLOCK_LOCKSTEP, motion);
    uint64_t hash = run_to(&calm, calm.worlds[0], FATAL_TICK + 1);
    close_rig(&calm);
    return hash;
}

/* In each epoch the first worker to get the fatal tick dies of it. */
static bool is_fatal(rig *in, const cz_pb_note *note)
{
    bool fatal = note->body_case == CZ_NOTE(COMMAND) && note->command->action == CZ_ACTION(STEP) &&
                 note->world == in->worlds[0]->id && note->tick == FATAL_TICK &&
                 note->epoch > in->struck_epoch && in->kills < in->most_kills;
    in->struck_epoch = fatal ? note->epoch : in->struck_epoch;
    in->kills += fatal;
    return fatal;
}

static void die_of_the_tick(void *context, cz_node from, cz_node to, cz_message *message)
{
    (void)from;
    rig *in = context;
    if (is_fatal(in, message->note)) {
        cz_sim_lose_worker(in->sim, to);
    }
}

START_TEST(a_tick_that_keeps_killing_workers_stops_its_world_and_no_other)
{
    cz_error error;
    rig in;
    open_rig(&in, WORKERS);
    in.worlds[0] = create_row(&in, "fatal", CZ_CLOCK_LOCKSTEP, CZ_MOTION_KINEMATIC);
    in.worlds[1] = create_row(&in, "bystander", CZ_CLOCK_LOCKSTEP, CZ_MOTION_KINEMATIC);
    in.sim->hooks.arriving = die_of_the_tick;
    in.most_kills = _i ? WORKERS : STRIKES - 1;
    run_to(&in, in.worlds[0], FATAL_TICK);
    run_to(&in, in.worlds[1], FATAL_TICK);

    uint64_t hash = 0;
    if (in.most_kills < STRIKES) {
        ck_assert_ok(step(&in, in.worlds[0], &hash, &error));
        ck_assert_uint_eq(hash, undisturbed_hash(CZ_MOTION_KINEMATIC));
    } else {
        ck_assert_refused(step(&in, in.worlds[0], &hash, &error), CZ_ERROR_FAILED, "while they ran tick 6");
        ck_assert_ptr_nonnull(strstr(error.message, "it was unplugged"));
    }
    ck_assert_uint_eq(in.kills, CZ_MIN(in.most_kills, STRIKES));
    ck_assert_uint_eq(run_to(&in, in.worlds[1], FATAL_TICK + 1), undisturbed_hash(CZ_MOTION_KINEMATIC));
    close_rig(&in);
}
END_TEST

static void die_of_the_query(void *context, cz_node from, cz_node to, cz_message *message)
{
    (void)from;
    rig *in = context;
    if (message->note->body_case == CZ_NOTE(QUERY) && in->kills < in->most_kills) {
        in->kills++;
        cz_sim_lose_worker(in->sim, to);
    }
}

START_TEST(a_query_that_keeps_killing_workers_is_refused)
{
    cz_error error;
    rig in;
    open_rig(&in, WORKERS);
    in.sim->hooks.arriving = die_of_the_query;
    in.most_kills = _i ? WORKERS : STRIKES - 1;
    cz_shape_def ball = cz_test_shape(CZ_SHAPE_SPHERE);
    cz_pair_def pair;
    cz_pair_def_init(&pair, sizeof pair);
    cz_report *answers = NULL;
    cz_status status =
        cz_service_query(in.service, &ball, 1, sizeof ball, &pair, 1, sizeof pair, &answers, &error);
    if (in.most_kills < STRIKES) {
        ck_assert_ok(status);
        ck_assert_double_eq(cz_report_distances(answers)[0], -2 * ball.radius);
    } else {
        ck_assert_refused(status, CZ_ERROR_FAILED, "while they had this query");
    }
    ck_assert_uint_eq(in.kills, CZ_MIN(in.most_kills, STRIKES));
    cz_report_free(answers);
    close_rig(&in);
}
END_TEST

static void notice_the_loss(cz_sim *sim, const cz_sim_event *event)
{
    cz_coordinator_worker_lost(sim->coordinator, (cz_node)event->number, "it fell silent");
}

/* As in a service, where a death is noticed only after the other worlds have run into it. */
static void die_unnoticed(void *context, cz_node from, cz_node to, cz_message *message)
{
    (void)from;
    rig *in = context;
    if (is_fatal(in, message->note)) {
        cz_sim_kill_worker(in->sim, to);
        cz_sim_schedule(in->sim,
                        (cz_sim_event){.time = in->sim->now + 1, .happen = notice_the_loss, .number = to});
    }
}

START_TEST(nor_one_that_is_busy_on_the_same_workers)
{
    cz_error error;
    rig in;
    open_rig(&in, WORKERS);
    in.worlds[0] = create_row(&in, "fatal", CZ_CLOCK_LOCKSTEP, CZ_MOTION_KINEMATIC);
    in.worlds[1] =
        create_row(&in, "bystander", CZ_CLOCK_LOCKSTEP, _i % 2 ? CZ_MOTION_DYNAMIC : CZ_MOTION_KINEMATIC);
    in.sim->random.state = (uint64_t)_i;
    in.sim->hooks.arriving = die_unnoticed;
    in.most_kills = WORKERS;
    run_to(&in, in.worlds[0], FATAL_TICK);
    run_to(&in, in.worlds[1], FATAL_TICK);
    ck_assert_ok(cz_world_step_start(in.worlds[0], &error));
    ck_assert_uint_eq(run_to(&in, in.worlds[1], FATAL_TICK + 1),
                      undisturbed_hash(_i % 2 ? CZ_MOTION_DYNAMIC : CZ_MOTION_KINEMATIC));
    cz_sim_pass(in.sim, PATIENCE);
    ck_assert_refused(cz_world_step_finish(in.worlds[0], 0, NULL, &error), CZ_ERROR_FAILED,
                      "while they ran tick 6");
    run_to(&in, in.worlds[1], FATAL_TICK + 2);
    close_rig(&in);
}
END_TEST

static void die(cz_sim *sim, const cz_sim_event *event)
{
    cz_sim_kill_worker(sim, (cz_node)event->number);
    cz_sim_schedule(sim,
                    (cz_sim_event){.time = sim->now + 1, .happen = notice_the_loss, .number = event->number});
}

/* In each epoch one worker dies in place of answering a step. The checkpoint before that has left it. */
static void die_at_the_end_of_a_step(cz_sim *sim, cz_node from, cz_node to, cz_message *message)
{
    rig *in = sim->hooks.context;
    const cz_pb_note *note = message->note;
    if (note->body_case == CZ_NOTE(FINDINGS) && note->world == in->worlds[0]->id &&
        note->epoch > in->struck_epoch && in->kills < in->most_kills) {
        in->struck_epoch = note->epoch;
        in->kills++;
        cz_sim_schedule(sim, (cz_sim_event){.time = sim->now, .happen = die, .number = from});
    } else {
        cz_sim_deliver(sim, cz_sim_soon(sim), from, to, cz_sim_carry(sim, message));
    }
}

/* A world's failure, or what it waits for; "" if it runs. */
static const char *state_of(rig *in, size_t world)
{
    static char state[sizeof(cz_error)];
    cz_error error;
    cz_overview *overview = NULL;
    cz_sim_require(cz_service_overview(in->service, &overview, &error), &error);
    const cz_world_info *info = cz_overview_world(overview, world);
    snprintf(state, sizeof state, "%s", info->failure ? info->failure : info->waiting ? info->waiting : "");
    cz_overview_free(overview);
    return state;
}

static void open_autonomous_rig(rig *in)
{
    open_rig(in, WORKERS);
    in->worlds[0] = create_row(in, "fatal", CZ_CLOCK_AUTONOMOUS, CZ_MOTION_KINEMATIC);
    in->worlds[1] = create_row(in, "bystander", CZ_CLOCK_AUTONOMOUS, CZ_MOTION_KINEMATIC);
    run_to(in, in->worlds[0], 1);
    run_to(in, in->worlds[1], 1);
    in->sim->transmit = die_at_the_end_of_a_step;
}

START_TEST(on_the_autonomous_clock_a_first_step_that_keeps_killing_does_the_same)
{
    rig in;
    open_autonomous_rig(&in);
    in.sim->random.state = (uint64_t)_i;
    in.most_kills = WORKERS;
    cz_sim_pass(in.sim, PATIENCE);
    ck_assert_uint_eq(in.kills, STRIKES);
    ck_assert_ptr_nonnull(strstr(state_of(&in, 0), "so it may be what kills them"));
    ck_assert_str_eq(state_of(&in, 1), "");
    close_rig(&in);
}
END_TEST

START_TEST(and_one_step_of_every_worker_clears_it)
{
    rig in;
    open_autonomous_rig(&in);
    for (int round = 0; round < 2; round++) {
        in.most_kills += STRIKES - 1;
        in.struck_epoch = 0;
        cz_sim_pass(in.sim, STRIKES);
        ck_assert_uint_eq(in.kills, in.most_kills);
        ck_assert_str_eq(state_of(&in, 0), "");
    }
    close_rig(&in);
}
END_TEST

static void lose_findings(cz_sim *sim, cz_node from, cz_node to, cz_message *message)
{
    if (message->note->body_case != CZ_NOTE(FINDINGS)) {
        cz_sim_deliver(sim, cz_sim_soon(sim), from, to, cz_sim_carry(sim, message));
    }
}

START_TEST(a_world_says_that_it_waits_for_its_last_try)
{
    cz_error error;
    rig in;
    open_rig(&in, WORKERS);
    for (size_t i = 0; i < CZ_COUNT_OF(in.worlds); i++) {
        in.worlds[i] = create_row(&in, i ? "second" : "first", CZ_CLOCK_LOCKSTEP, CZ_MOTION_KINEMATIC);
        run_to(&in, in.worlds[i], CHECKPOINT_TICKS);
    }
    cz_sim_pass(in.sim, 1);
    in.sim->transmit = lose_findings;
    ck_assert_ok(cz_world_step_start(in.worlds[0], &error));
    ck_assert_ok(cz_world_step_start(in.worlds[1], &error));
    for (cz_node worker = 1; worker < STRIKES; worker++) {
        cz_sim_pass(in.sim, 1);
        cz_sim_lose_worker(in.sim, worker);
    }
    ck_assert_str_eq(state_of(&in, 0), "");
    ck_assert_str_eq(state_of(&in, 1), "its turn to recover");
    close_rig(&in);
}
END_TEST

/* The second checkpoint takes as long as if its workers had been frozen for a while. */
static void stall_one_checkpoint(void *context, cz_node from, cz_node to, cz_message *message)
{
    (void)from;
    (void)to;
    rig *in = context;
    if (message->note->body_case == CZ_NOTE(CHECKPOINT)) {
        CZ_SET(message->note->checkpoint, seconds, ++in->checkpoints == 2 ? PATIENCE : 0);
    }
}

START_TEST(one_slow_checkpoint_does_not_put_off_the_next)
{
    rig in;
    open_rig(&in, 1);
    in.sim->hooks.arriving = stall_one_checkpoint;
    in.worlds[0] = create_row(&in, "stalled", CZ_CLOCK_AUTONOMOUS, CZ_MOTION_KINEMATIC);
    run_to(&in, in.worlds[0], 1);
    cz_sim_pass(in.sim, PATIENCE);
    ck_assert_uint_gt(in.checkpoints, PATIENCE);
    close_rig(&in);
}
END_TEST

/* As a worker with another build might: the velocities are a little off. */
static void spoil_the_restore(void *context, cz_node from, cz_node to, cz_message *message)
{
    (void)from;
    (void)to;
    const cz_pb_command *command =
        message->note->body_case == CZ_NOTE(COMMAND) ? message->note->command : NULL;
    for (size_t i = 0; command && command->replay && i < command->n_restore; i++) {
        const cz_pb_bodies *bodies = command->restore[i]->bodies;
        for (size_t row = 0; row < bodies->n_velocities / 3; row++) {
            bodies->velocities[3 * row] *= 1 + 1e-12;
            ((rig *)context)->replayed = true;
        }
    }
}

START_TEST(a_replay_that_differs_from_what_was_reported_stops_the_world)
{
    cz_error error;
    rig in;
    open_rig(&in, 3);
    in.worlds[0] = create_row(&in, "spoilt", CZ_CLOCK_LOCKSTEP, _i ? CZ_MOTION_DYNAMIC : CZ_MOTION_KINEMATIC);
    in.sim->hooks.arriving = spoil_the_restore;
    run_to(&in, in.worlds[0], FATAL_TICK + 1);
    cz_sim_lose_worker(in.sim, 2);
    uint64_t hash = 0;
    ck_assert_refused(step(&in, in.worlds[0], &hash, &error), CZ_ERROR_FAILED, "the replay of tick");
    ck_assert(in.replayed);
    close_rig(&in);
}
END_TEST

/* Each allocation fails in turn. The sanitizers watch for what that leaks or breaks. */
START_TEST(a_recovery_without_memory_gives_the_same_answer_or_says_why_not)
{
    cz_clock clock = _i == 2 ? CZ_CLOCK_AUTONOMOUS : CZ_CLOCK_LOCKSTEP;
    cz_motion motion = _i == 1 ? CZ_MOTION_DYNAMIC : CZ_MOTION_KINEMATIC;
    uint64_t expected = undisturbed_hash(motion);
    size_t failures = 0;
    bool past_the_last = false;
    for (long spared = 0; !past_the_last; spared++) {
        cz_error error;
        rig in;
        open_rig(&in, 3);
        in.sim->packs = false;
        cz_world *world = in.worlds[0] = create_row(&in, "short", clock, motion);
        run_to(&in, world, FATAL_TICK);
        cz_memory_fail_after(spared);
        cz_sim_lose_worker(in.sim, 2);
        uint64_t hash = 0;
        cz_status status = step(&in, world, &hash, &error);
        past_the_last = cz_memory_fail_after(-1);
        if (status == CZ_OK ? clock == CZ_CLOCK_LOCKSTEP && hash != expected
                            : !strstr(error.message, "out of memory")) {
            ck_abort_msg("allocation %ld: %s", spared,
                         status == CZ_OK ? "the report differs" : error.message);
        }
        failures += status != CZ_OK;
        close_rig(&in);
    }
    ck_assert_uint_gt(failures, 100);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("stops");
    TCase *tests = cz_test_case(suite, "stops");
    tcase_add_loop_test(tests, a_tick_that_keeps_killing_workers_stops_its_world_and_no_other, 0, 2);
    tcase_add_loop_test(tests, a_query_that_keeps_killing_workers_is_refused, 0, 2);
    tcase_add_loop_test(tests, nor_one_that_is_busy_on_the_same_workers, 0, 20);
    tcase_add_loop_test(tests, on_the_autonomous_clock_a_first_step_that_keeps_killing_does_the_same, 0, 10);
    tcase_add_test(tests, and_one_step_of_every_worker_clears_it);
    tcase_add_test(tests, a_world_says_that_it_waits_for_its_last_try);
    tcase_add_test(tests, one_slow_checkpoint_does_not_put_off_the_next);
    tcase_add_loop_test(tests, a_replay_that_differs_from_what_was_reported_stops_the_world, 0, 2);
    tcase_add_loop_test(tests, a_recovery_without_memory_gives_the_same_answer_or_says_why_not, 0, 3);
    return suite;
}
