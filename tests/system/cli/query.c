/* collizone query, embedded. */
#include <stdio.h>

#include "tests/system/cli/json_lines.h"

#define BALL "\"shape\": {\"type\": \"sphere\", \"radius\": 1}"
#define PLANE "{\"shape\": {\"type\": \"plane\"}}"

static const char *balls(const char *name, const char *x)
{
    return cz_test_format("{\"name\": \"%s\", \"note\": [], \"a\": {" BALL "}, \"b\": {" BALL
                          ", \"position\": [%s, 0, 0]}}\n",
                          name, x);
}

START_TEST(a_bad_line_gets_an_error_in_its_place)
{
    cz_test_write("q", cz_test_format("%s%snot json\n\n{\"name\": \"planes\", \"a\": " PLANE ", \"b\": " PLANE
                                      "}\n"
                                      "{\"name\": \"half\", \"a\": " PLANE "}\n%s",
                                      balls("apart", "5"), balls("nan", "NaN"), balls("a\\n\\\"b", "1.5")));
    cz_process *query = CZ_RUN("query", "q");
    ck_assert_exit(query, 2, "q:2: ");
    static const char *const expected[][2] = {{"apart", ""},       {"nan", "NaN"},      {"", "q:3: "},
                                              {"planes", "q:5: "}, {"half", "missing"}, {"a\n\"b", ""}};
    json_t *lines = cz_json_lines(query->out);
    ck_assert_uint_eq(json_array_size(lines), CZ_COUNT_OF(expected));
    for (size_t i = 0; i < CZ_COUNT_OF(expected); i++) {
        ck_assert_str_eq(cz_json_text(json_array_get(lines, i), "name"), expected[i][0]);
        ck_assert_ptr_nonnull(strstr(cz_json_text(json_array_get(lines, i), "error"), expected[i][1]));
    }
    json_t *apart = json_array_get(lines, 0);
    ck_assert(cz_json_number(apart, "distance") == 3 && cz_json_item(apart, "normal", 0) == 1);
    ck_assert(cz_json_item(apart, "point_a", 0) == 1 && cz_json_item(apart, "point_b", 0) == 4);
    ck_assert(cz_json_number(json_array_get(lines, 5), "distance") == -0.5);
}
END_TEST

START_TEST(an_error_has_the_name_of_the_line_and_not_of_a_body)
{
    cz_test_write("q",
                  "{\"kind\": \"name\", \"a\": {\"name\": \"arm \\\"}\", \"x\": NaN}, \"name\" : \"pair\"}\n"
                  "{\"a\": {\"name\": \"arm\"}}\n");
    json_t *lines = cz_json_lines(CZ_RUN("query", "q")->out);
    ck_assert_str_eq(cz_json_text(json_array_get(lines, 0), "name"), "pair");
    ck_assert(json_is_null(json_object_get(json_array_get(lines, 1), "name")));
}
END_TEST

START_TEST(a_pose_under_another_name_is_not_ignored)
{
    cz_test_write("q", "{\"a\": {" BALL "}, \"b\": {" BALL ", \"translation\": [5, 0, 0]}}\n");
    ck_assert_exit(CZ_RUN("query", "q"), 2, "did you mean \"position\"?");
}
END_TEST

START_TEST(answers_each_line_of_a_pipe_before_the_next)
{
    cz_process *query = CZ_START("query", "-");
    dprintf(query->input, "%s\n{\"name\": ", balls("first", "5"));
    cz_process_await(query, query->out_path, "first");
    dprintf(query->input, "%s", balls("second", "6") + strlen("{\"name\": "));
    cz_process_await(query, query->out_path, "second");
    ck_assert_exit(cz_process_wait(query), 0, "");
}
END_TEST

START_TEST(keeps_the_order_over_batches_and_workers)
{
    FILE *file = fopen("q", "w");
    ck_assert_ptr_nonnull(file);
    for (int i = 0; i < 10000; i++) {
        fputs(balls("x", cz_test_format("%d", i + 2)), file);
    }
    fclose(file);
    json_t *lines = cz_json_lines(CZ_RUN("query", "q", "--workers", "3")->out);
    ck_assert_uint_eq(json_array_size(lines), 10000);
    for (size_t i = 0; i < 10000; i++) {
        ck_assert_double_eq_tol(cz_json_number(json_array_get(lines, i), "distance"), (double)i, 1e-9);
    }
}
END_TEST

START_TEST(files_that_cannot_be_used)
{
    cz_test_write("q", balls("x", "3"));
    ck_assert_exit(CZ_RUN("query", "gone"), 2, "cannot read gone");
    ck_assert_exit(CZ_RUN("query", "."), 2, "Is a directory");
    ck_assert_exit(cz_shell("\"$0\" query q >> q"), 2, "would overwrite");
    ck_assert_exit(cz_shell("\"$0\" query q > /dev/full"), 1, "No space left");
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("query");
    TCase *tests = cz_cli_case(suite);
    tcase_add_test(tests, a_bad_line_gets_an_error_in_its_place);
    tcase_add_test(tests, an_error_has_the_name_of_the_line_and_not_of_a_body);
    tcase_add_test(tests, a_pose_under_another_name_is_not_ignored);
    tcase_add_test(tests, answers_each_line_of_a_pipe_before_the_next);
    tcase_add_test(tests, keeps_the_order_over_batches_and_workers);
    tcase_add_test(tests, files_that_cannot_be_used);
    return suite;
}
