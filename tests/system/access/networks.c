/* Access off loopback, in network namespaces of the test's own. */
#include "tests/system/access/site.h"
#include "tests/system/cluster/network.h"

#define START_AT(place, ...) CZ_START_AT(place, cz_test_command, __VA_ARGS__)
#define RUN_AT(place, ...) cz_process_wait(START_AT(place, __VA_ARGS__))
#define TLS_URL ("tls+" CZ_NETWORK_URL)

START_TEST(no_port_opens_off_loopback_without_tokens)
{
    cz_network_lay();
    static const char *const urls[] = {"tcp://0.0.0.0:0", "tcp://*:0", "tcp://[::]:0", "tcp://10.0.0.1:0",
                                       "tcp://0:0"};
    for (size_t i = 0; i < CZ_COUNT_OF(urls); i++) {
        cz_process *server = RUN_AT(0, "serve", "--listen", urls[i]);
        ck_assert_exit(server, 2, "collizone token new");
        ck_assert(strstr(server->err, "auth: none") && !strstr(server->err, "listening"));
    }
    ck_assert_exit(RUN_AT(0, "serve", "--http", "0.0.0.0:0"), 2, "http://0.0.0.0:0 is not on loopback");
    ck_assert_exit(RUN_AT(1, "worker", "--join", CZ_NETWORK_URL), 2, "tcp://10.0.0.2:0 is not on loopback");
    ck_assert_exit(RUN_AT(0, "worker", "--join", "ipc://none", "--http", "10.0.0.1:0"), 2, "--role worker");
    cz_process *server = START_AT(0, "serve", "--listen", "tcp://127.0.0.2:0", "--http", "localhost:0");
    cz_cluster_url(server);
    cz_cluster_stop(server);
}
END_TEST

START_TEST(workers_at_bare_addresses_use_tls_between_them)
{
    cz_cluster_write_scene(200, 10);
    cz_network_lay();
    cz_site_make_certificates("tls", "10.0.0.1");
    const char *writer = cz_site_token("writer", "write", NULL);
    cz_test_write("worker.token", cz_site_token("worker", "worker", NULL));
    setenv("COLLIZONE_TLS_CA", "tls/ca.crt", 1);
    const char *config = cz_site_tls_config("coordinator", "tokens: tokens\ntls_worker_name: worker\n");
    cz_process *server =
        START_AT(0, "serve", "--config", config, "--listen", "tls+tcp://0.0.0.0:7460", "--workers", "0");
    config = cz_site_tls_config("worker", "token_file: worker.token\n");
    for (int place = 1; place <= 2; place++) {
        cz_cluster_await(START_AT(place, "worker", "--config", config, "--join", TLS_URL), "joined", 1);
    }
    ck_assert_exit(RUN_AT(3, "status", "--connect", TLS_URL), 1, "needs a token");
    cz_site_use_token(writer);
    ck_assert_exit(
        RUN_AT(3, "run", "scene.yaml", "--connect", TLS_URL, "--spread", "--keep", "--contacts", "got"), 0,
        "");
    cz_cluster_assert_same("expected.jsonl", "got");
    cz_census census = cz_cluster_read_status(RUN_AT(3, "status", "--json", "--connect", TLS_URL));
    ck_assert(census.workers == 2 && census.fewest_bodies > 0);
    ck_assert_ptr_null(strstr(cz_test_read(server->err_path), "warning"));
}
END_TEST

/* One client waits in silence, and the other has a reply on its way. A client that is only stopped stays. */
START_TEST(a_client_whose_machine_vanishes_loses_its_session)
{
    cz_network_lay();
    setenv("COLLIZONE_AUTH", "none", 1);
    setenv("COLLIZONE_KEEPALIVE_TIMEOUT", "2", 1);
    cz_process *server = START_AT(0, "serve", "--listen", "tcp://0.0.0.0:7460", "--workers", "1");
    cz_cluster_url(server);
    cz_test_write("scene.yaml", "bodies:\n  - {id: 1, shape: {type: sphere, radius: 1}}\n");
    static const char *const names[] = {"silent", "busy", "stopped"};
    for (int i = 0; i < 3; i++) {
        cz_process *run = START_AT(1 + i / 2, "run", "scene.yaml", "--connect", CZ_NETWORK_URL, "--world",
                                   names[i], "--steps", CZ_FOR_EVER);
        cz_cluster_await(server, "was created", i + 1);
        if (i != 1) {
            cz_process_freeze(run);
        }
    }
    cz_network_cut(0, 1);
    cz_cluster_await(server, "\"silent\" was deleted", 1);
    cz_cluster_await(server, "\"busy\" was deleted", 1);
    ck_assert_uint_eq(cz_network_census().worlds, 1);
}
END_TEST

Suite *cz_test_suite(void)
{
    cz_network_need("ip link add name wire type bridge", "iproute2");
    Suite *suite = suite_create("access networks");
    TCase *tests = cz_test_case(suite, "networks");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_test(tests, no_port_opens_off_loopback_without_tokens);
    tcase_add_test(tests, workers_at_bare_addresses_use_tls_between_them);
    tcase_add_test(tests, a_client_whose_machine_vanishes_loses_its_session);
    return suite;
}
