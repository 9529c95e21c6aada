/* Scenes and motion in an embedded world. */
#include <collizone/collizone.h>
#include <collizone/scene.h>
#include <math.h>
#include <string.h>

#include "server/base/memory.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

#define BALL "shape: {type: sphere, radius: 1}"

static cz_error error;
static cz_service *service;
static cz_world *world;
static cz_scene *scene;
static cz_playback *playback;

static void set_up(void)
{
    cz_test_folder_enter();
    cz_test_write("s.yaml", "world: {dt: 0.5}\nbodies:\n- {name: ball, layer: toys, " BALL "}\n"
                            "- {name: wall, motion: static, collides_with: toys, " BALL "}\n");
    ck_assert_ok(cz_scene_load("s.yaml", &scene, &error));
    ck_assert_ok(cz_service_open(NULL, &service, &error));
    ck_assert_ok(cz_world_create(service, cz_scene_world(scene), &world, &error));
    ck_assert_ok(cz_scene_add(scene, world, NULL, NULL, &error));
}

static void tear_down(void)
{
    cz_playback_close(playback);
    playback = NULL;
    cz_world_close(world);
    cz_service_close(service);
    cz_scene_free(scene);
    cz_test_folder_leave();
}

static cz_status open_motion(const char *text, bool interpolate)
{
    cz_test_write("m.jsonl", text);
    cz_playback_def def;
    cz_playback_def_init(&def, sizeof def);
    def.path = "m.jsonl";
    def.interpolate = interpolate;
    return cz_playback_open(scene, &def, &playback, &error);
}

/* Checks the ball's x, and its turn about z, on each tick. */
static void expect_path(const double (*expected)[2], size_t ticks)
{
    for (size_t tick = 0; tick < ticks; tick++) {
        cz_bodies *bodies = NULL;
        ck_assert_ok(cz_playback_apply(playback, world, NULL, &error));
        ck_assert_ok(cz_bodies_read(world, &bodies, &error));
        const double *q = cz_bodies_orientations(bodies);
        ck_assert_double_eq_tol(cz_bodies_positions(bodies)[0], expected[tick][0], 1e-12);
        ck_assert_double_eq_tol(2 * atan(q[2] / q[3]) * 180 / M_PI, expected[tick][1], 1e-12);
        cz_bodies_free(bodies);
        ck_assert_ok(cz_world_step(world, NULL, &error));
    }
}

/* The quaternion is a quarter turn, neither unit nor on the near side. */
static const char motion[] = "{\"tick\": 0, \"id\": 1, \"position\": [1, 0, 0], \"velocity\": [2, 0, 0]}\n"
                             "{\"tick\": 3, \"name\": \"ball\", \"position\": [10, 0, 0], "
                             "\"orientation\": [0, 0, -1, -1]}\n"
                             "{\"tick\": 4, \"time\": 2, \"id\": 1, \"gone\": true}\n"
                             "{\"tick\": 5, \"id\": 1, \"orientation\": [0, 0, 0, 1]}\n"
                             "{\"tick\": 7, \"id\": 1, \"position\": [0, 0, 0]}\n";

START_TEST(between_lines_a_body_keeps_its_velocity)
{
    static const double path[][2] = {{1, 0},  {2, 0},  {3, 0}, {10, 90}, {11, 90},
                                     {12, 0}, {13, 0}, {0, 0}, {1, 0}};
    ck_assert_ok(open_motion(motion, false));
    ck_assert_uint_eq(cz_playback_ticks(playback), 8);
    expect_path(path, CZ_COUNT_OF(path));
}
END_TEST

START_TEST(interpolation_is_linear_and_takes_the_short_arc)
{
    static const double path[][2] = {{1, 0},  {4, 30}, {7, 60}, {10, 90}, {11, 45},
                                     {12, 0}, {6, 0},  {0, 0},  {1, 0}};
    ck_assert_ok(open_motion(motion, true));
    expect_path(path, CZ_COUNT_OF(path));
}
END_TEST

START_TEST(interpolation_starts_from_the_scene_and_makes_the_last_move)
{
    static const double path[][2] = {{0, 0}, {2, 0}};
    ck_assert_ok(open_motion("{\"tick\": 4, \"id\": 1, \"position\": [8, 0, 0]}", true));
    expect_path(path, CZ_COUNT_OF(path));
    cz_bodies *bodies = NULL;
    ck_assert_ok(cz_playback_finish(playback, world, NULL, &error));
    ck_assert_ok(cz_bodies_read(world, &bodies, &error));
    ck_assert(cz_bodies_positions(bodies)[0] == 4 && cz_bodies_velocities(bodies)[0] == 0);
    cz_bodies_free(bodies);
}
END_TEST

