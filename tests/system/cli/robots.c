/* Robots and attached bodies through `run`. */
#include <math.h>

#include "tests/system/cli/json_lines.h"

#define ARM CZ_SOURCE_DIR "/config/scenes/arm"

/* A ball of radius 0.1 on an arm of a metre, about z. The frame `tip` is another metre out. */
static const char crank[] =
    "<robot name='crank'><link name='hub'/><link name='tip'/>"
    "<link name='ball'><collision><origin xyz='1 0 0'/><geometry><sphere "
    "radius='0.1'/></geometry></collision></link>"
    "<joint name='turn' type='revolute'><parent link='hub'/><child link='ball'/><axis xyz='0 0 1'/>"
    "<limit lower='-3' upper='3'/></joint>"
    "<joint name='reach' type='fixed'><parent link='ball'/><child link='tip'/><origin xyz='2 0 "
    "0'/></joint></robot>";

#define CRANK "robots: [{name: crank, urdf: crank.urdf}]\n"
#define BALL "shape: {type: sphere, radius: 0.1}"
#define TURN(tick, value) "{\"tick\": " #tick ", \"robot\": \"crank\", \"joints\": {\"turn\": " #value "}}\n"
#define LINE(tick, name, more) "{\"tick\": " #tick ", \"name\": \"" name "\", " more "}\n"

static cz_process *run(const char *scene, const char *motion, const char *options)
{
    cz_test_write("crank.urdf", crank);
    cz_test_write("s.yaml", scene);
    cz_test_write("m.jsonl", motion);
    return cz_shell(cz_test_format("\"$0\" run s.yaml --motion m.jsonl %s", options));
}

static json_t *poses_of(const char *scene, const char *motion, const char *options)
{
    cz_process *process = run(scene, motion, cz_test_format("--poses - --poses-every 1 %s", options));
    ck_assert_exit(process, 0, "");
    return cz_json_lines(process->out);
}

static json_t *line_of(json_t *lines, const char *name, double tick)
{
    for (size_t i = 0; i < json_array_size(lines); i++) {
        json_t *line = json_array_get(lines, i);
        if (cz_json_number(line, "tick") == tick && strcmp(cz_json_text(line, "name"), name) == 0) {
            return line;
        }
    }
    ck_abort_msg("no line for %s on tick %g", name, tick);
    return NULL;
}

static void expect(json_t *line, const char *key, double x, double y, double z)
{
    ck_assert_double_eq_tol(cz_json_item(line, key, 0), x, 1e-12);
    ck_assert_double_eq_tol(cz_json_item(line, key, 1), y, 1e-12);
    ck_assert_double_eq_tol(cz_json_item(line, key, 2), z, 1e-12);
}

START_TEST(interpolation_blends_joints_and_what_they_hold_keeps_to_the_arc)
{
    const char *scene = CRANK "bodies: [{name: load, parent: crank/tip, position: [1, 0, 0], " BALL "}]";
    json_t *lines = poses_of(scene, TURN(4, 2) TURN(6, 2), "--interpolate");
    for (int tick = 0; tick <= 7; tick++) {
        double angle = fmin(tick / 2.0, 2);
        double speed = tick < 4 ? 3 * 50 : 0;
        expect(line_of(lines, "load", tick), "position", 3 * cos(angle), 3 * sin(angle), 0);
        expect(line_of(lines, "load", tick), "velocity", -speed * sin(angle), speed * cos(angle), 0);
    }
    lines = poses_of(scene, TURN(4, 2), "");
    expect(line_of(lines, "load", 3), "position", 3, 0, 0);
    lines = poses_of(scene, TURN(4, 2), "--interpolate --steps 2");
    expect(line_of(lines, "load", 2), "position", 3 * cos(1), 3 * sin(1), 0);
    expect(line_of(lines, "load", 2), "velocity", 0, 0, 0);
}
END_TEST

