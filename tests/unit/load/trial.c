/* A trial's figures, the search among trials, and trials that are interfered with. */
#include <collizone/collizone.h>
#include <string.h>
#include <unistd.h>

#include "client/load/search.h"
#include "client/load/team.h"
#include "client/load/trial.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

static cz_error error;

START_TEST(percentiles_are_the_nearest_ranks_of_finished_ticks)
{
    enum {
        STEPS = 501
    };
    cz_load_result result = {.plan.scenario = {.clients = 2, .steps = STEPS},
                             .ticks = STEPS - 1,
                             .latencies = cz_allocate(2 * STEPS, sizeof(float)),
                             .moments = cz_allocate(STEPS, sizeof(cz_load_moment))};
    for (size_t tick = 0; tick < STEPS; tick++) {
        result.latencies[tick] = (float)(1000 - tick);
        result.latencies[STEPS + tick] = (float)(tick + 1);
    }
    cz_load_result_sort(&result);
    const double expected[][2] = {{0, 1}, {50, 500}, {99, 990}, {99.9, 999}, {99.95, 1000}, {100, 1000}};
    for (size_t i = 0; i < CZ_COUNT_OF(expected); i++) {
        ck_assert_double_eq(cz_load_percentile(&result, expected[i][0]), expected[i][1]);
    }
    ck_assert_double_eq(cz_load_mean_latency(&result), 500.5);
    ck_assert(result.moments[1].latency.least == 2 && result.moments[1].latency.greatest == 999);
    cz_load_result_free(&result);
}
END_TEST

START_TEST(the_search_closes_in_on_the_highest_load_that_holds)
{
    const struct {
        cz_load_knob knob;
        double capacity, up_to, least_found, most_found;
    } cases[] = {
        {CZ_LOAD_BODIES, 54321, 0, 54321 / 1.05, 54321},
        {CZ_LOAD_BODIES, 333, 0, 333 / 1.05, 333},
        {CZ_LOAD_BODIES, 54321, 5000, 5000, 5000},
        {CZ_LOAD_BODIES, 3, 0, 0, 0},
        {CZ_LOAD_CLIENTS, 13, 0, 13, 13},
        {CZ_LOAD_CLIENTS, 1, 0, 1, 1},
        {CZ_LOAD_CLIENTS, 1e9, 0, 2000, 2000},
        {CZ_LOAD_RATE, 777, 0, 777 / 1.05, 777},
        {CZ_LOAD_RATE, 777, 20, 20, 20},
        {CZ_LOAD_RATE, 99, 0, 0, 0},
    };
    for (size_t i = 0; i < CZ_COUNT_OF(cases); i++) {
        float latency = 0;
        cz_load_result result = {
            .plan = {.scenario = {.clients = 4, .bodies = 2000, .steps = 1}, .goal = {10, 99}},
            .ticks = 1,
            .seconds = 1e-9,
            .latencies = &latency,
            .latency_count = 1};
        cz_load_scenario *scenario = &result.plan.scenario;
        cz_load_search search;
        ck_assert_ok(cz_load_search_start(&search, cases[i].knob, &result.plan, cases[i].up_to, &error));
        while (cz_load_search_next(&search, scenario)) {
            const double loads[] = {(double)scenario->bodies, (double)scenario->clients, scenario->rate};
            ck_assert_ok(cz_load_scenario_check(scenario, &error));
            latency = (float)(10 * loads[cases[i].knob] / cases[i].capacity);
            cz_load_search_note(&search, &result);
        }
        ck_assert_msg(search.held >= cases[i].least_found && search.held <= cases[i].most_found &&
                          search.count < 16,
                      "case %zu found %g in %zu trials", i, search.held, search.count);
    }
}
END_TEST

START_TEST(a_growing_backlog_misses_the_goal)
{
    float latency = 1;
    cz_load_result result = {.plan = {.scenario = {.steps = 100, .rate = 100}, .goal = {1000, 99}},
                             .ticks = 100,
                             .seconds = 1,
                             .latencies = &latency,
                             .latency_count = 1};
    ck_assert(cz_load_held_goal(&result));
    result.seconds = 1.1;
    ck_assert(!cz_load_held_goal(&result));
}
END_TEST

