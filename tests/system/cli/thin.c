/* collizone run with cables and cloth, and their bundled scenes. */
#include <math.h>

#include "tests/system/cli/json_lines.h"

#define ROPE "motion: dynamic, shape: {type: cable, radius: 0.01, length: 1, segments: 10}"

/* A tie to a body is a very stiff spring. */
#define TIE_STRETCH 1e-7

static const struct {
    const char *name, *steps, *pair;
} scenes[] = {{"cable-on-cylinders", "120", "cable +hit +left"},
              {"pulley", "60", "cable +hit +pulley"},
              {"intestine", "60", "intestine +hit +intestine"},
              {"pinned-cloth", "120", "cloth +hit +cloth"},
              {"falling-cloth", "45", "floor +hit +cloth"}};

static const char *run_bundled(size_t index, const char *workers)
{
    cz_process *run =
        CZ_RUN("run", cz_test_format("%s/config/scenes/%s.yaml", CZ_SOURCE_DIR, scenes[index].name),
               "--steps", scenes[index].steps, "--workers", workers, "--contacts", "c", "--poses", "p");
    ck_assert_exit(run, 0, "");
    ck_assert_ptr_null(strstr(run->out, "could not"));
    cz_test_write("summary", run->out);
    ck_assert_exit(cz_shell(cz_test_format("grep -Eq '%s' summary", scenes[index].pair)), 0, "");
    return cz_test_format("%s%s", cz_test_read("c"), cz_test_read("p"));
}

START_TEST(a_bundled_scene_meets_what_it_should_on_any_workers)
{
    ck_assert(strcmp(run_bundled(_i, "1"), run_bundled(_i, "3")) == 0);
}
END_TEST

START_TEST(a_rope_meets_a_body_that_another_worker_holds)
{
    cz_test_write(
        "s.yaml",
        cz_test_format("world: {steps: 40, zone_size: 0.5, spread: true}\nbodies:\n"
                       "- {" ROPE ", position: [-0.38, -0.37, 0.67]}\n"
                       "- {position: [-0.58, -0.38, 0.38], shape: {type: box, size: [0.15, 0.15, 0.1]}%s}",
                       _i ? ", layer: tools" : ""));
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--workers", "1", "--poses", "one"), 0, "");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--workers", "3", "--poses", "three"), 0, "");
    ck_assert_str_eq(cz_test_read("one"), cz_test_read("three"));
}
END_TEST

START_TEST(a_rope_follows_the_body_that_it_is_pinned_to)
{
    cz_test_write("s.yaml",
                  "world: {dt: 0.01, steps: 101}\nbodies:\n"
                  "- {" ROPE ", pins: [{vertex: -1, body: hand}]}\n"
                  "- {name: hand, collides_with: [], position: [0.5, 0, 0], velocity: [0, 0.3, 0],\n"
                  "   shape: {type: sphere, radius: 0.05}}");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--poses", "p"), 0, "");
    json_t *poses = cz_json_lines(cz_test_read("p"));
    const json_t *vertices = json_object_get(json_array_get(poses, json_array_size(poses) - 2), "vertices");
    const json_t *hand = json_array_get(poses, json_array_size(poses) - 1);
    ck_assert_uint_eq(json_array_size(vertices), 11);
    ck_assert_double_gt(cz_json_item(hand, "position", 1), 0.29);
    for (size_t axis = 0; axis < 3; axis++) {
        ck_assert_double_eq_tol(json_number_value(json_array_get(json_array_get(vertices, 10), axis)),
                                cz_json_item(hand, "position", axis), TIE_STRETCH);
    }
}
END_TEST

START_TEST(a_scene_that_starts_crossed_is_refused_with_the_place)
{
    cz_test_write("s.yaml", "bodies:\n- {name: rope, " ROPE ", orientation: {axis: [0, 1, 0], degrees: 80}}\n"
                            "- {name: sheet, motion: dynamic, position: [0.01, 0.02, 0.03],\n"
                            "   shape: {type: cloth, thickness: 0.01, size: [1, 1], grid: [4, 4]}}");
    cz_process *run = CZ_RUN("run", "s.yaml");
    ck_assert_exit(run, 2, "cross");
    ck_assert(strstr(run->err, "rope") && strstr(run->err, "sheet"));

    cz_test_write("s.yaml",
                  "bodies:\n- {shape: {type: cloth, thickness: 0.01, triangles: [[0, 1, 2], [3, 4, 5]], "
                  "vertices: [[0, 0, 0], [2, 0, 0], [0, 2, 0], [0.5, 0.5, -1], [0.5, 0.5, 1], [3, 3, 0]]}}");
    ck_assert_exit(CZ_RUN("run", "s.yaml"), 2,
                   "s.yaml:2: the cloth starts crossed: it meets itself near its vertices");
}
END_TEST

START_TEST(a_pinch_and_the_tracked_detector_are_told_of)
{
    cz_test_write("s.yaml", "world: {dt: 0.01, steps: 40}\nbodies:\n"
                            "- {name: rope, " ROPE ", position: [0, 0, 0.011]}\n"
                            "- {name: floor, motion: static, shape: {type: plane}}\n"
                            "- {name: press, position: [0, 0, 0.2], velocity: [0, 0, -0.5],\n"
                            "   shape: {type: box, size: [0.2, 0.2, 0.2]}}\n"
                            "- {name: tube, motion: dynamic, position: [0, 9, 1],\n"
                            "   shape: {type: cable, radius: 0.01, length: 1, detector: tracked}}");
    cz_process *run = CZ_RUN("run", "s.yaml", "--json");
    ck_assert_exit(run, 0, "");
    const json_t *notices = json_object_get(json_array_get(cz_json_lines(run->out), 0), "notices");
    unsigned seen = 0;
    for (size_t i = 0; i < json_array_size(notices); i++) {
        const json_t *notice = json_array_get(notices, i);
        const char *told =
            cz_test_format("%s %s", cz_json_text(notice, "name"), cz_json_text(notice, "notice"));
        seen |= strcmp(told, "tube tracked") == 0;
        if (strcmp(told, "rope unresolved") == 0) {
            seen |= 2;
            ck_assert_double_eq_tol(cz_json_number(notice, "first_tick"), 19, 3);
            ck_assert_double_eq_tol(cz_json_number(notice, "vertex"), 5, 1.5);
        }
    }
    ck_assert_uint_eq(seen, 3);
    ck_assert_ptr_nonnull(
        strstr(CZ_RUN("run", "s.yaml")->out, "tube has the tracked detector, which may miss"));
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("thin");
    TCase *tests = cz_cli_case(suite);
    tcase_add_loop_test(tests, a_bundled_scene_meets_what_it_should_on_any_workers, 0, CZ_COUNT_OF(scenes));
    tcase_add_loop_test(tests, a_rope_meets_a_body_that_another_worker_holds, 0, 2);
    tcase_add_test(tests, a_rope_follows_the_body_that_it_is_pinned_to);
    tcase_add_test(tests, a_scene_that_starts_crossed_is_refused_with_the_place);
    tcase_add_test(tests, a_pinch_and_the_tracked_detector_are_told_of);
    return suite;
}
