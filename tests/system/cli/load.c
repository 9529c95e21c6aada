/* collizone load, against its own local cluster or a service on a socket in the test's folder. */
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/system/cli/json_lines.h"

#define SMALL "--bodies", "120", "--steps", "6", "--warmup", "2"
#define LOAD(...) CZ_RUN("load", "--connect", url, __VA_ARGS__)

enum {
    POLL_MICROSECONDS = 10 * 1000
};

static const char *url;

static cz_process *start_service(const char *workers)
{
    char folder[1024];
    url = cz_test_format("ipc://%s/socket", getcwd(folder, sizeof folder));
    cz_process *service = CZ_START("serve", "--listen", url, "--workers", workers);
    cz_process_await(service, service->err_path, url);
    return service;
}

static json_t *result_of(const cz_process *load, int status)
{
    ck_assert_exit(load, status, "");
    return json_array_get(cz_json_lines(load->out), 0);
}

static double inner(json_t *result, const char *part, const char *key)
{
    return cz_json_number(json_object_get(result, part), key);
}

static json_t *clean_result_of(const cz_process *load)
{
    json_t *result = result_of(load, 0);
    ck_assert(cz_json_number(result, "errors") == 0 && cz_json_number(result, "mismatches") == 0);
    ck_assert(inner(result, "verified", "contacts") > 0 && inner(result, "verified", "undecided") == 0);
    ck_assert(inner(result, "verified", "ticks") ==
              cz_json_number(result, "warmup") + cz_json_number(result, "steps"));
    return result;
}

static const char *digest_of(const cz_process *load)
{
    return cz_json_text(json_object_get(clean_result_of(load), "verified"), "digest");
}

static json_t *worlds(void)
{
    return json_object_get(result_of(CZ_RUN("world", "list", "--json", "--connect", url), 0), "worlds");
}

static cz_process *start_long_load(void)
{
    cz_process *load = CZ_START("load", "--connect", url, "--bodies", "40", "--warmup", "0", "--steps",
                                "100000", "--rate", "100", "--json");
    while (json_array_size(worlds()) == 0 || cz_json_number(json_array_get(worlds(), 0), "tick") < 2) {
        usleep(POLL_MICROSECONDS);
    }
    return load;
}

START_TEST(a_local_cluster_takes_256_clients)
{
    setenv("COLLIZONE_ADVERTISE", "not for the local cluster", 1);
    json_t *result = clean_result_of(CZ_RUN("load", "--local", "2", "--clients", "256", "--bodies", "300",
                                            "--steps", "4", "--warmup", "1", "--verify", "--json"));
    ck_assert(cz_json_number(result, "ticks") == 4 && cz_json_number(result, "ticks_per_second") > 0);
    ck_assert(inner(result, "totals", "moved") == 4 * 300);
    ck_assert(inner(result, "bytes", "sent") > 4 * 300 * sizeof(double[7]) &&
              inner(result, "bytes", "received") > 0);
    ck_assert(0 < inner(result, "latency_ms", "p50") &&
              inner(result, "latency_ms", "p50") <= inner(result, "latency_ms", "p99") &&
              inner(result, "latency_ms", "p99") <= inner(result, "latency_ms", "max"));
    json_t *workers = json_object_get(result, "workers");
    ck_assert_uint_eq(json_array_size(workers), 2);
    double one = inner(json_array_get(workers, 0), "phases_ms", "bounds");
    double other = inner(json_array_get(workers, 1), "phases_ms", "bounds");
    json_t *phases = json_object_get(result, "phases_ms");
    ck_assert(one > 0 && inner(phases, "bounds", "least") == CZ_MIN(one, other) &&
              inner(phases, "bounds", "greatest") == CZ_MAX(one, other));
}
END_TEST

START_TEST(every_scenario_verifies_and_leaves_no_world)
{
    start_service("2");
    glob_t files;
    ck_assert(glob(CZ_SOURCE_DIR "/config/load/*.yaml", 0, NULL, &files) == 0 && files.gl_pathc >= 5);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *path = files.gl_pathv[i];
        json_t *result =
            clean_result_of(LOAD("--scenario", path, SMALL, "--clients", "2", "--verify", "--json"));
        ck_assert(inner(result, "totals", "added") == (strstr(path, "/churn.yaml") ? 6 * 120 / 20 : 0));
        ck_assert(inner(result, "verified", "questions") ==
                  (strstr(path, "/query-heavy.yaml") ? 8 * 2 * 260 : 0));
    }
    globfree(&files);
    cz_test_write("still.yaml", "{only_changes: true, moving: 0.3, lifetime: 5, dt: 0.1}");
    json_t *result = clean_result_of(LOAD("--scenario", "still.yaml", SMALL, "--verify", "--json"));
    ck_assert_str_eq(cz_json_text(result, "scenario"), "still");
    ck_assert_uint_eq(json_array_size(worlds()), 0);
}
END_TEST

