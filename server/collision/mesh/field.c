/* A height field keeps its heights, and the least and greatest of each block of cells. A node of its tree is
 * a level and a block, and a leaf is a cell. */
#include <string.h>

#include "server/collision/mesh/mesh.h"

#define LEVEL_SHIFT 27
#define BLOCK_MASK ((1U << LEVEL_SHIFT) - 1)

static cz_vec3 point_at(const cz_field *field, uint32_t row, uint32_t column)
{
    return (cz_vec3){field->size_x * ((double)column / (field->columns - 1) - 0.5),
                     field->size_y * ((double)row / (field->rows - 1) - 0.5),
                     field->heights[(size_t)row * field->columns + column]};
}

cz_vec3 cz_field_vertex(const cz_field *field, uint32_t index)
{
    return point_at(field, index / field->columns, index % field->columns);
}

void cz_field_corners(const cz_field *field, uint32_t triangle, uint32_t *corners)
{
    uint32_t first = triangle / 2 + triangle / 2 / (field->columns - 1);
    uint32_t last = first + field->columns + 1;
    corners[0] = first;
    corners[1] = triangle % 2 ? last : first + 1;
    corners[2] = triangle % 2 ? last - 1 : last;
}

cz_tri cz_field_triangle(const cz_field *field, uint32_t index)
{
    uint32_t row = index / 2 / (field->columns - 1);
    uint32_t column = index / 2 % (field->columns - 1);
    cz_vec3 first = point_at(field, row, column);
    cz_vec3 last = point_at(field, row + 1, column + 1);
    return index % 2 ? (cz_tri){{first, last, point_at(field, row + 1, column)}}
                     : (cz_tri){{first, point_at(field, row, column + 1), last}};
}

static void span_of(const cz_mesh *mesh, const cz_field_level *level, uint32_t row, uint32_t column,
                    float *span)
{
    if (level->spans) {
        memcpy(span, level->spans[(size_t)row * level->columns + column], sizeof *level->spans);
        return;
    }
    const double *near = &mesh->field.heights[(size_t)row * mesh->field.columns + column];
    const double *far = near + mesh->field.columns;
    span[0] = (float)(cz_lesser(cz_lesser(near[0], near[1]), cz_lesser(far[0], far[1])) - mesh->centre.z);
    span[1] = (float)(cz_greater(cz_greater(near[0], near[1]), cz_greater(far[0], far[1])) - mesh->centre.z);
}

void cz_field_boxes(const cz_mesh *mesh, uint32_t node, cz_boxes *boxes)
{
    const cz_field *field = &mesh->field;
    uint32_t depth = (node >> LEVEL_SHIFT) - 1;
    const cz_field_level *below = &field->levels[depth];
    const cz_field_level *level = below + 1;
    uint32_t bits_x = level->shift_x - below->shift_x;
    uint32_t bits_y = level->shift_y - below->shift_y;
    uint32_t first_row = (node & BLOCK_MASK) / level->columns << bits_y;
    uint32_t first_column = (node & BLOCK_MASK) % level->columns << bits_x;
    double step_x = field->size_x / (field->columns - 1);
    double step_y = field->size_y / (field->rows - 1);
    cz_floats one = cz_floats_all(1);
    *boxes = (cz_boxes){.axes = {{.x = one}, {.y = one}, {.z = one}}, .half[0] = -one};
    for (uint32_t lane = 0; lane < 1U << (bits_x + bits_y); lane++) {
        uint32_t row = first_row + (lane >> bits_x);
        uint32_t column = first_column + (lane & ((1U << bits_x) - 1));
        if (row >= below->rows || column >= below->columns) {
            continue;
        }
        double left = column << below->shift_x;
        double right = CZ_MIN((column + 1) << below->shift_x, field->columns - 1);
        double front = row << below->shift_y;
        double back = CZ_MIN((row + 1) << below->shift_y, field->rows - 1);
        float span[2];
        span_of(mesh, below, row, column, span);
        boxes->centre.x[lane] = (float)(((left + right) * step_x - field->size_x) / 2);
        boxes->centre.y[lane] = (float)(((front + back) * step_y - field->size_y) / 2);
        boxes->centre.z[lane] = (span[0] + span[1]) / 2;
        boxes->half[0][lane] = (float)((right - left) * step_x / 2);
        boxes->half[1][lane] = (float)((back - front) * step_y / 2);
        boxes->half[2][lane] = (span[1] - span[0]) / 2;
        uint32_t block = row * below->columns + column;
        boxes->children[lane] = depth ? depth << LEVEL_SHIFT | block : CZ_LEAF | block << 2 | 1;
    }
}

