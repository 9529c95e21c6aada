/* What the fuzzer of notes has found, a case for each kind. Its inputs hold only the seeds of their damage,
 * which mean something else once a message gains a field. */
#include <float.h>
#include <math.h>

#include "server/worker/share.h"
#include "tests/sim/cluster.h"
#include "tests/support/balls.h"

enum {
    BALLS = 8,
    MOST_STEPS = 50
};

static cz_error error;
static cz_id ball;

static cz_pb_command *command_of(const cz_message *message)
{
    return message->note->body_case == CZ_NOTE(COMMAND) ? message->note->command : NULL;
}

static cz_pb_exchange *exchange_of(const cz_message *message)
{
    return message->note->body_case == CZ_NOTE(EXCHANGE) ? message->note->exchange : NULL;
}

static cz_pb_state *restored(const cz_message *message, bool pairs)
{
    const cz_pb_command *command = command_of(message);
    for (size_t i = 0; command && i < command->n_restore; i++) {
        if (pairs ? command->restore[i]->pairs->n_leads : command->restore[i]->bodies->n_ids) {
            return command->restore[i];
        }
    }
    return NULL;
}

/* Each of these is true if the note was one that it could damage. */

static bool remove_a_shape_in_use(cz_message *message)
{
    cz_pb_command *command = command_of(message);
    return restored(message, false) && CZ_COPY(message, command, removed_shapes, &ball, 1);
}

static bool make_the_time_infinite(cz_message *message)
{
    cz_pb_command *command = command_of(message);
    if (command) {
        CZ_SET(command, time, INFINITY);
    }
    return command;
}

static bool restore_shape_zero(cz_message *message)
{
    const cz_pb_state *state = restored(message, false);
    if (state) {
        state->bodies->shapes[0] = 0;
    }
    return state;
}

static bool restore_a_long_quaternion(cz_message *message)
{
    const cz_pb_state *state = restored(message, false);
    if (state) {
        state->bodies->orientations[0] = 2;
    }
    return state;
}

static bool restore_a_negative_mass(cz_message *message)
{
    const cz_pb_state *state = restored(message, false);
    if (state) {
        ((cz_matter *)state->inner->matter)->material.mass = -1;
    }
    return state;
}

static bool restore_the_greatest_speed(cz_message *message)
{
    const cz_pb_state *state = restored(message, false);
    bool moves = state && state->bodies->n_velocities;
    if (moves) {
        state->bodies->velocities[0] = DBL_MAX;
    }
    return moves;
}

static bool restore_the_greatest_drift(cz_message *message)
{
    const cz_pb_state *state = restored(message, false);
    if (state) {
        ((cz_matter *)state->inner->matter)->drift.velocity.x = DBL_MAX;
    }
    return state;
}

static bool restore_a_pair_of_one_body(cz_message *message)
{
    const cz_pb_state *state = restored(message, true);
    if (state) {
        state->pairs->others[0] = state->pairs->leads[0];
    }
    return state;
}

static bool restore_too_many_pins(cz_message *message)
{
    const cz_pb_state *state = restored(message, true);
    if (state) {
        ((cz_bond *)state->pairs->bonds)->pins.count = CZ_MAX_POINTS + 1;
    }
    return state;
}

static bool send_bounds_that_are_no_numbers(cz_message *message)
{
    const cz_pb_bounds *bounds = exchange_of(message) ? exchange_of(message)->bounds : NULL;
    if (bounds) {
        bounds->bounds[0] = NAN;
    }
    return bounds;
}

static bool send_a_pose_that_is_no_number(cz_message *message)
{
    const cz_pb_poses *poses = exchange_of(message) ? exchange_of(message)->poses : NULL;
    if (poses) {
        poses->poses[0] = NAN;
    }
    return poses;
}

static bool withdraw_after_the_sweep(cz_message *message)
{
    cz_pb_exchange *exchange = exchange_of(message);
    return exchange && exchange->phase == CZ_PHASE(QUERIES) &&
           CZ_COPY(message, exchange, withdrawn, &(cz_id){1}, 1);
}

static bool promise_endless_rows(cz_message *message)
{
    bool instalment = message->note->body_case == CZ_NOTE(INSTALMENT);
    if (instalment) {
        message->note->instalment->most_rows = UINT32_MAX;
    }
    return instalment;
}

