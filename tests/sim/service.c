/* How the coordinator deals with several clients, with sessions, and with workers that come and go. */
#include "proto/limits.h"
#include "server/coordinator/lasting.h"
#include "server/worker/share.h"
#include "tests/sim/cluster.h"
#include "tests/support/balls.h"

static cz_error error;
static cz_sim *sim;
static cz_service *services[2]; /* on connections 1 and 2 */
static cz_world *worlds[2];
static cz_id ball;

static void set_up(void)
{
    sim = cz_sim_create(7, 0);
    services[0] = cz_sim_connect(sim);
    services[1] = cz_sim_connect(sim);
    worlds[0] = worlds[1] = NULL;
}

static void tear_down(void)
{
    for (int i = 0; i < 2; i++) {
        cz_world_close(worlds[i]);
        cz_service_close(services[i]);
    }
    cz_sim_free(sim);
}

static void create(uint32_t workers, uint32_t drivers, bool spread, bool keep)
{
    while (sim->worker_count < workers) {
        cz_sim_add_worker(sim);
    }
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.drivers = drivers;
    def.spread = spread;
    def.keep = keep;
    ck_assert_ok(cz_world_create(services[0], &def, &worlds[0], &error));
    ball = cz_test_add_shape(worlds[0], CZ_SHAPE_SPHERE);
}

/* Bodies with the ids from `first` to `last`, each touching the next. */
static void add_row(cz_id first, cz_id last)
{
    for (cz_id id = first; id <= last; id++) {
        if (cz_test_add(worlds[0], cz_test_body(ball, id, 0.9 * (double)id), &error) != CZ_OK) {
            ck_abort_msg("%s", error.message);
        }
    }
}

static cz_report *step(void)
{
    cz_report *report = NULL;
    ck_assert_ok(cz_sim_step(sim, worlds[0], &report, &error));
    return report;
}

static cz_overview *overview(void)
{
    cz_overview *found = NULL;
    ck_assert_ok(cz_service_overview(services[1], &found, &error));
    return found;
}

static size_t world_count(void)
{
    cz_overview *found = overview();
    size_t count = cz_overview_world_count(found);
    cz_overview_free(found);
    return count;
}

START_TEST(a_tick_waits_for_a_worker_and_for_every_driver)
{
    create(0, 2, true, false);
    add_row(1, 1);
    ck_assert_refused(cz_sim_step(sim, worlds[0], NULL, &error), CZ_ERROR_TIMEOUT, "waiting for a worker");
    cz_sim_add_worker(sim);
    ck_assert_int_eq(cz_sim_finish_step(sim, worlds[0], NULL, &error), CZ_ERROR_TIMEOUT);
    ck_assert_ok(cz_world_join(services[1], NULL, &worlds[1], &error));
    ck_assert_ok(cz_test_add(worlds[1], cz_test_body(ball, 0, 1), &error));
    ck_assert_refused(cz_test_move(worlds[1], 1, 0, &error), CZ_ERROR_DENIED, "another client");
    ck_assert_ok(cz_world_step_start(worlds[1], &error));
    for (int i = 0; i < 2; i++) {
        cz_report *report = NULL;
        ck_assert_ok(cz_sim_finish_step(sim, worlds[i], &report, &error));
        cz_test_expect_row(report, 1, 2, CZ_EVENT_BEGIN);
    }

    /* A driver that leaves stops counting, and takes its bodies with it. */
    ck_assert_int_eq(cz_sim_step(sim, worlds[0], NULL, &error), CZ_ERROR_TIMEOUT);
    cz_world_close(worlds[1]);
    worlds[1] = NULL;
    cz_report *report = NULL;
    ck_assert_ok(cz_sim_finish_step(sim, worlds[0], &report, &error));
    cz_test_expect_row(report, 1, 2, CZ_EVENT_END);
}
END_TEST

