#include "proto/sweeps.h"

#include "proto/validate.h"

cz_status cz_validate_sweep(cz_sweep_kind kind, const double *start, const double *end, double thickness,
                            cz_error *error)
{
    if (kind != CZ_SWEEP_VERTEX_TRIANGLE && kind != CZ_SWEEP_EDGE_EDGE) {
        return cz_fail(error, CZ_ERROR_INVALID, "unknown kind %d; expected vertex-triangle or edge-edge",
                       (int)kind);
    }
    CZ_TRY(cz_validate_numbers(start, CZ_SWEEP_VALUES, "the start", error));
    CZ_TRY(cz_validate_numbers(end, CZ_SWEEP_VALUES, "the end", error));
    return cz_validate_not_negative(thickness, "the thickness", error);
}

cz_status cz_validate_sweeps(const cz_pb_sweeps *table, cz_error *error)
{
    size_t rows = table->n_kinds;
    if (table->n_starts != CZ_SWEEP_VALUES * rows || table->n_ends != table->n_starts ||
        (table->n_thicknesses && table->n_thicknesses != rows)) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "each sweep needs a kind, 12 numbers at the start and 12 at the end, and all or none "
                       "a thickness");
    }
    CZ_TRY(cz_validate_rows(rows, error));
    for (size_t row = 0; row < rows; row++) {
        cz_status status = cz_validate_sweep(
            (cz_sweep_kind)table->kinds[row], table->starts + CZ_SWEEP_VALUES * row,
            table->ends + CZ_SWEEP_VALUES * row, table->n_thicknesses ? table->thicknesses[row] : 0, error);
        CZ_TRY(cz_blame_row(status, "sweep", row, error));
    }
    return CZ_OK;
}

cz_status cz_validate_impacts(const cz_pb_impacts *table, cz_error *error)
{
    size_t rows = table->n_flags;
    bool sound = table->n_times == rows && table->n_weights == 4 * rows && table->n_points == 6 * rows &&
                 table->n_normals == 3 * rows;
    return sound ? CZ_OK : cz_fail(error, CZ_ERROR_PROTOCOL, "malformed impacts");
}

cz_pb_sweeps *cz_sweeps_view(cz_message *message, const cz_pb_sweeps *whole, size_t first, size_t rows)
{
    cz_pb_sweeps *part = CZ_PART(message, sweeps);
    if (part && rows) {
        part->n_kinds = rows;
        part->kinds = whole->kinds + first;
        part->n_starts = part->n_ends = CZ_SWEEP_VALUES * rows;
        part->starts = whole->starts + CZ_SWEEP_VALUES * first;
        part->ends = whole->ends + CZ_SWEEP_VALUES * first;
        part->n_thicknesses = whole->n_thicknesses ? rows : 0;
        part->thicknesses = whole->n_thicknesses ? whole->thicknesses + first : NULL;
    }
    return part;
}

cz_pb_impacts *cz_impacts_create(cz_message *message, size_t rows)
{
    cz_pb_impacts *table = CZ_PART(message, impacts);
    bool made = table && CZ_ROOM(message, table, flags, rows) && CZ_ROOM(message, table, times, rows) &&
                CZ_ROOM(message, table, weights, 4 * rows) && CZ_ROOM(message, table, points, 6 * rows) &&
                CZ_ROOM(message, table, normals, 3 * rows);
    return made ? table : NULL;
}

void cz_impacts_append(cz_pb_impacts *table, const cz_pb_impacts *more)
{
    if (more->n_flags) {
        CZ_PUT_ALL(table, flags, more->flags, more->n_flags);
        CZ_PUT_ALL(table, times, more->times, more->n_times);
        CZ_PUT_ALL(table, weights, more->weights, more->n_weights);
        CZ_PUT_ALL(table, points, more->points, more->n_points);
        CZ_PUT_ALL(table, normals, more->normals, more->n_normals);
    }
}
