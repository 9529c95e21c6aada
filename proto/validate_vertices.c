/* The vertices of deformed bodies. */
#include "proto/validate.h"

#include <inttypes.h>

static bool is_whole(const cz_pb_vertices *vertices)
{
    return vertices->n_values % 3 == 0 && vertices->n_values / 3 <= CZ_MAX_VERTICES;
}

static cz_status check_vertices(cz_id id, const cz_pb_vertices *vertices, size_t row, cz_error *error)
{
    if (!is_whole(vertices)) {
        return cz_fail_at(error, CZ_ERROR_INVALID, row,
                          "body %" PRIu64
                          ": the vertices have %zu values; expected 3 for each of its shape's",
                          id, vertices->n_values);
    }
    if (cz_numbers_are_sound(vertices->values, vertices->n_values)) {
        return CZ_OK;
    }
    size_t vertex = 0;
    while (cz_numbers_are_sound(vertices->values + 3 * vertex, 3)) {
        vertex++;
    }
    cz_status status = cz_validate_numbers(vertices->values + 3 * vertex, 3, "a coordinate", error);
    if (error) {
        cz_error_prefix(error, "body %" PRIu64 ", vertex %zu: ", id, vertex);
        error->index = (int64_t)row;
    }
    return status;
}

cz_status cz_validate_deformations(const cz_pb_deformations *table, cz_error *error)
{
    if (table->n_vertices != table->n_ids) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "there are %zu lists of vertices; expected 1 for each of %zu ids", table->n_vertices,
                       table->n_ids);
    }
    CZ_TRY(cz_validate_ids(table->ids, table->n_ids, error));
    for (size_t row = 0; row < table->n_ids; row++) {
        CZ_TRY(check_vertices(table->ids[row], table->vertices[row], row, error));
    }
    return CZ_OK;
}

static bool rows_are_sound(const cz_pb_forms *forms, size_t count, cz_pb_vertices **vertices)
{
    cz_pb_deformations table = {
        .n_ids = forms->n_ids, .ids = forms->ids, .n_vertices = count, .vertices = vertices};
    return cz_validate_deformations(&table, NULL) == CZ_OK;
}

bool cz_deformations_are_sound(const cz_pb_deformations *table)
{
    return !table || cz_validate_deformations(table, NULL) == CZ_OK;
}

bool cz_forms_are_sound(const cz_pb_forms *table)
{
    return !table || ((table->n_thin == 0 || table->n_thin == table->n_ids) &&
                      (table->n_mobiles == 0 || table->n_mobiles == table->n_ids) &&
                      rows_are_sound(table, table->n_vertices, table->vertices) &&
                      rows_are_sound(table, table->n_earlier, table->earlier));
}
