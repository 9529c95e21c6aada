/* Mesh files as exporters and people write them: each gives the right surface, or a refusal that says why. */
#include <collizone/scene.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "server/base/memory.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

static cz_error error;

/* One triangle, whose far corner is (1, 2, 3). */
#define POINTS "v 0 0 0\nv 1 0 0\nv 0 2 3\n"
#define FACE "f 1 2 3\n"
#define PLY_VERTICES "element vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
#define PLY_FACES "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
#define PLY_TEXT "ply\nformat ascii 1.0\n"
#define PLY_BODY "0 0 0\n1 0 0\n0 2 3\n3 0 1 2\n"
#define STL(z)                                                                                               \
    "solid\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 2 " z                       \
    "\nendloop\nendfacet\nendsolid\n"
#define GLTF(nodes, components)                                                                              \
    "{\"asset\":{\"version\":\"2.0\"},\"scene\":0,\"scenes\":[{\"nodes\":[0]}],\"nodes\":[" nodes "],"       \
    "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0}}]}],\"accessors\":[{\"bufferView\":0,"    \
    "\"componentType\":" components ",\"count\":3,\"type\":\"VEC3\"}],\"bufferViews\":[{\"buffer\":0,"       \
    "\"byteLength\":36}],\"buffers\":[{\"uri\":\"my%20part.bin\",\"byteLength\":36}]}"
#define DAE(library, scene)                                                                                  \
    "<COLLADA version='1.4.1'><asset><contributor><author>Ren\xe9</author></contributor></asset>"            \
    "<library_geometries><geometry id='g'><mesh><source id='p'>"                                             \
    "<float_array id='a' count='9'>0 0 0 1 0 0 0 2 3</float_array><technique_common>"                        \
    "<accessor source='#a' count='3' stride='3'><param name='X'/><param name='Y'/><param "                   \
    "name='Z'/></accessor>"                                                                                  \
    "</technique_common></source><vertices id='v'><input semantic='POSITION' source='#p'/></vertices>"       \
    "<triangles count='1'><input semantic='VERTEX' source='#v' offset='0'/><p>0 1 2</p></triangles></mesh>"  \
    "</geometry></library_geometries><library_nodes>" library "</library_nodes><library_visual_scenes>"      \
    "<visual_scene id='s'>" scene "</visual_scene></library_visual_scenes>"                                  \
    "<scene><instance_visual_scene url='#s'/></scene></COLLADA>"
#define GEOMETRY "<instance_geometry url='#g'/>"
#define USE(id) "<instance_node url='#" id "'/>"
#define MARK "\xef\xbb\xbf"

static const float corners[9] = {0, 0, 0, 1, 0, 0, 0, 2, 3};

