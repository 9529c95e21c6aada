#include "server/coordinator/shapes.h"

#include <inttypes.h>

#include "proto/validate.h"

/* In place of a shape's client. */
#define DEPARTED UINT64_MAX

cz_status cz_shapes_take(cz_context *context, cz_catalog *catalog, const cz_member *member, cz_call call,
                         cz_message *request, cz_error *error)
{
    const cz_pb_shapes *added = request->request->add_shapes;
    CZ_TRY(cz_catalog_make_room(catalog, added->n_shapes, context->limits.max_shapes, error));
    cz_message *reply = cz_ids_reply_create(added->n_shapes);
    CZ_NEED(reply);
    for (size_t i = 0; i < added->n_shapes; i++) {
        cz_catalog_put(catalog, ++catalog->last_id, added->shapes[i], request)->client =
            member->keep ? 0 : member->client;
        CZ_PUT(reply->reply->ids, ids, catalog->last_id);
    }
    return cz_context_reply(context, call, reply, true, error);
}

/* With repeats, a short request could ask for a reply of any size. */
static cz_status check_wanted(const cz_catalog *catalog, const cz_pb_ids *ids, cz_id_map *seen,
                              cz_error *error)
{
    for (size_t i = 0; i < ids->n_ids; i++) {
        if (ids->ids[i] > catalog->last_id) {
            return cz_fail_at(error, CZ_ERROR_NOT_FOUND, i, "unknown shape %" PRIu64, ids->ids[i]);
        }
        if (cz_id_map_get(seen, ids->ids[i]) != CZ_NONE) {
            return cz_fail_at(error, CZ_ERROR_INVALID, i, "shape %" PRIu64 " is in the batch twice",
                              ids->ids[i]);
        }
        CZ_NEED(cz_id_map_put(seen, ids->ids[i], 0));
    }
    return CZ_OK;
}

static bool write_shapes(const cz_catalog *catalog, const cz_pb_ids *ids, cz_message *reply)
{
    cz_pb_shapes *shapes = reply->reply->shapes = CZ_PART(reply, shapes);
    cz_pb_shape *removed = CZ_PART(reply, shape);
    if (!shapes || !removed || !CZ_ROOM(reply, shapes, shapes, ids->n_ids)) {
        return false;
    }
    cz_message *lender = NULL;
    for (size_t i = 0; i < ids->n_ids; i++) {
        const cz_shape_record *record = cz_catalog_find(catalog, ids->ids[i]);
        CZ_PUT(shapes, shapes, record ? record->shape : removed);
        if (record && record->request != lender) {
            lender = record->request;
            if (!cz_message_borrow(reply, lender)) {
                return false;
            }
        }
    }
    return true;
}

cz_status cz_shapes_tell(cz_context *context, const cz_catalog *catalog, cz_call call, const cz_pb_ids *ids,
                         cz_error *error)
{
    cz_id_map seen = {0};
    cz_status status = check_wanted(catalog, ids, &seen, error);
    cz_id_map_free(&seen);
    CZ_TRY(status);
    cz_message *reply = cz_reply_create(CZ_REPLY(SHAPES));
    return cz_context_reply(context, call, reply, reply && write_shapes(catalog, ids, reply), error);
}

static bool list_scheduled(const cz_inputs *inputs, cz_id_map *shapes)
{
    for (size_t i = 0; i < inputs->scheduled.count; i++) {
        const cz_pb_bodies *table = cz_edit_bodies(inputs->scheduled.items[i].request->request->edit);
        for (size_t row = 0; table && row < table->n_shapes; row++) {
            if (table->shapes[row] && !cz_id_map_put(shapes, table->shapes[row], 0)) {
                return false;
            }
        }
    }
    return true;
}

cz_status cz_shapes_release(cz_world_state *world, uint64_t client, cz_error *error)
{
    cz_id_map scheduled = {0};
    cz_words unused = {0};
    bool listed = list_scheduled(&world->inputs, &scheduled);
    for (size_t i = 0; listed && i < world->catalog.shapes.count; i++) {
        cz_shape_record *record = &world->catalog.shapes.items[i];
        record->client = record->client == client ? DEPARTED : record->client;
        if (record->client == DEPARTED && !record->users && !record->removed &&
            cz_id_map_get(&scheduled, record->id) == CZ_NONE) {
            listed = cz_array_push(&unused, record->id);
        }
    }
    cz_pb_ids ids = {.n_ids = unused.count, .ids = unused.items};
    cz_status status = listed ? cz_catalog_remove(&world->catalog, &ids, error) : cz_fail_memory(error);
    cz_id_map_free(&scheduled);
    cz_array_free(&unused);
    return status;
}
