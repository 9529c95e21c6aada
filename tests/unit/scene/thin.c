/* Cables, cloth, turned meshes and pins, as a scene's text gives them. */
#include <math.h>
#include <string.h>

#include "client/scene/scene.h"
#include "server/base/memory.h"
#include "server/base/vec3.h"
#include "tests/unit/scene/loading.h"

#define ROPE "motion: dynamic, shape: {type: cable, radius: 0.01, length: 1, segments: 4}"
#define SHEET "motion: dynamic, shape: {type: cloth, thickness: 0.01, size: [2, 1], grid: [3, 2]}"

static void assert_vertex(size_t shape, size_t vertex, cz_vec3 expected)
{
    cz_vec3 given = cz_vec3_load(cz_scene_shape(scene, shape)->vertices + 3 * vertex);
    ck_assert_double_lt(cz_length(cz_sub(given, expected)), 1e-15);
}

START_TEST(a_cable_is_divided_evenly_along_its_line)
{
    ck_assert_ok(load("bodies:\n- {" ROPE "}\n- {shape: {type: cable, radius: 0.01, length: 2}}\n"
                      "- {shape: {type: cable, radius: 0.01, segments: 4,\n"
                      "           vertices: [[0, 0, 0], [1, 0, 0], [1, 0, 0], [1, 3, 0]]}}"));
    assert_vertex(0, 1, (cz_vec3){-0.25, 0, 0});
    ck_assert_uint_eq(cz_scene_shape(scene, 1)->vertex_count, 51);
    for (size_t vertex = 1; vertex <= 4; vertex++) {
        assert_vertex(2, vertex, (cz_vec3){1, (double)vertex - 1, 0});
    }
}
END_TEST

START_TEST(a_grid_runs_along_x_first_and_keeps_its_fabric)
{
    ck_assert_ok(load("bodies: [{shape: {type: cloth, thickness: 0.01, size: [2, 1], grid: [3, 2], drag: 3,\n"
                      "                  self_collision: false, detector: tracked, response: programme}}]"));
    const cz_shape_def *cloth = cz_scene_shape(scene, 0);
    ck_assert(cloth->vertex_count == 6 && cloth->triangle_count == 4);
    assert_vertex(0, 1, (cz_vec3){0, -0.5, 0});
    assert_vertex(0, 3, (cz_vec3){-1, 0.5, 0});
    const cz_fabric_def *fabric = cloth->fabric;
    ck_assert(fabric->drag == 3 && fabric->damping == 0.002 && !fabric->self_collision);
    ck_assert(fabric->detector == CZ_DETECTOR_TRACKED && fabric->response == CZ_RESPONSE_PROGRAMME);
}
END_TEST

START_TEST(a_cloth_from_a_file_is_whole_across_its_seams)
{
    cz_test_write("seam.obj",
                  "\xef\xbb\xbfv 9 9 9\r\nv 0 0 0\r\nv 1 0 0\r\nv 1 1 0\r\nv -0 0 0\r\nv 1 1 0\r\n"
                  "v 0 1 0\r\nf 2 3 4\r\nf 5 6 7\r\n");
    ck_assert_ok(load("bodies: [{shape: {type: cloth, thickness: 0.01, file: seam.obj, scale: 2}}]"));
    const cz_shape_def *cloth = cz_scene_shape(scene, 0);
    ck_assert_uint_eq(cloth->vertex_count, 4);
    ck_assert(memcmp(cloth->triangles, (uint32_t[]){0, 1, 2, 0, 2, 3}, sizeof(uint32_t[6])) == 0);
    assert_vertex(0, 3, (cz_vec3){0, 2, 0});
}
END_TEST

START_TEST(a_profile_turns_into_a_solid_that_faces_outwards)
{
    ck_assert_ok(
        load("bodies: [{shape: {type: mesh, segments: 4, profile: [[0, 0], [1, 0], [1, 3], [0, 3]]}}]"));
    const cz_shape_def *mesh = cz_scene_shape(scene, 0);
    const cz_vec3 *at = (const cz_vec3 *)mesh->vertices;
    double volume = 0;
    for (const uint32_t *own = mesh->triangles; own < mesh->triangles + 3 * mesh->triangle_count; own += 3) {
        volume += cz_dot(at[own[0]], cz_cross(at[own[1]], at[own[2]])) / 6;
    }
    ck_assert_double_eq_tol(volume, 2 * 3, 1e-12);
}
END_TEST

static const char pinned[] =
    "bodies:\n"
    "- {name: hook, position: [0, 0, 5], orientation: {axis: [0, 0, 1], degrees: 90},\n"
    "   shape: {type: sphere, radius: 0.1}}\n"
    "- {name: sheet, " SHEET ", position: [0, 0, 1],\n"
    "   pins: [{near: [0.9, 0.9, 0], body: hook}, {region: [[0.1, 1, 1], [-0.1, -1, -1]]}]}\n"
    "- {" ROPE ", pins: [-1, {vertex: 0, count: 2, body: sheet, body_vertex: -3},\n"
    "                    {vertex: 2, position: [7, 8, 9]}]}";

