#include "server/base/bezier.h"

#include "server/base/memory.h"

#define SAG_SHARE 2e-4

enum {
    MOST_DIVISIONS = 64,
    MOST_TRIANGLES = 1 << 20
};

/* A point times its weight, and the weight. */
typedef struct weighted {
    cz_vec3 point;
    double weight;
} weighted;

/* A parameter and its complement, each rounded by itself, so that a curve and its reverse agree. */
typedef struct parameter {
    double rest, share;
} parameter;

static weighted mixed(weighted a, double of_a, weighted b, double of_b)
{
    return (weighted){cz_add(cz_scale(a.point, of_a), cz_scale(b.point, of_b)),
                      a.weight * of_a + b.weight * of_b};
}

/* Spoils the control points. */
static weighted along_curve(weighted *points, uint32_t degree, parameter at, weighted *slope)
{
    for (uint32_t level = degree; level > 1; level--) {
        for (uint32_t i = 0; i < level; i++) {
            points[i] = mixed(points[i], at.rest, points[i + 1], at.share);
        }
    }
    *slope = mixed(points[0], -(double)degree, points[1], degree);
    return mixed(points[0], at.rest, points[1], at.share);
}

static cz_vec3 evaluate(const cz_bezier *patches, size_t patch, parameter u, parameter v, cz_vec3 *tangents)
{
    weighted rows[CZ_BEZIER_MOST_DEGREE + 1] = {0};
    weighted row_slopes[CZ_BEZIER_MOST_DEGREE + 1] = {0};
    weighted row[CZ_BEZIER_MOST_DEGREE + 1] = {0};
    size_t index = patch * cz_bezier_points_a_patch(patches->degrees);
    for (uint32_t i = 0; i <= patches->degrees[0]; i++) {
        for (uint32_t j = 0; j <= patches->degrees[1]; j++, index++) {
            double weight = patches->weights ? patches->weights[index] : 1;
            row[j] = (weighted){cz_scale(cz_vec3_load(patches->points + 3 * index), weight), weight};
        }
        rows[i] = along_curve(row, patches->degrees[1], v, &row_slopes[i]);
    }
    weighted slopes[2];
    weighted sum = along_curve(rows, patches->degrees[0], u, &slopes[0]);
    double inverse = patches->weights ? 1 / sum.weight : 1;
    cz_vec3 point = cz_scale(sum.point, inverse);
    if (tangents) {
        slopes[1] = along_curve(row_slopes, patches->degrees[0], u, &sum);
        for (int i = 0; i < 2; i++) {
            tangents[i] = cz_scale(cz_add_scaled(slopes[i].point, point, -slopes[i].weight), inverse);
        }
    }
    return point;
}

cz_vec3 cz_bezier_point(const cz_bezier *patches, size_t patch, double u, double v, cz_vec3 *tangents)
{
    return evaluate(patches, patch, (parameter){1 - u, u}, (parameter){1 - v, v}, tangents);
}

static cz_vec3 grid_point(const cz_bezier *patches, size_t patch, uint32_t i, uint32_t j, uint32_t divisions)
{
    double whole = divisions;
    return evaluate(patches, patch, (parameter){(whole - i) / whole, i / whole},
                    (parameter){(whole - j) / whole, j / whole}, NULL);
}

/* Of a cell's diagonal, and of its two sides from the first corner. A middle that has only slid along its
 * side counts for nothing. */
static double sag_of_cell(const cz_bezier *patches, size_t patch, uint32_t i, uint32_t j, uint32_t divisions)
{
    cz_vec3 from = grid_point(patches, patch, i, j, divisions);
    double sag = 0;
    for (uint32_t way = 1; way < 4; way++) {
        cz_vec3 side = cz_sub(grid_point(patches, patch, i + way / 2, j + way % 2, divisions), from);
        cz_vec3 middle =
            cz_sub(grid_point(patches, patch, 2 * i + way / 2, 2 * j + way % 2, 2 * divisions), from);
        double length = cz_length(side);
        sag = fmax(sag, length > 0 ? cz_length(cz_cross(side, middle)) / length : cz_length(middle));
    }
    return sag;
}

