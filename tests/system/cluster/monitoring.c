/* /healthz and /metrics of running processes. */
#include <collizone/collizone.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/system/cluster/cluster.h"
#include "tests/unit/net/fetch.h"

static cz_address http_address(cz_process *daemon)
{
    const char *url = cz_process_await(daemon, daemon->err_path, "serving http://") + strlen("serving ");
    cz_error error;
    cz_address address;
    ck_assert_ok(
        cz_address_parse_http(cz_test_format("%.*s", (int)strcspn(url, "\n"), url), &address, &error));
    ck_assert_str_eq(address.host, "127.0.0.1");
    return address;
}

static double sample(const cz_fetched *page, const char *series)
{
    const char *line = strstr(page->body, cz_test_format("\n%s ", series));
    ck_assert_msg(line, "no %s in: %.400s", series, page->text);
    return strtod(line + 1 + strlen(series), NULL);
}

static void assert_documented(const cz_fetched *page)
{
    const char *manual = cz_test_read(CZ_SOURCE_DIR "/docs/monitoring.md");
    for (const char *at = strstr(page->body, "# TYPE "); at; at = strstr(at, "# TYPE ")) {
        at += strlen("# TYPE ");
        const char *name = cz_test_format("`%.*s`", (int)strcspn(at, " "), at);
        ck_assert_msg(strstr(manual, name), "docs/monitoring.md lacks %s", name);
    }
}

/* Two balls that touch, for five ticks. */
static cz_world *run_world(cz_service *service, const char *name)
{
    cz_error error;
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.name = name;
    cz_world *world = NULL;
    ck_assert_ok(cz_world_create(service, &def, &world, &error));
    cz_shape_def ball;
    cz_shape_def_init(&ball, sizeof ball);
    ball.type = CZ_SHAPE_SPHERE;
    ball.radius = 1;
    cz_body_def bodies[2];
    for (int i = 0; i < 2; i++) {
        cz_body_def_init(&bodies[i], sizeof *bodies);
        bodies[i].pose.position[0] = i;
        ck_assert_ok(cz_shapes_add(world, &ball, 1, sizeof ball, &bodies[i].shape, &error));
    }
    ck_assert_ok(cz_bodies_add(world, bodies, 2, sizeof *bodies, NULL, &error));
    for (int tick = 0; tick < 5; tick++) {
        ck_assert_ok(cz_world_step(world, NULL, &error));
    }
    ck_assert_int_eq(cz_bodies_remove(world, &(cz_id){99}, 1, &error), CZ_ERROR_NOT_FOUND);
    return world;
}

#define WORLD "{world=\"a \\\"b\\\"} \\\\ \xc3\xa9\""

