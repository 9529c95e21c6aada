/* collizone run, embedded. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/system/cli/json_lines.h"

#define BALL "shape: {type: sphere, radius: 1}"

/* Over the ticks the gap is 0.5, 0.25, 0, -0.25 and -0.5. */
static void write_drop(void)
{
    cz_test_write("s.yaml",
                  "world: {dt: 0.25, steps: 5, margin: 0.3}\n"
                  "bodies:\n"
                  "- {name: floor, motion: static, shape: {type: plane}}\n"
                  "- {name: 'b\"\\\xc3\xa4ll', " BALL ", position: [0, 0, 1.5], velocity: [0, 0, -1]}\n");
}

START_TEST(writes_contacts_poses_and_a_summary)
{
    write_drop();
    cz_process *run = CZ_RUN("run", "s.yaml", "--contacts", "c", "--poses", "p", "--json");
    ck_assert_exit(run, 0, "");
    ck_assert_str_eq(run->err, "");
    json_t *contacts = cz_json_lines(cz_test_read("c"));
    ck_assert_uint_eq(json_array_size(contacts), 4);
    for (size_t i = 0; i < 4; i++) {
        json_t *line = json_array_get(contacts, i);
        json_t *point = json_array_get(json_object_get(line, "points"), 0);
        ck_assert_double_eq(cz_json_number(line, "tick"), (double)i + 1);
        ck_assert_str_eq(cz_json_text(line, "event"), i ? "persist" : "begin");
        ck_assert_double_eq(cz_json_number(line, "distance"), 0.25 - 0.25 * (double)i);
        ck_assert_double_eq(cz_json_item(line, "normal", 2), 1);
        ck_assert_double_eq(cz_json_item(point, "b", 2), 0.25 - 0.25 * (double)i);
    }
    json_t *pose = json_array_get(cz_json_lines(cz_test_read("p")), 1);
    ck_assert_str_eq(cz_json_text(pose, "name"), "b\"\\\xc3\xa4ll");
    ck_assert(cz_json_number(pose, "tick") == 5 && cz_json_item(pose, "position", 2) == 0.25);

    json_t *summary = json_array_get(cz_json_lines(run->out), 0);
    json_t *pair = json_array_get(json_object_get(summary, "pairs"), 0);
    ck_assert(cz_json_number(summary, "ticks") == 5);
    ck_assert(cz_json_number(json_object_get(summary, "least"), "tick") == 4);
    ck_assert(cz_json_number(pair, "first_tick") == 1 && cz_json_number(pair, "first_overlap_tick") == 3);
    ck_assert(cz_json_number(pair, "least_distance") == -0.5);

    const char *words = CZ_RUN("run", "s.yaml")->out;
    ck_assert_msg(strstr(words, "3  0.75 s  floor  hit  b\"\\\xc3\xa4ll") && strstr(words, "500 mm  deep"),
                  "%s", words);
}
END_TEST

START_TEST(numbers_read_back_to_the_same_double)
{
    cz_test_write("s.yaml",
                  "bodies: [{" BALL ", position: [0.30000000000000004, 5e-324, -123456789012345.67]}]");
    json_t *pose = json_array_get(cz_json_lines(CZ_RUN("run", "s.yaml", "--poses", "-")->out), 0);
    ck_assert(cz_json_item(pose, "position", 0) == 0.1 + 0.2 && cz_json_item(pose, "position", 1) == 5e-324);
    ck_assert(cz_json_item(pose, "position", 2) == -123456789012345.67);
}
END_TEST

START_TEST(verdicts)
{
    write_drop();
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--steps", "3", "--fail-on-contact"), 0, "");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--steps", "4", "--fail-on-contact"), 3, "");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--steps", "1", "--clearance", "0.5"), 0, "");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--steps", "1", "--clearance", "0.51"), 3, "");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--steps", "2", "--clearance", "0.1"), 0, "");
    cz_process *run = CZ_RUN("run", "s.yaml", "--clearance", "1", "--contacts", "-");
    ck_assert_exit(run, 3, "FAILED: 1 pair came closer than 1 m");
    ck_assert_uint_eq(json_array_size(cz_json_lines(run->out)), 5);
}
END_TEST

