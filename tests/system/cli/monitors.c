/* Monitors, clouds and patches in scenes, and what `run` says of them. */
#include "tests/system/cli/json_lines.h"

static const char disassembly[] = CZ_SOURCE_DIR "/config/scenes/disassembly.yaml";

#define FLOOR "{type: mesh, vertices: [[-9, -9, 0], [9, -9, 0], [0, 9, 0]], triangles: [[0, 1, 2]]}"

/* The monitor is on line 5. */
static void write_scene(const char *shape, const char *monitor)
{
    cz_test_write("scene.yaml", cz_test_format("bodies:\n"
                                               "  - {name: floor, motion: static, shape: " FLOOR "}\n"
                                               "  - {name: part, shape: %s}\n"
                                               "monitors:\n"
                                               "  - {%s}\n",
                                               shape, monitor));
}

static const char *gaps_of(const char *shape)
{
    write_scene(shape, "bodies: [floor, part], distance: 1, mode: exact");
    const cz_process *run = CZ_RUN("run", "scene.yaml", "--gaps", "-");
    ck_assert_exit(run, 0, "");
    return run->out;
}

static double least_of(const char *gaps)
{
    json_t *list = json_object_get(json_array_get(cz_json_lines(gaps), 0), "gaps");
    return cz_json_number(json_array_get(list, 0), "distance");
}

START_TEST(the_summary_has_the_least_clearance_with_its_place_and_time)
{
    write_scene("{type: cloud, vertices: [[1, 2, 0], [0, 0, 5]]}",
                "name: dip, bodies: [floor, part], distance: 0.5, mode: exact");
    cz_test_write("dip.jsonl", "{\"tick\": 0, \"name\": \"part\", \"position\": [0, 0, 1]}\n"
                               "{\"tick\": 4, \"name\": \"part\", \"position\": [0, 0, 0.25]}\n"
                               "{\"tick\": 9, \"name\": \"part\", \"position\": [0, 0, 1]}\n");
    const cz_process *run = CZ_RUN("run", "scene.yaml", "--motion", "dip.jsonl", "--interpolate");
    ck_assert_msg(strstr(run->out, "Monitor \"dip\": the least clearance is 250 mm, between floor and part,\n"
                                   "  on tick 4 (0.04 s), at [1, 2, 0.125].\n"),
                  "%s", run->out);
    run = CZ_RUN("run", "scene.yaml", "--motion", "dip.jsonl", "--interpolate", "--json");
    json_t *monitor =
        json_array_get(json_object_get(json_array_get(cz_json_lines(run->out), 0), "monitors"), 0);
    json_t *least = json_object_get(monitor, "least");
    ck_assert(json_is_true(json_object_get(monitor, "complete")));
    ck_assert_double_eq(cz_json_number(monitor, "ticks"), 10);
    ck_assert_double_eq(cz_json_number(least, "tick"), 4);
    ck_assert_double_eq_tol(cz_json_item(least, "point_b", 2), 0.25, 1e-12);
    run = CZ_RUN("run", "scene.yaml", "--motion", "dip.jsonl", "--steps", "2");
    ck_assert_msg(strstr(run->out, "no gap within 500 mm.\n"), "%s", run->out);
}
END_TEST

START_TEST(the_disassembly_is_the_same_on_three_workers_and_in_a_replay)
{
    ck_assert_exit(CZ_RUN("run", disassembly, "--steps", "30", "--workers", "1", "--gaps", "alone.jsonl",
                          "--record", "fit.recording"),
                   0, "");
    ck_assert_exit(CZ_RUN("replay", "fit.recording", "--workers", "3", "--spread", "--gaps", "shared.jsonl"),
                   0, "");
    const char *alone = cz_test_read("alone.jsonl");
    ck_assert(strcmp(alone, cz_test_read("shared.jsonl")) == 0);
    ck_assert_uint_eq(json_array_size(cz_json_lines(alone)), 30);
    ck_assert_double_gt(least_of(alone), 0);
}
END_TEST

START_TEST(a_scan_gives_the_same_however_it_was_saved)
{
    static const char *const files[][2] = {
        {"plain.xyz", "1 2 0.5\n-3 0 0.25\n"},
        {"windows.XYZ", "\xEF\xBB\xBF"
                        "X,Y,Z,R\r\n1,2,0.5,255\r\n\r\n-3,0,2.5e-1,0"},
        {"german.xyz", "# Maße\n2\n1,0;2,0;0,5\n-3,0;0,0;0,25\n"},
        {"columns.xyz", "//X Y Z Nx\n1\t2\t0,5\t1\n  -3, 0, .25, 1\n"},
        {"spaced.xyz", "1,0, 2,0, 0,5\n-3, 0, 0,25\n"},
        {"indexed.xyz", ",x,y,z\n0,1,2,0.5\n1,-3,0,0.25\n,,,\n"},
        {"labelled.xyz", "Name;Z (m);X (m);Y (m);Note\nleft tip;0,5;1;2;\nP2;0,25;-3;0;worn\n"},
        {"numpy.xyz", "# id x y z\n7 1 2 0.5\n8 -3 0 0.25\n"},
        {"titled.xyz", "Scan 12 of 30, part 4\nPoints as x y z\n1 2 0.5 9 9 9;\n-3 0 0.25 9 9 9;\n"},
        {"quoted.xyz", "\"x\",\"y\",\"z\"\n\"1\",\"2\",\"0.5\"\n-3,0,0.25,left wing tip\n"},
        {"points.ply", "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\n"
                       "property float z\nend_header\n1 2 0.5\n-3 0 0.25\n"}};
    const char *expected = gaps_of("{type: cloud, vertices: [[1, 2, 0.5], [-3, 0, 0.25]]}");
    ck_assert_double_eq_tol(least_of(expected), 0.25, 1e-12);
    for (size_t i = 0; i < CZ_COUNT_OF(files); i++) {
        cz_test_write(files[i][0], files[i][1]);
        ck_assert_str_eq(gaps_of(cz_test_format("{type: cloud, file: %s}", files[i][0])), expected);
    }
}
END_TEST

