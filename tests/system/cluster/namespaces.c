/* A service whose processes are on separate networks. */
#include "tests/system/cluster/network.h"

START_TEST(separate_networks_write_the_embedded_bytes)
{
    cz_cluster_write_scene(600, 40);
    cz_network_lay();
    cz_network_start_service(_i ? "1" : "0");
    cz_process *run = CZ_START_AT(1, cz_test_command, "run", "scene.yaml", "--connect", CZ_NETWORK_URL,
                                  "--spread", "--keep", "--contacts", "got");
    ck_assert_exit(cz_process_wait(run), 0, "");
    cz_cluster_assert_same("expected.jsonl", "got");
    cz_census census = cz_network_census();
    ck_assert(census.workers == CZ_NETWORK_WORKERS + (size_t)_i && census.fewest_bodies > 0);
}
END_TEST

START_TEST(a_join_fails_if_only_the_coordinator_can_reach_it)
{
    cz_network_lay();
    cz_network_start_service("0");
    cz_process *local = CZ_START_AT(0, cz_test_command, "worker", "--join", "tcp://127.0.0.1:7460");
    const char *url = cz_cluster_url(local);
    ck_assert_exit(cz_process_wait(local), 1, cz_test_format("cannot reach %s", url));
    ck_assert_uint_eq(cz_network_census().workers, CZ_NETWORK_WORKERS);
}
END_TEST

Suite *cz_test_suite(void)
{
    cz_network_need("ip link add name wire type bridge", "iproute2");
    Suite *suite = suite_create("cluster namespaces");
    TCase *tests = cz_test_case(suite, "namespaces");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_loop_test(tests, separate_networks_write_the_embedded_bytes, 0, 2);
    tcase_add_test(tests, a_join_fails_if_only_the_coordinator_can_reach_it);
    return suite;
}