START_TEST(motion_comes_from_a_pipe_and_sets_the_steps)
{
    write_drop();
    cz_test_write("m", "{\"tick\": 2, \"id\": 2, \"position\": [0, 0, 9]}\n");
    cz_process *run = cz_shell("cat m | \"$0\" run s.yaml --motion - --contacts -");
    ck_assert_exit(run, 0, "3 ticks");
    ck_assert_ptr_nonnull(strstr(run->out, "}\n{\"tick\":2,\"a\":1,\"b\":2,\"event\":\"end\"}\n"));
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--motion", "-"), 0,
                   "warning: standard input has no motion lines");
}
END_TEST

START_TEST(files_as_people_save_them_read_like_clean_ones)
{
    cz_test_write("clean.yaml", "world: {margin: 0.001}\nbodies:\n- {name: \xe7\x90\x83, " BALL "}\n"
                                "- {" BALL ", position: [0, 0, 5]}\n");
    cz_test_write("clean", "{\"tick\":1,\"name\":\"\xe7\x90\x83\",\"position\":[0,0,3.5]}\n");
    cz_test_write("saved.yaml", "\xef\xbb\xbf---\r\nworld:\r\n  margin: 1e-3 # m\r\n\r\nbodies:\r\n"
                                "- {<<: &ball {" BALL "}, name: \"\\u7403\"}\r\n"
                                "- <<: *ball\r\n  position: [0., -0, 5E0]");
    cz_test_write("saved", "\xef\xbb\xbf\r\n { \"position\": [0, 0, 35e-1], \"name\": \"\\u7403\", "
                           "\"tick\": 1.0 } \r\n\r\n");
    cz_process *clean = CZ_RUN("run", "clean.yaml", "--motion", "clean", "--contacts", "-");
    cz_process *saved = CZ_RUN("run", "saved.yaml", "--motion", "saved", "--contacts", "-");
    json_t *lines = cz_json_lines(clean->out);
    ck_assert(cz_json_number(json_array_get(lines, 0), "distance") == -0.5);
    ck_assert(json_equal(lines, cz_json_lines(saved->out)));
}
END_TEST

START_TEST(a_quaternion_typed_to_a_few_digits_is_normalised)
{
    cz_test_write("s.yaml", "bodies:\n- {motion: static, shape: {type: plane}}\n"
                            "- {shape: {type: box, size: [1, 4, 1]}, orientation: [0.707, 0, 0, 0.707]}\n");
    json_t *line = json_array_get(cz_json_lines(CZ_RUN("run", "s.yaml", "--contacts", "-")->out), 0);
    ck_assert_double_eq_tol(cz_json_number(line, "distance"), -2, 1e-12);
}
END_TEST

static const struct {
    const char *body, *motion, *words;
} bad_inputs[] = {
    {BALL ", position: [.nan, 0, 0]", "", "s.yaml:3: \"position\" has a NaN"},
    {BALL ", orientation: [0, 0, 0, 0]", "", "s.yaml:3: the orientation is a zero quaternion"},
    {"shape: {type: box, size: [1, -1, 1]}", "", "s.yaml:3: a box's size is negative"},
    {"shape: {type: torus}", "", "s.yaml:3: unknown type \"torus\""},
    {"shape: torus", "", "s.yaml:3: unknown shape \"torus\""},
    {BALL ", id: 1", "", "s.yaml:3: duplicate id 1"},
    {"shape: {type: convex, file: cut.ply}", "", "s.yaml:3: cut.ply: cut off"},
    {BALL ", positon: [0, 0, 0]", "", "did you mean \"position\"?"},
    {BALL ", \"\\e[2J\": 1", "", "unknown key \"?[2J\""},
    {BALL, "{\"tick\": 0, \"id\": 1}\n{\"tick\": 900, \"id\": 1, \"position\": [NaN, 0, 0]}", "m:2: "},
};

