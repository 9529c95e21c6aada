/* A world spread over several processes gives the bytes of the embedded run. */
#include <unistd.h>

#include "tests/system/cluster/cluster.h"
#include "tests/unit/net/sockets.h"

START_TEST(three_worker_processes_write_the_embedded_bytes)
{
    cz_cluster_write_scene(600, 40);
    cz_process *server = cz_cluster_serve(_i ? "ipc://service" : CZ_ANY_PORT, "0");
    cz_process *workers[] = {cz_cluster_join(server), cz_cluster_join(server), cz_cluster_join(server)};
    const char *url = cz_cluster_url(server);
    ck_assert_exit(CZ_RUN("run", "scene.yaml", "--connect", url, "--spread", "--keep", "--contacts", "got"),
                   0, "");
    cz_cluster_assert_same("expected.jsonl", "got");
    cz_census census = cz_cluster_census(url);
    ck_assert(census.workers == 3 && census.bodies == 600 && census.fewest_bodies > 0);

    for (size_t i = 0; i < 3; i++) {
        cz_cluster_stop(workers[i]);
        ck_assert_uint_eq(cz_cluster_census(url).workers, 2 - i);
    }
    ck_assert_exit(cz_process_stop(server, SIGINT), 0, "stopping on SIGINT");
    ck_assert_int_ne(access("service", F_OK), 0);
}
END_TEST

START_TEST(processes_with_several_workers_mix_with_the_coordinators_own)
{
    cz_cluster_write_scene(8000, 4);
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "2");
    const char *url = cz_cluster_url(server);
    cz_process *workers[] = {CZ_START("worker", "--join", url, "--workers", "3"),
                             CZ_START("worker", "--join", url, "--workers", "2")};
    cz_cluster_await(workers[0], "joined", 1);
    cz_cluster_await(workers[1], "joined", 1);
    ck_assert_uint_eq(cz_cluster_census(url).workers, 7);
    cz_cluster_check_run(url);
    cz_cluster_stop(server);
    cz_cluster_stop(workers[0]);
    cz_cluster_stop(workers[1]);
}
END_TEST

START_TEST(connections_cut_in_mid_run_change_nothing)
{
    enum {
        WORKERS = 3,
        BYTES_BETWEEN_CUTS = 200 * 1000
    };
    cz_cluster_write_scene(400, 120);
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "0");
    cz_address address = cz_cluster_address(server);
    cz_proxy *proxies[WORKERS + 1] = {[WORKERS] = cz_proxy_open(WORKERS, BYTES_BETWEEN_CUTS)};
    cz_proxy_aim(proxies[WORKERS], &address);
    cz_url front = cz_address_url(cz_proxy_address(proxies[WORKERS]));
    for (size_t i = 0; i < WORKERS; i++) {
        proxies[i] = cz_proxy_open(i, BYTES_BETWEEN_CUTS);
        cz_url advertised = cz_address_url(cz_proxy_address(proxies[i]));
        cz_process *worker = CZ_START("worker", "--join", front.text, "--advertise", advertised.text);
        cz_address own = cz_cluster_address(worker);
        cz_proxy_aim(proxies[i], &own);
        cz_cluster_await(worker, "joined", 1);
    }
    /* The client's own, whose seed lets its first handshake through. */
    cz_proxy *of_client = cz_proxy_open(1, BYTES_BETWEEN_CUTS);
    cz_proxy_aim(of_client, &address);
    cz_cluster_check_run(cz_address_url(cz_proxy_address(of_client)).text);

    ck_assert_ptr_null(strstr(cz_test_read(server->err_path), "dropped"));
    ck_assert_uint_gt(cz_proxy_cuts(of_client), 3);
    cz_proxy_close(of_client);
    for (size_t i = 0; i <= WORKERS; i++) {
        ck_assert_uint_gt(cz_proxy_cuts(proxies[i]), 3);
        cz_proxy_close(proxies[i]);
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("cluster runs");
    TCase *tests = cz_test_case(suite, "runs");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_loop_test(tests, three_worker_processes_write_the_embedded_bytes, 0, 2);
    tcase_add_test(tests, processes_with_several_workers_mix_with_the_coordinators_own);
    tcase_add_test(tests, connections_cut_in_mid_run_change_nothing);
    return suite;
}
