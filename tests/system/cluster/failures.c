/* Processes that die, freeze or come late. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/system/cluster/cluster.h"
#include "tests/unit/net/sockets.h"

static void set_up(void)
{
    cz_test_folder_enter();
    setenv("COLLIZONE_FAILURE_TIMEOUT", "2", 1);
}

static cz_census await_ticks(const char *url)
{
    cz_census census = cz_cluster_census(url);
    for (long long first = census.least_tick; census.least_tick < first + 3;) {
        census = cz_cluster_census(url);
    }
    return census;
}

START_TEST(a_world_and_its_service_go_on_without_a_lost_worker)
{
    const int signal_number = (const int[]){SIGKILL, SIGTERM, SIGSTOP}[_i];
    setenv("COLLIZONE_DRAIN_TIMEOUT", "0", 1);
    cz_cluster_write_scene(200, 20);
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "1");
    const char *url = cz_cluster_url(server);
    cz_cluster_join(server);
    cz_process *victim = cz_cluster_join(server);
    cz_process *run = cz_cluster_start_run(url, "lasting");
    ck_assert_int_eq(kill(victim->pid, signal_number), 0);
    cz_cluster_await(server,
                     signal_number == SIGTERM ? "was stopped"
                                              : cz_test_format("cannot reach %s", cz_cluster_url(victim)),
                     1);
    cz_census census = await_ticks(url);
    ck_assert(census.workers == 2 && census.recoveries == 1);
    cz_process_stop(run, SIGINT);
    cz_cluster_check_run(url);

    if (signal_number == SIGSTOP) {
        ck_assert_int_eq(kill(victim->pid, SIGCONT), 0);
        cz_cluster_await(victim, "as worker 4", 1);
        cz_cluster_check_run(url);
        cz_cluster_stop(victim);
    }
    cz_cluster_stop(server);
}
END_TEST

START_TEST(a_killed_process_is_missed_without_waiting_for_silence)
{
    setenv("COLLIZONE_FAILURE_TIMEOUT", "3600", 1);
    cz_process *server = cz_cluster_serve(_i ? "ipc://service" : CZ_ANY_PORT, "0");
    cz_process *frozen = cz_cluster_join(server);
    cz_process *killed = cz_cluster_join(server);
    cz_process_freeze(frozen);
    cz_process_stop(killed, SIGKILL);
    cz_cluster_await(server, cz_test_format("dropped the process at %s", cz_cluster_url(killed)), 1);
    ck_assert_uint_eq(cz_cluster_census(cz_cluster_url(server)).workers, 1);
}
END_TEST

START_TEST(a_replacement_joins_before_the_silent_worker_is_missed)
{
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "0");
    cz_process_freeze(cz_cluster_join(server));
    cz_cluster_join(server);
    ck_assert_uint_eq(cz_cluster_census(cz_cluster_url(server)).workers, 1);
}
END_TEST

/* Three losses in one tick would stop the world. */
START_TEST(a_process_with_many_workers_is_one_loss)
{
    cz_cluster_write_scene(200, 20);
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "1");
    const char *url = cz_cluster_url(server);
    cz_process *victim = CZ_START("worker", "--join", url, "--workers", "4");
    cz_cluster_await(victim, "joined", 1);
    cz_cluster_start_run(url, "lasting");
    cz_process_stop(victim, SIGKILL);
    cz_cluster_await(server, "goes back", 1);
    ck_assert_uint_eq(await_ticks(url).workers, 1);
    ck_assert_ptr_null(strstr(strstr(cz_test_read(server->err_path), "goes back") + 1, "goes back"));
}
END_TEST

START_TEST(a_pause_of_the_whole_machine_evicts_nobody)
{
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "0");
    cz_process *all[] = {server, cz_cluster_join(server), cz_cluster_join(server)};
    for (int i = 0; i < 6; i++) {
        ck_assert_int_eq(kill(all[i % 3]->pid, i < 3 ? SIGSTOP : SIGCONT), 0);
        sleep(i == 2 ? 3 : i == 5);
    }
    for (int i = 0; i < 3; i++) {
        ck_assert_ptr_null(strstr(cz_test_read(all[i]->err_path), "warning"));
    }
    ck_assert_uint_eq(cz_cluster_census(cz_cluster_url(server)).workers, 2);
}
END_TEST

