/* Loading scene files. */
#include <collizone/scene.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "server/base/memory.h"
#include "tests/unit/scene/loading.h"

#define BALL "shape: {type: sphere, radius: 1}"

static const char full[] =
    "world: {dt: 0.5, margin: 0.25, steps: 3, gravity: [0, 0, -9.81], clock: lockstep}\n"
    "shapes:\n"
    "  ball: {type: sphere, radius: 1}\n"
    "  wedge: {type: convex, vertices: [[1, 1, 1], [0, 0, 0]], scale: [2, 3, -4]}\n"
    "bodies:\n"
    "  - {name: first, shape: wedge, layer: [a, b], mass: 2, friction: 0}\n"
    "  - {id: 7, " BALL ", motion: static, collides_with: [b, default], margin: 2}\n"
    "  - {shape: ball, collides_with: [], restitution: 1, density: 5}\n"
    "ignore: [[first, 9]]\n";

START_TEST(reads_the_keys_of_dynamics)
{
    ck_assert_ok(
        load("world: {gravity: [1, 2, 3], substeps: 7, sleep: false, clock: autonomous}\nbodies:\n"
             "- {motion: dynamic, mass: 2, stiffness: 3, friction: 4, restitution: 0.5, rate: 6, " BALL "}\n"
             "- {density: 5, sensor: true, " BALL "}"));
    const cz_world_def *world = cz_scene_world(scene);
    ck_assert(world->gravity[0] == 1 && world->gravity[2] == 3 && world->substeps == 7 && !world->sleep);
    ck_assert(world->clock == CZ_CLOCK_AUTONOMOUS && cz_scene_warning_count(scene) == 0);
    const cz_body_def *body = cz_scene_body(scene, 0);
    ck_assert(body->motion == CZ_MOTION_DYNAMIC && body->mass == 2 && body->stiffness == 3 && !body->sensor);
    ck_assert(body->friction == 4 && body->restitution == 0.5 && body->rate == 6);
    body = cz_scene_body(scene, 1);
    ck_assert(body->mass == 0 && body->density == 5 && body->friction == 0.5 && body->sensor);

    ck_assert_ok(load("world: {}\nbodies:\n- {rate: 6, " BALL "}\n- {rate: 7, " BALL "}"));
    ck_assert(cz_scene_world(scene)->sleep && cz_scene_world(scene)->gravity[2] == -9.81);
    ck_assert_uint_eq(cz_scene_warning_count(scene), 1);
    ck_assert_ptr_nonnull(strstr(cz_scene_warning(scene, 0), "s.yaml:3: \"rate\" has no effect"));
}
END_TEST

START_TEST(an_axis_and_degrees_turn_by_the_right_hand)
{
    for (int degrees = -350; degrees < 360; degrees += 35) {
        ck_assert_ok(load(
            cz_test_format("bodies: [{" BALL ", orientation: {axis: [0, 3, -4], degrees: %d}}]", degrees)));
        const double *q = cz_scene_body(scene, 0)->pose.orientation;
        double half = degrees * M_PI / 360;
        ck_assert_double_eq(q[0], 0);
        ck_assert_double_eq_tol(q[1], 0.6 * sin(half), 1e-14);
        ck_assert_double_eq_tol(q[2], -0.8 * sin(half), 1e-14);
        ck_assert_double_eq_tol(q[3], cos(half), 1e-14);
    }
}
END_TEST

START_TEST(reads_every_key)
{
    ck_assert_ok(load(full));
    ck_assert_str_eq(cz_scene_world(scene)->name, "s");
    ck_assert(cz_scene_world(scene)->dt == 0.5 && cz_scene_world(scene)->margin == 0.25);
    ck_assert_uint_eq(cz_scene_steps(scene), 3);
    ck_assert_uint_eq(cz_scene_shape_count(scene), 2);
    const double *vertex = cz_scene_shape(scene, 1)->vertices;
    ck_assert(vertex[0] == 2 && vertex[1] == 3 && vertex[2] == -4);
    const cz_body_def *first = cz_scene_body(scene, 0);
    const cz_body_def *second = cz_scene_body(scene, 1);
    const cz_body_def *third = cz_scene_body(scene, 2);
    ck_assert(first->id == 8 && second->id == 7 && third->id == 9 && !cz_scene_body(scene, 3));
    ck_assert(first->shape == 2 && second->shape == 1 && third->shape == 1);
    ck_assert(first->motion == CZ_MOTION_KINEMATIC && second->motion == CZ_MOTION_STATIC);
    ck_assert(first->layers == 6 && first->mask == CZ_ALL_LAYERS && second->mask == 5 && third->mask == 0);
    ck_assert(second->margin == 2 && first->pose.orientation[3] == 1);
    ck_assert_str_eq(cz_scene_layer(scene, 2), "b");
    ck_assert(cz_scene_find_name(scene, "first") == 0 && cz_scene_find_name(scene, "x") == -1);
    ck_assert(cz_scene_find_id(scene, 9) == 2 && cz_scene_find_id(scene, 0) == -1);
    ck_assert(cz_scene_ignored_count(scene) == 1 && cz_scene_ignored(scene)[1] == 2);
    ck_assert_uint_eq(cz_scene_warning_count(scene), 0);
}
END_TEST

