/* One tetrahedron in every format: whole, cut off at each byte, and with a NaN. */
#include <collizone/scene.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "server/base/memory.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

static cz_error error;

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* assimp 5.2 does not close a glTF's buffer file that turns out to be short. */
CZ_API const char *__lsan_default_suppressions(void)
{
    return "leak:Assimp::DefaultIOSystem::Open";
}
#endif

static float points[4][3] = {{0, 0, 0}, {1, 0, 0}, {0, 2, 0}, {0, 0, 3}};
static const uint32_t faces[4][3] = {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}};

static void print_points(FILE *file, const char *before, float scale)
{
    for (size_t i = 0; i < 4; i++) {
        fprintf(file, "%s%g %g %g\n", before, scale * points[i][0], scale * points[i][1],
                scale * points[i][2]);
    }
}

static void print_faces(FILE *file, const char *before, uint32_t first)
{
    for (size_t i = 0; i < 4; i++) {
        fprintf(file, "%s%u %u %u\n", before, faces[i][0] + first, faces[i][1] + first, faces[i][2] + first);
    }
}

static void text_stl(FILE *file)
{
    fputs("solid t\n", file);
    for (size_t i = 0; i < 4; i++) {
        fputs("facet normal 0 0 0\nouter loop\n", file);
        for (size_t corner = 0; corner < 3; corner++) {
            const float *point = points[faces[i][corner]];
            fprintf(file, "vertex %g %g %g\n", point[0], point[1], point[2]);
        }
        fputs("endloop\nendfacet\n", file);
    }
    fputs("endsolid\n", file);
}

static void binary_stl(FILE *file)
{
    static const char zeros[12];
    fprintf(file, "%-80s", "solid, as some writers of binary files also begin");
    fwrite(&(uint32_t){4}, 4, 1, file);
    for (size_t i = 0; i < 4; i++) {
        fwrite(zeros, 12, 1, file);
        for (size_t corner = 0; corner < 3; corner++) {
            fwrite(points[faces[i][corner]], 12, 1, file);
        }
        fwrite(zeros, 2, 1, file);
    }
}

static void obj(FILE *file)
{
    print_points(file, "v ", 1);
    print_faces(file, "f ", 1);
}

static void ply_header(FILE *file, const char *format)
{
    fprintf(file,
            "ply\nformat %s 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
            "element face 4\nproperty list uchar int vertex_indices\nend_header\n",
            format);
}

static void text_ply(FILE *file)
{
    ply_header(file, "ascii");
    print_points(file, "", 1);
    print_faces(file, "3 ", 0);
}

static void binary_ply(FILE *file)
{
    ply_header(file, "binary_little_endian");
    fwrite(points, sizeof points, 1, file);
    for (size_t i = 0; i < 4; i++) {
        fputc(3, file);
        fwrite(faces[i], sizeof faces[i], 1, file);
    }
}

/* Two nested nodes put it 10 along x. */
static const char *gltf_text(const char *uri)
{
    return cz_test_format(
        "{\"asset\":{\"version\":\"2.0\"},\"scene\":0,\"scenes\":[{\"nodes\":[0]}],\"nodes\":["
        "{\"scale\":[2,2,2],\"children\":[1]},{\"mesh\":0,\"translation\":[5,0,0],\"scale\":[0.5,0.5,0.5]}],"
        "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0},\"indices\":1}]}],\"accessors\":["
        "{\"bufferView\":0,\"componentType\":5126,\"count\":4,\"type\":\"VEC3\"},"
        "{\"bufferView\":1,\"componentType\":5125,\"count\":12,\"type\":\"SCALAR\"}],\"bufferViews\":["
        "{\"buffer\":0,\"byteLength\":48},{\"buffer\":0,\"byteOffset\":48,\"byteLength\":48}],"
        "\"buffers\":[{%s\"byteLength\":96}]}",
        uri);
}

static void gltf(FILE *file)
{
    char buffer[sizeof points + sizeof faces];
    memcpy(buffer, points, sizeof points);
    memcpy(buffer + sizeof points, faces, sizeof faces);
    cz_test_write_bytes("t.bin", buffer, sizeof buffer);
    fputs(gltf_text("\"uri\":\"t.bin\","), file);
}