START_TEST(pins_find_their_vertices_and_points)
{
    ck_assert_ok(load(pinned));
    const cz_scene_pin expected[] = {
        {1, 5, 0, CZ_NONE, {0.5, -1, -4}},     {1, 1, CZ_NONE, CZ_NONE, {0, -0.5, 1}},
        {1, 4, CZ_NONE, CZ_NONE, {0, 0.5, 1}}, {2, 4, CZ_NONE, CZ_NONE, {0.5, 0, 0}},
        {2, 0, 1, 3, {-0.5, 0, -1}},           {2, 1, 1, 4, {-0.25, 0, -1}},
        {2, 2, CZ_NONE, CZ_NONE, {7, 8, 9}}};
    ck_assert_uint_eq(scene->pins.count, CZ_COUNT_OF(expected));
    for (size_t i = 0; i < CZ_COUNT_OF(expected); i++) {
        const cz_scene_pin *pin = &scene->pins.items[i];
        ck_assert(memcmp(pin, &expected[i], offsetof(cz_scene_pin, point)) == 0);
        ck_assert_double_lt(cz_length(cz_sub(cz_vec3_load(pin->point), cz_vec3_load(expected[i].point))),
                            1e-14);
    }
}
END_TEST

static const char *const mistakes[][2] = {
    {"shape: {type: cable, radius: 0.01, length: 0}", "the cable has no length"},
    {"shape: {type: cable, radius: 0.01, vertices: [[1, 1, 1], [1, 1, 1]]}", "no length"},
    {"shape: {type: cable, radius: 0.01, vertices: [[1, 1, 1], [1, 1, 1]], segments: 9}", "no length"},
    {"shape: {type: cable, radius: 0.01}", "either \"vertices\" or a \"length\""},
    {"shape: {type: cable, radius: 0.01, length: 1, segments: 65536}", "65535"},
    {"shape: {type: cable, radius: 0.01, length: 1, bending: -1}", "bending"},
    {"shape: {type: cable, radius: 0.01, length: 1, grid: [2, 2]}", "only a cloth has \"grid\""},
    {"shape: {type: cloth, thickness: 0.01, size: [1, 1], grid: [1, 9]}", "each at least 2"},
    {"shape: {type: cloth, thickness: 0.01, grid: [2, 2]}", "expected \"size\""},
    {"shape: {type: cloth, thickness: 0.01, size: [1, 1], grid: [65536, 65536]}", "a cloth may have 65536"},
    {"shape: {type: mesh, profile: [[1, 0], [-1, 1]]}", "no radius below 0"},
    {"shape: {type: mesh, profile: [[1, 0], [1, 1]], segments: 999999}", "the limit is 1000000"},
    {"shape: {type: sphere, radius: 1, drag: 1}", "only a cable or a cloth has \"drag\""},
    {"shape: {type: sphere, radius: 1}, pins: [0]", "only a cable or a cloth has \"pins\""},
    {ROPE ", pins: [5]", "there is no vertex 5 to pin; they go from 0 to 4"},
    {ROPE ", pins: [-6]", "there is no vertex -6"},
    {ROPE ", pins: [{vertex: 3, count: 3}]", "from vertex 3 on there is room for 2"},
    {ROPE ", pins: [{vertex: 0, near: [0, 0, 0]}]", "a pin needs one of"},
    {ROPE ", pins: [{region: [[5, 5, 5], [6, 6, 6]]}]", "no vertex to pin in this region"},
    {ROPE ", pins: [{vertex: 0, count: 2, position: [0, 0, 0]}]", "for a pin of one vertex"},
    {ROPE ", pins: [{vertex: 0, body: shete}]", "shete"},
    {ROPE ", name: me, pins: [{vertex: 0, body: me, body_vertex: 1}]", "pinned to itself"},
    {ROPE ", pins: [{vertex: 0, body: sheet}]", "body_vertex"},
    {ROPE ", pins: [{vertex: 0, count: 3, body: sheet, body_vertex: 4}]", "there is no vertex 6 to pin to"}};

START_TEST(refuses_a_mistake)
{
    ck_assert_int_ne(load(cz_test_format("bodies:\n- {name: sheet, " SHEET "}\n- {%s}", mistakes[_i][0])),
                     CZ_OK);
    ck_assert_msg(strstr(error.message, "s.yaml:3: ") && strstr(error.message, mistakes[_i][1]), "got: %s",
                  error.message);
}
END_TEST

START_TEST(a_cable_that_is_stiff_by_default_gets_a_warning)
{
    ck_assert_ok(load("bodies: [{shape: {type: cable, radius: 0.01, length: 1}}]"));
    ck_assert_uint_eq(cz_scene_warning_count(scene), 1);
    ck_assert_ptr_nonnull(strstr(cz_scene_warning(scene, 0), "motion: dynamic"));
}
END_TEST

START_TEST(survives_each_failed_allocation)
{
    ck_assert_uint_gt(count_loads_that_run_out(pinned), 20);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("thin");
    TCase *tests = cz_test_case(suite, "loading");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_checked_fixture(tests, NULL, forget);
    tcase_add_test(tests, a_cable_is_divided_evenly_along_its_line);
    tcase_add_test(tests, a_grid_runs_along_x_first_and_keeps_its_fabric);
    tcase_add_test(tests, a_cloth_from_a_file_is_whole_across_its_seams);
    tcase_add_test(tests, a_profile_turns_into_a_solid_that_faces_outwards);
    tcase_add_test(tests, pins_find_their_vertices_and_points);
    tcase_add_loop_test(tests, refuses_a_mistake, 0, CZ_COUNT_OF(mistakes));
    tcase_add_test(tests, a_cable_that_is_stiff_by_default_gets_a_warning);
    tcase_add_test(tests, survives_each_failed_allocation);
    return suite;
}