START_TEST(clients_whose_reports_differ_are_caught)
{
    _Atomic uint64_t digests[2] = {0};
    cz_load_result result = {0};
    cz_load_team team = {.digests = digests, .result = &result, .lock = PTHREAD_MUTEX_INITIALIZER};
    ck_assert(cz_load_team_compare(&team, 0, 0, 11) && !cz_load_team_compare(&team, 1, 0, 11));
    ck_assert(cz_load_team_compare(&team, 1, 1, 22) && result.verdict.mismatches.count == 0);
    ck_assert(!cz_load_team_compare(&team, 0, 1, 23) && result.verdict.mismatches.count == 1);
}
END_TEST

typedef struct outsider {
    cz_service *service;
    cz_world *world;
    bool deletes, done;
} outsider;

/* The clients cannot start before this has returned for the first time. */
static bool interfere(void *context, uint64_t done, uint64_t total)
{
    outsider *self = context;
    ck_assert_uint_le(done, total);
    if (self->done) {
        return true;
    }
    self->done = true;
    cz_overview *overview = NULL;
    ck_assert_ok(cz_service_overview(self->service, &overview, &error));
    cz_join_def join = {sizeof join, cz_overview_world(overview, 0)->name, .driver = false};
    if (self->deletes) {
        ck_assert_ok(cz_service_delete_world(self->service, join.name, &error));
    } else {
        cz_shape_def ball = {sizeof ball, CZ_SHAPE_SPHERE, .radius = 100};
        cz_body_def body;
        cz_body_def_init(&body, sizeof body);
        body.id = 1000;
        ck_assert_ok(cz_world_join(self->service, &join, &self->world, &error));
        ck_assert_ok(cz_shapes_add(self->world, &ball, 1, sizeof ball, &body.shape, &error));
        ck_assert_ok(cz_bodies_add(self->world, &body, 1, sizeof body, NULL, &error));
    }
    cz_overview_free(overview);
    return true;
}

START_TEST(an_outsider_causes_mismatches_or_an_error)
{
    char folder[1024];
    const char *url = cz_test_format("ipc://%s/socket", getcwd(folder, sizeof folder));
    cz_process *server = CZ_START("serve", "--listen", url, "--workers", "1");
    cz_process_await(server, server->err_path, url);
    outsider other = {.deletes = _i};
    ck_assert_ok(cz_service_open(&(cz_service_def){sizeof(cz_service_def), url, .timeout = 60},
                                 &other.service, &error));

    cz_arena arena = {0};
    cz_load_plan plan = {.url = url, .timeout = 60, .verify = true, .watch = interfere, .context = &other};
    ck_assert_ok(cz_load_scenario_read(NULL, &arena, &plan.scenario, &error));
    plan.scenario.bodies = 20;
    plan.scenario.warmup = 1;
    plan.scenario.steps = 2;
    cz_load_result result;
    ck_assert_ok(cz_load_trial_run(&plan, &result, &error));
    ck_assert_uint_eq(result.errors.count, other.deletes);
    ck_assert_uint_eq(result.verdict.mismatches.count, other.deletes ? 0 : 20 * 3);
    ck_assert_uint_eq(result.ticks, other.deletes ? 0 : 2);
    cz_load_result_free(&result);
    cz_arena_free(&arena);
    cz_world_close(other.world);
    cz_service_close(other.service);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("load_trial");
    TCase *tests = cz_test_case(suite, "trial");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_test(tests, percentiles_are_the_nearest_ranks_of_finished_ticks);
    tcase_add_test(tests, the_search_closes_in_on_the_highest_load_that_holds);
    tcase_add_test(tests, a_growing_backlog_misses_the_goal);
    tcase_add_test(tests, clients_whose_reports_differ_are_caught);
    tcase_add_loop_test(tests, an_outsider_causes_mismatches_or_an_error, 0, 2);
    return suite;
}