static const struct {
    const char *path, *text;
    const char *refusal; /* NULL for the triangle */
} files[] = {
    {"t.obj", "v .0 .0 .0\nv +1 0 0\nv 0 2. 3e0\n" FACE, NULL},
    {"t.obj", "  v 0 0 0 # base\n\tv 1,0 0 0\n  v 0 2 3\n  f 1 2 3 # side\n", NULL},
    {"t.obj", "# C:\\parts\\\nv 0 0 0 1 1 1 1\nv 2 0 0 2\nv 0 2 3 1 1 1\nf 1 2\\\r\n 3\n", NULL},
    {"t.obj", "v 9 9 9\n" POINTS "f 2//1 3//1 4//1\n", NULL},
    {"t.obj", "v 9 9\n" POINTS FACE, "line 1 has fewer than 3 numbers"},
    {"t.obj", POINTS "v 0 -1.#IND00 0\nf 1 2 4\n", "line 4 has \"-1.#IND00\""},
    {"t.obj", POINTS "f 1 2 4\n", "line 4 has \"4\""},
    {"t.obj", POINTS "vt 0 0\n", "looks cut off"},
    {"t.obj", "v 0 0 0\nv 1 0 0\nv 0 2 3", "no line end"},
    {"t.stl", MARK STL("3"), NULL},
    {"t.stl", STL("1.#QNAN0"), "line 6 has a NaN"},
    {"t.ply", MARK PLY_TEXT PLY_VERTICES PLY_FACES "\r\n" PLY_BODY, NULL},
    {"t.ply", PLY_TEXT "element camera 1\nproperty float x\n" PLY_VERTICES PLY_FACES "7\n" PLY_BODY, NULL},
    {"t.ply", PLY_TEXT PLY_VERTICES PLY_FACES "0 0 0 1 0 0\n0 2 3 3\n0 1 2\n", NULL},
    {"t.ply", PLY_TEXT PLY_VERTICES PLY_FACES PLY_BODY "3 0 1 2\n", "more than its header says"},
    {"t.ply", PLY_TEXT PLY_VERTICES PLY_FACES "0 0 0\n1 0 0\n0 2 3\n3 0 1 3\n", "not there"},
    {"parts/t.gltf", MARK GLTF("{\"mesh\":0}", "5126"), NULL},
    {"parts/t.gltf", GLTF("{\"mesh\":0}", "5122"), "quantised"},
    {"parts/t.gltf", GLTF("{\"children\":[1]},{\"mesh\":0,\"children\":[0]}", "5126"), "cycle"},
    {"parts/t.gltf", GLTF("{\"children\":[-1]}", "5126"), "not there"},
    {"parts/t.gltf", GLTF("{\"mesh\":0,\"extensions\":{\"EXT_mesh_gpu_instancing\":{}}}", "5126"), "GPU"},
    {"t.dae", DAE("<node id='w'>" GEOMETRY "</node>", "<node name='w'>" USE("w") "</node>"), NULL},
    {"t.dae", DAE("<node id='w'>" GEOMETRY USE("w") "</node>", "<node>" USE("w") "</node>"), "cycle"},
    {"t.dae", DAE("<node id='x'>" USE("y") "</node><node id='y'>" USE("x") "</node>", USE("x")), "cycle"},
    {"t.dae", DAE("", "<node name='n'><node>" GEOMETRY USE("n") "</node></node>"), "cycle"},
    {"t.dae", DAE("", "<node>" GEOMETRY USE("s") "</node>"), "cycle"},
    {"t.dae", "<COLLADA><mesh><triangles>\n<p>0.0 1.0 2.0</p></triangles></mesh></COLLADA>",
     "line 2 has an index"},
    {"t.dae", "<COLLADA><float_array>0 0 0</float_array></COLLADA>", "line 1 has an array with no count"},
    {"t.dae", DAE("", "<node>" GEOMETRY USE("gone") "</node>"), "\"#gone\"; expected a node"},
    {"t.dae", DAE("", "<node>" GEOMETRY "<instance_geometry url='b.dae#g'/></node>"), "expected a geometry"},
};

static void check_mesh(const char *path, size_t vertices, size_t triangles, const double *far_corner)
{
    cz_mesh *mesh = NULL;
    ck_assert_ok(cz_mesh_load(path, &mesh, &error));
    ck_assert_uint_eq(cz_mesh_vertex_count(mesh), vertices);
    ck_assert_uint_eq(cz_mesh_triangle_count(mesh), triangles);
    for (size_t axis = 0; axis < 3; axis++) {
        double most = -INFINITY;
        for (size_t i = 0; i < vertices; i++) {
            most = fmax(most, cz_mesh_vertices(mesh)[3 * i + axis]);
        }
        ck_assert_double_eq(most, far_corner[axis]);
    }
    cz_mesh_free(mesh);
}

static void check_refusal(const char *path, const char *cause)
{
    cz_mesh *mesh = NULL;
    ck_assert_int_ne(cz_mesh_load(path, &mesh, &error), CZ_OK);
    ck_assert_msg(strstr(error.message, path) && strstr(error.message, cause), "%s", error.message);
}

static FILE *create(const char *path)
{
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    return file;
}

START_TEST(reads_or_refuses)
{
    ck_assert_int_eq(mkdir("parts", S_IRWXU), 0);
    cz_test_write_bytes("parts/my part.bin", corners, sizeof corners);
    cz_test_write(files[_i].path, files[_i].text);
    if (files[_i].refusal) {
        check_refusal(files[_i].path, files[_i].refusal);
    } else {
        check_mesh(files[_i].path, 3, 1, (double[]){1, 2, 3});
    }
}
END_TEST

START_TEST(a_binary_ply_may_start_with_any_byte)
{
    for (int first = 0; first <= UINT8_MAX; first++) {
        FILE *file = create("t.ply");
        fputs("ply\nformat binary_little_endian 1.0\n" PLY_VERTICES PLY_FACES, file);
        fputc(first, file);
        fwrite((const char *)corners + 1, sizeof corners - 1, 1, file);
        fputc(3, file);
        fwrite((int32_t[]){0, 1, 2}, sizeof(int32_t), 3, file);
        fclose(file);
        check_mesh("t.ply", 3, 1, (double[]){1, 2, 3});
    }
}
END_TEST

