/* Vertices in motion files and in poses, and the scene and the example that have them. */
#include <math.h>

#include "tests/system/cli/json_lines.h"

static const char theatre[] = CZ_SOURCE_DIR "/config/scenes/theatre.yaml";
static const char press[] = CZ_SOURCE_DIR "/config/scenes/theatre/press.jsonl";

static void write_scene(void)
{
    cz_test_write(
        "scene.yaml",
        "bodies:\n"
        "  - {id: 1, name: flap, shape: {type: mesh, vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0]],\n"
        "                                triangles: [[0, 1, 2]]}}\n"
        "  - {id: 2, name: ball, shape: {type: sphere, radius: 0.25}, position: [0.25, 0.25, 1]}\n"
        "  - {id: 3, name: wall, motion: static, position: [9, 0, 0],\n"
        "     shape: {type: mesh, vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0]], triangles: [[0, 1, 2]]}}\n");
}

START_TEST(a_motion_file_gives_vertices_and_the_poses_give_them_back)
{
    write_scene();
    cz_test_write("lift.jsonl",
                  "{\"tick\": 8, \"name\": \"flap\", \"vertices\": [[0, 0, 1], [1, 0, 1], [0, 1, 1]]}\n");
    json_t *jumped =
        cz_json_lines(CZ_RUN("run", "scene.yaml", "--motion", "lift.jsonl", "--contacts", "-")->out);
    ck_assert_uint_eq(json_array_size(jumped), 1);
    ck_assert_double_eq(cz_json_number(json_array_get(jumped, 0), "tick"), 8);
    json_t *glided = cz_json_lines(CZ_RUN("run", "scene.yaml", "--motion", "lift.jsonl", "--interpolate",
                                          "--contacts", "-", "--poses", "poses.jsonl")
                                       ->out);
    ck_assert_uint_eq(json_array_size(glided), 3);
    for (size_t i = 0; i < 3; i++) {
        ck_assert_double_eq(cz_json_number(json_array_get(glided, i), "tick"), 6 + (double)i);
        ck_assert_double_eq_tol(cz_json_number(json_array_get(glided, i), "distance"), -0.125 * (double)i,
                                1e-12);
    }
    ck_assert_ptr_nonnull(strstr(cz_test_read("poses.jsonl"), "\"vertices\":[[0,0,1],[1,0,1],[0,1,1]]}\n"));
    ck_assert_exit(CZ_RUN("run", "scene.yaml", "--motion", "poses.jsonl", "--fail-on-contact"), 3, "");
}
END_TEST

START_TEST(vertices_that_do_not_fit_name_their_line)
{
    static const char *const cases[][2] = {
        {"\"id\": 1, \"vertices\": [[0, 0, 0]]",
         "bad.jsonl:1: body 1 \"flap\" is given 1 vertex; expected 3"},
        {"\"id\": 1, \"vertices\": []", "is given 0 vertices"},
        {"\"id\": 1, \"vertices\": [[0, 0, 0], [1, 0], [0, 1, 0]]", "bad.jsonl:1: vertex 1 is not [x, y, z]"},
        {"\"id\": 1, \"vertices\": [[0, 0, 0], [1, 0, 0], [0, 1e16, 0]]", "bad.jsonl:1: vertex 2 is not"},
        {"\"id\": 2, \"vertices\": [[0, 0, 0]]", "bad.jsonl:1: body 2 \"ball\" is not a mesh"},
        {"\"id\": 3, \"vertices\": [[0, 0, 0], [1, 0, 0], [0, 1, 0]]",
         "bad.jsonl:1: body 3 \"wall\" is static"}};
    write_scene();
    for (size_t i = 0; i < CZ_COUNT_OF(cases); i++) {
        cz_test_write("bad.jsonl", cz_test_format("{\"tick\": 0, %s}\n", cases[i][0]));
        ck_assert_exit(CZ_RUN("run", "scene.yaml", "--motion", "bad.jsonl"), 2, cases[i][1]);
    }
}
END_TEST

START_TEST(the_theatre_is_the_same_on_three_workers_and_in_a_replay)
{
    const cz_process *alone = CZ_RUN("run", theatre, "--motion", press, "--interpolate", "--contacts",
                                     "alone.jsonl", "--record", "theatre.recording");
    ck_assert_exit(alone, 0, "");
    ck_assert_msg(strstr(alone->out, "lobe-") && strstr(alone->out, "tool"), "%s", alone->out);
    ck_assert_exit(CZ_RUN("run", theatre, "--motion", press, "--interpolate", "--contacts", "shared.jsonl",
                          "--workers", "3", "--spread"),
                   0, "");
    ck_assert(strcmp(cz_test_read("alone.jsonl"), cz_test_read("shared.jsonl")) == 0);
    ck_assert_exit(CZ_RUN("replay", "theatre.recording"), 0, "");
}
END_TEST

START_TEST(the_example_sheet_sags_onto_its_ball)
{
    const cz_process *example =
        cz_process_wait(cz_process_start((const char *[]){CZ_EXAMPLES_DIR "/example_soft_sheet", NULL}));
    ck_assert_exit(example, 0, "");
    ck_assert_msg(strncmp(example->out, "tick 10: ", strlen("tick 10: ")) == 0 &&
                      strstr(example->out, "0.005 m in"),
                  "%s", example->out);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("deformed");
    TCase *tests = cz_cli_case(suite);
    tcase_add_test(tests, a_motion_file_gives_vertices_and_the_poses_give_them_back);
    tcase_add_test(tests, vertices_that_do_not_fit_name_their_line);
    tcase_add_test(tests, the_theatre_is_the_same_on_three_workers_and_in_a_replay);
    tcase_add_test(tests, the_example_sheet_sags_onto_its_ball);
    return suite;
}
