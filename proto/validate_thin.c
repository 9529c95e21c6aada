/* Cables, cloth and their pins. */
#include <inttypes.h>

#include "proto/shape.h"
#include "proto/validate.h"

/* A triangle whose height is under this share of its longest side has a bend that is all rounding. */
#define THINNEST_TRIANGLE 1e-9

static cz_vec3 vertex_of(const cz_pb_shape *shape, size_t index)
{
    return cz_vec3_load(shape->vertices + 3 * index);
}

static cz_status check_links(const cz_pb_shape *shape, cz_error *error)
{
    if (shape->n_vertices == 3) {
        return cz_fail(error, CZ_ERROR_INVALID, "the cable has no length; it needs at least 2 vertices");
    }
    for (size_t i = 1; i < shape->n_vertices / 3; i++) {
        if (cz_length(cz_sub(vertex_of(shape, i), vertex_of(shape, i - 1))) < CZ_MIN_SIZE) {
            return cz_fail(error, CZ_ERROR_INVALID,
                           "the cable has no length between its vertices %zu and %zu", i - 1, i);
        }
    }
    return CZ_OK;
}

static bool has_area(const cz_pb_shape *shape, const uint32_t *corners)
{
    cz_vec3 sides[3];
    double longest = 0;
    for (size_t k = 0; k < 3; k++) {
        sides[k] = cz_sub(vertex_of(shape, corners[(k + 1) % 3]), vertex_of(shape, corners[k]));
        if (cz_length(sides[k]) < CZ_MIN_SIZE) {
            return false;
        }
        longest = CZ_MAX(longest, cz_length(sides[k]));
    }
    return cz_length(cz_cross(sides[0], sides[1])) > THINNEST_TRIANGLE * longest * longest;
}

static cz_status check_sheet(const cz_pb_shape *shape, cz_error *error)
{
    if (shape->has_self_collision) {
        return cz_fail(error, CZ_ERROR_INVALID, "a cloth's \"self_collision\" is its fabric's");
    }
    uint64_t used[CZ_MAX_THIN_VERTICES / 64] = {0};
    for (size_t i = 0; i < shape->n_triangles; i++) {
        if (i % 3 == 0 && !has_area(shape, shape->triangles + i)) {
            return cz_fail(error, CZ_ERROR_INVALID, "number %zu of the cloth's triangles has no area", i / 3);
        }
        used[shape->triangles[i] / 64] |= UINT64_C(1) << shape->triangles[i] % 64;
    }
    for (size_t i = 0; i < shape->n_vertices / 3; i++) {
        if (!(used[i / 64] >> i % 64 & 1)) {
            return cz_fail(
                error, CZ_ERROR_INVALID,
                "number %zu of the cloth's vertices is in no triangle, and so has no mass; remove it", i);
        }
    }
    return CZ_OK;
}

static cz_status check_fabric(const cz_pb_fabric *fabric, cz_error *error)
{
    CZ_TRY(cz_validate_size(fabric->stretching, true, "the stretching", error));
    CZ_TRY(cz_validate_not_negative(fabric->bending, "the bending", error));
    CZ_TRY(cz_validate_not_negative(fabric->damping, "the damping", error));
    CZ_TRY(cz_validate_not_negative(fabric->drag, "the drag", error));
    CZ_TRY(cz_validate_not_negative(fabric->max_strain, "the max_strain", error));
    if ((unsigned)fabric->detector > CZ_DETECTOR_TRACKED) {
        return cz_fail(error, CZ_ERROR_INVALID, "unknown detector %d; expected exact or tracked",
                       (int)fabric->detector);
    }
    if ((unsigned)fabric->response > CZ_RESPONSE_PROGRAMME) {
        return cz_fail(error, CZ_ERROR_INVALID, "unknown response %d; expected springs or programme",
                       (int)fabric->response);
    }
    return CZ_OK;
}

cz_status cz_validate_thin_shape(const cz_pb_shape *shape, cz_error *error)
{
    if (shape->n_vertices / 3 > CZ_MAX_THIN_VERTICES ||
        shape->n_triangles / 3 > 4 * (size_t)CZ_MAX_THIN_VERTICES) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "the shape has %zu vertices and %zu triangles; a cable or a cloth may have %d and %d",
                       shape->n_vertices / 3, shape->n_triangles / 3, CZ_MAX_THIN_VERTICES,
                       4 * CZ_MAX_THIN_VERTICES);
    }
    CZ_TRY(shape->n_triangles ? check_sheet(shape, error) : check_links(shape, error));
    return shape->fabric ? check_fabric(shape->fabric, error) : CZ_OK;
}

static cz_status check_column(const char *name, size_t count, size_t expected, cz_error *error)
{
    if (count && count != expected) {
        return cz_fail(error, CZ_ERROR_INVALID, "the pins' %s have %zu values; expected %zu", name, count,
                       expected);
    }
    return CZ_OK;
}

cz_status cz_validate_pins(const cz_pb_pins *table, bool releasing, cz_error *error)
{
    size_t rows = releasing ? 0 : table->n_ids;
    if (table->n_vertices != table->n_ids) {
        return cz_fail(error, CZ_ERROR_INVALID, "there are %zu vertices; expected 1 for each of %zu ids",
                       table->n_vertices, table->n_ids);
    }
    CZ_TRY(check_column("anchors", table->n_anchors, rows, error));
    CZ_TRY(check_column("points", table->n_points, 3 * rows, error));
    CZ_TRY(check_column("anchor_vertices", table->n_anchor_vertices, rows, error));
    for (size_t row = 0; 3 * row < table->n_points; row++) {
        CZ_TRY(cz_blame_row(cz_validate_numbers(table->points + 3 * row, 3, "the point", error), "pin", row,
                            error));
    }
    return cz_validate_ids(table->ids, table->n_ids, error);
}

bool cz_notices_are_sound(const cz_pb_notices *table)
{
    return !table || (table->n_flags == table->n_ids && table->n_vertices == table->n_ids &&
                      table->n_others == table->n_ids);
}