START_TEST(a_body_is_picked_up_carried_and_put_down)
{
    json_t *lines = poses_of(CRANK "bodies: [{name: load, position: [0, 2, 0], " BALL "}]",
                             TURN(2, 1) LINE(2, "load", "\"parent\": \"crank/ball\"") TURN(4, 2)
                                 LINE(4, "load", "\"parent\": null") TURN(6, 3)
                                     LINE(8, "load", "\"position\": [0, 0, 0]"),
                             _i ? "--interpolate" : "");
    expect(line_of(lines, "load", 1), "position", 0, 2, 0);
    expect(line_of(lines, "load", 2), "position", 0, 2, 0);
    expect(line_of(lines, "load", 4), "position", -2 * sin(1), 2 * cos(1), 0);
    double left = _i ? 0.5 : 1;
    expect(line_of(lines, "load", 6), "position", -2 * sin(1) * left, 2 * cos(1) * left, 0);
}
END_TEST

START_TEST(a_dynamic_body_is_held_and_then_thrown)
{
    json_t *lines = poses_of("world: {gravity: [0, 0, 0], dt: 1}\n" CRANK
                             "bodies: [{name: load, motion: dynamic, parent: crank/tip, " BALL "}]",
                             LINE(2, "load", "\"parent\": null") TURN(4, 2), "--interpolate");
    expect(line_of(lines, "load", 4), "position", 2 * cos(1) - 2 * sin(1), 2 * sin(1) + 2 * cos(1), 0);
}
END_TEST

START_TEST(children_follow_a_parent_that_the_service_moves)
{
    json_t *lines = poses_of("bodies:\n- {name: second, parent: first, position: [0, 1, 0], " BALL "}\n"
                             "- {name: first, parent: top, position: [1, 0, 0], " BALL "}\n"
                             "- {name: top, motion: dynamic, angular_velocity: [0, 0, 10], " BALL "}",
                             "", "--steps 20 --workers 3 --spread");
    json_t *top = line_of(lines, "top", 20);
    double angle = 2 * atan2(cz_json_item(top, "orientation", 2), cz_json_item(top, "orientation", 3));
    ck_assert(angle > 1.9 && cz_json_item(top, "position", 2) < -0.19);
    expect(line_of(lines, "second", 20), "position", cos(angle) - sin(angle), sin(angle) + cos(angle),
           cz_json_item(top, "position", 2));
}
END_TEST

START_TEST(a_held_body_is_ignored_only_while_it_is_held)
{
    const char *scene = CRANK "bodies:\n- {name: load, position: [1, 0, 0.1], " BALL "}\n"
                              "- {name: pad, motion: static, position: [1, 0, 0.25], " BALL "}\n";
    const char *motion = LINE(1, "load", "\"parent\": {\"body\": \"crank/tip\", \"touches\": [\"pad\"]}")
        LINE(3, "load", "\"parent\": null");
    json_t *lines = cz_json_lines(run(scene, motion, "--contacts -")->out);
    ck_assert_uint_eq(json_array_size(lines), 6);
    for (size_t i = 0; i < 6; i++) {
        ck_assert_double_eq(cz_json_number(json_array_get(lines, i), "tick"), i < 2 ? 0 : i < 4 ? 1 : 3);
    }
    lines = cz_json_lines(run(cz_test_format("%signore: [[load, pad]]", scene), motion, "--contacts -")->out);
    ck_assert_uint_eq(json_array_size(lines), 3);
}
END_TEST

START_TEST(an_interpolated_link_pushes_a_dynamic_body)
{
    json_t *lines = poses_of("world: {gravity: [0, 0, 0]}\n" CRANK
                             "bodies: [{name: puck, motion: dynamic, position: [1, 0.21, 0], " BALL "}]",
                             TURN(20, 0.2), "--interpolate");
    ck_assert_double_eq_tol(cz_json_item(line_of(lines, "puck", 20), "velocity", 1), 1, 0.1);
}
END_TEST

