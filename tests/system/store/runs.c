/* The commands through restarts. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/system/store/durable.h"

enum {
    TICKS = 700,
    /* Longer than a client waits for a service that is not durable. */
    OUTAGE_SECONDS = 5
};

/* The run is held while the service restarts, so that it cannot end first. */
static cz_process *restart_at(uint64_t tick, cz_process *run, cz_process *server, int signal_number,
                              const char *workers)
{
    cz_service *service = cz_durable_dial();
    cz_durable_await_tick(service, tick);
    cz_process_freeze(run);
    cz_service_close(service);
    server = cz_durable_restart(server, signal_number, workers);
    kill(run->pid, SIGCONT);
    return server;
}

START_TEST(a_run_writes_the_same_bytes_through_kills)
{
    cz_durable_write_play(TICKS);
    cz_process *server = cz_durable_serve("data", "2");
    cz_process *run = CZ_START(CZ_PLAY("run"), "--connect", CZ_DURABLE_URL, "--spread");
    server = restart_at(40, run, server, SIGKILL, "3");
    server = restart_at(20, run, server, SIGKILL, "1");
    server = restart_at(70, run, server, SIGTERM, "2");
    server = restart_at(100, run, server, SIGKILL, "2");
    ck_assert_exit(cz_process_wait(run), 0, "the service was restarted");
    cz_durable_assert_played("run");
    cz_durable_restart(server, SIGKILL, "1");
    ck_assert_uint_eq(cz_cluster_census(CZ_DURABLE_URL).worlds, 0);
}
END_TEST

START_TEST(so_does_one_with_a_cavity_whose_obstacles_come_and_go)
{
    cz_test_write("room.yaml", "world: {name: play, steps: 2000}\n"
                               "bodies:\n"
                               "- name: room\n"
                               "  shape: {type: cavity, grid: [2, 1, 2], size: [2, 1, 2]}\n"
                               "  angular_velocity: [0, 2, 0]\n"
                               "  waves: [{period: 0.5, swell: [0, 0.2, 0]}]\n"
                               "  shutters: [{cells: [0], period: 14, until: 5}]\n"
                               "- shape: {type: cloud, vertices: [[0.1, 0, 0.5], [-0.5, 0.2, 0.3]]}\n"
                               "  inside: {cavity: room, model: falling}\n");
    ck_assert_exit(CZ_RUN("run", "room.yaml", "--poses", "undisturbed"), 0, "");
    cz_process *server = cz_durable_serve("data", "2");
    cz_process *run =
        CZ_START("run", "room.yaml", "--connect", CZ_DURABLE_URL, "--spread", "--poses", "killed");
    restart_at(60, run, server, SIGKILL, "3");
    ck_assert_exit(cz_process_wait(run), 0, "has caught up");
    ck_assert_str_eq(cz_test_read("killed"), cz_test_read("undisturbed"));
}
END_TEST

START_TEST(workers_rejoin_and_a_run_outlasts_a_long_outage)
{
    cz_durable_write_play(TICKS);
    cz_process *server = cz_durable_serve("data", "0");
    cz_process *run = CZ_START(CZ_PLAY("run"), "--connect", CZ_DURABLE_URL, "--spread");
    cz_cluster_await(run, "world \"play\" is waiting for a worker", 1);
    ck_assert_ptr_nonnull(strstr(CZ_RUN("status", "--connect", CZ_DURABLE_URL)->out, "waiting for a worker"));
    cz_process *workers[] = {cz_cluster_join(server), cz_cluster_join(server)};
    server = restart_at(40, run, server, SIGTERM, "0");
    cz_service *service = cz_durable_dial();
    cz_durable_await_tick(service, 100);
    cz_process_freeze(run);
    cz_service_close(service);
    /* One worker may have brought the world so far alone. */
    cz_cluster_await(workers[0], "joined", 2);
    cz_cluster_await(workers[1], "joined", 2);
    cz_process_stop(server, SIGKILL);
    kill(run->pid, SIGCONT);
    sleep(OUTAGE_SECONDS);
    cz_durable_serve("data", "0");
    ck_assert_exit(cz_process_wait(run), 0, "is down; dialling again");
    cz_durable_assert_played("run");
    cz_cluster_await(workers[0], "joined", 3);
    cz_cluster_await(workers[1], "joined", 3);
}
END_TEST

START_TEST(a_run_gives_up_in_its_own_time_and_says_why)
{
    cz_test_write("dot.yaml", "bodies: [{shape: {type: sphere, radius: 1}}]\n");
    cz_process *server = cz_durable_serve("data", "0");
    cz_process *impatient =
        CZ_START("run", "dot.yaml", "--connect", CZ_DURABLE_URL, "--timeout", "2", "--world", "a");
    cz_process *run = CZ_START("run", "dot.yaml", "--connect", CZ_DURABLE_URL, "--reconnect", "0.2");
    cz_cluster_await(run, "is waiting for a worker", 1);
    ck_assert_exit(cz_process_wait(impatient), 1, "gave up waiting for a worker");
    cz_process_stop(server, SIGKILL);
    ck_assert_exit(cz_process_wait(run), 1, "lost the service");
}
END_TEST

static void step_times(cz_world *world, int ticks)
{
    cz_error error;
    for (int i = 0; i < ticks; i++) {
        ck_assert_ok(cz_world_step(world, NULL, &error));
    }
}

