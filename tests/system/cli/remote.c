/* The client commands against a service on a socket in the test's folder. */
#include <signal.h>
#include <unistd.h>

#include "proto/limits.h"
#include "tests/system/cli/json_lines.h"

#define BALL "shape: {type: sphere, radius: 1}"
#define CLIENT(...) CZ_RUN(__VA_ARGS__, "--connect", url)

static const char *url;
static cz_process *service;

static void start_service(void)
{
    char folder[1024];
    url = cz_test_format("ipc://%s/socket", getcwd(folder, sizeof folder));
    service = CZ_START("serve", "--listen", url, "--workers", "2");
    cz_process_await(service, service->err_path, url);
    cz_test_write("s.yaml",
                  "bodies:\n- {name: left, " BALL "}\n- {name: right, " BALL ", position: [1, 0, 0]}\n");
}

static json_t *worlds(void)
{
    cz_process *status = CLIENT("status", "--json");
    ck_assert_exit(status, 0, "");
    return json_object_get(json_array_get(cz_json_lines(status->out), 0), "worlds");
}

START_TEST(a_world_goes_unless_it_is_kept)
{
    ck_assert_str_eq(CLIENT("run", "s.yaml", "--contacts", "-")->out,
                     CZ_RUN("run", "s.yaml", "--contacts", "-")->out);
    ck_assert_uint_eq(json_array_size(worlds()), 0);
    ck_assert_exit(CLIENT("run", "s.yaml", "--keep", "--steps", "3"), 0, "");
    json_t *kept = json_array_get(worlds(), 0);
    ck_assert_str_eq(cz_json_text(kept, "name"), "s");
    ck_assert(cz_json_number(kept, "tick") == 3 && cz_json_number(kept, "bodies") == 2);

    cz_test_write("old", "precious");
    ck_assert_exit(CLIENT("run", "s.yaml", "--keep", "--contacts", "old"), 2, "\"s\"");
    ck_assert_str_eq(cz_test_read("old"), "precious");
    ck_assert_ptr_nonnull(strstr(CLIENT("world", "list")->out, "\ns "));
    ck_assert_exit(CLIENT("world", "delete", "s"), 0, "");
    ck_assert_exit(CLIENT("world", "delete", "s"), 2, "\"s\"");
    ck_assert_uint_eq(json_array_size(worlds()), 0);
}
END_TEST

START_TEST(a_watcher_prints_what_the_driver_gets_until_the_world_is_deleted)
{
    cz_test_write("g.yaml", "bodies:\n- {" BALL ", position: [9, 0, 0], velocity: [-1, 0, 0]}\n");
    ck_assert_exit(CLIENT("watch", "s"), 2, "no world \"s\"");
    ck_assert_exit(CLIENT("run", "s.yaml", "--keep", "--steps", "0"), 0, "");
    cz_process *watcher = CZ_START("watch", "s", "--connect", url);
    cz_process_await(watcher, watcher->err_path, "watching");
    ck_assert_exit(CLIENT("run", "g.yaml", "--join", "--world", "s", "--steps", "900", "--contacts", "c"), 0,
                   "");
    cz_process *changes = CZ_START("watch", "s", "--from", "100", "--changes", "--connect", url);
    cz_process_await(changes, changes->err_path, "watching");
    ck_assert_exit(CLIENT("world", "delete", "s"), 0, "");
    ck_assert_exit(cz_process_wait(watcher), 0, "");
    ck_assert(strcmp(watcher->out, cz_test_read("c")) == 0);
    ck_assert_exit(cz_process_wait(changes), 0, "");
    json_t *lines = cz_json_lines(changes->out);
    ck_assert_uint_eq(json_array_size(lines), 3); /* the pair that lasts, and then the guest meets each */
    ck_assert(cz_json_number(json_array_get(lines, 0), "tick") == 100);
    ck_assert_str_eq(cz_json_text(json_array_get(lines, 2), "event"), "begin");
}
END_TEST

START_TEST(a_realtime_world_goes_on_by_itself)
{
    cz_test_write("r.yaml", "world: {clock: realtime, dt: 0.002}\nbodies:\n- {" BALL "}\n- {" BALL "}\n");
    ck_assert_exit(CLIENT("run", "r.yaml", "--keep", "--steps", "3"), 0, "");
    cz_process *watcher = CZ_START("watch", "r", "--from", "50", "--connect", url);
    cz_process_await(watcher, watcher->out_path, "{\"tick\":60,");
    ck_assert_int_eq(cz_process_stop(watcher, SIGINT)->status, 128 + SIGINT);
}
END_TEST