START_TEST(a_contact_between_ticks_fails_the_run_with_its_time)
{
    const char *scene =
        cz_test_format("world: {continuous: %s}\n" CRANK
                       "bodies: [{name: post, motion: static, position: [0, 1, 0], " BALL "}]",
                       _i ? "true" : "false");
    const char *motion = TURN(1, 1) TURN(2, 2.5);
    ck_assert_exit(run(scene, motion, "--fail-on-contact"), _i ? 3 : 0, "");
    cz_process *process = run(scene, motion, "--clearance 0.1 --continuous --json");
    ck_assert_exit(process, 3, "");
    json_t *first = json_object_get(json_array_get(cz_json_lines(process->out), 0), "first_contact");
    ck_assert_double_eq(cz_json_number(first, "tick"), 2);
    ck_assert_double_eq_tol(cz_json_number(first, "time"), 0.01 * (1 + (M_PI / 2 - 2 * asin(0.15) - 1) / 1.5),
                            1e-10);
    process = run(scene, TURN(1, -2.5), "--fail-on-contact --continuous");
    ck_assert(process->status == 0 && strstr(process->out, "proved clear"));
}
END_TEST

static cz_process *run_bundled(const char *motion, const char *options)
{
    return cz_shell(cz_test_format("\"$0\" run '" ARM ".yaml' --motion '" ARM
                                   "/%s.jsonl' --interpolate --continuous "
                                   "--clearance 0.02 --json --contacts - %s 2>&1",
                                   motion, options));
}

START_TEST(the_bundled_motions_pass_and_fail_alike_anywhere)
{
    ck_assert_exit(run_bundled("around", ""), 0, "");
    cz_process *alone = run_bundled("straight", "--workers 1");
    ck_assert(alone->status == 3 && strstr(alone->out, "\"arm/palm\",\"post\""));
    cz_process *service = CZ_START("serve", "--listen", "tcp://127.0.0.1:0", "--workers", "3");
    const char *url = cz_process_await(service, service->err_path, "tcp://127.0.0.1:");
    const char *options =
        cz_test_format("--spread --connect %.*s", (int)strspn(url, "tcp:/.0123456789"), url);
    ck_assert_str_eq(run_bundled("straight", options)->out, alone->out);
}
END_TEST

START_TEST(a_link_that_moves_as_a_body_is_never_proved_clear)
{
    const char *scene = CRANK "bodies: [{name: post, motion: static, position: [1, 1, 0], " BALL "}]";
    const char *motion = LINE(1, "crank/ball", "\"position\": [0, 2, 0]");
    ck_assert_exit(run(scene, motion, "--fail-on-contact --continuous"), 2,
                   "m.jsonl:1: the robot \"crank\" moves by its links");
    cz_process *process =
        run(cz_test_format("world: {continuous: true}\n%s", scene), motion, "--fail-on-contact");
    ck_assert_exit(process, 3, "");
    ck_assert_ptr_null(strstr(process->out, "proved clear"));
}
END_TEST

START_TEST(what_a_link_holds_follows_it_when_it_moves_as_a_body)
{
    json_t *lines = poses_of(CRANK "bodies: [{name: load, parent: crank/tip, " BALL "}]",
                             LINE(2, "crank/ball", "\"position\": [0, 0, 4]")
                                 LINE(3, "crank/ball", "\"orientation\": [0, 0, 1, 0]"),
                             _i ? "--interpolate" : "");
    expect(line_of(lines, "load", 1), "position", 2, 0, _i ? 2 : 0);
    expect(line_of(lines, "load", 3), "position", -2, 0, 4);
}
END_TEST

START_TEST(recorded_poses_play_back_as_a_motion)
{
    const char *scene = CRANK "bodies: [{name: load, parent: crank/tip, " BALL "}]";
    const char *poses = run(scene, TURN(4, 2), "--interpolate --poses - --poses-every 1")->out;
    json_t *lines = poses_of(scene, poses, "");
    expect(line_of(lines, "load", 3), "position", 2 * cos(1.5), 2 * sin(1.5), 0);
    ck_assert_double_eq_tol(cz_json_item(line_of(lines, "crank/ball", 3), "orientation", 2), sin(0.75),
                            1e-15);
}
END_TEST

#define LOAD CRANK "bodies: [{name: load, " BALL "}, {name: wall, motion: static, " BALL "}]"

