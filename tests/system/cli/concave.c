/* Meshes, compounds and height fields through the commands. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/system/cli/json_lines.h"

static const char scene[] = CZ_SOURCE_DIR "/config/scenes/forklift.yaml";

enum {
    FORKLIFT = 1,
    PALLET,
    GATE,
    YARD
};

/* The forklift's line with that body that has the least distance. */
static json_t *least_line(json_t *lines, int body)
{
    json_t *least = NULL;
    for (size_t i = 0; i < json_array_size(lines); i++) {
        json_t *line = json_array_get(lines, i);
        if (cz_json_number(line, "b") == body && json_object_get(line, "distance") &&
            (!least || cz_json_number(line, "distance") < cz_json_number(least, "distance"))) {
            least = line;
        }
    }
    ck_assert(least && cz_json_number(least, "a") == FORKLIFT);
    return least;
}

static json_t *first_point(const json_t *line)
{
    return json_array_get(json_object_get(line, "points"), 0);
}

START_TEST(the_example_names_the_parts_and_triangles_that_meet)
{
    ck_assert_exit(CZ_RUN("run", scene, "--contacts", "c", "--fail-on-contact"), 3, "");
    json_t *lines = cz_json_lines(cz_test_read("c"));

    json_t *fork = first_point(least_line(lines, PALLET)); /* it is 1 cm under the deck */
    ck_assert_double_eq_tol(cz_json_number(fork, "distance"), 0.01, 1e-9);
    ck_assert_double_eq_tol(cz_json_item(fork, "normal", 2), 1, 1e-9);
    ck_assert((int)cz_json_number(fork, "feature_a") / 2 == 1 && cz_json_number(fork, "feature_b") == 0);

    json_t *mast = first_point(least_line(lines, GATE)); /* its top corner is 45 mm above a slope of 1 in 2 */
    ck_assert_double_eq_tol(cz_json_number(mast, "distance"), -0.045 * 2 / sqrt(5) - 0.01, 1e-9);
    ck_assert(cz_json_number(mast, "feature_a") == 1);
    ck_assert(cz_json_number(mast, "feature_b") >= 2 && cz_json_number(mast, "feature_b") <= 5);

    json_t *wheel = first_point(least_line(lines, YARD)); /* one on the left, in the second row of cells */
    ck_assert_double_lt(cz_json_number(wheel, "distance"), -0.02);
    ck_assert((int)cz_json_number(wheel, "feature_a") % 2 == 1 && cz_json_number(wheel, "feature_b") >= 12);
}
END_TEST

START_TEST(one_answer_embedded_served_watched_and_replayed)
{
    ck_assert_exit(CZ_RUN("run", scene, "--workers", "1", "--contacts", "c", "--record", "r"), 0, "");
    const char *expected = cz_test_read("c");
    setenv("COLLIZONE_SIMD", "off", 1);
    ck_assert(strcmp(CZ_RUN("replay", "r", "--workers", "3", "--spread", "--contacts", "-")->out, expected) ==
              0);
    unsetenv("COLLIZONE_SIMD");

    char folder[1024];
    const char *url = cz_test_format("ipc://%s/socket", getcwd(folder, sizeof folder));
    cz_process *service = CZ_START("serve", "--listen", url, "--workers", "2");
    cz_process_await(service, service->err_path, url);
    ck_assert_exit(CZ_RUN("run", scene, "--connect", url, "--spread", "--keep", "--steps", "0"), 0, "");
    ck_assert_exit(CZ_RUN("world", "export", "forklift", "e", "--connect", url), 0, "");
    ck_assert_exit(CZ_RUN("world", "import", "e", "copy", "--spread", "--connect", url), 0, "");
    cz_process *watcher = CZ_START("watch", "copy", "--connect", url);
    cz_process_await(watcher, watcher->err_path, "watching");
    cz_test_write("none.yaml", "world: {steps: 400}\nbodies: []\n");
    ck_assert_exit(CZ_RUN("run", "none.yaml", "--join", "--world", "copy", "--connect", url), 0, "");
    ck_assert_exit(CZ_RUN("world", "delete", "copy", "--connect", url), 0, "");
    ck_assert(strcmp(cz_process_wait(watcher)->out, expected) == 0);
}
END_TEST

