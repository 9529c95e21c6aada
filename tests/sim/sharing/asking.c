/* Asking for bodies, and what clients learn of each other's bodies and shapes. */
#include <stdio.h>
#include <stdlib.h>

#include "client/lib/results.h"
#include "client/lib/world.h"
#include "proto/limits.h"
#include "tests/sim/cluster.h"
#include "tests/support/balls.h"

enum {
    CLIENTS = 3 /* whose numbers are their indices plus one */
};

static cz_error error;
static cz_sim *sim;
static cz_service *services[CLIENTS];
static cz_world *worlds[CLIENTS];
static cz_id ball;

static void join(int client, bool keep)
{
    cz_join_def def;
    cz_join_def_init(&def, sizeof def);
    def.driver = false;
    def.keep = keep;
    ck_assert_ok(cz_world_join(services[client], &def, &worlds[client], &error));
}

static void leave(int client)
{
    cz_world_close(worlds[client]);
    worlds[client] = NULL;
}

/* The first client drives, and owns bodies 1 to 3. */
static void set_up(void)
{
    sim = cz_sim_create(5, 2);
    sim->repeats = true;
    for (int i = 0; i < CLIENTS; i++) {
        services[i] = cz_sim_connect(sim);
    }
    ck_assert_ok(cz_world_create(services[0], NULL, &worlds[0], &error));
    ball = cz_test_add_shape(worlds[0], CZ_SHAPE_SPHERE);
    for (cz_id id = 1; id <= 3; id++) {
        ck_assert_ok(cz_test_add(worlds[0], cz_test_body(ball, id, 2 * (double)id), &error));
    }
    join(1, false);
    join(2, false);
}

static void tear_down(void)
{
    for (int i = 0; i < CLIENTS; i++) {
        leave(i);
        cz_service_close(services[i]);
    }
    cz_sim_free(sim);
}

/* Returns the owner afterwards. */
static uint64_t ask(int client, cz_id id)
{
    uint64_t owner = 0;
    ck_assert_ok(cz_bodies_ask(worlds[client], &id, 1, &owner, &error));
    return owner;
}

/* Each wish as "BODY:CLIENT ". Frees the report. */
static const char *wishes_in(cz_report *report)
{
    static char text[256];
    text[0] = '\0';
    for (size_t i = 0, used = 0; i < cz_report_wish_count(report) && used < sizeof text; i++) {
        used +=
            (size_t)snprintf(text + used, sizeof text - used, "%d:%d ", (int)cz_report_wish_bodies(report)[i],
                             (int)cz_report_wish_clients(report)[i]);
    }
    cz_report_free(report);
    return text;
}

static cz_report *step(void)
{
    cz_report *report = NULL;
    ck_assert_ok(cz_sim_step(sim, worlds[0], &report, &error));
    return report;
}

static cz_report *next(int client)
{
    cz_report *report = NULL;
    ck_assert_ok(cz_world_next(worlds[client], 0, &report, &error));
    return report;
}

START_TEST(only_the_owner_hears_each_wish_and_only_once)
{
    ck_assert_ok(cz_world_subscribe(worlds[0], NULL, &error));
    ck_assert_ok(cz_world_subscribe(worlds[1], NULL, &error));
    ck_assert(ask(2, 3) == 1 && ask(1, 3) == 1 && ask(2, 3) == 1 && ask(1, 1) == 1 && ask(0, 2) == 1);
    ck_assert_str_eq(wishes_in(step()), "3:3 3:2 1:2 ");
    ck_assert_str_eq(wishes_in(next(0)), "");
    ck_assert_str_eq(wishes_in(next(1)), "");
    ck_assert_str_eq(wishes_in(step()), "");

    ck_assert_ok(cz_bodies_transfer(worlds[0], (cz_id[]){3}, 1, 2, &error));
    ck_assert_ok(cz_test_move(worlds[1], 3, 0, &error));
    ck_assert_uint_eq(ask(2, 3), 2);
    ck_assert_str_eq(wishes_in(step()), "");
    ck_assert_str_eq(wishes_in(next(1)), "3:3 ");
    ck_assert_str_eq(wishes_in(next(1)), "");
}
END_TEST