static const struct {
    const char *scene, *motion, *words;
} mistakes[] = {
    {LOAD, TURN(0, 1) TURN(1, 90),
     "m.jsonl:2: robot \"crank\": joint \"turn\" is at 90, outside its limits of -3 to 3 radians"},
    {LOAD, "{\"tick\": 0, \"robot\": \"crank\", \"joints\": {\"tunr\": 1}}",
     "m.jsonl:1: robot \"crank\": unknown joint \"tunr\"; the robot has turn"},
    {LOAD, "{\"tick\": 0, \"robot\": \"crank\", \"joints\": {\"reach\": 1}}", "joint \"reach\" is fixed"},
    {LOAD, "{\"tick\": 0, \"robot\": \"crnk\", \"joints\": {}}", "did you mean \"crank\"?"},
    {LOAD, "{\"tick\": 0, \"robot\": \"crank\", \"joints\": [1]}", "a mapping from names to values"},
    {LOAD, "{\"tick\": 0, \"joints\": {\"turn\": 1}}", "needs both \"robot\" and \"joints\""},
    {LOAD, "{\"tick\": 0, \"robot\": \"crank\", \"joints\": {}, \"position\": [0, 0, 0]}", "mount: planar"},
    {LOAD, TURN(1, 1) TURN(1, 2), "m.jsonl:2: repeated line: line 1"},
    {LOAD, TURN(1, 1) TURN(0, 2), "expected tick order"},
    {LOAD, TURN(1, 1) LINE(2, "crank/ball", "\"position\": [0, 0, 0]"), "by its joints and by a link"},
    {LOAD, LINE(0, "crank/ball", "\"parent\": \"load\""), "follows its joints"},
    {LOAD, LINE(0, "wall", "\"parent\": \"load\""), "is static"},
    {LOAD, LINE(0, "load", "\"parent\": \"crank/bal\""), "did you mean \"crank/ball\"?"},
    {LOAD, LINE(0, "load", "\"parent\": \"wall\"") LINE(1, "load", "\"motion\": \"dynamic\""),
     "put it down first"},
    {"bodies: [{name: a, " BALL "}, {name: b, parent: a, " BALL "}]", LINE(3, "a", "\"parent\": \"b\""),
     "m.jsonl:1: the body's parents would make a loop"},
    {"bodies: [{name: a, parent: b, " BALL "}, {name: b, parent: a, " BALL "}]", "", "parents make a loop"},
    {CRANK "bodies: [{parent: crank/tip, velocity: [1, 0, 0], " BALL "}]", "", "cannot have \"velocity\""},
    {CRANK "bodies: [{name: crank/ball, " BALL "}]", "", "duplicate name \"crank/ball\""},
    {"robots:\n- {name: a, urdf: crank.urdf}\n- {name: a, urdf: crank.urdf}", "", "s.yaml:3: duplicate name"},
    {"robots: [{name: a, urdf: crank.urdf, joints: {turn: -4}}]", "",
     "s.yaml:1: robot \"a\": joint \"turn\""},
    {"robots: [{name: a}]", "", "\"urdf\" is missing"},
};

START_TEST(a_mistake_is_named_with_its_line)
{
    ck_assert_exit(run(mistakes[_i].scene, mistakes[_i].motion, ""), 2, mistakes[_i].words);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("robots");
    TCase *tests = cz_cli_case(suite);
    tcase_add_test(tests, interpolation_blends_joints_and_what_they_hold_keeps_to_the_arc);
    tcase_add_loop_test(tests, a_body_is_picked_up_carried_and_put_down, 0, 2);
    tcase_add_test(tests, a_dynamic_body_is_held_and_then_thrown);
    tcase_add_test(tests, children_follow_a_parent_that_the_service_moves);
    tcase_add_test(tests, a_held_body_is_ignored_only_while_it_is_held);
    tcase_add_test(tests, an_interpolated_link_pushes_a_dynamic_body);
    tcase_add_loop_test(tests, a_contact_between_ticks_fails_the_run_with_its_time, 0, 2);
    tcase_add_test(tests, the_bundled_motions_pass_and_fail_alike_anywhere);
    tcase_add_test(tests, a_link_that_moves_as_a_body_is_never_proved_clear);
    tcase_add_loop_test(tests, what_a_link_holds_follows_it_when_it_moves_as_a_body, 0, 2);
    tcase_add_test(tests, recorded_poses_play_back_as_a_motion);
    tcase_add_loop_test(tests, a_mistake_is_named_with_its_line, 0, CZ_COUNT_OF(mistakes));
    return suite;
}
