#include "server/coordinator/thin_edits.h"

#include <inttypes.h>

static const cz_pb_shape *shape_of(const cz_registry *registry, const cz_catalog *catalog, cz_id id)
{
    return cz_catalog_find(catalog, cz_registry_find(registry, id)->shape)->shape;
}

static cz_status check_vertex(const cz_pb_shape *shape, cz_id id, uint32_t vertex, size_t row,
                              cz_error *error)
{
    if (!cz_shape_is_thin(shape)) {
        return cz_fail_at(error, CZ_ERROR_CONFLICT, row,
                          "body %" PRIu64 " is no cable or cloth, so it has no vertex to pin", id);
    }
    if (vertex >= shape->n_vertices / 3) {
        return cz_fail_at(error, CZ_ERROR_NOT_FOUND, row,
                          "body %" PRIu64 " has no vertex %" PRIu32 " to pin; they go from 0 to %zu", id,
                          vertex, shape->n_vertices / 3 - 1);
    }
    return CZ_OK;
}

static cz_status check_anchor(const cz_registry *registry, const cz_catalog *catalog, const cz_pb_pins *table,
                              size_t row, cz_error *error)
{
    cz_id anchor = table->n_anchors ? table->anchors[row] : 0;
    uint32_t vertex = table->n_anchor_vertices ? table->anchor_vertices[row] : CZ_NO_FEATURE;
    if (anchor == 0) {
        return vertex == CZ_NO_FEATURE
                   ? CZ_OK
                   : cz_fail_at(error, CZ_ERROR_INVALID, row, "a pin has an anchor's vertex, but no anchor");
    }
    if (!cz_registry_find(registry, anchor)) {
        return cz_fail_at(error, CZ_ERROR_NOT_FOUND, row, "a pin's anchor is the unknown body %" PRIu64,
                          anchor);
    }
    if (anchor == table->ids[row]) {
        return cz_fail_at(error, CZ_ERROR_UNSUPPORTED, row, "body %" PRIu64 " cannot be pinned to itself",
                          anchor);
    }
    const cz_pb_shape *shape = shape_of(registry, catalog, anchor);
    if (vertex == CZ_NO_FEATURE && cz_shape_is_thin(shape)) {
        return cz_fail_at(error, CZ_ERROR_INVALID, row,
                          "a pin's anchor, body %" PRIu64
                          ", is a cable or a cloth, so say which of its vertices to sew to",
                          anchor);
    }
    return vertex == CZ_NO_FEATURE ? CZ_OK : check_vertex(shape, anchor, vertex, row, error);
}

cz_status cz_check_pins(const cz_registry *registry, const cz_catalog *catalog, uint64_t client,
                        const cz_pb_pins *table, cz_error *error)
{
    for (size_t row = 0; row < table->n_ids; row++) {
        cz_id id = table->ids[row];
        CZ_TRY(cz_registry_check_owner(registry, client, id, row, error));
        CZ_TRY(check_vertex(shape_of(registry, catalog, id), id, table->vertices[row], row, error));
        CZ_TRY(check_anchor(registry, catalog, table, row, error));
    }
    return CZ_OK;
}

static bool has_vector(const double *values, size_t count, size_t row)
{
    return count && !cz_vec3_is_zero(cz_vec3_load(values + 3 * row));
}

cz_status cz_check_thin_pushes(const cz_registry *registry, const cz_catalog *catalog,
                               const cz_pb_pushes *table, cz_error *error)
{
    for (size_t row = 0; row < table->n_ids; row++) {
        bool uneven = table->n_points || has_vector(table->torques, table->n_torques, row) ||
                      has_vector(table->angular_impulses, table->n_angular_impulses, row);
        if (uneven && cz_shape_is_thin(shape_of(registry, catalog, table->ids[row]))) {
            return cz_fail_at(
                error, CZ_ERROR_UNSUPPORTED, row,
                "body %" PRIu64
                " is a cable or a cloth, which takes a force or an impulse evenly, and no point "
                "or torque; to pull at one place, pin it",
                table->ids[row]);
        }
    }
    return CZ_OK;
}