START_TEST(a_kept_world_goes_on_with_another_client)
{
    create(2, 1, true, true);
    add_row(1, 2);
    cz_test_expect_row(step(), 1, 2, CZ_EVENT_BEGIN);
    ck_assert_refused(cz_world_create(services[1], NULL, &worlds[1], &error), CZ_ERROR_EXISTS, "in use");
    cz_world_close(worlds[0]);
    ck_assert_ok(cz_world_join(services[1], NULL, &worlds[0], &error));
    ck_assert_uint_eq(cz_world_tick(worlds[0]), 1);
    cz_test_expect_row(step(), 1, 2, CZ_EVENT_PERSIST);
    ck_assert_refused(cz_test_move(worlds[0], 1, -5, &error), CZ_ERROR_DENIED, "claim it first");
    ck_assert_ok(cz_bodies_transfer(worlds[0], (cz_id[]){1}, 1, cz_world_client(worlds[0]), &error));
    ck_assert_ok(cz_test_move(worlds[0], 1, -5, &error));
    cz_test_expect_row(step(), 1, 2, CZ_EVENT_END);
    ck_assert_ok(cz_world_step_start(worlds[0], &error));
    cz_sim_settle(sim);
    ck_assert_ok(cz_world_step_finish(worlds[0], 0, NULL, &error));
    ck_assert_ok(cz_service_delete_world(services[0], "world", &error));
    ck_assert_refused(cz_sim_step(sim, worlds[0], NULL, &error), CZ_ERROR_NOT_FOUND, "deleted");
}
END_TEST

START_TEST(a_session_outlives_its_connection_only_briefly)
{
    create(1, 1, false, false);
    cz_coordinator_wake(sim->coordinator, 100);
    cz_coordinator_disconnected(sim->coordinator, 1);
    ck_assert_double_eq(cz_coordinator_wake(sim->coordinator, 101), 100 + CZ_SESSION_GRACE_SECONDS);
    add_row(1, 1);
    ck_assert_double_infinite(cz_coordinator_wake(sim->coordinator, 200));
    ck_assert_uint_eq(world_count(), 1);

    cz_coordinator_disconnected(sim->coordinator, 1);
    cz_coordinator_wake(sim->coordinator, 200 + CZ_SESSION_GRACE_SECONDS);
    ck_assert_uint_eq(world_count(), 0);
    ck_assert_refused(cz_test_move(worlds[0], 1, 0, &error), CZ_ERROR_UNAVAILABLE, "session has ended");
}
END_TEST

static void expect_refusal(const cz_pb_request *request, cz_status code, const char *words)
{
    cz_message *reply = cz_sim_request(sim, 9, request);
    ck_assert_int_eq(reply->reply->body_case, CZ_REPLY(ERROR));
    ck_assert_refused(cz_error_from_part(reply->reply->error, &error), code, words);
    cz_message_release(reply);
}

static cz_message *expect_answer(const cz_pb_request *request, cz_pb_reply_case body)
{
    cz_message *reply = cz_sim_request(sim, 9, request);
    ck_assert_int_eq(reply->reply->body_case, body);
    ck_assert_uint_eq(reply->reply->id, request->id);
    return reply;
}

