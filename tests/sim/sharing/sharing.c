/* Several clients in one world: clocks, subscriptions and ownership, on simulated time. */
#include "proto/limits.h"
#include "tests/sim/cluster.h"
#include "tests/support/balls.h"

enum {
    CLIENTS = 3
};

static cz_error error;
static cz_sim *sim;
static cz_service *services[CLIENTS];
static cz_world *worlds[CLIENTS];
static cz_world_def settings;

static void set_up(void)
{
    sim = cz_sim_create(11, 2);
    for (int i = 0; i < CLIENTS; i++) {
        services[i] = cz_sim_connect(sim);
        worlds[i] = NULL;
    }
    cz_world_def_init(&settings, sizeof settings);
}

static void tear_down(void)
{
    for (int i = 0; i < CLIENTS; i++) {
        cz_world_close(worlds[i]);
        cz_service_close(services[i]);
    }
    cz_sim_free(sim);
}

/* Client 0 owns bodies 1 and 2, which touch, and 3, which is far away. */
static void create(void)
{
    ck_assert_ok(cz_world_create(services[0], &settings, &worlds[0], &error));
    cz_id ball = cz_test_add_shape(worlds[0], CZ_SHAPE_SPHERE);
    cz_body_def bodies[] = {cz_test_body(ball, 1, 0), cz_test_body(ball, 2, 0.9), cz_test_body(ball, 3, 9)};
    ck_assert_ok(cz_bodies_add(worlds[0], bodies, 3, sizeof *bodies, NULL, &error));
}

static void join(int client, bool driver)
{
    cz_join_def def;
    cz_join_def_init(&def, sizeof def);
    def.driver = driver;
    ck_assert_ok(cz_world_join(services[client], &def, &worlds[client], &error));
}

/* Returns when the coordinator next wants waking. */
static double pass_time_to(double time)
{
    cz_coordinator_wake(sim->coordinator, time);
    cz_sim_settle(sim);
    return cz_coordinator_wake(sim->coordinator, time);
}

static void run_ticks(size_t count)
{
    for (; count; count--) {
        if (cz_sim_step(sim, worlds[0], NULL, &error) != CZ_OK) {
            ck_abort_msg("%s", error.message);
        }
    }
}

static cz_report *finish(int client, uint64_t tick)
{
    cz_report *report = NULL;
    ck_assert_ok(cz_sim_finish_step(sim, worlds[client], &report, &error));
    ck_assert_uint_eq(cz_report_tick(report), tick);
    return report;
}

static cz_report *next(int client, uint64_t tick, uint64_t missed)
{
    cz_report *report = NULL;
    ck_assert_ok(cz_world_next(worlds[client], 0, &report, &error));
    ck_assert_uint_eq(cz_report_tick(report), tick);
    ck_assert_uint_eq(cz_report_missed(report), missed);
    return report;
}

static uint64_t ticks_run(void)
{
    cz_overview *overview = NULL;
    ck_assert_ok(cz_service_overview(services[2], &overview, &error));
    uint64_t ticks = cz_overview_world(overview, 0)->tick;
    cz_overview_free(overview);
    return ticks;
}

START_TEST(a_late_driver_is_named_and_loses_no_report)
{
    settings.deadline = 0.5;
    create();
    join(1, true);
    ck_assert_double_infinite(pass_time_to(10));
    for (uint64_t tick = 0; tick < 3; tick++) {
        double asked = 10 + 0.5 * (double)tick;
        ck_assert_int_eq(cz_sim_step(sim, worlds[0], NULL, &error), CZ_ERROR_TIMEOUT);
        ck_assert_double_eq(pass_time_to(asked + 0.49), asked + 0.5);
        ck_assert_uint_eq(ticks_run(), tick);
        pass_time_to(asked + 0.5);
        cz_report *report = finish(0, tick);
        ck_assert_uint_eq(cz_report_late_count(report), 1);
        ck_assert_uint_eq(cz_report_late(report)[0], cz_world_client(worlds[1]));
        cz_report_free(report);
    }
    for (uint64_t tick = 0; tick < 3; tick++) {
        ck_assert_ok(cz_world_step_start(worlds[1], &error));
        cz_test_expect_row(finish(1, tick), 1, 2, tick ? CZ_EVENT_PERSIST : CZ_EVENT_BEGIN);
    }
    ck_assert_ok(cz_world_step_start(worlds[0], &error));
    ck_assert_ok(cz_world_step_start(worlds[1], &error));
    cz_report *report = finish(1, 3);
    ck_assert_uint_eq(cz_report_late_count(report), 0);
    cz_report_free(report);
}
END_TEST

