/* collizone run with dynamic bodies, and the bundled scenes. */
#include <math.h>
#include <stdlib.h>

#include "tests/system/cli/json_lines.h"

#define BALL "shape: {type: sphere, radius: 0.1}"
#define CUBE "shape: {type: box, size: [0.2, 0.2, 0.2]}"
#define FLOOR "- {name: floor, motion: static, shape: {type: plane}}\n"

static const char *bundled(const char *name)
{
    return cz_test_format("%s/config/scenes/%s.yaml", CZ_SOURCE_DIR, name);
}

static json_t *lines_of(const char *path)
{
    return cz_json_lines(cz_test_read(path));
}

static json_t *last_of(const json_t *lines)
{
    return json_array_get(lines, json_array_size(lines) - 1);
}

/* Plays a motion on a ball of 2 kg in empty space, and returns its poses on every tick. */
static json_t *play(const char *gravity, const char *motion, const char *steps)
{
    cz_test_write("s.yaml", cz_test_format("world: {gravity: [0, 0, %s], sleep: false}\n"
                                           "bodies: [{motion: dynamic, mass: 2, " BALL "}]",
                                           gravity));
    cz_test_write("m", motion);
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--motion", "m", "--interpolate", "--steps", steps, "--poses", "p",
                          "--poses-every", "1"),
                   0, "");
    return lines_of("p");
}

#define assert_at(poses, tick, key, axis, expected)                                                          \
    ck_assert_double_eq_tol(cz_json_item(json_array_get(poses, tick), key, axis), expected, 1e-9)

START_TEST(forces_last_until_they_are_changed_and_impulses_act_once)
{
    json_t *poses = play("0",
                         "{\"tick\": 0, \"id\": 1, \"force\": [4, 0, 0]}\n"
                         "{\"tick\": 10, \"id\": 1, \"torque\": [0.08, 0, 0], \"impulse\": [0, 0, 6]}\n"
                         "{\"tick\": 20, \"id\": 1, \"force\": [0, 0, 0]}\n",
                         "30");
    double inertia = 0.4 * 2 * 0.1 * 0.1;
    assert_at(poses, 30, "velocity", 0, 4.0 / 2 * 0.2);
    assert_at(poses, 30, "velocity", 2, 6.0 / 2);
    assert_at(poses, 30, "angular_velocity", 0, 0.08 / inertia * 0.2);

    poses = play("0",
                 "{\"tick\": 0, \"id\": 1, \"impulse\": [0, 1, 0], \"point\": [0.1, 0, 0], "
                 "\"angular_impulse\": [0.2, 0, 0]}\n",
                 "2");
    assert_at(poses, 2, "angular_velocity", 2, 0.1 / inertia);
    assert_at(poses, 2, "angular_velocity", 0, 0.2 / inertia);
}
END_TEST

START_TEST(a_body_is_grabbed_where_it_is_carried_and_thrown)
{
    json_t *poses = play("-10",
                         "{\"tick\": 0, \"id\": 1, \"force\": [0, 2, 0]}\n"
                         "{\"tick\": 20, \"id\": 1, \"motion\": \"kinematic\"}\n"
                         "{\"tick\": 30, \"id\": 1, \"motion\": \"dynamic\", \"position\": [1, 0, 0]}\n"
                         "{\"tick\": 50, \"id\": 1, \"position\": [9, 9, 9]}\n"
                         "{\"tick\": 60, \"id\": 1, \"motion\": \"kinematic\"}\n",
                         "70");
    double fallen = cz_json_item(json_array_get(poses, 20), "position", 2);
    double drifted = cz_json_item(json_array_get(poses, 20), "position", 1);
    ck_assert_double_eq_tol(fallen, -0.2, 0.011);
    assert_at(poses, 20, "position", 0, 0);
    assert_at(poses, 25, "position", 0, 0.5);
    assert_at(poses, 25, "position", 2, fallen / 2);
    assert_at(poses, 40, "position", 0, 2);
    assert_at(poses, 40, "velocity", 1, -drifted / 0.1); /* the grab ended the force */
    assert_at(poses, 40, "velocity", 2, -fallen / 0.1 - 1);
    assert_at(poses, 50, "position", 0, 9);
    assert_at(poses, 70, "position", 0, 10);
}
END_TEST