START_TEST(a_bare_client_follows_the_protocol)
{
    create(1, 1, false, false);
    cz_pb_request request = COLLIZONE__V1__REQUEST__INIT;
    expect_refusal(&request, CZ_ERROR_PROTOCOL, "hello");
    cz_pb_hello hello = COLLIZONE__V1__HELLO__INIT;
    request.body_case = CZ_REQUEST(HELLO);
    request.hello = &hello;
    expect_refusal(&request, CZ_ERROR_UNSUPPORTED, "version");
    CZ_SET(&hello, version, CZ_PROTOCOL_VERSION + 5);
    cz_message *reply = expect_answer(&request, CZ_REPLY(WELCOME));
    ck_assert_uint_eq(reply->reply->welcome->version, CZ_PROTOCOL_VERSION);
    CZ_SET(&request, session, reply->reply->welcome->session);
    cz_message_release(reply);

    cz_pb_join_world join = COLLIZONE__V1__JOIN_WORLD__INIT;
    join.name = "world";
    CZ_SET(&request, id, 1);
    request.body_case = CZ_REQUEST(JOIN_WORLD);
    request.join_world = &join;
    cz_message_release(expect_answer(&request, CZ_REPLY(MEMBERSHIP)));
    reply = expect_answer(&request, CZ_REPLY(MEMBERSHIP)); /* a second join would be refused */
    CZ_SET(&request, world, reply->reply->membership->world);
    cz_message_release(reply);

    cz_pb_bodies bodies = COLLIZONE__V1__BODIES__INIT;
    cz_pb_edit edit = COLLIZONE__V1__EDIT__INIT;
    request.body_case = CZ_REQUEST(EDIT);
    request.edit = &edit;
    request.id = 2;
    expect_refusal(&request, CZ_ERROR_UNSUPPORTED, "no action");
    edit.action_case = CZ_EDIT(ADD);
    edit.add = &bodies;
    bodies.n_ids = bodies.n_shapes = 1;
    bodies.ids = (uint64_t[]){0};
    bodies.shapes = &ball;
    bodies.n_positions = 2;
    bodies.positions = (double[]){0, 0};
    request.id = 3;
    expect_refusal(&request, CZ_ERROR_INVALID, "positions has 2 values");
    bodies.n_positions = 0;
    request.id = 4;
    for (int attempt = 0; attempt < 2; attempt++) {
        reply = expect_answer(&request, CZ_REPLY(LANDED));
        ck_assert_uint_eq(reply->reply->landed->ids[0], 1);
        cz_message_release(reply);
    }
    request.id = 2;
    expect_refusal(&request, CZ_ERROR_CONFLICT, "an old one");

    /* A step stays open through many other requests. Its reply is lost, and it is sent again. */
    cz_pb_request long_step = request;
    long_step.id = 5;
    long_step.body_case = CZ_REQUEST(STEP);
    long_step.step = &(cz_pb_step)COLLIZONE__V1__STEP__INIT;
    ck_assert_ptr_null(cz_sim_request(sim, 9, &long_step));
    CZ_SET(&request, acknowledged, 4);
    request.body_case = CZ_REQUEST(PING);
    request.ping = &(cz_pb_nothing)COLLIZONE__V1__NOTHING__INIT;
    for (request.id = 6; request.id < 2 * CZ_MAX_OPEN_REQUESTS; request.id++) {
        cz_message_release(expect_answer(&request, CZ_REPLY(_NOT_SET)));
    }
    cz_report_free(step());
    cz_message_release(expect_answer(&request, CZ_REPLY(_NOT_SET)));
    cz_message_release(expect_answer(&long_step, CZ_REPLY(REPORT)));
}
END_TEST

START_TEST(a_world_splits_once_that_pays)
{
    create(3, 1, false, false);
    add_row(1, 100);
    cz_report_free(step());
    cz_overview *found = overview();
    ck_assert_uint_eq(cz_overview_world(found, 0)->workers, 1);
    cz_overview_free(found);

    add_row(101, 6000);
    cz_report *report = step();
    ck_assert_uint_eq(cz_report_count(report), 5999);
    ck_assert_uint_eq(cz_report_events(report)[98], CZ_EVENT_PERSIST);
    ck_assert_uint_eq(cz_report_events(report)[99], CZ_EVENT_BEGIN);
    cz_report_free(report);
    found = overview();
    for (size_t i = 0; i < 3; i++) {
        ck_assert_double_eq_tol((double)cz_overview_worker(found, i)->bodies, 2000, 200);
    }
    cz_overview_free(found);
}
END_TEST

static double zone_size(void)
{
    cz_overview *found = overview();
    double size = cz_overview_world(found, 0)->zone_size;
    cz_overview_free(found);
    return size;
}

START_TEST(zones_shrink_when_bodies_gather)
{
    enum {
        SIDE = 80,
        BODIES = SIDE * SIDE
    };
    static cz_body_def bodies[BODIES];
    create(1, 1, false, false);
    for (size_t i = 0; i < BODIES; i++) {
        size_t row = i / SIDE;
        bodies[i] = cz_test_body(ball, i + 1, 0);
        bodies[i].pose.position[1] = 100.0 * (double)row;
        bodies[i].pose.position[2] = 100.0 * (double)(i % SIDE);
    }
    ck_assert_ok(cz_bodies_add(worlds[0], bodies, BODIES, sizeof *bodies, NULL, &error));
    cz_report_free(step());
    ck_assert_double_gt(zone_size(), 500);
    for (size_t i = 0; i < BODIES; i++) {
        bodies[i].pose.position[1] /= 80;
        bodies[i].pose.position[2] /= 80;
    }
    ck_assert_ok(cz_bodies_change(worlds[0], bodies, BODIES, sizeof *bodies, CZ_CHANGE_POSE, &error));
    cz_report_free(step());
    cz_report_free(step());
    ck_assert_double_lt(zone_size(), 50);
}
END_TEST

