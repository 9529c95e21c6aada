#include "server/coordinator/cavity_edits.h"

#include <inttypes.h>

#include "proto/cavities.h"

static bool is_cavity(const cz_catalog *catalog, cz_id shape)
{
    const cz_shape_record *record = cz_catalog_find(catalog, shape);
    return record && cz_shape_is_cavity(record->shape);
}

static cz_status check_cavity(const cz_registry *registry, const cz_catalog *catalog, cz_id id,
                              cz_error *error)
{
    const cz_body_record *body = cz_registry_find(registry, id);
    return !body ? cz_fail(error, CZ_ERROR_NOT_FOUND, "the cavity is the unknown body %" PRIu64, id)
           : is_cavity(catalog, body->shape)
               ? CZ_OK
               : cz_fail(error, CZ_ERROR_CONFLICT, "body %" PRIu64 " is no cavity", id);
}

cz_status cz_check_enclosure(const cz_registry *registry, const cz_catalog *catalog,
                             const cz_pb_enclosure *enclosure, cz_error *error)
{
    CZ_TRY(enclosure->cavity ? check_cavity(registry, catalog, enclosure->cavity, error) : CZ_OK);
    cz_mobile_model model = enclosure->mobile ? (cz_mobile_model)enclosure->mobile->model : CZ_MOBILE_DRIVEN;
    for (size_t row = 0; enclosure->cavity && row < enclosure->n_ids; row++) {
        const cz_body_record *body = cz_registry_find(registry, enclosure->ids[row]);
        const cz_pb_shape *shape = cz_catalog_find(catalog, body->shape)->shape;
        cz_error reason;
        if (cz_validate_mobile_body((cz_shape_type)shape->type, shape->n_vertices / 3, body->motion, model,
                                    &reason) != CZ_OK) {
            return cz_fail_at(error, reason.code, row, "body %" PRIu64 " %s", body->id, reason.message);
        }
    }
    return CZ_OK;
}

cz_status cz_check_carving(const cz_registry *registry, const cz_catalog *catalog, uint64_t client,
                           const cz_pb_carving *carving, cz_error *error)
{
    CZ_TRY(check_cavity(registry, catalog, carving->cavity, error));
    return cz_registry_check_owner(registry, client, carving->cavity, SIZE_MAX, error);
}

cz_status cz_check_cavity_stays(const cz_catalog *catalog, const cz_body_record *body, cz_id shape,
                                size_t row, cz_error *error)
{
    if (body->shape && body->shape != shape &&
        (is_cavity(catalog, body->shape) || is_cavity(catalog, shape))) {
        return cz_fail_at(error, CZ_ERROR_UNSUPPORTED, row,
                          "body %" PRIu64
                          " cannot change its shape to or from a cavity; remove it and add another",
                          body->id);
    }
    return CZ_OK;
}
