/* collizone run with cavities, and their bundled scenes. */
#include "tests/system/cli/json_lines.h"

#define ROOM "bodies:\n- {name: room, shape: {type: cavity, grid: [1, 1, 1], size: [2, 2, 2]}}\n"

static const char *const scenes[] = {"catheter", "column", "soft-cubes"};

static const char *run_bundled(size_t index, const char *workers)
{
    cz_process *run =
        CZ_RUN("run", cz_test_format("%s/config/scenes/%s.yaml", CZ_SOURCE_DIR, scenes[index]), "--steps",
               index ? "60" : "150", "--workers", workers, "--spread", "--poses", "p");
    ck_assert_exit(run, 0, "");
    ck_assert_ptr_null(strstr(run->err, "warning"));
    ck_assert_ptr_nonnull(strstr(run->out, "mobiles met a wall"));
    return cz_test_format("%s%s", run->out, cz_test_read("p"));
}

START_TEST(a_bundled_scene_is_the_same_on_any_workers)
{
    ck_assert(strcmp(run_bundled(_i, "1"), run_bundled(_i, "3")) == 0);
}
END_TEST

START_TEST(a_motion_gives_a_mobile_its_targets)
{
    cz_test_write(
        "s.yaml", ROOM
        "- {name: tip, friction: 0, shape: {type: cloud, vertices: [[0, 0, 0]]}, inside: {cavity: room}}");
    cz_test_write("m", "{\"tick\": 1, \"name\": \"tip\", \"vertices\": [[0.5, 0.25, 3]]}\n");
    cz_process *run = CZ_RUN("run", "s.yaml", "--motion", "m", "--poses", "p", "--json");
    ck_assert_exit(run, 0, "");
    ck_assert_ptr_nonnull(strstr(run->out, "\"mobiles\":{\"touches\":1,\"snags\":0}"));
    ck_assert_ptr_nonnull(strstr(cz_test_read("p"), "[[0.5,0.25,0.99999999"));
}
END_TEST

START_TEST(what_the_workers_refuse_ends_the_run_with_the_place)
{
    cz_test_write("s.yaml",
                  ROOM "- {shape: {type: cloud, vertices: [[0, 0, 0], [0, 0, 7]]}, inside: {cavity: room}}");
    ck_assert_exit(CZ_RUN("run", "s.yaml"), 2,
                   "tick 0: body 2: vertex 1, at (0, 0, 7) in the cavity, is in a wall");
    cz_test_write("s.yaml", "bodies:\n- shape: {type: cavity, grid: [1, 1, 1], size: [2, 2, 2]}\n  waves: "
                            "[{period: 0.4, swell: [0, 0, 2]}]");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--steps", "40"), 2,
                   "tick 26: body 1: cell 0, near (0, 0, 0), would be inverted");
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("cavities");
    TCase *tests = cz_cli_case(suite);
    tcase_add_loop_test(tests, a_bundled_scene_is_the_same_on_any_workers, 0, CZ_COUNT_OF(scenes));
    tcase_add_test(tests, a_motion_gives_a_mobile_its_targets);
    tcase_add_test(tests, what_the_workers_refuse_ends_the_run_with_the_place);
    return suite;
}