/* As CoACD writes them: an object for each hull, and a colour after each vertex. */
static void write_two_tetrahedra(void)
{
    const char *text = "";
    for (int i = 0, first = 1; i < 2; i++, first += 4) {
        text = cz_test_format("%so geometry_%d\nv %d 0 0 0.5 0.7 0.6\nv %d 0 0 0.5 0.7 0.6\n"
                              "v %d 1 0 0.5 0.7 0.6\nv %d 0 1 0.5 0.7 0.6\n",
                              text, i, 4 * i, 4 * i + 1, 4 * i, 4 * i);
        for (int face = 0; face < 4; face++) {
            text = cz_test_format("%sf %d %d %d\n", text, first + face, first + (face + 1) % 4,
                                  first + (face + 2) % 4);
        }
    }
    cz_test_write("parts.obj", text);
}

static const char *ask_with_ball(double x)
{
    return cz_test_format(
        "{\"a\": {\"shape\": {\"type\": \"compound\", \"file\": \"parts.obj\"}}, \"b\": "
        "{\"shape\": {\"type\": \"sphere\", \"radius\": 0.125}, \"position\": [%g, 0.25, 0.25]}}\n",
        x);
}

START_TEST(a_file_of_hulls_is_hollow_between_them_and_solid_within)
{
    write_two_tetrahedra();
    cz_test_write("q", cz_test_format("%s%s", ask_with_ball(3), ask_with_ball(4.0625)));
    json_t *lines = cz_json_lines(CZ_RUN("query", "q")->out);
    for (size_t i = 0; i < 2; i++) {
        json_t *answer = json_array_get(lines, i);
        ck_assert_double_eq_tol(cz_json_number(answer, "distance"), i ? -0.1875 : 0.875, 1e-9);
        ck_assert(cz_json_number(answer, "feature_a") == 1 && !json_object_get(answer, "feature_b"));
    }
}
END_TEST

START_TEST(a_shape_past_the_limit_is_refused_with_its_key)
{
    setenv("COLLIZONE_MAX_TRIANGLES", "23", 1);
    ck_assert_exit(CZ_RUN("run", scene), 2, "24 triangles; the limit is 23 (the service's max_triangles)");
    unsetenv("COLLIZONE_MAX_TRIANGLES");
}
END_TEST

/* Each two bodies of 64 balls have 4,096 sites. Two heaps of 5 are too many together, and 7 are by
 * themselves. */
START_TEST(too_many_points_stop_a_world_on_any_number_of_workers)
{
    const char *parts = "ball";
    for (int i = 1; i < 64; i++) {
        parts = cz_test_format("%s, ball", parts);
    }
    static const int heaps[][3] = {{5, 4, 0}, {5, 5, 1}, {7, 1, 1}};
    setenv("COLLIZONE_MAX_PAIRS", "100", 1);
    for (size_t i = 0; i < 2 * CZ_COUNT_OF(heaps); i++) {
        const int *heap = heaps[i / 2];
        cz_test_write(
            "s.yaml",
            cz_test_format("shapes: {ball: {type: sphere, radius: 1}, all: {type: compound, parts: [%s]}}\n"
                           "bodies:\n- {shape: all, repeat: {grid: [%d, 1, 1], spacing: 0}}\n"
                           "- {shape: all, position: [99, 0, 0], repeat: {grid: [%d, 1, 1], spacing: 0}}\n",
                           parts, heap[0], heap[1]));
        ck_assert_exit(
            CZ_RUN("run", "s.yaml", "--spread", "--zone-size", "4", "--workers", i % 2 ? "2" : "1"), heap[2],
            heap[2] ? "touch in more than 65536 points" : "");
    }
    unsetenv("COLLIZONE_MAX_PAIRS");
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("concave");
    TCase *tests = cz_cli_case(suite);
    tcase_add_test(tests, the_example_names_the_parts_and_triangles_that_meet);
    tcase_add_test(tests, one_answer_embedded_served_watched_and_replayed);
    tcase_add_test(tests, a_file_of_hulls_is_hollow_between_them_and_solid_within);
    tcase_add_test(tests, a_shape_past_the_limit_is_refused_with_its_key);
    tcase_add_test(tests, too_many_points_stop_a_world_on_any_number_of_workers);
    return suite;
}
