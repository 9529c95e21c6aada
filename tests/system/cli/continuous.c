/* collizone sweep, and scenes with continuous bodies. */
#include <unistd.h>

#include "tests/system/cli/json_lines.h"

#define TRIANGLE "[-1, -1, 0], [1, -1, 0], [0, 1, 0]"
#define SHEET "{type: mesh, vertices: [" TRIANGLE "], triangles: [[0, 1, 2]]}"

/* A vertex comes down from z = 1 on a triangle. */
static const char *drop(const char *name, const char *z, const char *more)
{
    return cz_test_format("{\"name\": \"%s\", \"kind\": \"vertex-triangle\", \"start\": [[0, 0, 1], " TRIANGLE
                          "], \"end\": [[0, 0, %s], " TRIANGLE "]%s}\n",
                          name, z, more);
}

START_TEST(sweep_answers_in_order_here_or_through_a_service)
{
    cz_test_write("q", cz_test_format("%s%s%s%s%s%s%s", drop("through", "-3", ", \"hit\": false"),
                                      drop("short", "0.5", ""), drop("thick", "0", ", \"thickness\": 0.5"),
                                      drop("nan", "NaN", ""), drop("five", "0], [0, 0, 0", ""),
                                      drop("far", "1e16", ""), "{\"name\": \"odd\", \"kind\": \"edge\"}\n"));
    cz_process *sweep = CZ_RUN("sweep", "q");
    ck_assert_exit(sweep, 2, "q:4: ");
    static const char *const expected[][2] = {
        {"through", ""},      {"short", ""},           {"thick", ""},       {"nan", "NaN"},
        {"five", "5 points"}, {"far", "q:6: the end"}, {"odd", "edge-edge"}};
    json_t *lines = cz_json_lines(sweep->out);
    ck_assert_uint_eq(json_array_size(lines), CZ_COUNT_OF(expected));
    for (size_t i = 0; i < CZ_COUNT_OF(expected); i++) {
        json_t *line = json_array_get(lines, i);
        ck_assert_str_eq(cz_json_text(line, "name"), expected[i][0]);
        ck_assert_ptr_nonnull(strstr(cz_json_text(line, "error"), expected[i][1]));
        ck_assert(json_is_true(json_object_get(line, "hit")) == (i == 0 || i == 2));
    }
    ck_assert_double_eq_tol(cz_json_number(json_array_get(lines, 0), "time"), 0.25, 1e-12);
    ck_assert(cz_json_item(json_array_get(lines, 0), "normal", 2) == -1);
    ck_assert(json_is_null(json_object_get(json_array_get(lines, 1), "time")));
    ck_assert_double_eq_tol(cz_json_number(json_array_get(lines, 2), "time"), 0.5, 1e-8);

    char folder[1024];
    const char *url = cz_test_format("ipc://%s/socket", getcwd(folder, sizeof folder));
    cz_process *service = CZ_START("serve", "--listen", url, "--workers", "2");
    cz_process_await(service, service->err_path, url);
    ck_assert_str_eq(CZ_RUN("sweep", "q", "--connect", url)->out, sweep->out);
}
END_TEST

static void write_range(const char *world, const char *bullet)
{
    cz_test_write("s.yaml",
                  cz_test_format("world: {steps: 4%s}\nbodies:\n- {motion: static, shape: " SHEET "}\n"
                                 "- {shape: {type: sphere, radius: 0.01}, position: [0, 0, 12.51], "
                                 "velocity: [0, 0, -1000]%s}\n",
                                 world, bullet));
}

START_TEST(a_bullet_through_a_sheet_has_its_time_and_fails_the_verdict)
{
    write_range("", "");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--fail-on-contact"), 0, "");
    write_range(_i ? ", continuous: true" : "", _i ? "" : ", continuous: true");
    cz_process *run = CZ_RUN("run", "s.yaml", "--fail-on-contact", "--contacts", "-");
    ck_assert_exit(run, 3, "");
    json_t *lines = cz_json_lines(run->out);
    json_t *hit = json_array_get(lines, 0);
    ck_assert(json_array_size(lines) == 2 && cz_json_number(hit, "tick") == 2);
    ck_assert_double_eq_tol(cz_json_number(hit, "time"), 0.0125, 1e-11);
    ck_assert(json_is_true(json_object_get(hit, "swept")) && cz_json_item(hit, "normal", 2) > 0.999999);
    ck_assert_str_eq(cz_json_text(json_array_get(lines, 1), "event"), "end");

    write_range(_i ? ", clock: autonomous, continuous: true" : ", clock: autonomous", ", continuous: true");
    ck_assert_exit(CZ_RUN("run", "s.yaml"), 2, _i ? "s.yaml:1: a world cannot" : "s.yaml:4: a body cannot");
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("continuous");
    TCase *tests = cz_cli_case(suite);
    tcase_add_test(tests, sweep_answers_in_order_here_or_through_a_service);
    tcase_add_loop_test(tests, a_bullet_through_a_sheet_has_its_time_and_fails_the_verdict, 0, 2);
    return suite;
}