START_TEST(the_metrics_say_what_happened)
{
    cz_process *server = CZ_START("serve", "--listen", CZ_ANY_PORT, "--workers", "0", "--http", "0");
    cz_address address = http_address(server);
    ck_assert_str_eq(cz_test_fetch(&address, "GET /healthz")->body, "ok\n");
    cz_process *worker = cz_cluster_join(server);
    cz_error error;
    cz_service_def def;
    cz_service_def_init(&def, sizeof def);
    def.url = cz_cluster_url(server);
    cz_service *service = NULL;
    ck_assert_ok(cz_service_open(&def, &service, &error));
    cz_world *world = run_world(service, "a \"b\"} \\ \xc3\xa9");

    const cz_fetched *page = cz_test_fetch(&address, "GET /metrics");
    ck_assert(page->status == 200 && strstr(page->text, "text/plain; version=0.0.4"));
    static const struct {
        const char *series;
        double value;
    } expected[] = {
        {"collizone_workers", 1},
        {"collizone_worlds", 1},
        {"collizone_sessions", 1},
        {"collizone_requests_total{kind=\"step\"}", 5},
        {"collizone_requests_total{kind=\"status\"}", 0},
        {"collizone_errors_total{code=\"not_found\"}", 1},
        {"collizone_worker_bodies{worker=\"1\"}", 2},
        {"collizone_worker_pairs{worker=\"1\"}", 1},
        {"collizone_worker_steps_total{worker=\"1\"}", 5},
        {"collizone_worker_draining{worker=\"1\"}", 0},
        {"collizone_world_ticks_total" WORLD "}", 5},
        {"collizone_world_contacts" WORLD "}", 1},
        {"collizone_world_stopped" WORLD "}", 0},
        {"collizone_world_tick_duration_seconds_count" WORLD "}", 5},
        {"collizone_world_tick_duration_seconds_bucket" WORLD ",le=\"+Inf\"}", 5},
    };
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++) {
        double value = sample(page, expected[i].series);
        ck_assert_msg(value == expected[i].value, "%s is %g", expected[i].series, value);
    }
    uint64_t sent = 0;
    uint64_t received = 0;
    cz_service_traffic(service, &sent, &received);
    ck_assert_double_gt(sample(page, "collizone_network_received_bytes_total"), (double)sent);
    ck_assert_double_gt(sample(page, "collizone_network_sent_bytes_total"), (double)received);
    ck_assert_double_gt(sample(page, "collizone_world_tick_duration_seconds_sum" WORLD "}"), 0);
    ck_assert_double_gt(sample(page, "process_resident_memory_bytes"), 1e6);
    assert_documented(page);

    cz_process_stop(worker, SIGKILL);
    cz_cluster_await(server, "dropped the process", 1);
    page = cz_test_fetch(&address, "GET /metrics");
    ck_assert(sample(page, "collizone_world_waiting" WORLD "}") == 1 &&
              sample(page, "collizone_workers") == 0);

    cz_cluster_join(server);
    ck_assert_ok(cz_world_step(world, NULL, &error));
    page = cz_test_fetch(&address, "GET /metrics");
    ck_assert(sample(page, "collizone_world_waiting" WORLD "}") == 0 &&
              sample(page, "collizone_world_recoveries_total" WORLD "}") == 1);
    ck_assert_double_gt(sample(page, "collizone_world_last_recovery_seconds" WORLD "}"), 0);
    cz_world_close(world);
    cz_service_close(service);
    cz_cluster_stop(server);
}
END_TEST

START_TEST(a_worker_process_is_healthy_once_it_has_joined)
{
    cz_test_write("worker.yaml", "join: ipc://service\nhttp: 0\n");
    cz_process *worker = CZ_START("worker", "--config", "worker.yaml");
    cz_address address = http_address(worker);
    const cz_fetched *page = cz_test_fetch(&address, "GET /healthz");
    ck_assert(page->status == 503 && strstr(page->body, "waiting to join ipc://service"));
    ck_assert(sample(cz_test_fetch(&address, "GET /metrics"), "collizone_joined") == 0);

    cz_process *server = cz_cluster_serve("ipc://service", "0");
    cz_cluster_await(worker, "joined", 1);
    ck_assert_int_eq(cz_test_fetch(&address, "GET /healthz")->status, 200);
    page = cz_test_fetch(&address, "GET /metrics");
    ck_assert(sample(page, "collizone_joined") == 1);
    assert_documented(page);
    ck_assert_ptr_null(strstr(cz_test_read(server->err_path), "http"));

    const char *taken = cz_test_format(":%u", address.port);
    ck_assert_exit(CZ_RUN("serve", "--listen", CZ_ANY_PORT, "--http", taken), 1, "the address is in use");
    cz_cluster_stop(worker);
    cz_cluster_stop(server);
}
END_TEST

START_TEST(a_bad_address_is_refused)
{
    static const char *const bad[] = {"localhost", "70000", "127.0.0.1:", "tcp://127.0.0.1:0", ":0/metrics"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        ck_assert_exit(CZ_RUN("serve", "--listen", CZ_ANY_PORT, "--http", bad[i]), 2, "expected HOST:PORT");
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("cluster monitoring");
    TCase *tests = cz_test_case(suite, "monitoring");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    setenv("COLLIZONE_FAILURE_TIMEOUT", "2", 1);
    tcase_add_test(tests, the_metrics_say_what_happened);
    tcase_add_test(tests, a_worker_process_is_healthy_once_it_has_joined);
    tcase_add_test(tests, a_bad_address_is_refused);
    return suite;
}
