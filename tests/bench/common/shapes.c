#include "tests/bench/common/shapes.h"

#include <stdlib.h>

#include "tests/bench/common/program.h"

static const cz_shape_def shapes[] = {
    [BENCH_SPHERE] = {.type = CZ_SHAPE_SPHERE, .radius = 0.4},
    [BENCH_BOX] = {.type = CZ_SHAPE_BOX, .size = {0.9, 0.7, 0.5}},
    [BENCH_CAPSULE] = {.type = CZ_SHAPE_CAPSULE, .radius = 0.25, .length = 0.6},
    [BENCH_CYLINDER] = {.type = CZ_SHAPE_CYLINDER, .radius = 0.3, .length = 0.9},
    [BENCH_CONE] = {.type = CZ_SHAPE_CONE, .radius = 0.4, .length = 1},
    [BENCH_HULL32] = {.type = CZ_SHAPE_CONVEX, .vertex_count = 32},
    [BENCH_HULL256] = {.type = CZ_SHAPE_CONVEX, .vertex_count = 256},
};

static const double *draw_vertices(size_t count, cz_random *random)
{
    static const double radii[3] = {0.55, 0.45, 0.35};
    double *points = bench_allocate(count, 3 * sizeof *points);
    for (size_t i = 0; i < count; i++) {
        cz_random_unit(random, &points[3 * i], 3);
        for (size_t axis = 0; axis < 3; axis++) {
            points[3 * i + axis] *= radii[axis];
        }
    }
    return points;
}

cz_shape_def bench_shape_draw(bench_shape shape, cz_random *random)
{
    cz_shape_def def = shapes[shape];
    def.struct_size = sizeof def;
    def.vertices = def.vertex_count ? draw_vertices(def.vertex_count, random) : NULL;
    return def;
}

void bench_shape_free(const cz_shape_def *def)
{
    free((void *)def->vertices);
}