START_TEST(refuses_a_face_with_no_corners)
{
    const char *whole = DAE("", "<node>" GEOMETRY "</node>");
    cz_test_write(
        "t.dae", cz_test_format("%.*s<polylist count='2'><input semantic='VERTEX' source='#v' offset='0'/>"
                                "<vcount>3 0</vcount><p>0 1 2</p></polylist>%s",
                                (int)(strstr(whole, "<triangles") - whole), whole, strstr(whole, "</mesh>")));
    check_refusal("t.dae", "a face is empty");
}
END_TEST

START_TEST(a_binary_stl_may_have_a_few_more_bytes)
{
    char bytes[84 + 2 * 50] = {[80] = 1};
    memcpy(bytes + 84 + sizeof(float[3]), corners, sizeof corners);
    cz_test_write_bytes("t.stl", bytes, sizeof bytes - 1);
    check_mesh("t.stl", 3, 1, (double[]){1, 2, 3});
    cz_test_write_bytes("t.stl", bytes, sizeof bytes);
    check_refusal("t.stl", "calls for 134");
}
END_TEST

/* assimp reads a megabyte at a time. */
START_TEST(reads_a_large_grid_of_squares)
{
    const size_t side = 300;
    FILE *file = create("t.obj");
    for (size_t i = 0; i < side * side; i++) {
        fprintf(file, "v %zu %zu 1\n", i % side, i / side);
        if (i % side && i / side) {
            fprintf(file, "f -1 -2 -%zu -%zu\n", side + 2, side + 1);
        }
    }
    fclose(file);
    check_mesh("t.obj", side * side, 2 * (side - 1) * (side - 1), (double[]){299, 299, 1});
}
END_TEST

START_TEST(refuses_nodes_past_the_limits)
{
    static const struct {
        int levels, copies;
        const char *cause;
    } cases[] = {{20000, 1, "more than 1000 deep"}, {60, 2, "more than 250000 nodes"}};
    FILE *dae = create("t.dae");
    FILE *gltf = create("t.gltf");
    fputs("<COLLADA><library_nodes>", dae);
    fputs("{\"nodes\":[", gltf);
    for (int i = 1; i <= cases[_i].levels; i++) {
        bool two = cases[_i].copies == 2;
        fprintf(dae, "<node id='%d'>" USE("%d") USE("%d") "</node>", i - 1, i, two ? i : cases[_i].levels);
        fprintf(gltf, "{\"children\":[%d,%d]},", i, two ? i : cases[_i].levels);
    }
    fprintf(dae, "<node id='%d'/></library_nodes></COLLADA>", cases[_i].levels);
    fputs("{}]}", gltf);
    fclose(dae);
    fclose(gltf);
    check_refusal("t.dae", cases[_i].cause);
    check_refusal("t.gltf", cases[_i].cause);
}
END_TEST

START_TEST(an_obj_without_faces_is_points_with_a_warning)
{
    cz_test_write("points.obj", "o scan\n" POINTS);
    cz_test_write("marked.obj", POINTS "p 1 2 3\n");
    check_mesh("points.obj", 3, 0, (double[]){1, 2, 3});
    check_mesh("marked.obj", 3, 0, (double[]){1, 2, 3});
    cz_test_write("s.yaml", "bodies: [{shape: {type: convex, file: points.obj}},"
                            " {shape: {type: convex, file: marked.obj}}]");
    cz_scene *scene = NULL;
    ck_assert_ok(cz_scene_load("s.yaml", &scene, &error));
    ck_assert_uint_eq(cz_scene_warning_count(scene), 1);
    ck_assert_ptr_nonnull(strstr(cz_scene_warning(scene, 0), "points.obj: it has no faces"));
    cz_scene_free(scene);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("mesh exports");
    TCase *tests = cz_test_case(suite, "exports");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_loop_test(tests, reads_or_refuses, 0, CZ_COUNT_OF(files));
    tcase_add_test(tests, a_binary_ply_may_start_with_any_byte);
    tcase_add_test(tests, refuses_a_face_with_no_corners);
    tcase_add_test(tests, a_binary_stl_may_have_a_few_more_bytes);
    tcase_add_test(tests, reads_a_large_grid_of_squares);
    tcase_add_loop_test(tests, refuses_nodes_past_the_limits, 0, 2);
    tcase_add_test(tests, an_obj_without_faces_is_points_with_a_warning);
    return suite;
}