START_TEST(a_driver_that_is_a_whole_history_behind_holds_the_world_back)
{
    settings.deadline = 1;
    create();
    join(1, true);
    cz_status status = CZ_OK;
    for (int tick = 1; status == CZ_OK && tick < 2 * CZ_MAX_HISTORY_TICKS; tick++) {
        cz_world_step_start(worlds[0], &error);
        pass_time_to(tick);
        status = cz_world_step_finish(worlds[0], 0, NULL, &error);
    }
    ck_assert_uint_eq(ticks_run(), CZ_MAX_HISTORY_TICKS + 1);
    ck_assert_ok(cz_world_step_start(worlds[1], &error));
    cz_test_expect_row(finish(1, 0), 1, 2, CZ_EVENT_BEGIN);
    cz_report_free(finish(0, CZ_MAX_HISTORY_TICKS + 1));

    /* When it leaves, the world goes on without waiting for one that is only late. */
    join(2, true);
    ck_assert_ok(cz_world_step_start(worlds[0], &error));
    pass_time_to(3 * CZ_MAX_HISTORY_TICKS);
    ck_assert_uint_eq(ticks_run(), CZ_MAX_HISTORY_TICKS + 2);
    cz_world_close(worlds[1]);
    worlds[1] = NULL;
    cz_report_free(finish(0, CZ_MAX_HISTORY_TICKS + 2));
}
END_TEST

START_TEST(a_realtime_world_keeps_time_and_waits_for_nobody)
{
    settings.clock = CZ_CLOCK_REALTIME;
    settings.dt = 0.125;
    create();
    ck_assert_double_infinite(pass_time_to(100)); /* until its one driver is ready */
    run_ticks(1);
    for (int tick = 1; tick <= 8; tick++) {
        ck_assert_double_eq(pass_time_to(100.01 + 0.125 * tick), 100 + 0.125 * (tick + 1));
    }
    ck_assert_uint_eq(ticks_run(), 9);

    /* The newest pose wins, and a past tick stands for the next. */
    cz_world_schedule(worlds[0], 2);
    ck_assert_ok(cz_test_move(worlds[0], 3, 1, &error));
    ck_assert_ok(cz_test_move(worlds[0], 3, -0.9, &error));
    ck_assert_uint_eq(cz_world_landed(worlds[0]), 9);

    pass_time_to(200); /* a long stall is not made up for */
    ck_assert_uint_eq(ticks_run(), 9 + 4);
    run_ticks(8);
    ck_assert_ok(cz_world_step_start(worlds[0], &error));
    cz_report *report = finish(0, 9);
    ck_assert_uint_eq(cz_report_count(report), 2);
    ck_assert_uint_eq(cz_report_a(report)[1], 1);
    cz_report_free(report);
}
END_TEST

START_TEST(a_late_subscriber_gets_all_contacts_and_then_the_changes)
{
    create();
    run_ticks(5);
    join(1, false);
    join(2, false);
    cz_report *report = NULL;
    ck_assert_refused(cz_world_next(worlds[1], 0, &report, &error), CZ_ERROR_CONFLICT, "not subscribed");
    ck_assert_refused(cz_sim_step(sim, worlds[1], NULL, &error), CZ_ERROR_DENIED, "only a driver");
    cz_subscription_def def;
    cz_subscription_def_init(&def, sizeof def);
    def.only_changes = true;
    ck_assert_ok(cz_world_subscribe(worlds[1], &def, &error));
    def = (cz_subscription_def){
        .struct_size = sizeof def, .contacts = true, .from_tick = 6, .bodies = (cz_id[]){3}, .body_count = 1};
    ck_assert_ok(cz_world_subscribe(worlds[2], &def, &error));
    cz_test_expect_row(next(1, 4, 0), 1, 2, CZ_EVENT_PERSIST);
    ck_assert_int_eq(cz_world_next(worlds[1], 0, &report, &error), CZ_ERROR_TIMEOUT);

    ck_assert_ok(cz_test_move(worlds[0], 3, 1.8, &error));
    run_ticks(2);
    cz_world_close(worlds[0]); /* which deletes the world, and frees its name */
    ck_assert_ok(cz_world_create(services[0], NULL, &worlds[0], &error));

    cz_test_expect_row(next(1, 5, 0), 2, 3, CZ_EVENT_BEGIN);
    report = next(1, 6, 0);
    ck_assert(cz_report_count(report) == 0 && cz_report_has_only_changes(report));
    cz_report_free(report);
    cz_test_expect_row(next(2, 6, 0), 2, 3, CZ_EVENT_PERSIST);
    ck_assert_refused(cz_world_next(worlds[1], 0, &report, &error), CZ_ERROR_NOT_FOUND, "was deleted");
}
END_TEST

