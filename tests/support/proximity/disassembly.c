#include "tests/support/proximity/disassembly.h"

#include <stdio.h>
#include <stdlib.h>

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
    cz_shape_def mesh = {.struct_size = sizeof mesh,
                         .type = CZ_SHAPE_MESH,
                         .vertex_count = (size_t)PATCHES * (divisions + 1) * (divisions + 1),
                         .triangle_count = (size_t)PATCHES * 2 * divisions * divisions};
    double *vertices = calloc(mesh.vertex_count, sizeof(double[3]));
    uint32_t *triangles = calloc(mesh.triangle_count, sizeof(uint32_t[3]));
    cz_bezier_tessellate(&(cz_bezier){points, NULL, PATCHES, {3, 3}}, divisions, vertices, triangles);
    mesh.vertices = vertices;
    mesh.triangles = triangles;
    return mesh;
}

void cz_disassembly_meshes(uint32_t divisions, cz_shape_def *meshes)
{
    meshes[0] = mesh_of(CZ_PARTS_DIR "/housing.bpt", divisions);
    meshes[1] = mesh_of(CZ_PARTS_DIR "/rotor.bpt", divisions);
}

void cz_disassembly_free(cz_shape_def *meshes)
{
    for (int i = 0; i < 2; i++) {
        free((void *)meshes[i].vertices);
        free((void *)meshes[i].triangles);
    }
}

cz_pose cz_disassembly_pose(double tick)
{
    double rise = tick * RISE_A_TICK;
    return (cz_pose){{0, 0, rise}, {0, 0, sin(M_PI * rise / LEAD), cos(M_PI * rise / LEAD)}};
}
