/* Two robot arms along their recorded motion, against distances that were computed another way. */
#include "tests/system/cli/json_lines.h"

#define CELL CZ_SHARED_DIR "/data/robot-cell/"

static const char *run_cell(const char *workers)
{
    const char *scene = CELL "scene.yaml";
    const char *motion = CELL "motion.jsonl";
    cz_process *run = CZ_RUN("run", scene, "--motion", motion, "--contacts", "-", "--workers", workers,
                             "--spread", "--fail-on-contact");
    ck_assert_exit(run, 3, "left-hand");
    return run->out;
}

START_TEST(finds_exactly_the_expected_pairs)
{
    const char *text = run_cell("3");
    json_t *lines = cz_json_lines(text);
    json_t *expected = cz_json_lines(cz_test_read(CELL "expected.jsonl"));
    size_t matched = 0;
    for (size_t i = 0; i < json_array_size(lines); i++) {
        json_t *line = json_array_get(lines, i);
        if (strcmp(cz_json_text(line, "event"), "end") != 0) {
            json_t *right = json_array_get(expected, matched++);
            ck_assert_double_eq(cz_json_number(line, "tick"), cz_json_number(right, "tick"));
            ck_assert_double_eq(cz_json_number(line, "a"), cz_json_number(right, "a"));
            ck_assert_double_eq(cz_json_number(line, "b"), cz_json_number(right, "b"));
            ck_assert_double_eq_tol(cz_json_number(line, "distance"), cz_json_number(right, "distance"),
                                    1e-8);
        }
    }
    ck_assert_uint_eq(matched, json_array_size(expected));
    ck_assert_uint_eq(json_array_size(lines) - matched, 19);
    ck_assert(strcmp(run_cell("1"), text) == 0);
}
END_TEST

Suite *cz_test_suite(void)
{
    cz_test_need_shared("data/robot-cell/expected.jsonl");
    Suite *suite = suite_create("robot cell");
    tcase_add_test(cz_cli_case(suite), finds_exactly_the_expected_pairs);
    return suite;
}
