/* Worker processes that come and go under a running world, which is checked against an embedded twin. */
#include <collizone/collizone.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "tests/support/random.h"
#include "tests/system/cluster/cluster.h"

enum {
    BODIES = 400,
    MOST_TICKS = 2000
};

typedef struct client {
    cz_service *service;
    cz_world *world;
} client;

static client twins[2];

static void add_bodies(cz_world *world)
{
    cz_error error;
    cz_shape_def shapes[2];
    cz_id shape_ids[2];
    for (int i = 0; i < 2; i++) {
        cz_shape_def_init(&shapes[i], sizeof *shapes);
        shapes[i].type = i ? CZ_SHAPE_CYLINDER : CZ_SHAPE_CAPSULE;
        shapes[i].radius = 0.4;
        shapes[i].length = 0.7;
    }
    ck_assert_ok(cz_shapes_add(world, shapes, 2, sizeof *shapes, shape_ids, &error));
    static cz_body_def bodies[BODIES];
    cz_random random = {3};
    for (size_t i = 0; i < BODIES; i++) {
        cz_body_def_init(&bodies[i], sizeof *bodies);
        bodies[i].shape = shape_ids[i % 2];
        cz_random_unit(&random, bodies[i].pose.orientation, 4);
        for (int axis = 0; axis < 3; axis++) {
            bodies[i].pose.position[axis] = cz_random_between(&random, -6, 6);
            bodies[i].velocity[axis] = cz_random_between(&random, -0.3, 0.3);
            bodies[i].angular_velocity[axis] = cz_random_between(&random, -3, 3);
        }
    }
    ck_assert_ok(cz_bodies_add(world, bodies, BODIES, sizeof *bodies, NULL, &error));
}

static void open_twins(const char *url)
{
    for (int i = 0; i < 2; i++) {
        cz_error error;
        cz_service_def service;
        cz_service_def_init(&service, sizeof service);
        service.url = i ? url : NULL;
        service.workers = i ? service.workers : 1;
        ck_assert_ok(cz_service_open(&service, &twins[i].service, &error));
        cz_world_def world;
        cz_world_def_init(&world, sizeof world);
        world.spread = true;
        world.zone_size = 2;
        ck_assert_ok(cz_world_create(twins[i].service, &world, &twins[i].world, &error));
        add_bodies(twins[i].world);
    }
}

static void close_twins(void)
{
    for (int i = 0; i < 2; i++) {
        cz_world_close(twins[i].world);
        cz_service_close(twins[i].service);
    }
}

#define ASSERT_SAME(column, count)                                                                           \
    ck_assert(memcmp(column(reports[0]), column(reports[1]), (count) * sizeof *column(reports[0])) == 0)

static void step(int ticks)
{
    while (ticks-- > 0) {
        cz_error error;
        cz_report *reports[2];
        for (int i = 0; i < 2; i++) {
            ck_assert_ok(cz_world_step(twins[i].world, &reports[i], &error));
        }
        size_t rows = cz_report_count(reports[0]);
        ck_assert(rows > 0 && rows == cz_report_count(reports[1]));
        ASSERT_SAME(cz_report_a, rows);
        ASSERT_SAME(cz_report_b, rows);
        ASSERT_SAME(cz_report_events, rows);
        ASSERT_SAME(cz_report_distances, rows);
        ASSERT_SAME(cz_report_normals, 3 * rows);
        ASSERT_SAME(cz_report_point_starts, rows + 1);
        ASSERT_SAME(cz_report_points, cz_report_point_starts(reports[0])[rows]);
        cz_report_free(reports[0]);
        cz_report_free(reports[1]);
    }
}

/* Until each of so many workers holds at least half of an even share. */
static void step_until_shared(const char *url, size_t workers)
{
    for (int ticks = 0;; ticks += 10) {
        ck_assert_int_lt(ticks, MOST_TICKS);
        step(10);
        cz_census census = cz_cluster_census(url);
        if (census.workers == workers && census.fewest_bodies >= (long long)(BODIES / (2 * workers))) {
            ck_assert_int_eq(census.bodies, BODIES);
            return;
        }
    }
}

