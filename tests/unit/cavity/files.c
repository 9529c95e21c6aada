/* Gmsh files, and cavities in scenes. */
#include <stdio.h>
#include <string.h>

#include "server/base/volume.h"
#include "tests/support/cavity/oracle.h"
#include "tests/unit/scene/loading.h"

static const char *const samples[] = {
    "msh22", "msh22-bin", "msh41", "msh41-bin", "msh41-save_all-save_parametric", "msh22-order-2"};

static char bytes[1 << 15];
static cz_cavity_mesh *mesh;

static size_t read_sample(const char *name)
{
    FILE *file = fopen(cz_test_format(CZ_SOURCE_DIR "/tests/fuzz/inputs/gmsh/%s", name), "rb");
    ck_assert_ptr_nonnull(file);
    size_t size = fread(bytes, 1, sizeof bytes - 1, file);
    bytes[size] = '\0';
    fclose(file);
    return size;
}

static void forget_all(void)
{
    cz_cavity_mesh_free(mesh);
    mesh = NULL;
    forget();
}

static cz_status load_bytes(const char *text, size_t size)
{
    forget_all();
    cz_test_write_bytes("a.msh", text, size);
    return cz_cavity_mesh_load("a.msh", &mesh, &error);
}

static void check_four_kinds(void)
{
    cz_volume volume = cz_volume_of_shape(cz_cavity_mesh_shape(mesh));
    size_t counts[CZ_HEXAHEDRON + 1] = {0};
    for (size_t i = 0; i < volume.cell_count; i++) {
        counts[volume.kinds[i]]++;
    }
    ck_assert(counts[CZ_TETRAHEDRON] == 24 && counts[CZ_PYRAMID] == 1 && counts[CZ_PRISM] == 4 &&
              counts[CZ_HEXAHEDRON] == 2);
    ck_assert_uint_eq(volume.obstacle_count, 4);
    for (size_t i = 0; i < volume.obstacle_count; i++) {
        ck_assert_uint_eq(volume.kinds[volume.obstacles[i]], CZ_PRISM);
    }
    cz_cavity cavity;
    ck_assert_ok(cz_cavity_build(&volume, &cavity, &error));
    ck_assert_double_eq_tol(cz_oracle_volume(&cavity), 3, 1e-12);
    cz_cavity_free(&cavity);
}

START_TEST(every_format_gives_the_same_cells)
{
    ck_assert_ok(load_bytes(bytes, read_sample(samples[_i])));
    check_four_kinds();
}
END_TEST

START_TEST(text_may_have_a_mark_other_line_ends_and_more_sections)
{
    static const char *const line_ends[] = {"\r\n", "\r", " \t\n\n"};
    static char saved[4 * sizeof bytes];
    read_sample(samples[_i % 2 * 2]);
    char *end = stpcpy(saved, "\xef\xbb\xbf$Comments\n$Nodes, größer\n$EndComments\n");
    for (const char *at = bytes; *at; at++) {
        end = stpcpy(end, *at == '\n' ? line_ends[_i / 2] : (char[]){*at, '\0'});
    }
    end = stpcpy(end, "$NodeData\n1\n\"speed\"\n$EndNodeData");
    ck_assert_ok(load_bytes(saved, (size_t)(end - saved)));
    check_four_kinds();
}
END_TEST

START_TEST(a_file_that_is_cut_off_anywhere_is_refused)
{
    size_t size = read_sample(samples[_i]);
    size_t named = 0;
    size_t cuts = 0;
    for (size_t kept = 0; kept + 1 < size; kept += size - kept > 60 ? 17 : 1, cuts++) {
        ck_assert_refused(load_bytes(bytes, kept), CZ_ERROR_INVALID, "a.msh");
        named += strstr(error.message, "cut off") != NULL;
    }
    ck_assert_uint_ge(named, cuts - 2);
}
END_TEST

#define OLD(nodes, elements)                                                                                 \
    "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n" nodes "$EndNodes\n$Elements\n" elements "$EndElements"  \
    "\n"
#define FIVE "5\n10 0 0 0\n20 1 0 0\n30 0 1 0\n40 0 0 1\n50 0.2 0.2 0.5\n"

static const struct {
    const char *text, *words;
} faults[] = {{OLD(FIVE, "2\n7 4 0 10 20 30 40\n8 4 0 20 10 30 50\n"),
               "a.msh:15: element 8: cell 1, near (0.3, 0.3, 0.125), is inverted"},
              {OLD(FIVE, "2\n7 4 0 10 20 30 40\n8 4 0 10 20 30 50\n"),
               "a.msh:15: element 8: the faces of cells 0 and 1 at (0, 0, 0) do not match"},
              {OLD("8\n1 0 0 0\n2 9 0 0\n3 0 9 0\n4 0 0 9\n5 1 1 1\n6 2 1 1\n7 1 2 1\n8 1 1 2\n",
                   "2\n1 4 0 1 2 3 4\n2 4 0 5 6 7 8\n"),
               "a.msh:18: element 2: cells 1 and 0 overlap at (1.25, 1.25, 1.25)"},
              {OLD(FIVE, "1\n7 4 0 10 20 30 60\n"), "a.msh:14: element 7 has node 60"},
              {OLD(FIVE, "1\n7 2 0 10 20 30\n"), "gmsh -3"},
              {OLD(FIVE, "1\n7 29 0 10 20 30\n"), "type 29"},
              {OLD(FIVE, "1\n7 4 0 10 20 30 40\n8 4 0 10 20 30 40\n"), "a.msh:15: expected \"$EndElements\""},
              {OLD("2\n1 0 0 0\n1 1 0 0\n", ""), "a.msh:7: node 1 comes twice"},
              {OLD("1\n1 0 nan 0\n", ""), "a.msh:6: expected a number"},
              {OLD("1\n1 0 1e20 0\n", ""), "a.msh:6: a coordinate is 1e+20"},
              {OLD("9007199254740991\n1 0 0 0\n", ""), "a.msh:7: expected a node's tag"},
              {"$MeshFormat\n4 0 8\n$EndMeshFormat\n", "version 4; save it with"},
              {"solid cube\n", "another format"}};