START_TEST(too_many_bodies_at_one_place_stop_the_world_unless_they_are_parked)
{
    enum {
        BODIES = 20000
    };
    static cz_body_def bodies[BODIES];
    create(1, 1, false, false);
    for (size_t i = 0; i < BODIES; i++) {
        bodies[i] = cz_test_body(ball, i + 1, 0);
        bodies[i].mask = i < 2 ? CZ_ALL_LAYERS : 0;
    }
    ck_assert_ok(cz_bodies_add(worlds[0], bodies, BODIES, sizeof *bodies, NULL, &error));
    cz_test_expect_row(step(), 1, 2, CZ_EVENT_BEGIN);
    for (size_t i = 0; i < BODIES; i++) {
        bodies[i].mask = CZ_ALL_LAYERS;
    }
    ck_assert_ok(cz_bodies_change(worlds[0], bodies, BODIES, sizeof *bodies, CZ_CHANGE_FILTER, &error));
    ck_assert_refused(cz_sim_step(sim, worlds[0], NULL, &error), CZ_ERROR_FAILED, "many bodies at one place");
}
END_TEST

/* Some are deleted while their Open is on its way, and their Close overtakes it. */
START_TEST(a_client_steps_many_worlds_at_once_and_leaves_nothing_behind)
{
    enum {
        WORLDS = 2 * CZ_MAX_OPEN_REQUESTS
    };
    cz_world *many[WORLDS];
    for (int i = 0; i < WORLDS; i++) {
        cz_world_def def;
        cz_world_def_init(&def, sizeof def);
        char name[] = {(char)('A' + i / 16), (char)('A' + i % 16), '\0'};
        def.name = name;
        ck_assert_ok(cz_world_create(services[0], &def, &many[i], &error));
        ck_assert_ok(cz_world_step_start(many[i], &error));
    }
    ck_assert_int_eq(cz_world_step_finish(many[WORLDS - 1], 0, NULL, &error), CZ_ERROR_TIMEOUT);
    cz_sim_add_worker(sim);
    for (int i = 0; i < WORLDS; i++) {
        cz_world_close(many[i]);
    }
    cz_sim_settle(sim);
    ck_assert_uint_eq(world_count(), 0);
    for (uint64_t world = 1; world <= WORLDS; world++) {
        ck_assert_ptr_null(cz_worker_share(sim->nodes[1].worker, world));
    }
}
END_TEST

START_TEST(cost_follows_activity)
{
    create(3, 1, true, false);
    add_row(1, 600);
    cz_report_free(step());
    cz_sim_settle(sim);
    ck_assert_uint_eq(sim->counts.contacts_found, 599);
    ck_assert_uint_gt(sim->counts.pose_rows, 0);
    ck_assert_uint_lt(sim->counts.bounds_rows + sim->counts.pose_rows, 600 * 2);
    cz_report_free(step());

    sim->counts = (cz_sim_counts){0};
    ck_assert_ok(cz_test_move(worlds[0], 300, 0.9 * 300, &error)); /* to where it is */
    cz_report *report = step();
    ck_assert_uint_eq(cz_report_count(report), 599);
    cz_report_free(report);
    ck_assert_uint_eq(sim->counts.contacts_found + sim->counts.bounds_rows + sim->counts.pose_rows, 0);
    ck_assert_ok(cz_test_move(worlds[0], 300, 0.9 * 300 + 0.01, &error));
    cz_report_free(step());
    ck_assert_uint_eq(sim->counts.contacts_found, 2);
    ck_assert_uint_eq(sim->counts.shapes_notes, 0);
}
END_TEST

