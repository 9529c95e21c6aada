/* Meshes, compounds and height fields in scene files. */
#include <collizone/scene.h>
#include <math.h>
#include <string.h>

#include "server/base/memory.h"
#include "tests/unit/scene/loading.h"

#define BALL "{type: sphere, radius: 1}"
#define TRIANGLE "vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0]]"
#define NEAR_POINTS "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n"
#define FAR_POINTS "v 1 0 0\nv 5 0 0\nv 4 1 0\nv 4 0 1\n"
#define FIRST_HALF "f -4 -2 -3\nf -4 -3 -1\n"
#define SECOND_HALF "f -4 -1 -2\nf -3 -2 -1\n"
#define FACES FIRST_HALF SECOND_HALF
#define FACET(a, b, c)                                                                                       \
    "facet normal 0 0 0\nouter loop\nvertex " a "\nvertex " b "\nvertex " c "\nendloop\nendfacet\n"

static const cz_shape_def *shape_of(size_t body)
{
    return cz_scene_shape(scene, cz_scene_body(scene, body)->shape - 1);
}

static const char full[] =
    "shapes:\n"
    "  table:\n"
    "    type: compound\n"
    "    parts:\n"
    "      - {type: box, size: [1, 2, 3], position: [0, 0, 4], orientation: {axis: [0, 0, 1], degrees: "
    "180}}\n"
    "      - {shape: leg, position: [5, 0, 0]}\n"
    "      - {shape: " BALL "}\n"
    "      - leg\n"
    "  leg: {type: capsule, radius: 0.5, length: 2}\n"
    "bodies:\n"
    "  - {shape: table}\n"
    "  - shape: {type: mesh, " TRIANGLE ", triangles: [[0, 1, 2]], scale: [1, -2, 1], thickness: 0.25,\n"
    "            self_collision: true, accelerator: grid}\n"
    "  - shape: {type: heightfield, size: [4, 2], heights: [[1, 2, 3], [4, 5, 6]]}\n"
    "  - shape: {type: heightfield, size: [4, 2], heights: [[1, 2], [3, 4], [5, 6]]}\n"
    "  - shape: {type: heightfield, size: [4, 2], heights: [[1, 2, 3], [4, 5, 6]]}\n";

START_TEST(reads_every_key)
{
    ck_assert_ok(load(full));
    const cz_shape_def *table = shape_of(0);
    ck_assert(table->type == CZ_SHAPE_COMPOUND && table->part_count == 4);
    ck_assert(table->parts[0].size[2] == 3 && table->part_poses[0].position[2] == 4);
    ck_assert_double_eq_tol(fabs(table->part_poses[0].orientation[2]), 1, 1e-15);
    ck_assert(table->parts[1].length == 2 && table->part_poses[1].position[0] == 5);
    ck_assert(table->parts[2].type == CZ_SHAPE_SPHERE && table->parts[3].type == CZ_SHAPE_CAPSULE);
    const cz_shape_def *mesh = shape_of(1);
    ck_assert(mesh->thickness == 0.25 && mesh->self_collision && mesh->accelerator == CZ_ACCELERATOR_GRID);
    ck_assert(mesh->vertex_count == 3 && mesh->vertices[7] == -2 && mesh->triangle_count == 1);
    ck_assert(mesh->triangles[0] == 0 && mesh->triangles[1] == 2 && mesh->triangles[2] == 1); /* mirrored */
    const cz_shape_def *field = shape_of(2);
    ck_assert(field->rows == 2 && field->columns == 3 && field->heights[3] == 4 && field->size[1] == 2);
    ck_assert(shape_of(3) != field && shape_of(4) == field);
    ck_assert_uint_eq(cz_scene_shape_count(scene), 5); /* parts without a name are not among them */
}
END_TEST

/* Two tetrahedra that share a corner. */
static const struct {
    const char *name, *text;
} decompositions[] = {
    {"t.obj", "o convex_0\n" NEAR_POINTS FACES "o convex_1\n" FAR_POINTS FACES},
    {"t.obj", "o hull\r\n" NEAR_POINTS FACES "o hull\r\n" FAR_POINTS FACES "o empty\r\n"},
    {"t.obj", "g default\n" NEAR_POINTS "g a\n" FACES "g default\n" FAR_POINTS "g b\n" FACES},
    {"t.obj", "o all\ng a\n" NEAR_POINTS FACES "g b\n" FAR_POINTS FACES},
    {"t.obj",
     "o a\n" NEAR_POINTS "g red\n" FIRST_HALF "g blue\n" SECOND_HALF "o b\n" FAR_POINTS "g red\n" FACES},
    {"t.obj", NEAR_POINTS FAR_POINTS "f 1 2 3 4\no b\n" FACES},
    {"t.stl", "solid a\n" FACET("0 0 0", "1 0 0", "0 1 0")
                  FACET("0 0 0", "1 0 0", "0 0 1") "endsolid a\n"
                                                   "solid b\n" FACET("1 0 0", "5 0 0", "4 1 0")
                                                       FACET("1 0 0", "5 0 0", "4 0 1") "endsolid b\n"},
};

START_TEST(a_compound_has_a_hull_for_each_object)
{
    cz_test_write(decompositions[_i].name, decompositions[_i].text);
    ck_assert_ok(load(
        cz_test_format("bodies: [{shape: {type: compound, file: %s, scale: 2}}]", decompositions[_i].name)));
    const cz_shape_def *def = shape_of(0);
    ck_assert_uint_eq(def->part_count, 2);
    for (size_t part = 0; part < 2; part++) {
        ck_assert(def->parts[part].type == CZ_SHAPE_CONVEX && def->parts[part].vertex_count == 4);
        double sum = 0;
        for (size_t i = 0; i < 12; i++) {
            sum += def->parts[part].vertices[i];
        }
        ck_assert_double_eq(sum, part ? 32 : 6);
    }
    ck_assert_uint_eq(cz_scene_warning_count(scene), 0);
}
END_TEST