static void glb(FILE *file)
{
    const char *json = gltf_text("");
    uint32_t padded = ((uint32_t)strlen(json) + 3) / 4 * 4;
    fwrite((uint32_t[]){0x46546c67, 2, 28 + padded + 96, padded, 0x4e4f534a}, 4, 5, file);
    fprintf(file, "%-*s", (int)padded, json);
    fwrite((uint32_t[]){96, 0x004e4942}, 4, 2, file);
    fwrite(points, sizeof points, 1, file);
    fwrite(faces, sizeof faces, 1, file);
}

/* In millimetres, with z up, and 10 m along x. */
static void dae(FILE *file)
{
    fputs("<?xml version='1.0'?><COLLADA version='1.4.1'><asset><unit meter='0.001'/><up_axis>Z_UP</up_axis>"
          "</asset><library_geometries><geometry id='g'><mesh><source id='p'><float_array id='a' count='12'>",
          file);
    print_points(file, "", 1000);
    fputs("</float_array><technique_common><accessor source='#a' count='4' stride='3'>"
          "<param name='X' type='float'/><param name='Y' type='float'/><param name='Z' type='float'/>"
          "</accessor></technique_common></source><vertices id='v'><input semantic='POSITION' source='#p'/>"
          "</vertices><triangles count='4'><input semantic='VERTEX' source='#v' offset='0'/><p>",
          file);
    print_faces(file, "", 0);
    fputs(
        "</p></triangles></mesh></geometry></library_geometries><library_visual_scenes><visual_scene id='s'>"
        "<node id='n'><translate>10000 0 0</translate><instance_geometry url='#g'/></node></visual_scene>"
        "</library_visual_scenes><scene><instance_visual_scene url='#s'/></scene></COLLADA>",
        file);
}

static const struct {
    const char *path;
    void (*write)(FILE *file);
    double x;
} formats[] = {{"t.stl", text_stl, 0},   {"t.STL", binary_stl, 0}, {"t.obj", obj, 0},  {"t.ply", text_ply, 0},
               {"t.ply", binary_ply, 0}, {"t.gltf", gltf, 10},     {"t.glb", glb, 10}, {"t.dae", dae, 10}};

static size_t write_format(int format)
{
    FILE *file = fopen(formats[format].path, "wb");
    ck_assert_ptr_nonnull(file);
    formats[format].write(file);
    long size = ftell(file);
    fclose(file);
    return (size_t)size;
}

static void check_points(const cz_mesh *mesh, double x)
{
    const double single_precision = 1e-6;
    ck_assert_uint_eq(cz_mesh_vertex_count(mesh), 4);
    for (size_t i = 0; i < 4; i++) {
        size_t matches = 0;
        for (const double *v = cz_mesh_vertices(mesh); v < cz_mesh_vertices(mesh) + 12; v += 3) {
            matches += hypot(hypot(v[0] - x - points[i][0], v[1] - points[i][1]), v[2] - points[i][2]) <
                       single_precision;
        }
        ck_assert_uint_eq(matches, 1);
    }
}

START_TEST(reads_in_the_files_own_axes)
{
    cz_mesh *mesh = NULL;
    write_format(_i);
    ck_assert_ok(cz_mesh_load(formats[_i].path, &mesh, &error));
    check_points(mesh, formats[_i].x);
    ck_assert_uint_eq(cz_mesh_triangle_count(mesh), 4);
    uint32_t uses[4] = {0};
    for (size_t i = 0; i < 12; i++) {
        uses[cz_mesh_triangles(mesh)[i]]++;
    }
    ck_assert(uses[0] == 3 && uses[1] == 3 && uses[2] == 3 && uses[3] == 3);
    cz_mesh_free(mesh);
}
END_TEST

