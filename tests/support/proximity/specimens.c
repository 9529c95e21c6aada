#include "tests/support/proximity/specimens.h"

#include <stdlib.h>

#include "server/base/vec3.h"

typedef cz_vec3 grid_point(const void *context, uint32_t sheet, uint32_t row, uint32_t column);

static cz_shape_def grids(uint32_t sheets, uint32_t rows, uint32_t columns, grid_point *at,
                          const void *context)
{
    uint32_t width = columns + 1;
    cz_shape_def def = {.struct_size = sizeof def,
                        .type = CZ_SHAPE_MESH,
                        .vertex_count = (size_t)sheets * (rows + 1) * width,
                        .triangle_count = (size_t)sheets * 2 * rows * columns};
    double *vertices = calloc(def.vertex_count, sizeof(double[3]));
    uint32_t *corner = calloc(def.triangle_count, sizeof(uint32_t[3]));
    def.vertices = vertices;
    def.triangles = corner;
    for (uint32_t vertex = 0; vertex < def.vertex_count; vertex++) {
        uint32_t row = vertex / width % (rows + 1);
        cz_vec3_store(vertices + 3 * (size_t)vertex,
                      at(context, vertex / width / (rows + 1), row, vertex % width));
        const uint32_t offsets[6] = {0, width, width + 1, 0, width + 1, 1};
        for (int i = 0; row < rows && vertex % width < columns && i < 6; i++) {
            *corner++ = vertex + offsets[i];
        }
    }
    return def;
}

static cz_vec3 on_ring(const void *context, uint32_t sheet, uint32_t row, uint32_t column)
{
    (void)sheet;
    uint32_t around = *(const uint32_t *)context;
    uint32_t across = around / 3;
    double u = 2 * M_PI * (row % around) / around;
    double v = 2 * M_PI * (column % across) / across;
    double tube = 0.35 + 0.06 * sin(7 * u + 0.3) * cos(2 * v + 0.1) + 0.02 * sin(3 * u + v);
    return (cz_vec3){(1 + tube * cos(v)) * cos(u), (1 + tube * cos(v)) * sin(u), tube * sin(v)};
}

cz_shape_def cz_specimen_ring(uint32_t around)
{
    return grids(1, around, around / 3, on_ring, &around);
}

static cz_vec3 on_plate(const void *context, uint32_t sheet, uint32_t row, uint32_t column)
{
    (void)sheet;
    double cells = *(const uint32_t *)context;
    return (cz_vec3){2 * row / cells - 1, 2 * column / cells - 1, 0};
}

cz_shape_def cz_specimen_plate(uint32_t cells)
{
    return grids(1, cells, cells, on_plate, &cells);
}

typedef struct comb {
    const double *heights;
    uint32_t teeth;
} comb;

static cz_vec3 on_comb(const void *context, uint32_t sheet, uint32_t row, uint32_t column)
{
    (void)sheet;
    const comb *of = context;
    bool tip = row % 4 == 2 && column == 1;
    return (cz_vec3){1.8 * row / (4 * of->teeth) - 0.9, 0.03 * column - 0.03,
                     tip ? of->heights[row / 4] : 0.3};
}

cz_shape_def cz_specimen_comb(const double *heights, uint32_t teeth)
{
    return grids(1, 4 * teeth, 2, on_comb, &(comb){heights, teeth});
}

static cz_vec3 on_cube(const void *context, uint32_t sheet, uint32_t row, uint32_t column)
{
    double cells = *(const uint32_t *)context;
    double xyz[3];
    xyz[sheet / 2] = sheet % 2 - 0.5;
    xyz[(sheet / 2 + 2 - sheet % 2) % 3] = row / cells - 0.5;
    xyz[(sheet / 2 + 1 + sheet % 2) % 3] = column / cells - 0.5;
    return cz_vec3_load(xyz);
}

cz_shape_def cz_specimen_cube(uint32_t cells)
{
    return grids(6, cells, cells, on_cube, &cells);
}

void cz_specimen_free(cz_shape_def *def)
{
    free((void *)def->vertices);
    free((void *)def->triangles);
}

/* A circle's control points, a quarter after another. */
static const double circle[9][2] = {{1, 0},   {1, 1},  {0, 1},  {-1, 1}, {-1, 0},
                                    {-1, -1}, {0, -1}, {1, -1}, {1, 0}};

static double circle_weight(size_t index)
{
    return index % 2 ? sqrt(0.5) : 1;
}

size_t cz_specimen_ball(double radius, double *points, double *weights)
{
    for (size_t i = 0; i < 72; i++) {
        size_t up = i / 36 * 2 + i / 3 % 3;
        size_t round = i / 9 % 4 * 2 + i % 3;
        double out = radius * circle[up][1];
        cz_vec3_store(points + 3 * i,
                      (cz_vec3){out * circle[round][0], out * circle[round][1], radius * circle[up][0]});
        weights[i] = circle_weight(up) * circle_weight(round);
    }
    return 72;
}

size_t cz_specimen_tube(double radius, double *points, double *weights)
{
    for (size_t i = 0; i < 24; i++) {
        size_t round = i / 6 * 2 + i % 3;
        cz_vec3_store(points + 3 * i,
                      (cz_vec3){radius * circle[round][0], radius * circle[round][1], i / 3 % 2 ? 1 : -1});
        weights[i] = circle_weight(round);
    }
    return 24;
}
