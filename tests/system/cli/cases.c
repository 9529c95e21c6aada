/* The hard convex pairs, through collizone query. */
#include <math.h>

#include "tests/system/cli/json_lines.h"

#define CASES "cases/convex-pairs.jsonl"

START_TEST(every_distance_is_within_its_tolerance)
{
    const char *path = CZ_SHARED_DIR "/" CASES;
    cz_process *query = CZ_RUN("query", path, "--workers", "3");
    ck_assert_exit(query, 0, "");
    json_t *answers = cz_json_lines(query->out);
    json_t *cases = cz_json_lines(cz_test_read(path));
    ck_assert_uint_gt(json_array_size(cases), 0);
    ck_assert_uint_eq(json_array_size(answers), json_array_size(cases));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        json_t *answer = json_array_get(answers, i);
        json_t *right = json_array_get(cases, i);
        double miss = fabs(cz_json_number(answer, "distance") - cz_json_number(right, "distance"));
        ck_assert_str_eq(cz_json_text(answer, "name"), cz_json_text(right, "name"));
        ck_assert_msg(miss <= cz_json_number(right, "tolerance") && !json_object_get(answer, "converged"),
                      "%s is off by %g", cz_json_text(right, "name"), miss);
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    cz_test_need_shared(CASES);
    Suite *suite = suite_create("cases");
    tcase_add_test(cz_cli_case(suite), every_distance_is_within_its_tolerance);
    return suite;
}