START_TEST(reads_a_mesh_once_from_beside_the_scene)
{
    ck_assert_int_eq(mkdir("cell", S_IRWXU), 0);
    cz_test_write("cell/t.obj", "v 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\n");
    cz_test_write("cell/s.yaml", "bodies:\n- shape: {type: convex, file: t.obj}\n"
                                 "- shape: {type: convex, file: t.obj, scale: 2}\n"
                                 "- shape: {type: convex, file: t.obj, scale: [2, 2, 2]}\n");
    ck_assert_ok(cz_scene_load("cell/s.yaml", &scene, &error));
    ck_assert(cz_scene_shape_count(scene) == 2 && cz_scene_file_count(scene) == 2);
    ck_assert_str_eq(cz_scene_file(scene, 1), "cell/t.obj");
    ck_assert(cz_scene_shape(scene, 1)->vertices[0] == 2);
}
END_TEST

START_TEST(warns_of_a_layer_with_no_bodies)
{
    ck_assert_ok(load("bodies:\n- {" BALL ", layer: robot}\n- {" BALL ", collides_with: robots}"));
    ck_assert_str_eq(cz_scene_warning(scene, 0),
                     "s.yaml:3: no body of this scene is in the layer \"robots\"; did you mean \"robot\"?");
}
END_TEST

START_TEST(equal_shapes_are_shared_in_a_large_scene)
{
    FILE *file = fopen("s.yaml", "w");
    ck_assert_ptr_nonnull(file);
    fputs("bodies:\n", file);
    for (int i = 0; i < 50000; i++) {
        fprintf(file, "- {name: b%d, position: &p%d [%d, 0, 0], shape: {type: sphere, radius: %d}}\n", i, i,
                i, 1 + i % 5000);
    }
    fclose(file);
    ck_assert_ok(cz_scene_load("s.yaml", &scene, &error));
    ck_assert(cz_scene_body_count(scene) == 50000 && cz_scene_shape_count(scene) == 5000);
    ck_assert_int_eq(cz_scene_find_name(scene, "b49999"), 49999);
}
END_TEST