START_TEST(the_world_depends_on_the_seed_and_not_on_the_clients)
{
    start_service("2");
    const char *uniform = CZ_SOURCE_DIR "/config/load/uniform.yaml";
    const char *digest = digest_of(LOAD(SMALL, "--verify", "--json"));
    ck_assert_str_eq(digest,
                     digest_of(LOAD(SMALL, "--verify", "--json", "--clients", "7", "--scenario", uniform)));
    ck_assert_str_ne(digest, digest_of(LOAD(SMALL, "--verify", "--json", "--seed", "0")));
}
END_TEST

START_TEST(an_open_loop_keeps_its_schedule)
{
    start_service("1");
    json_t *paced = result_of(LOAD(SMALL, "--rate", "50", "--json"), 0);
    ck_assert(json_is_null(json_object_get(paced, "mismatches")));
    ck_assert(cz_json_number(paced, "seconds") >= 0.12 && inner(paced, "latency_ms", "min") > 0);
    ck_assert(inner(paced, "client_ms", "late") >= 0);

    /* All six steps are due within 5 µs, so the last one has waited for the whole run. */
    json_t *swamped = result_of(LOAD(SMALL, "--rate", "1e6", "--goal", "1e6", "--json"), 1);
    ck_assert_double_eq_tol(
        inner(swamped, "latency_ms", "max") / (1e3 * cz_json_number(swamped, "seconds") - 0.005), 1, 1e-5);
}
END_TEST

START_TEST(a_search_has_a_table_and_a_page)
{
    start_service("2");
    cz_test_write("s.yaml", "name: <script>é&</script>\n");
    cz_process *load = LOAD("--scenario", "s.yaml", SMALL, "--search", "bodies", "--goal", "1e6", "--up-to",
                            "300", "--report", "r.html");
    ck_assert_exit(load, 0, "240 bodies");
    ck_assert(strstr(load->out, "300 bodies, the search's limit") && strstr(load->out, "Greatest"));
    const char *page = cz_test_read("r.html");
    const char *plots[] = {"Latency by load", "Latency over time", "Histogram of latency",
                           "Phases by worker"};
    for (size_t i = 0; i < CZ_COUNT_OF(plots); i++) {
        ck_assert_ptr_nonnull(strstr(page, cz_test_format("aria-label=\"%s\"", plots[i])));
    }
    ck_assert_ptr_nonnull(strstr(page, "&#60;script&#62;é&#38;"));
    ck_assert(!strstr(page, "<script") && !strstr(page, "http") && !strstr(page, "nan"));

    json_t *search = json_object_get(
        result_of(LOAD(SMALL, "--search", "clients", "--goal", "1e-6", "--json"), 1), "search");
    ck_assert(json_is_null(json_object_get(search, "highest")));
    ck_assert_uint_eq(json_array_size(json_object_get(search, "trials")), 3);
}
END_TEST

START_TEST(an_early_end_leaves_no_world)
{
    start_service("1");
    ck_assert_exit(cz_process_stop(start_long_load(), SIGINT), 128 + SIGINT, "interrupted");
    ck_assert_uint_eq(json_array_size(worlds()), 0);

    cz_process *load = start_long_load();
    ck_assert_exit(
        CZ_RUN("world", "delete", cz_json_text(json_array_get(worlds(), 0), "name"), "--connect", url), 0,
        "");
    json_t *result = result_of(cz_process_wait(load), 1);
    ck_assert(cz_json_number(result, "errors") == 1 && cz_json_number(result, "ticks") >= 1);
}
END_TEST