START_TEST(a_wish_outlasts_the_subscription_that_it_came_by)
{
    ck_assert_ok(cz_bodies_transfer(worlds[0], (cz_id[]){1, 2, 3}, 3, 2, &error));
    cz_report *report = NULL;
    cz_subscription_def def;
    cz_subscription_def_init(&def, sizeof def);
    for (cz_id id = 1; id <= 2; id++) {
        def.from_tick = cz_world_tick(worlds[0]);
        ck_assert_ok(cz_world_subscribe(worlds[1], &def, &error));
        ck_assert_int_eq(cz_world_next(worlds[1], 0, &report, &error), CZ_ERROR_TIMEOUT);
        ask(2, id);
        cz_report_free(step());
    }
    ck_assert_ok(cz_world_subscribe(worlds[1], NULL, &error));
    ask(0, 3);
    ck_assert_str_eq(wishes_in(next(1)), "1:3 2:3 3:1 ");
    cz_report_free(step());
    ck_assert_str_eq(wishes_in(next(1)), "");
}
END_TEST

START_TEST(of_two_that_want_a_free_body_exactly_one_gets_it)
{
    int first = 1 + _i % 2;
    int second = 3 - first;
    uint64_t winner = (uint64_t)first + 1;
    ck_assert_ok(cz_bodies_transfer(worlds[0], (cz_id[]){2}, 1, 0, &error));
    ck_assert_ok(cz_world_subscribe(worlds[first], NULL, &error));
    if (_i < 2) {
        ck_assert_uint_eq(ask(first, 2), winner);
    } else {
        ck_assert_ok(cz_bodies_transfer(worlds[first], (cz_id[]){2}, 1, winner, &error));
    }
    ck_assert_uint_eq(ask(second, 2), winner);
    ck_assert_int_eq(cz_bodies_transfer(worlds[second], (cz_id[]){2}, 1, (uint64_t)second + 1, &error),
                     CZ_ERROR_DENIED);
    ck_assert_int_eq(cz_test_move(worlds[second], 2, 0, &error), CZ_ERROR_DENIED);
    ck_assert_ok(cz_test_move(worlds[first], 2, 0, &error));
    cz_report_free(step());
    ck_assert_str_eq(wishes_in(next(first)), second == 1 ? "2:2 " : "2:3 ");
}
END_TEST

START_TEST(a_refused_ask_and_a_lapsed_wish_leave_nothing)
{
    ck_assert_ok(cz_bodies_transfer(worlds[0], (cz_id[]){2}, 1, 0, &error));
    ck_assert_refused(cz_bodies_ask(worlds[1], (cz_id[]){1, 2, 9}, 3, NULL, &error), CZ_ERROR_NOT_FOUND,
                      "unknown body 9");
    ck_assert_int_eq(error.index, 2);
    ck_assert_uint_eq(ask(0, 2), 1);
    ck_assert(ask(2, 1) == 1 && ask(1, 2) == 1 && ask(1, 3) == 1);
    leave(2);
    ck_assert_ok(cz_bodies_remove(worlds[0], (cz_id[]){2}, 1, &error));
    ck_assert_str_eq(wishes_in(step()), "3:2 ");
}
END_TEST