START_TEST(warns_of_a_compound_that_is_one_hull)
{
    cz_test_write("t.obj", "o all\n" NEAR_POINTS FACES FAR_POINTS FACES);
    ck_assert_ok(load("bodies: [{shape: {type: compound, file: t.obj}}]"));
    ck_assert(shape_of(0)->part_count == 1 && strstr(cz_scene_warning(scene, 0), "has one object"));
}
END_TEST

START_TEST(a_mesh_keeps_the_vertices_of_its_file_and_a_hull_only_those_in_use)
{
    cz_test_write("t.obj", "v 9 9 9\nv 0.1 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 1 0 0\nf 2 3 4 5\nf 6 5 4\n");
    ck_assert_ok(load("bodies: [{shape: {type: mesh, file: t.obj}}, {shape: {type: convex, file: t.obj}},"
                      " {shape: {type: mesh, file: t.obj, thickness: 1}}]"));
    const cz_shape_def *mesh = shape_of(0);
    ck_assert(mesh->vertex_count == 6 && mesh->vertices[0] == 9 && mesh->vertices[3] == 0.1);
    ck_assert_uint_eq(mesh->triangle_count, 3);
    ck_assert(mesh->triangles[6] == 5 && mesh->triangles[7] == 4 && mesh->triangles[8] == 3);
    ck_assert(shape_of(1)->vertex_count == 4 && shape_of(2)->thickness == 1);
}
END_TEST

static const struct {
    const char *shape, *words;
} mistakes[] = {
    {"{type: mesh, " TRIANGLE "}", "s.yaml:2: a mesh needs \"triangles\""},
    {"{type: mesh, triangles: [[0, 1, 2]]}", "needs \"vertices\""},
    {"{type: mesh, " TRIANGLE ", triangles: [[0, 1, 2],\n  [1, 2, 3]]}",
     "s.yaml:3: a triangle has the corner 3"},
    {"{type: mesh, " TRIANGLE ", triangles: [[0, 1, 2, 0]]}", "a triangle has 4 numbers"},
    {"{type: mesh, " TRIANGLE ", triangles: [[0, 1, 2]],\n  thickness: -1}", "s.yaml:3: a mesh's thickness"},
    {"{type: mesh, file: points.obj}", "points.obj has no faces"},
    {"{type: mesh, file: absent.obj, triangles: [[0, 1, 2]]}", "not both"},
    {"{type: convex, " TRIANGLE ", thickness: 1}", "has no \"thickness\""},
    {"{type: compound, parts: []}", "needs \"parts\""},
    {"{type: compound, scale: 2, parts: [" BALL "]}", "has \"scale\""},
    {"{type: compound, parts: [" BALL ",\n  {type: plane}]}", "s.yaml:3: a compound's parts are convex"},
    {"{type: compound, parts: [{type: compound, parts: [" BALL "]}]}", "a compound is not"},
    {"{type: compound, parts: [{shape: " BALL ", radius: 2}]}", "put it inside"},
    {"{type: compound, parts: [{shape: leg}]}", "unknown shape \"leg\""},
    {"{type: compound, parts: [{type: sphere, radius: 1, position: [1, 2]}]}", "\"position\" has 2 numbers"},
    {"{type: sphere, radius: 1, parts: [" BALL "]}", "has no \"parts\""},
    {"{type: sphere, radius: 1, position: [1, 2, 3]}", "\"position\" is for a body"},
    {"{type: heightfield, size: [1, 1]}", "needs \"heights\""},
    {"{type: heightfield, size: [1, 1, 1], heights: [[0, 0], [0, 0]]}", "expected 2"},
    {"{type: heightfield, size: [1, 1], heights: [[0, 0]]}", "at least 2 whole rows"},
    {"{type: heightfield, size: [1, 1], heights: [[0, 0],\n  [0]]}", "s.yaml:3: a row has 1 height;"},
};

START_TEST(refuses_a_mistake)
{
    cz_test_write("points.obj", NEAR_POINTS);
    ck_assert_refused(load(cz_test_format("bodies:\n- shape: %s", mistakes[_i].shape)), CZ_ERROR_INVALID,
                      mistakes[_i].words);
}
END_TEST

START_TEST(survives_each_failed_allocation)
{
    cz_test_write("t.obj", decompositions[0].text);
    ck_assert_uint_gt(
        count_loads_that_run_out(cz_test_format("%s  - shape: {type: compound, file: t.obj}\n", full)), 20);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("scene shapes");
    TCase *tests = cz_test_case(suite, "loading");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_checked_fixture(tests, NULL, forget);
    tcase_add_test(tests, reads_every_key);
    tcase_add_loop_test(tests, a_compound_has_a_hull_for_each_object, 0, CZ_COUNT_OF(decompositions));
    tcase_add_test(tests, warns_of_a_compound_that_is_one_hull);
    tcase_add_test(tests, a_mesh_keeps_the_vertices_of_its_file_and_a_hull_only_those_in_use);
    tcase_add_loop_test(tests, refuses_a_mistake, 0, CZ_COUNT_OF(mistakes));
    tcase_add_test(tests, survives_each_failed_allocation);
    return suite;
}