START_TEST(a_slow_subscriber_is_told_what_it_missed)
{
    create();
    join(1, false);
    cz_subscription_def def;
    cz_subscription_def_init(&def, sizeof def);
    def.only_changes = true;
    ck_assert_ok(cz_world_subscribe(worlds[1], &def, &error));
    run_ticks(1);
    cz_test_expect_row(next(1, 0, 0), 1, 2, CZ_EVENT_BEGIN);
    run_ticks(CZ_MAX_HISTORY_TICKS + 1);
    cz_test_expect_row(next(1, CZ_MAX_HISTORY_TICKS + 1, CZ_MAX_HISTORY_TICKS), 1, 2, CZ_EVENT_PERSIST);

    /* One that asks for the past gets what is left of it. */
    def.from_tick = 0;
    ck_assert_ok(cz_world_subscribe(worlds[1], &def, &error));
    cz_report *report = NULL;
    ck_assert_ok(cz_world_next(worlds[1], 0, &report, &error));
    ck_assert_uint_eq(cz_report_missed(report), cz_report_tick(report));
    ck_assert(cz_report_tick(report) > 0 && cz_report_tick(report) < CZ_MAX_HISTORY_TICKS);
    cz_report_free(report);
}
END_TEST

START_TEST(a_subscriber_that_is_behind_learns_why_the_world_stopped)
{
    create();
    join(1, false);
    ck_assert_ok(cz_world_subscribe(worlds[1], NULL, &error));
    run_ticks(CZ_MAX_HISTORY_TICKS + 2);
    /* A world keeps no checkpoint on workers of the coordinator's own process. */
    sim->local = true;
    cz_sim_add_worker(sim);
    for (cz_node id = 1; id < sim->worker_count; id++) {
        cz_sim_retire_worker(sim, services[0], id);
    }
    cz_sim_lose_worker(sim, sim->worker_count);
    cz_world_close(worlds[0]);
    worlds[0] = NULL;
    cz_report *report = next(1, CZ_MAX_HISTORY_TICKS + 1, CZ_MAX_HISTORY_TICKS + 1);
    cz_report_free(report);
    ck_assert_refused(cz_world_next(worlds[1], 0, &report, &error), CZ_ERROR_FAILED,
                      "was lost: it was unplugged");
}
END_TEST

static cz_status transfer(int from, cz_id id, uint64_t to)
{
    return cz_bodies_transfer(worlds[from], &id, 1, to, &error);
}

START_TEST(a_body_has_one_owner_at_a_time)
{
    create();
    join(1, false);
    join(2, false);
    uint64_t second = cz_world_client(worlds[1]);
    uint64_t third = cz_world_client(worlds[2]);
    ck_assert_refused(transfer(1, 3, second), CZ_ERROR_DENIED, "another client, number 1");
    ck_assert_refused(transfer(0, 3, 99), CZ_ERROR_NOT_FOUND, "no client 99");
    ck_assert_ok(transfer(0, 3, 0));
    ck_assert_refused(cz_bodies_transfer(worlds[2], (cz_id[]){3, 1}, 2, third, &error), CZ_ERROR_DENIED,
                      "body 1");
    ck_assert_ok(transfer(1, 3, second));
    ck_assert_int_eq(transfer(2, 3, third), CZ_ERROR_DENIED);
    ck_assert_int_eq(cz_test_move(worlds[0], 3, 0, &error), CZ_ERROR_DENIED);

    /* An edit that was scheduled by an owner who is no longer one is refused when it is due. */
    cz_world_schedule(worlds[1], 1);
    ck_assert_ok(cz_test_move(worlds[1], 3, 0, &error));
    ck_assert_ok(transfer(1, 3, third));
    run_ticks(1);
    ck_assert_ok(cz_world_step_start(worlds[0], &error));
    ck_assert_refused(transfer(0, 1, third), CZ_ERROR_CONFLICT, "finish the step");
    cz_report *report = finish(0, 1);
    ck_assert_refused(cz_report_refusal(report, 0, &error), CZ_ERROR_DENIED, "body 3");
    ck_assert_uint_eq(cz_report_refused_client(report, 0), second);
    cz_test_expect_row(report, 1, 2, CZ_EVENT_PERSIST);

    cz_world_close(worlds[1]);
    worlds[1] = NULL;
    cz_bodies *bodies = NULL;
    ck_assert_ok(cz_bodies_read(worlds[0], &bodies, &error));
    ck_assert_uint_eq(cz_bodies_count(bodies), 3);
    ck_assert_uint_eq(cz_bodies_owners(bodies)[2], third);
    cz_bodies_free(bodies);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("sharing");
    TCase *tests = cz_test_case(suite, "simulated");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_late_driver_is_named_and_loses_no_report);
    tcase_add_test(tests, a_driver_that_is_a_whole_history_behind_holds_the_world_back);
    tcase_add_test(tests, a_realtime_world_keeps_time_and_waits_for_nobody);
    tcase_add_test(tests, a_late_subscriber_gets_all_contacts_and_then_the_changes);
    tcase_add_test(tests, a_slow_subscriber_is_told_what_it_missed);
    tcase_add_test(tests, a_subscriber_that_is_behind_learns_why_the_world_stopped);
    tcase_add_test(tests, a_body_has_one_owner_at_a_time);
    return suite;
}