START_TEST(bad_input_changes_nothing)
{
    cz_test_write("cut.ply", "ply\nformat ascii 1.0\nelement vertex 3\nproperty fl");
    cz_test_write("s.yaml", cz_test_format("bodies:\n- {id: 1, " BALL "}\n- {%s}\n", bad_inputs[_i].body));
    cz_test_write("m", bad_inputs[_i].motion);
    cz_test_write("old", "precious");
    cz_process *run = CZ_RUN("run", "s.yaml", "--motion", "m", "--contacts", "old", "--poses", "new");
    ck_assert_exit(run, 2, bad_inputs[_i].words);
    ck_assert_str_eq(run->out, "");
    ck_assert_str_eq(cz_test_read("old"), "precious");
    ck_assert_int_ne(access("new", F_OK), 0);
}
END_TEST

START_TEST(an_output_never_overwrites_an_input)
{
    write_drop();
    const char *scene = cz_test_read("s.yaml");
    cz_test_write("m", "\n");
    ck_assert_int_eq(symlink("s.yaml", "link"), 0);
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--contacts", "link"), 2, "would overwrite the input s.yaml");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--motion", "m", "--poses", "./m"), 2, "would overwrite");
    ck_assert_exit(cz_shell("\"$0\" run s.yaml --motion - --poses m < m"), 2, "would overwrite");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--contacts", "x", "--poses", "./x"), 2, "the same file");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--contacts", "m", "--poses", "no/p"), 2, "cannot write no/p");
    ck_assert_str_eq(cz_test_read("s.yaml"), scene);
    ck_assert_str_eq(cz_test_read("m"), "\n");
    ck_assert_int_ne(access("x", F_OK), 0);
}
END_TEST

START_TEST(usage)
{
    ck_assert_str_eq(CZ_RUN("--version")->out, "collizone " CZ_VERSION_TEXT "\n");
    ck_assert_ptr_nonnull(strstr(CZ_RUN("--help")->out, "query"));
    ck_assert_ptr_nonnull(strstr(CZ_RUN("run", "--help")->out, "--fail-on-contact"));
    ck_assert_exit(CZ_RUN("rnu"), 2, "did you mean \"run\"?");
    ck_assert_exit(CZ_RUN("run"), 2, "needs SCENE");
    ck_assert_exit(CZ_RUN("run", "gone.yaml"), 2, "cannot read gone.yaml");
    ck_assert_exit(CZ_RUN("run", "s", "t"), 2, "unexpected argument");
    ck_assert_exit(CZ_RUN("run", "s", "--setps=1"), 2, "did you mean --steps?");
    ck_assert_exit(CZ_RUN("run", "s", "--steps", "-1"), 2, "whole number");
    ck_assert_exit(CZ_RUN("run", "s", "--workers", "0"), 2, "from 1");
    ck_assert_exit(CZ_RUN("run", "s", "--clearance", "5mm"), 2, "no unit");
    ck_assert_exit(CZ_RUN("run", "s", "--contacts", "--json"), 2, "needs a value");
    ck_assert_exit(CZ_RUN("run", "s", "--keep"), 2, "needs --connect");
}
END_TEST

START_TEST(failures_while_running_are_reported)
{
    write_drop();
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--contacts", "/dev/full"), 1, "No space left");
    ck_assert_exit(cz_shell("\"$0\" run s.yaml > /dev/full"), 1, "No space left");
    ck_assert_exit(cz_shell("(\"$0\" run s.yaml --steps 1e9 --contacts -; echo exit $? >&2) | head -n 1"), 0,
                   "Broken pipe\nexit 1");
    cz_process *run = CZ_START("run", "s.yaml", "--steps", "1e9", "--contacts", "c");
    cz_process_await(run, "c", "persist");
    ck_assert_exit(cz_process_stop(run, SIGINT), 128 + SIGINT, "interrupted after");
    ck_assert_uint_gt(json_array_size(cz_json_lines(cz_test_read("c"))), 1);
}
END_TEST

static const char *run_carousel(const char *workers, const char *zone_size)
{
    const char *scene = CZ_SOURCE_DIR "/config/scenes/carousel.yaml";
    cz_process *run = CZ_RUN("run", scene, "--workers", workers, "--zone-size", zone_size, "--spread",
                             "--contacts", "c", "--poses", "p");
    ck_assert_exit(run, 0, cz_test_format("Ran on %s worker", workers));
    return cz_test_format("%s%s%s", run->out, cz_test_read("c"), cz_test_read("p"));
}