static void assert_left_drained(cz_process *worker)
{
    ck_assert_exit(cz_process_wait(worker), 0, "drained");
    ck_assert_ptr_null(strstr(worker->err, "warning"));
}

START_TEST(a_process_joins_and_takes_a_share_and_another_leaves)
{
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "0");
    const char *url = cz_cluster_url(server);
    cz_process *first = cz_cluster_join(server);
    open_twins(url);
    step_until_shared(url, 1);

    cz_process *second = CZ_START("worker", "--join", url, "--workers", "2");
    cz_cluster_await(second, "joined", 1);
    step_until_shared(url, 3);

    ck_assert_int_eq(kill((_i ? first : second)->pid, _i ? SIGTERM : SIGINT), 0);
    step(20);
    assert_left_drained(_i ? first : second);
    step_until_shared(url, _i ? 2 : 1);
    close_twins();
    ck_assert_ptr_null(strstr(cz_test_read(server->err_path), "warning"));
    cz_cluster_stop(server);
}
END_TEST

START_TEST(a_world_outlasts_its_only_worker)
{
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "0");
    const char *url = cz_cluster_url(server);
    cz_process *only = cz_cluster_join(server);
    open_twins(url);
    step(5);
    ck_assert_int_eq(kill(only->pid, SIGTERM), 0);
    assert_left_drained(only);
    cz_cluster_join(server);
    step_until_shared(url, 1);
    close_twins();
}
END_TEST

START_TEST(the_command_drains_and_undoes)
{
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "2");
    const char *url = cz_cluster_url(server);
    open_twins(url);
    step_until_shared(url, 2);
    ck_assert_exit(CZ_RUN("drain", "7", "--connect", url), 2, "no worker 7");
    ck_assert_exit(CZ_RUN("drain", "first", "--connect", url), 2, "expected a worker's id");

    ck_assert_exit(CZ_RUN("drain", "1", "--connect", url), 0, "");
    step(5);
    ck_assert_int_eq(cz_cluster_census(url).fewest_bodies, 0);
    ck_assert_ptr_nonnull(strstr(CZ_RUN("status", "--connect", url)->out, "drained"));
    ck_assert_exit(CZ_RUN("drain", "2", "--connect", url), 0, "every worker is drained");
    ck_assert_exit(CZ_RUN("load", "--connect", url), 1, "only drained ones");

    ck_assert_exit(CZ_RUN("drain", "1", "--undo", "--connect", url), 0, "");
    ck_assert_exit(CZ_RUN("drain", "2", "--undo", "--connect", url), 0, "");
    step_until_shared(url, 2);
    close_twins();
}
END_TEST

START_TEST(the_wait_for_a_drain_ends)
{
    static const struct {
        int to_coordinator, second_signal;
        const char *drain_timeout, *words;
    } cases[] = {
        {SIGSTOP, 0, "0.1", "drain_timeout has passed"},
        {SIGSTOP, SIGINT, "3600", "stopping on SIGINT"},
        {SIGKILL, 0, "3600", "the coordinator has gone"},
    };
    setenv("COLLIZONE_FAILURE_TIMEOUT", "3600", 1);
    setenv("COLLIZONE_DRAIN_TIMEOUT", cases[_i].drain_timeout, 1);
    cz_process *server = cz_cluster_serve("ipc://service", "0");
    cz_process *worker = cz_cluster_join(server);
    siginfo_t change;
    ck_assert(kill(server->pid, cases[_i].to_coordinator) == 0 &&
              waitid(P_PID, (id_t)server->pid, &change, WSTOPPED | WEXITED | WNOWAIT) == 0);
    ck_assert_int_eq(kill(worker->pid, SIGTERM), 0);
    cz_cluster_await(worker, "draining", 1);
    ck_assert_exit(cz_process_stop(worker, cases[_i].second_signal), 0, cases[_i].words);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("cluster elastic");
    TCase *tests = cz_test_case(suite, "elastic");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_loop_test(tests, a_process_joins_and_takes_a_share_and_another_leaves, 0, 2);
    tcase_add_test(tests, a_world_outlasts_its_only_worker);
    tcase_add_test(tests, the_command_drains_and_undoes);
    tcase_add_loop_test(tests, the_wait_for_a_drain_ends, 0, 3);
    return suite;
}