START_TEST(an_interpolated_body_has_the_velocities_of_its_path_until_it_arrives)
{
    /* Of x, and about z: two seconds for 8 m and a quarter turn, then the body's own. */
    static const double speeds[][2] = {{4, M_PI / 4}, {4, M_PI / 4}, {4, M_PI / 4}, {4, M_PI / 4}, {1, 0}};
    ck_assert_ok(open_motion("{\"tick\": 1, \"id\": 1, \"velocity\": [1, 0, 0]}\n"
                             "{\"tick\": 4, \"id\": 1, \"position\": [8, 0, 0], "
                             "\"orientation\": {\"axis\": [0, 0, 1], \"degrees\": -270}}",
                             true));
    for (size_t tick = 0; tick < CZ_COUNT_OF(speeds); tick++) {
        cz_bodies *bodies = NULL;
        ck_assert_ok(cz_playback_apply(playback, world, NULL, &error));
        ck_assert_ok(cz_bodies_read(world, &bodies, &error));
        ck_assert_double_eq_tol(cz_bodies_velocities(bodies)[0], speeds[tick][0], 1e-12);
        ck_assert_double_eq_tol(cz_bodies_angular_velocities(bodies)[2], speeds[tick][1], 1e-12);
        cz_bodies_free(bodies);
        ck_assert_ok(cz_world_step(world, NULL, &error));
    }
}
END_TEST

static const char *const mistakes[][2] = {
    {"{\"tick\": 1, \"id\": 3}", "m.jsonl:3: unknown body 3"},
    {"{\"tick\": 1, \"name\": \"bal\"}", "did you mean \"ball\"?"},
    {"{\"tick\": 1, \"name\": \"wall\"}", "is static"},
    {"{\"tick\": 1, \"name\": \"ball\"}", "m.jsonl:3: repeated line: line 1"},
    {"{\"tick\": 0, \"id\": 1}", "expected tick order"},
    {"{\"tick\": 2, \"id\": 2, \"name\": \"ball\"}", "has the id 1, not 2"},
    {"{\"tick\": 2}", "needs the \"id\" or the \"name\""},
    {"{\"id\": 1}", "\"tick\" is missing"},
    {"{\"tick\": 2, \"id\": 1, \"orientation\": [0, 0, 0, 0]}", "zero quaternion"},
    {"{\"tick\": 2, \"id\": 1, \"velocity\": [1e300, 0, 0]}", "at most 1e+15"},
    {"{\"tick\": 2, \"id\": 2, \"position\": [0, 0, 1], \"orientation\": [0, 0, 0, 1], \"velocity\": [0, 0, "
     "0], "
     "\"angular_velocity\": [0, 0, 0]}",
     "is static"},
    {"{\"tick\": 2, \"id\": 1, \"force\": [1, 0, 0]}", "m.jsonl:3: body 1 \"ball\" is kinematic"},
    {"{\"tick\": 2, \"id\": 1, \"motion\": \"dynamic\"}\n"
     "{\"tick\": 3, \"id\": 1, \"motion\": \"kinematic\", \"impulse\": [1, 0, 0]}",
     "m.jsonl:4: body 1"},
    {"{\"tick\": 2, \"id\": 1, \"motion\": \"static\"}", "cannot make a body static"},
    {"{\"tick\": 2, \"id\": 1, \"force\": [1, 0, 0], \"point\": [0, 0, 0]}", "where an \"impulse\" acts"},
};

START_TEST(refuses_a_mistake)
{
    const char *text = cz_test_format("{\"tick\": 1, \"id\": 1}\n\n%s\n", mistakes[_i][0]);
    ck_assert_refused(open_motion(text, false), CZ_ERROR_INVALID, mistakes[_i][1]);
}
END_TEST

START_TEST(a_second_scene_gets_new_ids_and_the_same_layers)
{
    cz_scene *guest = NULL;
    cz_test_write("g.yaml", "bodies:\n- {layer: other, " BALL "}\n- {layer: toys, " BALL "}\n"
                            "- {id: 50, " BALL "}\nignore: [[51, 50]]\n");
    ck_assert_ok(cz_scene_load("g.yaml", &guest, &error));
    cz_scene_add_def def;
    cz_scene_add_def_init(&def, sizeof def);
    def.leave_ids = true;
    cz_id ids[3];
    ck_assert_ok(cz_scene_add(guest, world, &def, ids, &error));
    ck_assert(ids[0] > 2 && ids[1] > 2 && ids[2] == 50);
    cz_id again[3];
    ck_assert_ok(cz_scene_add(guest, world, &def, again, &error));
    ck_assert(again[0] > ids[1] && again[2] == again[0] + 2);
    ck_assert_ok(cz_bodies_remove(world, again, 3, &error));
    ck_assert_refused(cz_scene_add(guest, world, NULL, NULL, &error), CZ_ERROR_EXISTS, "g.yaml:2: ");

    /* Of ten pairs, the wall is blind to two and one is ignored. */
    cz_report *report = NULL;
    ck_assert_ok(cz_world_step(world, &report, &error));
    ck_assert_uint_eq(cz_report_count(report), 7);
    for (size_t row = 0; row < cz_report_count(report); row++) {
        ck_assert(cz_report_a(report)[row] != 2 || cz_report_b(report)[row] == ids[1]);
    }
    cz_report_free(report);
    cz_scene_free(guest);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("playback");
    TCase *tests = cz_test_case(suite, "world");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, between_lines_a_body_keeps_its_velocity);
    tcase_add_test(tests, interpolation_is_linear_and_takes_the_short_arc);
    tcase_add_test(tests, interpolation_starts_from_the_scene_and_makes_the_last_move);
    tcase_add_test(tests, an_interpolated_body_has_the_velocities_of_its_path_until_it_arrives);
    tcase_add_loop_test(tests, refuses_a_mistake, 0, CZ_COUNT_OF(mistakes));
    tcase_add_test(tests, a_second_scene_gets_new_ids_and_the_same_layers);
    return suite;
}
