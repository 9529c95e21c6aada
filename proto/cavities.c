#include "proto/cavities.h"

#include <inttypes.h>

#include "proto/validate.h"
#include "server/base/volume.h"

static cz_status check_cell(const cz_pb_shape *shape, size_t cell, size_t first, cz_error *error)
{
    const cz_pb_cells *cells = shape->cells;
    uint32_t kind = cells->kinds[cell];
    if (kind != CZ_TETRAHEDRON && kind != CZ_PYRAMID && kind != CZ_PRISM && kind != CZ_HEXAHEDRON) {
        return cz_fail_at(error, CZ_ERROR_INVALID, cell,
                          "cell %zu has %" PRIu32 " corners; expected 4, 5, 6 or 8", cell, kind);
    }
    if (first + kind > cells->n_corners) {
        return cz_fail_at(error, CZ_ERROR_INVALID, cell, "the corners end before those of cell %zu", cell);
    }
    for (size_t i = first; i < first + kind; i++) {
        if (cells->corners[i] >= shape->n_vertices / 3) {
            return cz_fail_at(error, CZ_ERROR_INVALID, cell,
                              "cell %zu has the corner %" PRIu32 "; expected an index from 0 to %zu", cell,
                              cells->corners[i], shape->n_vertices / 3 - 1);
        }
    }
    return CZ_OK;
}

cz_status cz_validate_cells(const cz_pb_shape *shape, cz_error *error)
{
    const cz_pb_cells *cells = shape->cells;
    if (!cz_shape_is_cavity(shape)) {
        return cells ? cz_fail(error, CZ_ERROR_INVALID, "only a cavity has \"cells\"") : CZ_OK;
    }
    if (!cells || cells->n_kinds == 0) {
        return cz_fail(error, CZ_ERROR_INVALID, "a cavity needs \"cells\"");
    }
    if (cells->n_kinds > CZ_MAX_CELLS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "the cavity has %zu cells; the limit is %d", cells->n_kinds,
                       CZ_MAX_CELLS);
    }
    size_t first = 0;
    for (size_t cell = 0; cell < cells->n_kinds; first += cells->kinds[cell++]) {
        CZ_TRY(check_cell(shape, cell, first, error));
    }
    if (first != cells->n_corners) {
        return cz_fail(error, CZ_ERROR_INVALID, "there are %zu corners, and the cells have %zu",
                       cells->n_corners, first);
    }
    for (size_t i = 0; i < cells->n_obstacles; i++) {
        if (cells->obstacles[i] >= cells->n_kinds) {
            return cz_fail(error, CZ_ERROR_INVALID,
                           "the obstacles have cell %" PRIu32 "; expected an index from 0 to %zu",
                           cells->obstacles[i], cells->n_kinds - 1);
        }
    }
    return CZ_OK;
}

cz_pb_mobile cz_mobile_view(const cz_mobile_def *def)
{
    cz_pb_mobile mobile = COLLIZONE__V1__MOBILE__INIT;
    CZ_SET(&mobile, model, (Collizone__V1__Mobile__Model)def->model);
    CZ_SET(&mobile, tracking, (Collizone__V1__Mobile__Tracking)def->tracking);
    CZ_SET(&mobile, culling, (Collizone__V1__Mobile__Culling)def->culling);
    CZ_SET(&mobile, reaction, (Collizone__V1__Mobile__Reaction)def->reaction);
    CZ_SET(&mobile, bisections, def->bisections);
    CZ_SET(&mobile, substeps, def->substeps);
    CZ_SET(&mobile, stiffness, def->stiffness);
    CZ_SET(&mobile, bending, def->bending);
    CZ_SET(&mobile, damping, def->damping);
    CZ_SET(&mobile, drag, def->drag);
    CZ_SET(&mobile, feed, def->feed);
    CZ_SET(&mobile, feed_speed, def->feed_speed);
    mobile.n_velocity = mobile.n_steering = 3;
    mobile.velocity = (double *)def->velocity;
    mobile.steering = (double *)def->steering;
    return mobile;
}

static cz_status check_vector(const double *values, size_t count, const char *name, cz_error *error)
{
    if (count && count != 3) {
        return cz_fail(error, CZ_ERROR_INVALID, "%s has %zu %s; expected 3", name,
                       CZ_COUNTED(count, "number", "numbers"));
    }
    return cz_validate_numbers(values, count, name, error);
}