START_TEST(an_interpolated_tray_carries_its_load_by_friction)
{
    cz_test_write("s.yaml", "bodies:\n- {shape: {type: box, size: [1, 1, 0.2]}, stiffness: 1e6}\n"
                            "- {motion: dynamic, mass: 3, " CUBE ", position: [0, 0, 0.2]}\n");
    cz_test_write("m", "{\"tick\": 200, \"id\": 1, \"position\": [0.4, 0, 0]}\n");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--motion", "m", "--interpolate", "--steps", "200", "--poses", "p",
                          "--loads", "l", "--contacts", "c"),
                   0, "");
    double slip = 0.2 * 0.2 / (2 * 0.5 * 9.81);
    ck_assert_double_eq_tol(cz_json_item(last_of(lines_of("p")), "position", 0), 0.4 - slip, 0.001);
    json_t *loads = lines_of("l");
    ck_assert(json_array_size(loads) == 200 && cz_json_number(last_of(loads), "id") == 1);
    ck_assert_double_eq_tol(cz_json_item(last_of(loads), "force", 2), -3 * 9.81, 0.01);
    ck_assert_double_eq_tol(cz_json_item(last_of(lines_of("c")), "force", 2), 3 * 9.81, 0.01);
}
END_TEST

START_TEST(only_lines_with_geometry_in_a_dynamic_world_have_a_force)
{
    cz_test_write("s.yaml", "world: {steps: 60}\nbodies:\n" FLOOR
                            "- {motion: dynamic, restitution: 0.8, " BALL ", position: [0, 0, 0.2]}\n");
    json_t *lines = cz_json_lines(CZ_RUN("run", "s.yaml", "--contacts", "-")->out);
    size_t ends = 0;
    for (size_t i = 0; i < json_array_size(lines); i++) {
        json_t *line = json_array_get(lines, i);
        bool end = strcmp(cz_json_text(line, "event"), "end") == 0;
        ck_assert(end == !json_object_get(line, "force") && !json_object_get(line, "time"));
        ends += end;
    }
    ck_assert_uint_gt(ends, 0);
    const char *out = CZ_RUN("run", bundled("carousel"), "--contacts", "-")->out;
    ck_assert(strstr(out, "begin") && !strstr(out, "force"));
}
END_TEST

START_TEST(recorded_poses_play_back)
{
    cz_test_write("s.yaml", "world: {steps: 40}\nbodies:\n"
                            "- {motion: static, shape: {type: plane}, orientation: [0.1, 0, 0, 0.99]}\n"
                            "- {name: die, motion: dynamic, " CUBE ", position: [0, 0, 0.3]}\n");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--poses", "p", "--poses-every", "10"), 0, "");
    json_t *recorded = lines_of("p");
    ck_assert(json_array_size(recorded) == 10 && cz_json_number(json_array_get(recorded, 2), "tick") == 10);
    ck_assert_exit(cz_shell("sed -i 's/0.3]/7]/' s.yaml"), 0, "");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--motion", "p", "--poses", "q", "--poses-every", "10"), 0, "");
    json_t *replayed = lines_of("q");
    for (size_t i = 0; i < json_array_size(recorded); i++) {
        ck_assert(json_equal(json_array_get(recorded, i), json_array_get(replayed, i)));
    }
}
END_TEST

START_TEST(outputs_share_a_stream_in_whole_lines_and_in_order)
{
    cz_test_write("s.yaml", "world: {steps: 500}\nbodies:\n" FLOOR "- {mass: 1, " CUBE "}\n");
    json_t *lines = cz_json_lines(
        CZ_RUN("run", "s.yaml", "--contacts", "-", "--loads", "-", "--poses", "-", "--poses-every", "1")
            ->out);
    ck_assert_uint_eq(json_array_size(lines), 4 * 500 + 2);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        ck_assert_uint_eq((size_t)cz_json_number(json_array_get(lines, i), "tick"), i / 4);
    }
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--loads", "x", "--poses", "x"), 2, "--loads and --poses name");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--poses-every", "1"), 2, "needs --poses");
}
END_TEST

START_TEST(what_the_service_refuses_has_its_line)
{
    cz_test_write("s.yaml", "bodies:\n- {" BALL ", repeat: {grid: [5, 1, 1], spacing: 1}}\n"
                            "- {motion: dynamic, shape: {type: plane}}\n");
    ck_assert_exit(CZ_RUN("run", "s.yaml"), 2, "s.yaml:3: ");
    cz_test_write("s.yaml", "world: {substeps: 1}\nbodies:\n" FLOOR
                            "- {motion: dynamic, mass: 1, stiffness: 1e12, " BALL "}\n");
    ck_assert_exit(CZ_RUN("run", "s.yaml"), 2, "s.yaml:4: ");
}
END_TEST