static const struct finding {
    bool (*damage)(cz_message *message);
    const char *reason;
} findings[] = {
    {remove_a_shape_in_use, "was removed"},
    {make_the_time_infinite, "malformed command"},
    {restore_shape_zero, "shape 0 was never sent"},
    {restore_a_long_quaternion, "the saved bodies are damaged"},
    {restore_a_negative_mass, "the saved materials are damaged"},
    {restore_the_greatest_speed, "the saved bodies are damaged"},
    {restore_the_greatest_drift, "the saved materials are damaged"},
    {restore_too_many_pins, "the saved pairs are damaged"},
    {send_bounds_that_are_no_numbers, "malformed exchange"},
    {send_a_pose_that_is_no_number, "malformed exchange"},
    {withdraw_after_the_sweep, "belongs to another phase"},
    {promise_endless_rows, "max_pairs"},
};

static void damage_once(void *context, cz_node from, cz_node to, cz_message *note)
{
    (void)from;
    (void)to;
    const struct finding **due = context;
    *due = *due && (*due)->damage(note) ? NULL : *due;
}

/* A row of balls that press on each other, across the workers' borders. */
static cz_world *start_world(cz_sim *sim, cz_service *service, const char *name, bool dynamic)
{
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.name = name;
    def.spread = true;
    def.zone_size = 1;
    def.margin = 1;
    cz_world *world = NULL;
    ck_assert_ok(cz_world_create(service, &def, &world, &error));
    ball = cz_test_add_shape(world, CZ_SHAPE_SPHERE);
    for (cz_id id = 1; id <= BALLS; id++) {
        cz_body_def body = cz_test_body(ball, id, 0.99 * (double)id);
        body.motion = dynamic ? CZ_MOTION_DYNAMIC : CZ_MOTION_KINEMATIC;
        body.mass = dynamic;
        ck_assert_ok(cz_test_add(world, body, &error));
    }
    ck_assert_ok(cz_sim_step(sim, world, NULL, &error));
    return world;
}

START_TEST(a_damaged_note_stops_its_world_and_no_worker)
{
    cz_sim *sim = cz_sim_create(1, 3);
    sim->packs = true;
    cz_service *service = cz_sim_connect(sim);
    /* A world with forces sends no instalments. */
    cz_world *world = start_world(sim, service, "damaged", findings[_i].damage != promise_endless_rows);
    cz_coordinator_set_instalment_pairs(sim->coordinator, 1);
    const struct finding *due = &findings[_i];
    sim->hooks = (cz_sim_hooks){.context = (void *)&due, .arriving = damage_once};
    cz_sim_retire_worker(sim, service, 1);
    cz_status status = CZ_OK;
    for (int step = 0; status == CZ_OK && step < MOST_STEPS; step++) {
        cz_report *report = NULL;
        status = cz_sim_step(sim, world, &report, &error);
        cz_report_free(report);
    }
    ck_assert_ptr_null(due);
    ck_assert_refused(status, CZ_ERROR_FAILED, findings[_i].reason);
    cz_world_close(world);
    cz_world_close(start_world(sim, service, "next", true));
    cz_service_close(service);
    cz_sim_free(sim);
}
END_TEST

/* A mesh that met itself leaves such a pair behind when it is given another shape, so it is no damage. */
START_TEST(a_restored_pair_of_one_rigid_body_ends)
{
    cz_sim *sim = cz_sim_create(1, 3);
    sim->packs = true;
    cz_service *service = cz_sim_connect(sim);
    cz_world *world = start_world(sim, service, "stale", true);
    const struct finding *due = &(struct finding){.damage = restore_a_pair_of_one_body};
    sim->hooks = (cz_sim_hooks){.context = (void *)&due, .arriving = damage_once};
    cz_sim_retire_worker(sim, service, 1);
    for (int step = 0; step < MOST_STEPS; step++) {
        cz_report *report = NULL;
        ck_assert_ok(cz_sim_step(sim, world, &report, &error));
        for (size_t row = 0; row < cz_report_count(report); row++) {
            ck_assert(cz_report_a(report)[row] != cz_report_b(report)[row] ||
                      cz_report_events(report)[row] == CZ_EVENT_END);
        }
        cz_report_free(report);
    }
    ck_assert_ptr_null(due);
    cz_world_close(world);
    cz_service_close(service);
    cz_sim_free(sim);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("fuzz findings");
    TCase *notes = cz_test_case(suite, "notes");
    tcase_add_loop_test(notes, a_damaged_note_stops_its_world_and_no_worker, 0, CZ_COUNT_OF(findings));
    tcase_add_test(notes, a_restored_pair_of_one_rigid_body_ends);
    return suite;
}
