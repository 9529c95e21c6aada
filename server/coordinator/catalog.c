#include "server/coordinator/catalog.h"

#include <inttypes.h>
#include <string.h>

#include "proto/limits.h"
#include "proto/shape.h"

cz_status cz_catalog_make_room(cz_catalog *catalog, size_t count, uint64_t max_shapes, cz_error *error)
{
    size_t total = catalog->shapes.count + count;
    if (total - catalog->removed.count > max_shapes) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a world may have %" PRIu64 " shapes" CZ_LIMIT_KEY(max_shapes),
                       max_shapes);
    }
    CZ_NEED(cz_array_reserve(&catalog->shapes, total) && cz_id_map_reserve(&catalog->index_of_id, total));
    return CZ_OK;
}

cz_shape_record *cz_catalog_put(cz_catalog *catalog, cz_id id, cz_pb_shape *shape, cz_message *owner)
{
    cz_id_map_put(&catalog->index_of_id, id, (uint32_t)catalog->shapes.count);
    cz_shape_record *record = &catalog->shapes.items[catalog->shapes.count++];
    *record = (cz_shape_record){
        .id = id, .shape = shape, .request = cz_message_retain(owner), .girth = cz_shape_girth(shape)};
    return record;
}

cz_shape_record *cz_catalog_find(const cz_catalog *catalog, cz_id id)
{
    uint32_t index = cz_id_map_get(&catalog->index_of_id, id);
    return index == CZ_NONE || catalog->shapes.items[index].removed ? NULL : &catalog->shapes.items[index];
}

cz_status cz_catalog_remove(cz_catalog *catalog, const cz_pb_ids *ids, cz_error *error)
{
    for (size_t i = 0; i < ids->n_ids; i++) {
        const cz_shape_record *record = cz_catalog_find(catalog, ids->ids[i]);
        if (!record) {
            return cz_fail_at(error, CZ_ERROR_NOT_FOUND, i, "unknown shape %" PRIu64, ids->ids[i]);
        }
        if (record->users) {
            return cz_fail_at(error, CZ_ERROR_CONFLICT, i,
                              "shape %" PRIu64 " is in use by %" PRIu32 " of the bodies", record->id,
                              record->users);
        }
    }
    CZ_NEED(cz_array_reserve(&catalog->removed, catalog->removed.count + ids->n_ids));
    for (size_t i = 0; i < ids->n_ids; i++) {
        cz_shape_record *record = cz_catalog_find(catalog, ids->ids[i]);
        if (record) {
            record->removed = true;
            catalog->removed.items[catalog->removed.count++] = record->id;
        }
    }
    return CZ_OK;
}

bool cz_catalog_write(const cz_catalog *catalog, cz_id after, cz_message *note)
{
    size_t most = CZ_MIN(catalog->shapes.count, catalog->last_id - after);
    cz_pb_new_shapes *shapes = note->note->shapes = CZ_PART(note, new_shapes);
    if (!shapes || !CZ_ROOM(note, shapes, ids, most) || !CZ_ROOM(note, shapes, shapes, most)) {
        return false;
    }
    const cz_message *lender = NULL;
    /* Walks whichever is shorter: the new ids, or all the records. */
    bool by_id = most < catalog->shapes.count;
    for (size_t i = 0; i < most; i++) {
        uint32_t index = by_id ? cz_id_map_get(&catalog->index_of_id, after + 1 + i) : (uint32_t)i;
        const cz_shape_record *record = index == CZ_NONE ? NULL : &catalog->shapes.items[index];
        if (!record || record->id <= after) {
            continue;
        }
        if (record->request != lender && !cz_message_borrow(note, record->request)) {
            return false;
        }
        lender = record->request;
        CZ_PUT(shapes, ids, record->id);
        CZ_PUT(shapes, shapes, record->shape);
    }
    return true;
}

void cz_catalog_forget_spent(cz_catalog *catalog)
{
    for (size_t i = 0; i < catalog->spent; i++) {
        uint32_t index = cz_id_map_get(&catalog->index_of_id, catalog->removed.items[i]);
        cz_message_release(catalog->shapes.items[index].request);
        cz_id_map_remove(&catalog->index_of_id, catalog->removed.items[i]);
        cz_array_remove(&catalog->shapes, index);
        if (index < catalog->shapes.count) {
            cz_id_map_put(&catalog->index_of_id, catalog->shapes.items[index].id, index);
        }
    }
    catalog->removed.count -= catalog->spent;
    for (size_t i = 0; catalog->spent && i < catalog->removed.count; i++) {
        catalog->removed.items[i] = catalog->removed.items[catalog->spent + i];
    }
    catalog->spent = 0;
}

static cz_status layer_bit(cz_catalog *catalog, const char *name, uint64_t *bit, cz_error *error)
{
    *bit = 1;
    if (strcmp(name, "default") == 0) {
        return CZ_OK;
    }
    size_t index = 0;
    while (index < catalog->layers.count && strcmp(catalog->layers.items[index], name) != 0) {
        index++;
    }
    if (index + 1 >= CZ_MAX_LAYERS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "no room for the layer \"%s\": a world may have %d", name,
                       CZ_MAX_LAYERS);
    }
    if (index == catalog->layers.count) {
        CZ_NEED(cz_array_reserve(&catalog->layers, index + 1));
        catalog->layers.items[index] = cz_copy_text(name);
        CZ_NEED(catalog->layers.items[index]);
        catalog->layers.count++;
    }
    *bit = UINT64_C(2) << index;
    return CZ_OK;
}

static void drop_layers(cz_catalog *catalog, size_t kept)
{
    while (catalog->layers.count > kept) {
        cz_free(catalog->layers.items[--catalog->layers.count]);
    }
}

cz_status cz_catalog_layers(cz_catalog *catalog, const cz_pb_names *names, cz_pb_ids *bits, cz_error *error)
{
    size_t before = catalog->layers.count;
    for (; bits->n_ids < names->n_names; bits->n_ids++) {
        cz_status status = layer_bit(catalog, names->names[bits->n_ids], &bits->ids[bits->n_ids], error);
        if (status != CZ_OK) {
            drop_layers(catalog, before);
            return status;
        }
    }
    return CZ_OK;
}

cz_pb_names *cz_catalog_layer_names(const cz_catalog *catalog, cz_message *message)
{
    cz_pb_names *names = CZ_PART(message, names);
    if (!names || !CZ_ROOM(message, names, names, catalog->layers.count + 1)) {
        return NULL;
    }
    for (size_t bit = 0; bit <= catalog->layers.count; bit++) {
        char *name = cz_arena_copy_text(&message->arena, bit ? catalog->layers.items[bit - 1] : "default");
        if (!name) {
            return NULL;
        }
        CZ_PUT(names, names, name);
    }
    return names;
}

void cz_catalog_free(cz_catalog *catalog)
{
    for (size_t i = 0; i < catalog->shapes.count; i++) {
        cz_message_release(catalog->shapes.items[i].request);
    }
    drop_layers(catalog, 0);
    cz_array_free(&catalog->shapes);
    cz_id_map_free(&catalog->index_of_id);
    cz_array_free(&catalog->removed);
    cz_array_free(&catalog->layers);
}