static size_t find_children(pid_t parent, pid_t *children, size_t most)
{
    glob_t files;
    size_t count = 0;
    ck_assert_int_eq(glob("/proc/[0-9]*/status", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc && count < most; i++) {
        char text[512] = "";
        FILE *file = fopen(files.gl_pathv[i], "r");
        const char *line = file && fread(text, 1, sizeof text - 1, file) ? strstr(text, "\nPPid:") : NULL;
        if (line && strtol(line + strlen("\nPPid:"), NULL, 10) == parent) {
            children[count++] = (pid_t)strtol(files.gl_pathv[i] + strlen("/proc/"), NULL, 10);
        }
        if (file) {
            fclose(file);
        }
    }
    globfree(&files);
    return count;
}

START_TEST(a_local_cluster_dies_with_a_killed_command)
{
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    cz_process *load =
        CZ_START("load", "--local", "2", "--bodies", "40", "--steps", "100000", "--rate", "10");
    pid_t children[3];
    while (find_children(load->pid, children, CZ_COUNT_OF(children)) < CZ_COUNT_OF(children)) {
        usleep(POLL_MICROSECONDS);
    }
    cz_process_stop(load, SIGKILL);
    for (size_t i = 0; i < CZ_COUNT_OF(children); i++) {
        ck_assert_int_eq(waitpid(children[i], NULL, 0), children[i]);
    }
}
END_TEST

START_TEST(bad_flags_are_refused_before_anything_is_dialled)
{
    url = "ipc://nobody";
    ck_assert_exit(LOAD("--clients", "0"), 2, "--clients");
    ck_assert_exit(LOAD("--clients", "9", "--bodies", "8"), 2, "more clients (9) than bodies (8)");
    ck_assert_exit(LOAD("--clients", "1000", "--steps", "1000000"), 2, "past the limit");
    ck_assert_exit(LOAD("--rate", "1e9"), 2, "the rate is");
    ck_assert_exit(LOAD("--local", "1"), 2, "not with --connect");
    ck_assert_exit(LOAD("--search", "bodies"), 2, "needs --goal");
    ck_assert_exit(LOAD("--search", "ticks", "--goal", "1"), 2, "bodies, clients and rate");
    ck_assert_exit(LOAD("--search", "bodies", "--goal", "1", "--up-to", "3"), 2, "nothing to try");
    ck_assert_exit(LOAD("--report", "no/r.html"), 2, "no/r.html");
    ck_assert_exit(cz_shell("ulimit -n 100 && $0 load --connect ipc://nobody --clients 200"), 2, "ulimit -n");

    cz_test_write("old.html", "precious");
    ck_assert_exit(LOAD("--report", "old.html"), 1, "cannot reach");
    ck_assert_str_eq(cz_test_read("old.html"), "precious");
    start_service("0");
    ck_assert_exit(LOAD("--json"), 1, "has no workers");
}
END_TEST

START_TEST(a_bad_scenario_is_refused_by_file_and_line)
{
    const char *cases[][2] = {
        {"seed: 1\ncleints: 3", "s.yaml:2: unknown key \"cleints\""},
        {"seed: 1\nclients: 0", "s.yaml:2: \"clients\" is 0"},
        {"clusters:\n  share: 1.5", "s.yaml:2: \"share\""},
        {"# nothing\n", "s.yaml is empty"},
        {"density: 0", "s.yaml:1: \"density\""},
        {"shapes: []", "s.yaml:1: \"shapes\""},
        {"shapes:\n- {type: plane}", "s.yaml:2: a scenario's shape needs a finite volume"},
        {"shapes:\n- {type: box, size: [1, 1, 0]}", "s.yaml:2: a scenario's shape needs a finite volume"},
        {"shapes:\n- {type: convex, file: a.stl}", "s.yaml:2: a scenario's shape is written in place"},
    };
    url = "ipc://nobody";
    for (size_t i = 0; i < CZ_COUNT_OF(cases); i++) {
        cz_test_write("s.yaml", cases[i][0]);
        ck_assert_exit(LOAD("--scenario", "s.yaml"), 2, cases[i][1]);
    }
    cz_test_write("s.yaml", "seed: 1");
    ck_assert_exit(LOAD("--scenario", "s.yaml", "--report", "s.yaml"), 2, "overwrite");
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("cli_load");
    TCase *tests = cz_cli_case(suite);
    tcase_add_test(tests, a_local_cluster_takes_256_clients);
    tcase_add_test(tests, every_scenario_verifies_and_leaves_no_world);
    tcase_add_test(tests, the_world_depends_on_the_seed_and_not_on_the_clients);
    tcase_add_test(tests, an_open_loop_keeps_its_schedule);
    tcase_add_test(tests, a_search_has_a_table_and_a_page);
    tcase_add_test(tests, an_early_end_leaves_no_world);
    tcase_add_test(tests, a_local_cluster_dies_with_a_killed_command);
    tcase_add_test(tests, bad_flags_are_refused_before_anything_is_dialled);
    tcase_add_test(tests, a_bad_scenario_is_refused_by_file_and_line);
    return suite;
}