START_TEST(an_owner_that_never_reads_has_a_limit_of_wishes)
{
    enum {
        BODIES = CZ_MAX_WISHES / 2 + 1
    };
    cz_body_def *bodies = calloc(BODIES, sizeof *bodies);
    cz_id *ids = calloc(BODIES, sizeof *ids);
    ck_assert(bodies && ids);
    for (size_t i = 0; i < BODIES; i++) {
        bodies[i] = cz_test_body(ball, 0, 0);
    }
    ck_assert_ok(cz_bodies_add(worlds[0], bodies, BODIES, sizeof *bodies, ids, &error));
    ck_assert_ok(cz_bodies_ask(worlds[1], ids, BODIES, NULL, &error));
    ck_assert_ok(cz_bodies_ask(worlds[1], ids, BODIES, NULL, &error));
    ck_assert_refused(cz_bodies_ask(worlds[2], ids, BODIES, NULL, &error), CZ_ERROR_LIMIT, "100000 asks");
    ck_assert_ok(cz_bodies_ask(worlds[2], ids + 2, BODIES - 2, NULL, &error));
    leave(1);
    ck_assert_ok(cz_bodies_ask(worlds[2], ids, BODIES, NULL, &error));
    free(bodies);
    free(ids);
}
END_TEST

START_TEST(a_snapshot_has_the_names_and_owners_of_the_bodies_that_it_read)
{
    cz_body_def body = cz_test_body(ball, 4, 10);
    body.name = "old";
    ck_assert_ok(cz_test_add(worlds[1], body, &error));
    cz_report_free(step());
    cz_sim_settle(sim);

    /* A simulated client waits only while its request is later than its last reply, so this one does not. */
    sim->repeats = false;
    uint64_t last_id = services[2]->last_id;
    services[2]->last_id += 2;
    ask(2, 1);
    services[2]->last_id = last_id + 1;
    cz_pending read = {0};
    cz_call_def call = {.world = worlds[2]->id, .kind = CZ_REQUEST(READ_BODIES)};
    ck_assert_ok(cz_call_start(services[2], &call, &read, &error));
    services[2]->last_id++;

    /* The command to the workers is held back until the body has been replaced. */
    struct cz_sim_event *command = sim->events;
    ck_assert_ptr_nonnull(command);
    sim->events = NULL;
    ck_assert_ok(cz_bodies_remove(worlds[1], &body.id, 1, &error));
    body = cz_test_body(ball, 4, 20);
    body.name = "new";
    ck_assert_ok(cz_test_add(worlds[0], body, &error));
    sim->events = command;
    cz_sim_settle(sim);

    cz_message *reply = NULL;
    ck_assert_ok(cz_call_finish(services[2], &read, CZ_REPLY(SNAPSHOT), 0, &reply, &error));
    cz_bodies *bodies = cz_bodies_of(reply);
    ck_assert(cz_bodies_positions(bodies)[9] == 10 && cz_bodies_owners(bodies)[3] == 2);
    ck_assert_str_eq(cz_bodies_names(bodies)[3], "old");
    cz_bodies_free(bodies);
}
END_TEST

static bool has_shape(cz_id id)
{
    cz_shapes *shapes = NULL;
    ck_assert_ok(cz_shapes_read(worlds[0], &id, 1, &shapes, &error));
    bool found = cz_shapes_def(shapes, 0);
    cz_shapes_free(shapes);
    return found;
}

START_TEST(any_client_can_read_a_shape)
{
    const double corners[] = {0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3};
    cz_shape_def def = cz_test_shape(CZ_SHAPE_CONVEX);
    def.vertices = corners;
    def.vertex_count = 4;
    cz_id ids[] = {0, cz_test_add_shape(worlds[0], CZ_SHAPE_SPHERE), ball};
    ck_assert_ok(cz_shapes_add(worlds[0], &def, 1, sizeof def, ids, &error));
    ck_assert_ok(cz_shapes_remove(worlds[0], &ids[1], 1, &error));
    cz_shapes *shapes = NULL;
    ck_assert_refused(cz_shapes_read(worlds[1], (cz_id[]){99}, 1, &shapes, &error), CZ_ERROR_NOT_FOUND,
                      "shape 99");
    ck_assert_refused(cz_shapes_read(worlds[1], (cz_id[]){ball, ball}, 2, &shapes, &error), CZ_ERROR_INVALID,
                      "twice");
    ck_assert_ok(cz_shapes_read(worlds[1], ids, 3, &shapes, &error));
    leave(0);
    ck_assert(cz_shapes_def(shapes, 0)->type == CZ_SHAPE_CONVEX &&
              cz_shapes_def(shapes, 0)->vertex_count == 4);
    ck_assert_mem_eq(cz_shapes_def(shapes, 0)->vertices, corners, sizeof corners);
    ck_assert(!cz_shapes_def(shapes, 1) && !cz_shapes_def(shapes, 3));
    ck_assert_double_eq(cz_shapes_def(shapes, 2)->radius, 0.5);
    cz_shapes_free(shapes);
}
END_TEST