cz_status cz_validate_mobile(const cz_pb_mobile *mobile, cz_error *error)
{
    if (!mobile) {
        return CZ_OK;
    }
    const struct {
        const char *name;
        double value, least, most;
    } ranges[] = {{"model", mobile->model, CZ_MOBILE_DRIVEN, CZ_MOBILE_SOFT},
                  {"tracking", mobile->tracking, CZ_TRACKING_VERTICES, CZ_TRACKING_FACES},
                  {"culling", mobile->culling, CZ_CULLING_NONE, CZ_CULLING_HYBRID},
                  {"reaction", mobile->reaction, CZ_REACTION_STOP, CZ_REACTION_INSERT},
                  {"bisections", mobile->bisections, 0, CZ_MAX_BISECTIONS},
                  {"substeps", mobile->substeps, 0, CZ_MAX_MOBILE_SUBSTEPS},
                  {"stiffness", mobile->stiffness, 0, 1},
                  {"bending", mobile->bending, 0, 1},
                  {"damping", mobile->damping, 0, 1},
                  {"drag", mobile->drag, 0, CZ_MAX_MAGNITUDE},
                  {"feed", mobile->feed, -CZ_MAX_MAGNITUDE, CZ_MAX_MAGNITUDE},
                  {"feed_speed", mobile->feed_speed, 0, CZ_MAX_MAGNITUDE}};
    for (size_t i = 0; i < CZ_COUNT_OF(ranges); i++) {
        if (!(ranges[i].value >= ranges[i].least && ranges[i].value <= ranges[i].most)) {
            return cz_fail(error, CZ_ERROR_INVALID, "a mobile's \"%s\" is %g; expected from %g to %g",
                           ranges[i].name, ranges[i].value, ranges[i].least, ranges[i].most);
        }
    }
    if ((cz_tracking)mobile->tracking == CZ_TRACKING_FACES &&
        (cz_reaction)mobile->reaction == CZ_REACTION_INSERT) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                       "a mobile whose faces are tracked cannot bend its edges; expected the \"reaction\" to "
                       "be stop or slide");
    }
    CZ_TRY(check_vector(mobile->velocity, mobile->n_velocity, "a mobile's \"velocity\"", error));
    return check_vector(mobile->steering, mobile->n_steering, "a mobile's \"steering\"", error);
}

cz_status cz_validate_mobile_body(cz_shape_type type, size_t vertex_count, cz_motion motion,
                                  cz_mobile_model model, cz_error *error)
{
    if (type != CZ_SHAPE_CLOUD && type != CZ_SHAPE_CABLE && type != CZ_SHAPE_MESH) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED, "is no cloud, cable or mesh, and cannot be a mobile");
    }
    if (motion != CZ_MOTION_KINEMATIC) {
        return cz_fail(error, CZ_ERROR_CONFLICT,
                       "must be kinematic to be a mobile, which its model then moves");
    }
    if (model == CZ_MOBILE_CATHETER && (type != CZ_SHAPE_CABLE || vertex_count < 3)) {
        return cz_fail(error, CZ_ERROR_CONFLICT, "must be a cable of at least 3 vertices to be a catheter");
    }
    return CZ_OK;
}

cz_status cz_validate_enclosure(const cz_pb_enclosure *enclosure, cz_error *error)
{
    CZ_TRY(cz_validate_ids(enclosure->ids, enclosure->n_ids, error));
    return cz_validate_mobile(enclosure->mobile, error);
}

cz_status cz_validate_carving(const cz_pb_carving *carving, cz_error *error)
{
    cz_carving_kind kind = carving->has_kind ? (cz_carving_kind)carving->kind : 0;
    if (kind < CZ_CARVE_FILL || kind > CZ_CARVE_SPLIT) {
        return cz_fail(error, CZ_ERROR_INVALID, "unknown kind of carving %d", (int)kind);
    }
    size_t count = carving->n_cells;
    const char *expected = kind == CZ_CARVE_SPLIT && count != 1   ? "1 cell for a split"
                           : kind == CZ_CARVE_MERGE && count != 2 ? "2 cells for a merge"
                           : (kind == CZ_CARVE_CUT || kind == CZ_CARVE_SEW) && count % 2
                               ? "2 cells for each cut or seam"
                               : NULL;
    if (expected) {
        return cz_fail(error, CZ_ERROR_INVALID, "expected %s, not %zu", expected, count);
    }
    if ((kind == CZ_CARVE_SPLIT) != (carving->n_vertices > 0)) {
        return cz_fail(error, CZ_ERROR_INVALID, "a split has a loop of vertices, and no other carving has");
    }
    return CZ_OK;
}

bool cz_bumps_are_sound(const cz_pb_bumps *table)
{
    size_t rows = table ? table->n_ids : 0;
    return !table || (table->n_kinds == rows && table->n_features == 2 * rows && table->n_walls == 2 * rows &&
                      table->n_times == rows && table->n_points == 3 * rows && table->n_normals == 3 * rows);
}

bool cz_toggled_are_sound(const cz_pb_toggled *table)
{
    return !table || table->n_cells == table->n_ids;
}

bool cz_mishaps_are_sound(const cz_pb_mishaps *table)
{
    return !table || table->n_errors == table->n_ids;
}

cz_pb_bumps *cz_bumps_create(cz_message *message, size_t rows)
{
    cz_pb_bumps *table = CZ_PART(message, bumps);
    bool room = table && CZ_ROOM(message, table, ids, rows) && CZ_ROOM(message, table, kinds, rows) &&
                CZ_ROOM(message, table, features, 2 * rows) && CZ_ROOM(message, table, walls, 2 * rows) &&
                CZ_ROOM(message, table, times, rows) && CZ_ROOM(message, table, points, 3 * rows) &&
                CZ_ROOM(message, table, normals, 3 * rows);
    return room ? table : NULL;
}