START_TEST(an_autonomous_run_takes_so_many_reports_with_their_times)
{
    cz_test_write("s.yaml",
                  "world: {clock: autonomous, steps: 30}\nbodies:\n" FLOOR
                  "- {motion: dynamic, rate: 1000, " CUBE ", position: [0, 0, 0.1], margin: 0.01}\n");
    cz_process *run = CZ_RUN("run", "s.yaml", "--contacts", "-");
    ck_assert_exit(run, 0, "30 ticks");
    json_t *lines = cz_json_lines(run->out);
    ck_assert_uint_gt(json_array_size(lines), 1);
    for (size_t i = 1; i < json_array_size(lines); i++) {
        ck_assert_double_gt(cz_json_number(json_array_get(lines, i), "time"),
                            cz_json_number(json_array_get(lines, i - 1), "time"));
    }
}
END_TEST

START_TEST(the_spheres_come_to_rest_in_their_bin)
{
    cz_process *run = CZ_RUN("run", bundled("spheres"), "--poses", "p");
    ck_assert_exit(run, 0, "s simulated");
    size_t lines = 0;
    for (const char *at = run->out; *at; at++) {
        lines += *at == '\n';
    }
    ck_assert_msg(lines < 24 && strstr(run->out, " of 600 dynamic bodies are asleep"), "%s", run->out);
    /* Nothing resists rolling, so a few that bear no load may go on. */
    const char *asleep = strstr(run->out, "At the end, ") + strlen("At the end, ");
    ck_assert_msg(strtol(asleep, NULL, 10) >= 500, "%s", run->out);
    json_t *poses = lines_of("p");
    for (size_t i = 0; i < 600; i++) {
        json_t *pose = json_array_get(poses, i);
        double x = cz_json_item(pose, "position", 0);
        double y = cz_json_item(pose, "position", 1);
        double z = cz_json_item(pose, "position", 2);
        ck_assert_msg(fmax(fabs(x), fabs(y)) < 0.551 && z > 0.049 && z < 1.7, "ball %zu is astray", i + 1);
        ck_assert_double_lt(hypot(cz_json_item(pose, "velocity", 0), cz_json_item(pose, "velocity", 1)),
                            0.02);
    }
}
END_TEST

START_TEST(the_stack_stands)
{
    const char *scene = bundled("stack");
    json_t *before = cz_json_lines(CZ_RUN("run", scene, "--steps", "0", "--poses", "-")->out);
    cz_process *run = CZ_RUN("run", scene, "--poses", "p", "--json");
    json_t *dynamic = json_object_get(json_array_get(cz_json_lines(run->out), 0), "dynamic");
    ck_assert(cz_json_number(dynamic, "bodies") == 21 && cz_json_number(dynamic, "asleep") == 21);
    json_t *after = lines_of("p");
    for (size_t i = 0; i < 3 * json_array_size(before); i++) {
        ck_assert_double_eq_tol(cz_json_item(json_array_get(after, i / 3), "position", i % 3),
                                cz_json_item(json_array_get(before, i / 3), "position", i % 3), 0.01 * 1.4);
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("dynamics");
    TCase *tests = cz_cli_case(suite);
    tcase_add_test(tests, forces_last_until_they_are_changed_and_impulses_act_once);
    tcase_add_test(tests, a_body_is_grabbed_where_it_is_carried_and_thrown);
    tcase_add_test(tests, an_interpolated_tray_carries_its_load_by_friction);
    tcase_add_test(tests, only_lines_with_geometry_in_a_dynamic_world_have_a_force);
    tcase_add_test(tests, recorded_poses_play_back);
    tcase_add_test(tests, outputs_share_a_stream_in_whole_lines_and_in_order);
    tcase_add_test(tests, what_the_service_refuses_has_its_line);
    tcase_add_test(tests, an_autonomous_run_takes_so_many_reports_with_their_times);
    tcase_add_test(tests, the_spheres_come_to_rest_in_their_bin);
    tcase_add_test(tests, the_stack_stands);
    return suite;
}