START_TEST(workers_forget_what_is_removed)
{
    create(3, 1, true, false);
    cz_id ids[60];
    for (cz_id id = 1; id <= 60; id++) {
        ids[id - 1] = id;
    }
    add_row(1, 60);
    cz_report_free(step());
    ck_assert_ok(cz_test_move(worlds[0], 1, 50, &error));
    cz_report_free(step());
    ck_assert_uint_gt(sim->counts.migrations, 0);
    ck_assert_ok(cz_bodies_remove(worlds[0], ids, 60, &error));
    ck_assert_ok(cz_shapes_remove(worlds[0], &ball, 1, &error));
    /* A replay would need the shape until a checkpoint has passed. */
    cz_coordinator_set_checkpoint_ticks(sim->coordinator, 1);
    cz_report_free(step());
    cz_sim_settle(sim);
    cz_report_free(step());
    cz_sim_settle(sim);
    for (cz_node id = 1; id <= 3; id++) {
        const cz_share *share = cz_worker_share(sim->nodes[id].worker, 1);
        ck_assert_uint_eq(share->bodies.slot_of_id.count + share->grid.zones.count +
                              share->pairs.pairs.count + share->shapes.entries.count,
                          0);
    }
}
END_TEST

START_TEST(a_step_outlives_a_worker)
{
    create(3, 1, true, false);
    add_row(1, 2);
    cz_report_free(step());
    ck_assert_ok(cz_world_step_start(worlds[0], &error));
    cz_sim_lose_worker(sim, 2);
    cz_report *report = NULL;
    ck_assert_ok(cz_sim_finish_step(sim, worlds[0], &report, &error));
    ck_assert_uint_eq(cz_report_tick(report), 1);
    cz_test_expect_row(report, 1, 2, CZ_EVENT_PERSIST);
    cz_overview *found = overview();
    ck_assert_uint_eq(cz_overview_worker_count(found), 2);
    ck_assert_uint_eq(cz_overview_world(found, 0)->recoveries, 1);
    cz_overview_free(found);
}
END_TEST

START_TEST(queries_are_shared_out_and_come_back_in_order)
{
    enum {
        PAIRS = 500
    };
    create(3, 1, false, false);
    cz_shape_def shapes[] = {cz_test_shape(CZ_SHAPE_PLANE), cz_test_shape(CZ_SHAPE_SPHERE)};
    static cz_pair_def pairs[PAIRS];
    for (size_t i = 0; i < PAIRS; i++) {
        cz_pair_def_init(&pairs[i], sizeof pairs[i]);
        pairs[i].shape_a = i % 3 == 0;
        pairs[i].shape_b = 1;
        pairs[i].pose_b.position[2] = (double)i;
    }
    cz_report *answers = NULL;
    ck_assert_ok(cz_service_query(services[0], shapes, 2, sizeof *shapes, pairs, PAIRS, sizeof *pairs,
                                  &answers, &error));
    ck_assert_uint_eq(sim->counts.queries, 3);
    for (size_t i = 0; i < PAIRS; i++) {
        ck_assert_double_eq(cz_report_distances(answers)[i], (double)i - (i % 3 == 0 ? 1 : 0.5));
    }
    cz_report_free(answers);
    pairs[7].shape_b = 2;
    ck_assert_refused(cz_service_query(services[0], shapes, 2, sizeof *shapes, pairs, PAIRS, sizeof *pairs,
                                       &answers, &error),
                      CZ_ERROR_INVALID, "no shape 2");
    ck_assert_int_eq(error.index, 7);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("service");
    TCase *tests = cz_test_case(suite, "simulated");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_tick_waits_for_a_worker_and_for_every_driver);
    tcase_add_test(tests, a_kept_world_goes_on_with_another_client);
    tcase_add_test(tests, a_session_outlives_its_connection_only_briefly);
    tcase_add_test(tests, a_bare_client_follows_the_protocol);
    tcase_add_test(tests, a_world_splits_once_that_pays);
    tcase_add_test(tests, zones_shrink_when_bodies_gather);
    tcase_add_test(tests, too_many_bodies_at_one_place_stop_the_world_unless_they_are_parked);
    tcase_add_test(tests, a_client_steps_many_worlds_at_once_and_leaves_nothing_behind);
    tcase_add_test(tests, cost_follows_activity);
    tcase_add_test(tests, workers_forget_what_is_removed);
    tcase_add_test(tests, a_step_outlives_a_worker);
    tcase_add_test(tests, queries_are_shared_out_and_come_back_in_order);
    return suite;
}