START_TEST(a_run_that_misses_ticks_gives_no_verdict)
{
    cz_test_write("r.yaml", "world: {clock: realtime, dt: 1e-6}\nbodies:\n- {" BALL "}\n- {" BALL "}\n");
    cz_process *run =
        CZ_START("run", "r.yaml", "--keep", "--steps", "99999999", "--contacts", "-", "--connect", url);
    cz_process_await(run, run->out_path, "persist");
    cz_process_freeze(run);
    double stopped_at = cz_json_number(json_array_get(worlds(), 0), "tick");
    const char *later = cz_test_format("%.0f", stopped_at + 2 + CZ_MAX_HISTORY_TICKS);
    cz_process *watcher = CZ_START("watch", "r", "--from", later, "--connect", url);
    cz_process_await(watcher, watcher->out_path, "persist");
    ck_assert_exit(cz_process_stop(run, SIGCONT), 1, "fell behind the realtime world");
}
END_TEST

START_TEST(a_guest_whose_ids_are_taken_gets_others)
{
    cz_test_write("g.yaml", "bodies:\n- {id: 1, name: guest, " BALL ", position: [9, 0, 0]}\n");
    cz_test_write("m", "{\"tick\": 0, \"id\": 1, \"position\": [-1.5, 0, 0]}\n");
    ck_assert_exit(CLIENT("run", "s.yaml", "--keep"), 0, "");
    cz_process *guest = CLIENT("run", "g.yaml", "--join", "--world", "s", "--motion", "m", "--json");
    ck_assert_exit(guest, 0, "");
    ck_assert_ptr_nonnull(strstr(guest->out, "\"a\":1,\"b\":3,\"names\":[\"left\",\"guest\"]"));
}
END_TEST

START_TEST(a_guest_meets_the_worlds_bodies_by_name)
{
    cz_test_write("g.yaml", "bodies:\n- {name: guest, " BALL ", position: [9, 0, 0]}\n");
    cz_test_write("m", "{\"tick\": 1, \"id\": 1, \"position\": [-1.5, 0, 0]}\n");
    ck_assert_exit(CLIENT("run", "g.yaml", "--join", "--world", "s"), 2, "\"s\"");
    ck_assert_exit(CLIENT("run", "s.yaml", "--keep"), 0, "");
    cz_process *guest = CLIENT("run", "g.yaml", "--join", "--world", "s", "--motion", "m", "--json");
    ck_assert_exit(guest, 0, "");
    ck_assert_ptr_nonnull(
        strstr(guest->out, "\"a\":1,\"b\":3,\"names\":[\"left\",\"guest\"],\"first_tick\":2"));
    ck_assert_exit(CLIENT("run", "s.yaml", "--join"), 2, "s.yaml:2: ");
}
END_TEST

START_TEST(no_world_is_left_by_a_run_that_ends_early)
{
    static const int signals[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < CZ_COUNT_OF(signals); i++) {
        cz_process *run = CZ_START("run", "s.yaml", "--steps", "1e9", "--contacts", "-", "--connect", url);
        cz_process_await(run, run->out_path, "persist");
        ck_assert_exit(cz_process_stop(run, signals[i]), 128 + signals[i], "interrupted");
        ck_assert_uint_eq(json_array_size(worlds()), 0);
    }
    ck_assert_exit(CLIENT("run", "s.yaml", "--contacts", "/dev/full"), 1, "No space left");
    cz_test_write("two.yaml", "world: {drivers: 2}\nbodies: []\n");
    ck_assert_exit(CLIENT("run", "two.yaml", "--timeout", "2"), 1, "another driver");
    ck_assert_uint_eq(json_array_size(worlds()), 0);
}
END_TEST

START_TEST(a_frozen_service_does_not_hold_an_interrupted_run)
{
    cz_process *run =
        CZ_START("run", "s.yaml", "--steps", "1e9", "--contacts", "-", "--timeout", "1e6", "--connect", url);
    cz_process_await(run, run->out_path, "persist");
    cz_process_freeze(service);
    ck_assert_exit(cz_process_stop(run, SIGTERM), 128 + SIGTERM, "interrupted");
    ck_assert_str_eq(run->out + strlen(run->out) - 2, "}\n");
}
END_TEST

START_TEST(no_server_at_the_address)
{
    url = cz_test_format("%s-of-nobody", url);
    ck_assert_exit(CLIENT("status", "--timeout", "1"), 1, url);
    ck_assert_exit(CLIENT("run", "s.yaml", "--contacts", "new", "--timeout", "1"), 1, url);
    ck_assert_int_ne(access("new", F_OK), 0);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("remote");
    TCase *tests = cz_cli_case(suite);
    tcase_add_checked_fixture(tests, start_service, NULL);
    tcase_add_test(tests, a_world_goes_unless_it_is_kept);
    tcase_add_test(tests, a_watcher_prints_what_the_driver_gets_until_the_world_is_deleted);
    tcase_add_test(tests, a_realtime_world_goes_on_by_itself);
    tcase_add_test(tests, a_run_that_misses_ticks_gives_no_verdict);
    tcase_add_test(tests, a_guest_whose_ids_are_taken_gets_others);
    tcase_add_test(tests, a_guest_meets_the_worlds_bodies_by_name);
    tcase_add_test(tests, no_world_is_left_by_a_run_that_ends_early);
    tcase_add_test(tests, a_frozen_service_does_not_hold_an_interrupted_run);
    tcase_add_test(tests, no_server_at_the_address);
    return suite;
}