double cz_bezier_sag(const cz_bezier *patches, uint32_t divisions)
{
    double sag = 0;
    for (size_t patch = 0; patch < patches->count; patch++) {
        for (uint32_t cell = 0; cell < divisions * divisions; cell++) {
            sag = fmax(sag, sag_of_cell(patches, patch, cell / divisions, cell % divisions, divisions));
        }
    }
    return sag;
}

static double diagonal_of(const cz_bezier *patches)
{
    double low[3] = {INFINITY, INFINITY, INFINITY};
    double high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < 3 * patches->count * cz_bezier_points_a_patch(patches->degrees); i++) {
        low[i % 3] = CZ_MIN(low[i % 3], patches->points[i]);
        high[i % 3] = CZ_MAX(high[i % 3], patches->points[i]);
    }
    return cz_length(cz_sub(cz_vec3_load(high), cz_vec3_load(low)));
}

uint32_t cz_bezier_choose_divisions(const cz_bezier *patches)
{
    double allowed = SAG_SHARE * diagonal_of(patches);
    /* With fewer, an S could pass through the middles of all its cells. */
    uint32_t least = CZ_MAX(patches->degrees[0], patches->degrees[1]);
    uint32_t divisions = 1;
    while (divisions < MOST_DIVISIONS && patches->count * 8 * divisions * divisions <= MOST_TRIANGLES &&
           (divisions < least || cz_bezier_sag(patches, divisions) > allowed)) {
        divisions *= 2;
    }
    return divisions;
}

size_t cz_bezier_most_triangles(size_t patches)
{
    size_t finest = CZ_MIN(patches, MOST_TRIANGLES) * 2 * MOST_DIVISIONS * MOST_DIVISIONS;
    return CZ_MAX(CZ_MIN(finest, MOST_TRIANGLES), 2 * patches);
}

static void tessellate(const cz_bezier *patches, uint32_t divisions, double *vertices, uint32_t *triangles)
{
    uint32_t row = divisions + 1;
    uint32_t vertex = 0;
    for (size_t patch = 0; patch < patches->count; patch++) {
        for (uint32_t at = 0; at < row * row; at++, vertex++) {
            cz_vec3_store(vertices + 3 * (size_t)vertex,
                          grid_point(patches, patch, at / row, at % row, divisions));
            const uint32_t offsets[6] = {0, row, row + 1, 0, row + 1, 1};
            for (int i = 0; at / row < divisions && at % row < divisions && i < 6; i++) {
                *triangles++ = vertex + offsets[i];
            }
        }
    }
}

bool cz_bezier_to_mesh(const cz_bezier *patches, uint32_t divisions, cz_arena *arena, cz_shape_def *mesh)
{
    *mesh = (cz_shape_def){.struct_size = sizeof *mesh,
                           .type = CZ_SHAPE_MESH,
                           .vertex_count = patches->count * (divisions + 1) * (divisions + 1),
                           .triangle_count = patches->count * 2 * divisions * divisions};
    double *vertices = cz_arena_take(arena, mesh->vertex_count, sizeof(double[3]));
    uint32_t *triangles = cz_arena_take(arena, mesh->triangle_count, sizeof(uint32_t[3]));
    if (!vertices || !triangles) {
        return false;
    }
    tessellate(patches, divisions, vertices, triangles);
    mesh->vertices = vertices;
    mesh->triangles = triangles;
    return true;
}

cz_patch_place cz_bezier_place_of(uint32_t divisions, uint32_t triangle, const double *weights)
{
    uint32_t cell = triangle / 2;
    uint32_t i = cell / divisions % divisions;
    uint32_t j = cell % divisions;
    double both = weights[0] + weights[1];
    return (cz_patch_place){cell / (divisions * divisions),
                            fmin((i + (triangle % 2 ? weights[0] : both)) / divisions, 1),
                            fmin((j + (triangle % 2 ? both : weights[1])) / divisions, 1)};
}

uint32_t cz_bezier_triangle_at(uint32_t divisions, cz_patch_place place, double *weights)
{
    uint32_t i = CZ_MIN((uint32_t)(place.u * divisions), divisions - 1);
    uint32_t j = CZ_MIN((uint32_t)(place.v * divisions), divisions - 1);
    double across = place.u * divisions - i;
    double along = place.v * divisions - j;
    bool second = along > across;
    weights[0] = second ? across : across - along;
    weights[1] = second ? along - across : along;
    return 2 * ((place.patch * divisions + i) * divisions + j) + second;
}