START_TEST(refuses_every_cut)
{
    size_t size = write_format(_i);
    const char *whole = cz_test_read(formats[_i].path);
    for (size_t kept = 0; kept < size; kept++) {
        cz_test_write_bytes(formats[_i].path, whole, kept);
        cz_mesh *mesh = NULL;
        if (cz_mesh_load(formats[_i].path, &mesh, &error) != CZ_OK) {
            ck_assert_ptr_nonnull(strstr(error.message, formats[_i].path));
            continue;
        }
        /* An OBJ that ends after a face with every vertex used, or before any face, could be whole. */
        bool at_a_line_end = whole[kept] == '\n' || whole[kept - 1] == '\n';
        ck_assert_msg(at_a_line_end && (kept == size - 1 || formats[_i].write == obj),
                      "took %zu of %zu bytes", kept, size);
        if (formats[_i].write != obj || cz_mesh_triangle_count(mesh) > 0) {
            check_points(mesh, formats[_i].x);
        }
        cz_mesh_free(mesh);
    }
}
END_TEST

START_TEST(refuses_a_nan)
{
    cz_mesh *mesh = NULL;
    points[2][1] = NAN;
    write_format(_i);
    points[2][1] = 2;
    ck_assert_refused(cz_mesh_load(formats[_i].path, &mesh, &error), CZ_ERROR_INVALID, "NaN");
    ck_assert_ptr_nonnull(strstr(error.message, formats[_i].path));
}
END_TEST

START_TEST(refuses_other_damage)
{
    cz_mesh *mesh = NULL;
    ck_assert_refused(cz_mesh_load("t.step", &mesh, &error), CZ_ERROR_UNSUPPORTED, ".stl, .obj");
    ck_assert_refused(cz_mesh_load("t.stl", &mesh, &error), CZ_ERROR_NOT_FOUND, "t.stl");
    cz_test_write("t.ply", "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\n"
                           "property float z\nelement face 1\n"
                           "property list uchar int vertex_indices\nend_header\n0 0 0\n4 0 1 2 99999999\n");
    ck_assert_refused(cz_mesh_load("t.ply", &mesh, &error), CZ_ERROR_INVALID, "not there");
    cz_test_write("t.stl", "version https://git-lfs.github.com/spec/v1\n");
    ck_assert_refused(cz_mesh_load("t.stl", &mesh, &error), CZ_ERROR_INVALID, "Git LFS pointer");
    cz_test_write("t.gltf", gltf_text("\"uri\":\"t.bin\","));
    cz_test_write_bytes("t.bin", points, sizeof points);
    ck_assert_refused(cz_mesh_load("t.gltf", &mesh, &error), CZ_ERROR_INVALID, "t.gltf");
}
END_TEST

START_TEST(reads_an_obj_as_an_editor_saves_it)
{
    cz_mesh *mesh = NULL;
    cz_test_write("t.obj", "\xef\xbb\xbfv 0 0 0\r\nmtllib gone.mtl\r\nv 1 0 0\r\nv 0 2 0\r\nv 0 0 3\r\n"
                           "usemtl steel\r\nf 1 2 3\r\nf -4 -3 -1");
    ck_assert_ok(cz_mesh_load("t.obj", &mesh, &error));
    check_points(mesh, 0);
    cz_mesh_free(mesh);
}
END_TEST

START_TEST(reads_a_cloud_of_points)
{
    cz_mesh *mesh = NULL;
    cz_test_write("t.ply", "ply\r\nformat ascii 1.0\r\nelement vertex 4\r\nproperty float x\r\n"
                           "property float y\r\nproperty float z\r\nend_header\r\n"
                           "0 0 0\r\n1 0 0\r\n0 2 0\r\n0 0 3\r\n");
    ck_assert_ok(cz_mesh_load("t.ply", &mesh, &error));
    check_points(mesh, 0);
    cz_mesh_free(mesh);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("mesh");
    TCase *tests = cz_test_case(suite, "formats");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_loop_test(tests, reads_in_the_files_own_axes, 0, CZ_COUNT_OF(formats));
    tcase_add_loop_test(tests, refuses_every_cut, 0, CZ_COUNT_OF(formats));
    tcase_add_loop_test(tests, refuses_a_nan, 0, CZ_COUNT_OF(formats));
    tcase_add_test(tests, refuses_other_damage);
    tcase_add_test(tests, reads_an_obj_as_an_editor_saves_it);
    tcase_add_test(tests, reads_a_cloud_of_points);
    return suite;
}
