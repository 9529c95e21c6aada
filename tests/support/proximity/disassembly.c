#include "tests/support/proximity/disassembly.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/bezier.h"

#define METRES_A_UNIT 0.001
#define RISE_A_TICK 5e-5
#define LEAD 0.24

enum {
    PATCHES = 144,
    VALUES = 3 * 16
};

static double next_number(FILE *file)
{
    char word[32];
    if (!file || fscanf(file, "%31s", word) != 1) {
        fputs("cannot read the parts in config/scenes/disassembly\n", stderr);
        exit(EXIT_FAILURE);
    }
    return strtod(word, NULL);
}

static void *copy_of(const void *values, size_t size)
{
    return memcpy(malloc(size), values, size);
}

static cz_shape_def mesh_of(const char *path, uint32_t divisions)
{
    static double points[PATCHES * VALUES];
    FILE *file = fopen(path, "r");
    next_number(file);
    for (size_t i = 0; i < PATCHES * VALUES; i++) {
        for (int degree = 0; i % VALUES == 0 && degree < 2; degree++) {
            next_number(file);
        }
        points[i] = METRES_A_UNIT * next_number(file);
    }
    fclose(file);
    cz_arena arena = {0};
    cz_shape_def mesh;
    if (!cz_bezier_to_mesh(&(cz_bezier){points, NULL, PATCHES, {3, 3}}, divisions, &arena, &mesh)) {
        exit(EXIT_FAILURE);
    }
    mesh.vertices = copy_of(mesh.vertices, mesh.vertex_count * sizeof(double[3]));
    mesh.triangles = copy_of(mesh.triangles, mesh.triangle_count * sizeof(uint32_t[3]));
    cz_arena_free(&arena);
    return mesh;
}

void cz_disassembly_meshes(uint32_t divisions, cz_shape_def *meshes)
{
    meshes[0] = mesh_of(CZ_PARTS_DIR "/housing.bpt", divisions);
    meshes[1] = mesh_of(CZ_PARTS_DIR "/rotor.bpt", divisions);
}

cz_pose cz_disassembly_pose(double tick)
{
    double rise = tick * RISE_A_TICK;
    return (cz_pose){{0, 0, rise}, {0, 0, sin(M_PI * rise / LEAD), cos(M_PI * rise / LEAD)}};
}
