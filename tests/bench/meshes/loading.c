/* From a file to a shape: meshes_loading FILE.obj|FILE.stl TRIANGLES. It first writes the file, a bumpy
 * torus. */
#include <collizone/scene.h>
#include <collizone/shape.h>
#include <malloc.h>
#include <math.h>
#include <string.h>

#include "tests/bench/common/program.h"

enum {
    AROUND = 500, /* cells around the tube */
    STL_HEADER = 80
};

static void place_vertex(uint32_t index, uint32_t count, float *xyz)
{
    uint32_t ring = index / AROUND;
    double along = 2 * M_PI * ring * AROUND / count;
    double around = 2 * M_PI * (index % AROUND) / AROUND;
    double tube = 0.4 + 0.02 * sin(17 * along) * sin(9 * around);
    xyz[0] = (float)((1 + tube * cos(around)) * cos(along));
    xyz[1] = (float)((1 + tube * cos(around)) * sin(along));
    xyz[2] = (float)(tube * sin(around));
}

static void find_corners(uint32_t triangle, uint32_t vertices, uint32_t *corners)
{
    uint32_t here = triangle / 2;
    uint32_t beside = here - here % AROUND + (here + 1) % AROUND;
    corners[0] = here;
    corners[1] = ((triangle % 2 ? beside : here) + AROUND) % vertices;
    corners[2] = triangle % 2 ? beside : (beside + AROUND) % vertices;
}

static void write_torus(const char *path, uint32_t vertices)
{
    bench_file file = bench_open(path, "wb");
    bool is_obj = strcmp(path + strlen(path) - 3, "obj") == 0;
    uint32_t triangles = 2 * vertices;
    float facet[4][3] = {{0}};
    if (!is_obj) {
        bench_write(file, (char[STL_HEADER]){0}, STL_HEADER, 1);
        bench_write(file, &triangles, 1, sizeof triangles);
    }
    for (uint32_t i = 0; is_obj && i < vertices; i++) {
        place_vertex(i, vertices, facet[1]);
        fprintf(file.stream, "v %f %f %f\n", facet[1][0], facet[1][1], facet[1][2]);
    }
    for (uint32_t i = 0; i < triangles; i++) {
        uint32_t corners[3];
        find_corners(i, vertices, corners);
        if (is_obj) {
            fprintf(file.stream, "f %u %u %u\n", corners[0] + 1, corners[1] + 1, corners[2] + 1);
            continue;
        }
        for (int k = 0; k < 3; k++) {
            place_vertex(corners[k], vertices, facet[k + 1]);
        }
        bench_write(file, facet, 1, sizeof facet);
        bench_write(file, &(uint16_t){0}, 1, sizeof(uint16_t));
    }
    bench_close(file);
}

static double allocated_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

/* A ball in the tube shows that the mesh was found to be closed. */
static void check_enclosure(const cz_shape *torus)
{
    cz_shape_def def;
    cz_shape_def_init(&def, sizeof def);
    def.type = CZ_SHAPE_SPHERE;
    def.radius = 0.1;
    cz_shape *ball;
    double clearance;
    bench_check(cz_shape_create(&def, &ball, &bench_error));
    bench_check(cz_shape_clearance(torus, &(cz_pose){.orientation[3] = 1}, ball,
                                   &(cz_pose){{1, 0, 0}, {0, 0, 0, 1}}, 0, &clearance, &bench_error));
    if (clearance != 0) {
        bench_fail("a ball inside the torus was missed");
    }
    cz_shape_free(ball);
}

int main(int argc, char **argv)
{
    if (argc != 3 || strlen(argv[1]) < 4) {
        bench_fail("usage: %s FILE.obj|FILE.stl TRIANGLES", argv[0]);
    }
    uint32_t rings = bench_read_number("TRIANGLES", argv[2]) / 2 / AROUND;
    write_torus(argv[1], AROUND * (rings < AROUND / 10 ? AROUND / 10 : rings));
    double allocated = allocated_bytes();
    double resident = bench_peak_resident_bytes();
    double start = bench_cpu_ms();
    cz_mesh *mesh;
    bench_check(cz_mesh_load(argv[1], &mesh, &bench_error));
    double read = bench_cpu_ms();
    cz_shape_def def;
    cz_shape_def_init(&def, sizeof def);
    def.type = CZ_SHAPE_MESH;
    def.vertices = cz_mesh_vertices(mesh);
    def.vertex_count = cz_mesh_vertex_count(mesh);
    def.triangles = cz_mesh_triangles(mesh);
    def.triangle_count = cz_mesh_triangle_count(mesh);
    cz_shape *shape;
    bench_check(cz_shape_create(&def, &shape, &bench_error));
    cz_mesh_free(mesh);
    double count = (double)def.triangle_count;
    printf("{\"triangles\": %zu, \"read_ms\": %.1f, \"build_ms\": %.1f, \"kept\": %.1f, \"peak\": %.1f}\n",
           def.triangle_count, read - start, bench_cpu_ms() - read, (allocated_bytes() - allocated) / count,
           (bench_peak_resident_bytes() - resident) / count);
    check_enclosure(shape);
    cz_shape_free(shape);
    return 0;
}