START_TEST(one_answer)
{
    static const char *const setups[][2] = {{"2", "2"}, {"3", "0.5"}, {"7", "2"}, {"3", "50"}};
    const char *expected = run_carousel("1", "2");
    ck_assert(strstr(expected, " hit ") && strstr(expected, " passed ") && strstr(expected, "\"end\""));
    for (size_t i = 0; i < CZ_COUNT_OF(setups); i++) {
        ck_assert_msg(strcmp(run_carousel(setups[i][0], setups[i][1]), expected) == 0, "set-up %zu differs",
                      i);
    }
    setenv("COLLIZONE_SIMD", "off", 1);
    ck_assert(strcmp(run_carousel("3", "2"), expected) == 0);
    unsetenv("COLLIZONE_SIMD");
}
END_TEST

START_TEST(the_summary_fits_a_screen)
{
    const char *text = "bodies:\n";
    for (int i = 0; i < 30; i++) {
        text = cz_test_format("%s- {" BALL ", position: [%de-2, 0, 0]}\n", text, i);
    }
    cz_test_write("s.yaml", text);
    const char *summary = CZ_RUN("run", "s.yaml")->out;
    size_t lines = 0;
    for (const char *at = summary; *at; at++) {
        lines += *at == '\n';
    }
    ck_assert(lines < 24 && strstr(summary, "435 pairs overlapped") && strstr(summary, "and 421 more"));
}
END_TEST

/* A row of 600 passes through another, so 360,000 pairs meet, each once. The first to do so is the deepest.
 */
START_TEST(the_summary_forgets_parted_pairs_but_not_the_worst)
{
    cz_test_write("s.yaml", "world: {dt: 1, steps: 1200}\nbodies:\n"
                            "- {" BALL ", position: [0, 1.5, 0], velocity: [3, 0, 0],\n"
                            "   repeat: {grid: [600, 1, 1], spacing: -3}}\n"
                            "- {" BALL ", motion: static, repeat: {grid: [600, 1, 1], spacing: 3}}\n"
                            "- {name: early, " BALL ", position: [0, 9, 0], velocity: [0, 9, 0]}\n"
                            "- {name: post, " BALL ", position: [0, 9, 0]}\n");
    const char *summary = CZ_RUN("run", "s.yaml")->out;
    ck_assert_msg(strstr(summary, "Up to 360001 pairs overlapped.") && strstr(summary, "up to 359987 more") &&
                      strstr(summary, "Deepest: early and post, 2 m on tick 0"),
                  "%s", summary);
}
END_TEST

START_TEST(standard_streams_may_be_closed)
{
    write_drop();
    ck_assert_exit(cz_shell("\"$0\" run s.yaml <&-"), 0, "");
    ck_assert_exit(cz_shell("\"$0\" run - <&-"), 2, "cannot read standard input");
    ck_assert_exit(cz_shell("\"$0\" run s.yaml --contacts c >&-"), 1, "cannot write standard output");
    ck_assert_exit(cz_shell("\"$0\" run s.yaml 2>&-"), 0, "");
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("run");
    TCase *tests = cz_cli_case(suite);
    tcase_add_test(tests, writes_contacts_poses_and_a_summary);
    tcase_add_test(tests, numbers_read_back_to_the_same_double);
    tcase_add_test(tests, verdicts);
    tcase_add_test(tests, motion_comes_from_a_pipe_and_sets_the_steps);
    tcase_add_test(tests, files_as_people_save_them_read_like_clean_ones);
    tcase_add_test(tests, a_quaternion_typed_to_a_few_digits_is_normalised);
    tcase_add_loop_test(tests, bad_input_changes_nothing, 0, CZ_COUNT_OF(bad_inputs));
    tcase_add_test(tests, an_output_never_overwrites_an_input);
    tcase_add_test(tests, usage);
    tcase_add_test(tests, failures_while_running_are_reported);
    tcase_add_test(tests, standard_streams_may_be_closed);
    tcase_add_test(tests, one_answer);
    tcase_add_test(tests, the_summary_fits_a_screen);
    tcase_add_test(tests, the_summary_forgets_parted_pairs_but_not_the_worst);
    return suite;
}