START_TEST(a_bad_file_is_refused_with_the_place)
{
    ck_assert_int_ne(load_bytes(faults[_i].text, strlen(faults[_i].text)), CZ_OK);
    ck_assert_msg(strstr(error.message, faults[_i].words), "%s", error.message);
}
END_TEST

#define ROOM "bodies:\n- {name: room, shape: {type: cavity, grid: [2, 2, 2], size: [1, 1, 1]}}\n"
#define DUST "- shape: {type: cloud, vertices: [[0, 0, 0]]}\n"

static const struct {
    const char *text, *words;
} scene_faults[] = {
    {"bodies:\n- shape: {type: cavity}", "s.yaml:2: a cavity needs a Gmsh"},
    {"bodies:\n- shape: {type: cavity, file: a.msh, radius: 1}", "with \"file\" has no \"radius\""},
    {"bodies:\n- shape: {type: cavity, file: none.msh}", "none.msh"},
    {"bodies:\n- shape: {type: box, size: [1, 1, 1], rings: 2}", "only for a cavity"},
    {"bodies:\n- shape: {type: cavity, grid: [900, 900, 900], size: [1, 1, 1]}", "729000000 cells"},
    {"bodies:\n- shape: {type: cavity, grid: [1, 1, 1], size: [1, 1, 1], obstacles: [1]}", "have cell 1"},
    {"bodies:\n- shape: {type: cavity, path: [[0, 0, 0], [1, 0, 0], [1, 1, 0]], radius: 3}", "is inverted"},
    {"bodies:\n- shape:\n    type: cavity\n    vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]\n    "
     "cells:\n    - [0, 2, 1, 3]",
     "s.yaml:6: cell 0"},
    {ROOM DUST "  inside: {cavity: rom}", "did you mean \"room\""},
    {ROOM DUST "  inside:\n    cavity: room\n    damping: 2", "s.yaml:6: a mobile's \"damping\" is 2"},
    {ROOM DUST "  inside: {cavity: room, model: catheter}", "must be a cable"},
    {ROOM "- {shape: {type: sphere, radius: 1}, inside: {cavity: room}}", "no cloud, cable or mesh"},
    {ROOM DUST "  waves: [{period: 1}]", "only a cavity has \"waves\""},
    {"bodies:\n- shape: {type: cavity, grid: [1, 1, 1], size: [1, 1, 1]}\n  shutters: [{cells: [1], period: "
     "4, until: 2}]",
     "s.yaml:3: there is no cell 1"}};

START_TEST(a_bad_scene_is_refused_with_the_line)
{
    ck_assert_int_ne(load(scene_faults[_i].text), CZ_OK);
    ck_assert_msg(strstr(error.message, scene_faults[_i].words), "%s", error.message);
}
END_TEST

START_TEST(a_scene_scales_its_file_and_may_run_out_of_memory)
{
    static const char *const text =
        "bodies:\n- name: room\n  shape: {type: cavity, file: a.msh, scale: 2, obstacles: [0]}\n  waves: "
        "[{period: 1}]\n  shutters: [{cells: [1], period: 4, until: 2}]\n" DUST "  inside: {cavity: room}\n";
    cz_test_write_bytes("a.msh", bytes, read_sample("msh41"));
    ck_assert_uint_gt(count_loads_that_run_out(text), 20);
    ck_assert_ok(load(text));
    ck_assert_uint_eq(cz_scene_shape(scene, 0)->cells->obstacle_count, 5);
    ck_assert_double_eq(cz_scene_shape(scene, 0)->vertices[4], 2);
    ck_assert_str_eq(cz_scene_file(scene, 1), "a.msh");
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("files of cavities");
    TCase *cases = cz_test_case(suite, "files");
    tcase_add_checked_fixture(cases, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_checked_fixture(cases, NULL, forget_all);
    tcase_add_loop_test(cases, every_format_gives_the_same_cells, 0, CZ_COUNT_OF(samples));
    tcase_add_loop_test(cases, text_may_have_a_mark_other_line_ends_and_more_sections, 0, 6);
    tcase_add_loop_test(cases, a_file_that_is_cut_off_anywhere_is_refused, 0, 4);
    tcase_add_loop_test(cases, a_bad_file_is_refused_with_the_place, 0, CZ_COUNT_OF(faults));
    tcase_add_loop_test(cases, a_bad_scene_is_refused_with_the_line, 0, CZ_COUNT_OF(scene_faults));
    tcase_add_test(cases, a_scene_scales_its_file_and_may_run_out_of_memory);
    return suite;
}