START_TEST(watch_carries_on_and_tells_of_a_rewind)
{
    cz_error error;
    cz_process *server = cz_durable_serve("data", "1");
    cz_service *service = cz_durable_dial();
    cz_world *world = cz_durable_create(service, "pair");
    ck_assert_ok(cz_durable_add(world, CZ_MOTION_KINEMATIC, 0, NULL, &error));
    ck_assert_ok(cz_durable_add(world, CZ_MOTION_KINEMATIC, 0.5, NULL, &error));
    cz_process *watch = CZ_START("watch", "pair", "--connect", CZ_DURABLE_URL);
    cz_cluster_await(watch, "watching", 1);
    step_times(world, 10);
    cz_process_await(watch, watch->out_path, "{\"tick\":9,");
    server = cz_durable_restart(server, SIGTERM, "1");
    step_times(world, 10);
    cz_process_await(watch, watch->out_path, "{\"tick\":19,");
    ck_assert(!strstr(cz_test_read(watch->err_path), "rewound") &&
              !strstr(cz_test_read(watch->err_path), "missed"));

    cz_durable_restart(server, SIGKILL, "1");
    ck_assert_int_eq(cz_world_step(world, NULL, &error), CZ_ERROR_REWOUND);
    step_times(world, 30 - (int)error.index);
    cz_process_await(watch, watch->out_path, "{\"tick\":29,");
    ck_assert_ok(cz_service_delete_world(service, "pair", &error));
    ck_assert_exit(cz_process_wait(watch), 0, "the world was rewound");
    for (int tick = 0; tick < 30; tick++) {
        ck_assert_msg(strstr(watch->out, cz_test_format("{\"tick\":%d,", tick)), "no tick %d", tick);
    }
    cz_world_close(world);
    cz_service_close(service);
}
END_TEST

START_TEST(a_world_that_runs_by_itself_goes_on_and_no_tick_is_written_twice)
{
    cz_test_write(
        "live.yaml",
        cz_test_format("world: {clock: %s, dt: 0.005}\n"
                       "bodies: [{shape: {type: sphere, radius: 1}}, {shape: {type: sphere, radius: 2}}]\n",
                       _i ? "autonomous" : "realtime"));
    cz_process *server = cz_durable_serve("data", "1");
    cz_process *run =
        CZ_START("run", "live.yaml", "--connect", CZ_DURABLE_URL, "--steps", "200", "--contacts", "-");
    restart_at(40, run, server, SIGKILL, "1");
    ck_assert_exit(cz_process_wait(run), 0, "went back to a checkpoint");
    long last = -1;
    int lines = 0;
    for (const char *line = run->out; *line; line = strchr(line, '\n') + 1, lines++) {
        long tick = strtol(line + strlen("{\"tick\":"), NULL, 10);
        ck_assert_int_gt(tick, last);
        last = tick;
    }
    ck_assert_int_eq(lines, 200);
}
END_TEST

/* A worker that is frozen holds up the last checkpoint. */
START_TEST(a_shutdown_has_a_time_limit_and_a_second_signal_ends_it)
{
    cz_error error;
    setenv("COLLIZONE_FAILURE_TIMEOUT", "3600", true);
    setenv("COLLIZONE_SHUTDOWN_TIMEOUT", _i ? "3600" : "0.2", true);
    cz_process *server = cz_durable_serve("data", "0");
    cz_process *worker = cz_cluster_join(server);
    cz_service *service = cz_durable_dial();
    cz_world *world = cz_durable_create(service, "held");
    ck_assert_ok(cz_durable_add(world, CZ_MOTION_KINEMATIC, 0, NULL, &error));
    step_times(world, 5);
    cz_process_freeze(worker);
    kill(server->pid, SIGTERM);
    cz_cluster_await(server, "storing the worlds", 1);
    ck_assert_exit(_i ? cz_process_stop(server, SIGINT) : cz_process_wait(server), 0,
                   _i ? "stopping on SIGINT" : "shutdown_timeout has passed");
    cz_durable_serve("data", "1");
    ck_assert_uint_eq(cz_durable_count_bodies(world), 1);
    cz_world_close(world);
    cz_service_close(service);
}
END_TEST

START_TEST(a_shutdown_says_when_a_world_has_no_worker_to_store_it)
{
    cz_test_write("dot.yaml", "bodies: [{shape: {type: sphere, radius: 1}}]\n");
    cz_process *server = cz_durable_serve("data", "0");
    ck_assert_exit(CZ_RUN("run", "dot.yaml", "--connect", CZ_DURABLE_URL, "--keep", "--steps", "0"), 0, "");
    ck_assert_exit(cz_process_stop(server, SIGTERM), 0, "1 world will go back to an earlier checkpoint");
    cz_cluster_await(cz_durable_serve("data", "0"), "goes back to tick 0, with 1 bod", 1);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("durable runs");
    TCase *tests = cz_test_case(suite, "runs");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_test(tests, a_run_writes_the_same_bytes_through_kills);
    tcase_add_test(tests, so_does_one_with_a_cavity_whose_obstacles_come_and_go);
    tcase_add_test(tests, workers_rejoin_and_a_run_outlasts_a_long_outage);
    tcase_add_test(tests, a_run_gives_up_in_its_own_time_and_says_why);
    tcase_add_test(tests, watch_carries_on_and_tells_of_a_rewind);
    tcase_add_loop_test(tests, a_world_that_runs_by_itself_goes_on_and_no_tick_is_written_twice, 0, 2);
    tcase_add_loop_test(tests, a_shutdown_has_a_time_limit_and_a_second_signal_ends_it, 0, 2);
    tcase_add_test(tests, a_shutdown_says_when_a_world_has_no_worker_to_store_it);
    return suite;
}