START_TEST(patches_are_measured_truly_and_their_mesh_by_its_facets)
{
    /* A trough whose lowest line, a third of the way across, is at 2/3. */
    cz_test_write("trough.bpt", "1\n2 1\n0 0 1\n0 1 1\n1 0 0\n1 1 0\n2 0 2\n2 1 2\n");
    ck_assert_double_eq_tol(least_of(gaps_of("{type: patches, file: trough.bpt}")), 2.0 / 3, 1e-9);
    ck_assert_double_eq_tol(least_of(gaps_of("{type: mesh, file: trough.bpt, divisions: 2}")), 0.75, 1e-12);
    /* A quarter of a cylinder of radius 1, whose axis is at 1.5. */
    const char *arc =
        "{type: patches, degrees: [2, 1], weights: [1, 1, 0.7071067811865476, 0.7071067811865476, 1, 1],"
        " vertices: [[-0.6, 0, 0.7], [-0.6, 1, 0.7], [0.2, 0, 0.1], [0.2, 1, 0.1], [0.8, 0, 0.9],"
        " [0.8, 1, 0.9]]}";
    ck_assert_double_eq_tol(least_of(gaps_of(arc)), 0.5, 1e-9);
}
END_TEST

START_TEST(mistakes_name_their_cause)
{
    static const char both[] = "bodies: [floor, part], distance: 1";
    static const char *const cases[][3] = {
        {FLOOR, "bodies: [floor], distance: 1", "scene.yaml:5: the monitor has 1 body"},
        {FLOOR, "bodies: [floor, floor], distance: 1", "twice"},
        {FLOOR, "bodies: [floor, prat], distance: 1", "scene.yaml:5: "},
        {FLOOR, "bodies: [floor, part], distance: -1", "scene.yaml:5: "},
        {FLOOR, "bodies: [floor, part]", "distance"},
        {FLOOR, "bodies: [floor, part], distance: 1, mode: fast", "hybrid"},
        {FLOOR, "bodies: [floor, part], distance: 1, population: 1000000", "65536"},
        {"{type: sphere, radius: 1}", both, "can be monitored"},
        {"{type: mesh, vertices: [], triangles: []}", both, "scene.yaml:3: "},
        {"{type: cloud, file: empty.xyz}", both, "it has no points"},
        {"{type: cloud, file: nan.xyz}", both, "line 2"},
        {"{type: cloud, file: short.xyz}", both, "line 2"},
        {"{type: cloud, file: hole.xyz}", both, "line 1 has no number in column 2"},
        {"{type: cloud, file: flat.xyz}", both, "line 1 has no number in column 3"},
        {"{type: cloud, file: two.xyz}", both, "line 1 has no number in column 3"},
        {"{type: cloud, file: first.xyz}", both, "line 2 has \"n/a\""},
        {"{type: patches, file: cut.bpt}", both, "cut off"},
        {"{type: patches, file: plain.xyz}", both, "expected a .bpt file"},
        {"{type: patches, vertices: [[0, 0, 0]]}", both, "16"}};
    cz_test_write("empty.xyz", "x y z\n");
    cz_test_write("nan.xyz", "0 0 0\n1 nan 0\n");
    cz_test_write("short.xyz", "0 0 0\n1 2");
    cz_test_write("hole.xyz", "1.5,,3.5,255\n");
    cz_test_write("flat.xyz", "1,5;2,5\n");
    cz_test_write("two.xyz", "1.5,2.5\n1,2,3\n");
    cz_test_write("first.xyz", "x,y,z\nn/a,2,3\n4,5,6\n");
    cz_test_write("plain.xyz", "0 0 0\n");
    cz_test_write("cut.bpt", "1\n1 1\n0 0 0\n0 1 0\n");
    for (size_t i = 0; i < CZ_COUNT_OF(cases); i++) {
        write_scene(cases[i][0], cases[i][1]);
        ck_assert_exit(CZ_RUN("run", "scene.yaml"), 2, cases[i][2]);
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("monitors");
    TCase *tests = cz_cli_case(suite);
    tcase_add_test(tests, the_summary_has_the_least_clearance_with_its_place_and_time);
    tcase_add_test(tests, the_disassembly_is_the_same_on_three_workers_and_in_a_replay);
    tcase_add_test(tests, a_scan_gives_the_same_however_it_was_saved);
    tcase_add_test(tests, patches_are_measured_truly_and_their_mesh_by_its_facets);
    tcase_add_test(tests, mistakes_name_their_cause);
    return suite;
}