START_TEST(a_killed_clients_world_is_deleted)
{
    cz_cluster_write_scene(50, 1);
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "1");
    const char *url = cz_cluster_url(server);
    cz_process_stop(cz_cluster_start_run(url, "orphan"), SIGKILL);
    for (int polls = 0; cz_cluster_census(url).worlds > 0; polls++) {
        ck_assert_int_lt(polls, 300);
        usleep(200 * 1000);
    }
    cz_cluster_stop(server);
}
END_TEST

START_TEST(a_worker_waits_for_its_coordinator_and_outlives_it)
{
    cz_cluster_write_scene(200, 20);
    const char *url = "ipc://service";
    cz_process *worker = CZ_START("worker", "--join", url);
    cz_cluster_await(worker, "waiting for the coordinator at ipc://service", 1);
    cz_process *server = cz_cluster_serve(url, "0");
    cz_cluster_await(worker, "joined", 1);

    cz_process *run = cz_cluster_start_run(url, "doomed");
    cz_process_stop(server, SIGKILL);
    ck_assert_exit(cz_process_wait(run), 1, "lost the service at ipc://service");
    cz_cluster_await(worker, "lost its place", 1);

    /* The second time, it is back before the worker has missed it. */
    for (int joins = 2; joins <= 3; joins++) {
        cz_process_stop(cz_cluster_serve(url, "0"), SIGKILL);
        server = cz_cluster_serve(url, "0");
        cz_cluster_check_run(url);
        cz_cluster_await(worker, "joined", joins);
        cz_cluster_stop(server);
    }
    cz_cluster_stop(worker);
}
END_TEST

START_TEST(a_wrong_address_fails_the_join_and_is_named)
{
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "0");
    cz_process *member = cz_cluster_join(server);
    const char *url = cz_cluster_url(server);
    cz_address refusing, silent;
    int sockets[] = {cz_test_bind(false, &refusing), cz_test_bind(true, &silent)};
    const char *wrong[] = {cz_test_format("%s", cz_address_url(&refusing).text),
                           cz_test_format("%s", cz_address_url(&silent).text), cz_cluster_url(member), url};
    for (size_t i = 0; i < 4; i++) {
        ck_assert_exit(CZ_RUN("worker", "--join", url, "--advertise", wrong[i]), 1,
                       cz_test_format("cannot reach %s: ", wrong[i]));
    }
    ck_assert_exit(CZ_RUN("worker", "--join", cz_cluster_url(member)), 1, "a worker, not a coordinator");
    ck_assert_exit(CZ_RUN("status", "--connect", cz_cluster_url(member)), 1, url);
    ck_assert_exit(CZ_RUN("status", "--connect", wrong[0]), 1,
                   cz_test_format("%s: connection refused", wrong[0]));
    ck_assert_uint_eq(cz_cluster_census(url).workers, 1);
    ck_assert_ptr_null(strstr(cz_test_read(member->err_path), "warning"));
    close(sockets[0]);
    close(sockets[1]);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("cluster failures");
    TCase *tests = cz_test_case(suite, "failures");
    tcase_add_checked_fixture(tests, set_up, cz_test_folder_leave);
    tcase_add_loop_test(tests, a_world_and_its_service_go_on_without_a_lost_worker, 0, 3);
    tcase_add_loop_test(tests, a_killed_process_is_missed_without_waiting_for_silence, 0, 2);
    tcase_add_test(tests, a_replacement_joins_before_the_silent_worker_is_missed);
    tcase_add_test(tests, a_process_with_many_workers_is_one_loss);
    tcase_add_test(tests, a_pause_of_the_whole_machine_evicts_nobody);
    tcase_add_test(tests, a_killed_clients_world_is_deleted);
    tcase_add_test(tests, a_worker_waits_for_its_coordinator_and_outlives_it);
    tcase_add_test(tests, a_wrong_address_fails_the_join_and_is_named);
    return suite;
}