static const struct {
    const char *text, *words;
} mistakes[] = {
    {"", "s.yaml:1: the scene is empty"},
    {"world:\n  name: x\n  dt: 0", "s.yaml:3: \"dt\" is out of range"},
    {"world: {margin: -1}", "negative"},
    {"world: {gravity: -9.81}", "has 1 number; expected 3"},
    {"bodies:\n- " BALL "\n  position: [0, .inf, 0]", "s.yaml:3: \"position\" has inf"},
    {"bodies:\n- " BALL "\n  position: []", "has 0 numbers"},
    {"bodies:\n- " BALL "\n  orientation: [0, 0, 0, 0]", "s.yaml:3: the orientation is a zero quaternion"},
    {"bodies:\n- " BALL "\n  orientation: [0, 0, 90]", "a quaternion as [x, y, z, w]"},
    {"bodies:\n- shape:\n    type: box\n    size: [1, -1, 1]", "s.yaml:4: a box's size is negative"},
    {"bodies:\n- shape: {type: sphere, radius: 1, size: [1, 1, 1]}", "a sphere has no \"size\""},
    {"bodies:\n- shape: {type: capsule, radius: 1}", "needs \"length\""},
    {"bodies:\n- shape: {radius: 1}", "needs a \"type\""},
    {"bodies:\n- shape: {type: sphere, radius: 1, scale: 2}", "only a convex shape, a mesh"},
    {"bodies:\n- shape: {type: convex, vertices: [[0, 0, 0]], scale: 0}", "not zero"},
    {"bodies:\n- shape:\n    type: convex\n    vertices:\n    - [0, 0, 0]\n    - [1, 1]",
     "s.yaml:6: a vertex"},
    {"bodies:\n- shape: {type: convex, vertices: [0, 0, 0]}", "a list of lists"},
    {"bodies:\n- shape: {type: convex, file: gone.stl}", "s.yaml:2: cannot read gone.stl"},
    {"shapes: {link: {type: plane}}\nbodies:\n- shape: lnik", "did you mean \"link\"?"},
    {"bodies:\n- {rotation: [0, 0, 0, 1], " BALL "}", "did you mean \"orientation\"?"},
    {"bodies:\n- {xyz: [0, 0, 1], " BALL "}", "did you mean \"position\"?"},
    {"bodies:\n- {id: 0, " BALL "}", "outside 1 to 2^53 - 1"},
    {"bodies:\n- {id: 9007199254740991, " BALL "}\n- " BALL, "s.yaml:3: the body needs an id"},
    {"bodies:\n- {id: 4, " BALL "}\n- {id: 4, " BALL "}", "s.yaml:3: duplicate id 4; the body on line 2"},
    {"bodies:\n- {name: a, " BALL "}\n- {name: a, " BALL "}", "s.yaml:3: duplicate name \"a\""},
    {"bodies:\n- {name: \"a\\e[2J\", " BALL "}", "control character"},
    {"bodies:\n- {motion: static, velocity: [1, 0, 0], " BALL "}", "a static body cannot"},
    {"bodies:\n- {mass: 1, density: 1, " BALL "}", "not both"},
    {"bodies:\n- {restitution: 2, " BALL "}", "from 0 to 1"},
    {"bodies:\n- {layer: [], " BALL "}", "\"layer\" is empty"},
    {"bodies:\n- {name: floor, " BALL "}\nignore:\n- [1, flor]", "s.yaml:4: unknown body \"flor\""},
    {"bodies:\n- {name: a, " BALL "}\nignore:\n- [1, a]", "paired with itself"},
    {"bodies:\n- " BALL "\nignore:\n- [1]", "expected 2"},
    {"bodies:\n- " BALL "\n  stiffness: 0", "s.yaml:3: \"stiffness\" is out of range"},
    {"bodies:\n- " BALL "\n  rate: -60", "s.yaml:3: \"rate\" is negative"},
    {"bodies:\n- {name: a}", "s.yaml:2: \"shape\" is missing"},
    {"bodies:\n- " BALL "\n  orientation: {degrees: 9}", "s.yaml:3: expected \"orientation\" to be"},
    {"bodies:\n- " BALL "\n  orientation: 90", "{axis: [0, 0, 1], degrees: 90}"},
    {"bodies:\n- " BALL "\n  orientation: {axis: [0, 0, 0], degrees: 9}", "s.yaml:3: \"axis\" is zero"},
    {"bodies:\n- " BALL "\n  orientation: {axis: [1, 0, 0], degrees: .nan}", "s.yaml:3: \"degrees\""},
    {"bodies:\n- " BALL "\n  orientation: random", "is for a body with \"repeat\""},
    {"bodies:\n- {parent: 1, " BALL "}", "s.yaml:2: a body cannot be its own parent"},
    {"world: {clock: autonomous, deadline: 1}", "waits for nobody"},
    {"world:\n  substeps: 1e6", "s.yaml:2: \"substeps\" is out of range"},
    {"world: {deadline: -1}", "deadline"},
    {"world: {clock: realtime, deadline: 1}", "waits for nobody"},
    {"robots: [{name: arm, urdf: arm.urdf}]", "s.yaml:1: cannot read arm.urdf"},
};

START_TEST(refuses_a_mistake)
{
    ck_assert_int_ne(load(mistakes[_i].text), CZ_OK);
    ck_assert_msg(strstr(error.message, mistakes[_i].words), "got: %s", error.message);
    ck_assert_int_eq(cz_scene_load("s.yaml", &scene, NULL), error.code);
    ck_assert_ptr_null(scene);
}
END_TEST

START_TEST(survives_each_failed_allocation)
{
    ck_assert_uint_gt(count_loads_that_run_out(full), 20);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("scene");
    TCase *tests = cz_test_case(suite, "loading");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_checked_fixture(tests, NULL, forget);
    tcase_add_test(tests, reads_every_key);
    tcase_add_test(tests, reads_the_keys_of_dynamics);
    tcase_add_test(tests, an_axis_and_degrees_turn_by_the_right_hand);
    tcase_add_test(tests, reads_a_mesh_once_from_beside_the_scene);
    tcase_add_test(tests, warns_of_a_layer_with_no_bodies);
    tcase_add_test(tests, equal_shapes_are_shared_in_a_large_scene);
    tcase_add_loop_test(tests, refuses_a_mistake, 0, CZ_COUNT_OF(mistakes));
    tcase_add_test(tests, survives_each_failed_allocation);
    return suite;
}