/* Three times, the blocks double along their shorter side. */
static cz_field_level level_above(const cz_field *field, cz_field_level level)
{
    for (int i = 0; i < 3; i++) {
        bool narrow = field->size_x / level.columns <= field->size_y / level.rows;
        if (level.columns > 1 && (narrow || level.rows == 1)) {
            level.shift_x++;
            level.columns = (level.columns + 1) / 2;
        } else if (level.rows > 1) {
            level.shift_y++;
            level.rows = (level.rows + 1) / 2;
        }
    }
    return level;
}

static bool add_level(cz_mesh *mesh)
{
    cz_field *field = &mesh->field;
    const cz_field_level *below = &field->levels[field->level_count - 1];
    cz_field_level *level = &field->levels[field->level_count++];
    *level = level_above(field, *below);
    size_t count = (size_t)level->rows * level->columns;
    level->spans = cz_allocate(count, sizeof *level->spans);
    if (!level->spans) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        level->spans[i][0] = INFINITY;
        level->spans[i][1] = -INFINITY;
    }
    for (uint32_t row = 0; row < below->rows; row++) {
        size_t first = (size_t)(row >> (level->shift_y - below->shift_y)) * level->columns;
        for (uint32_t column = 0; column < below->columns; column++) {
            float *whole = level->spans[first + (column >> (level->shift_x - below->shift_x))];
            float span[2];
            span_of(mesh, below, row, column, span);
            whole[0] = CZ_MIN(whole[0], span[0]);
            whole[1] = CZ_MAX(whole[1], span[1]);
        }
    }
    return true;
}

bool cz_field_build(cz_mesh *mesh, const cz_shape_def *def)
{
    cz_field *field = &mesh->field;
    size_t count = def->rows * def->columns;
    *field =
        (cz_field){.heights = cz_allocate(count, sizeof *field->heights),
                   .rows = (uint32_t)def->rows,
                   .columns = (uint32_t)def->columns,
                   .size_x = def->size[0],
                   .size_y = def->size[1],
                   .level_count = 1,
                   .levels[0] = {.columns = (uint32_t)def->columns - 1, .rows = (uint32_t)def->rows - 1}};
    if (!field->heights) {
        return false;
    }
    double low = INFINITY;
    double high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        field->heights[i] = def->heights[i];
        low = cz_lesser(def->heights[i], low);
        high = cz_greater(def->heights[i], high);
    }
    field->bottom = low - cz_greater(field->size_x, field->size_y);
    mesh->vertex_count = (uint32_t)count;
    mesh->triangle_count = 2 * (field->rows - 1) * (field->columns - 1);
    mesh->has_inside = true;
    mesh->piece_count = 1;
    mesh->centre.z = (low + high) / 2;
    mesh->half = (cz_vec3){field->size_x / 2, field->size_y / 2, (high - low) / 2};
    mesh->extent = cz_length(mesh->half);
    mesh->diameter = 2 * cz_length((cz_vec3){mesh->half.x, mesh->half.y, (high - field->bottom) / 2});
    mesh->box = (cz_obb){.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                         .half = {(float)mesh->half.x, (float)mesh->half.y, (float)mesh->half.z}};
    const cz_field_level *top;
    do {
        if (!add_level(mesh)) {
            return false;
        }
        top = &field->levels[field->level_count - 1];
    } while (top->rows > 1 || top->columns > 1);
    mesh->root = (field->level_count - 1) << LEVEL_SHIFT;
    return true;
}