START_TEST(any_client_can_read_the_layers_names)
{
    uint64_t bit = 0;
    ck_assert_ok(cz_world_layer(worlds[0], "tools", &bit, &error));
    cz_layers *layers = NULL;
    ck_assert_ok(cz_layers_read(worlds[1], &layers, &error));
    leave(0);
    ck_assert_uint_eq(bit, 1 << 1);
    ck_assert_str_eq(cz_layers_name(layers, 0), "default");
    ck_assert_str_eq(cz_layers_name(layers, 1), "tools");
    ck_assert_ptr_null(cz_layers_name(layers, 2));
    cz_layers_free(layers);
}
END_TEST

START_TEST(a_joiners_shapes_go_with_it_unless_they_are_in_use_or_kept)
{
    cz_id shapes[4];
    for (size_t i = 0; i < CZ_COUNT_OF(shapes); i++) {
        shapes[i] = cz_test_add_shape(worlds[1], CZ_SHAPE_SPHERE);
    }
    cz_id others = cz_test_add_shape(worlds[2], CZ_SHAPE_SPHERE);
    ck_assert_ok(cz_test_add(worlds[1], cz_test_body(shapes[1], 4, 0), &error));
    ck_assert_ok(cz_test_add(worlds[2], cz_test_body(shapes[2], 5, 0), &error));
    cz_world_schedule(worlds[0], 1);
    ck_assert_ok(cz_test_add(worlds[0], cz_test_body(shapes[3], 6, 0), &error));
    leave(1);
    ck_assert(!has_shape(shapes[0]) && !has_shape(shapes[1]));
    ck_assert(has_shape(shapes[2]) && has_shape(shapes[3]) && has_shape(others));
    cz_report_free(step());
    cz_test_expect_row(step(), 5, 6, CZ_EVENT_BEGIN);

    join(1, true);
    cz_id kept = cz_test_add_shape(worlds[1], CZ_SHAPE_SPHERE);
    leave(1);
    leave(2);
    ck_assert(!has_shape(shapes[2]) && !has_shape(others) && has_shape(shapes[3]) && has_shape(kept));
    cz_test_expect_row(step(), 5, 6, CZ_EVENT_END);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("asking");
    TCase *tests = cz_test_case(suite, "simulated");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, only_the_owner_hears_each_wish_and_only_once);
    tcase_add_test(tests, a_wish_outlasts_the_subscription_that_it_came_by);
    tcase_add_loop_test(tests, of_two_that_want_a_free_body_exactly_one_gets_it, 0, 4);
    tcase_add_test(tests, a_refused_ask_and_a_lapsed_wish_leave_nothing);
    tcase_add_test(tests, an_owner_that_never_reads_has_a_limit_of_wishes);
    tcase_add_test(tests, a_snapshot_has_the_names_and_owners_of_the_bodies_that_it_read);
    tcase_add_test(tests, any_client_can_read_a_shape);
    tcase_add_test(tests, any_client_can_read_the_layers_names);
    tcase_add_test(tests, a_joiners_shapes_go_with_it_unless_they_are_in_use_or_kept);
    return suite;
}
