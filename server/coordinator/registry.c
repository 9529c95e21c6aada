#include "server/coordinator/registry.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "proto/cavities.h"
#include "proto/settings.h"
#include "server/coordinator/cavity_edits.h"
#include "server/coordinator/thin_edits.h"

/* The service's ids follow the clients' own only this far, so that it never runs out. */
#define LAST_FOLLOWED_ID (CZ_ID_MAX / 2)

/* Two names with one 64-bit hash count as the same name. */
static uint64_t name_key(const char *name)
{
    uint64_t hash = XXH3_64bits(name, strlen(name));
    return hash ? hash : 1;
}

void cz_registry_give_ids(cz_registry *registry, cz_pb_bodies *added)
{
    for (size_t row = 0; row < added->n_ids; row++) {
        if (added->ids[row] <= LAST_FOLLOWED_ID) {
            registry->last_id = CZ_MAX(registry->last_id, added->ids[row]);
        }
    }
    for (size_t row = 0; row < added->n_ids; row++) {
        while (added->ids[row] == 0) {
            added->ids[row] = cz_registry_find(registry, ++registry->last_id) ? 0 : registry->last_id;
        }
    }
}

void cz_registry_set_owner(cz_registry *registry, cz_body_record *body, uint64_t owner)
{
    body->owner = owner;
    registry->movers.items[body - registry->bodies.items] = body->motion == CZ_MOTION_STATIC ? 0 : owner;
}

/* The map has room. */
static void tally_rate(cz_id_map *rates, double rate, int sign)
{
    uint64_t key = 0;
    memcpy(&key, &rate, sizeof key);
    uint32_t before = cz_id_map_get(rates, key);
    uint32_t count = (before == CZ_NONE ? 0 : before) + (uint32_t)sign;
    if (count) {
        cz_id_map_put(rates, key, count);
    } else {
        cz_id_map_remove(rates, key);
    }
}

static bool reserve_rates(cz_registry *registry, const cz_pb_bodies *table)
{
    return !cz_settings_are_autonomous(registry->settings) ||
           cz_id_map_reserve(&registry->rates, registry->rates.count + table->n_rates);
}

/* Adds a body to the counts, or with a `sign` of -1 takes it away. */
static void tally(cz_registry *registry, cz_catalog *catalog, const cz_body_record *body, int sign)
{
    cz_shape_record *shape = cz_catalog_find(catalog, body->shape);
    size_t step = (size_t)sign;
    bool plane = (cz_shape_type)shape->shape->type == CZ_SHAPE_PLANE;
    bool moving = body->motion != CZ_MOTION_STATIC;
    shape->users += (uint32_t)sign;
    registry->moving += moving * step;
    registry->continuous += body->continuous * step;
    registry->planes += plane * step;
    registry->moving_planes += (plane && moving) * step;
    cz_demands_count(&registry->demands, body->demand, sign);
    if (body->heft.rate > 0 && cz_settings_are_autonomous(registry->settings)) {
        tally_rate(&registry->rates, body->heft.rate, sign);
    }
}

static cz_status check_counts(const cz_registry *registry, size_t row, cz_error *error)
{
    if (registry->rates.count > CZ_MAX_RATES) {
        return cz_fail_at(error, CZ_ERROR_LIMIT, row, "a world's bodies may have %d different rates",
                          CZ_MAX_RATES);
    }
    if (registry->moving_planes && registry->planes > 1) {
        return cz_fail_at(
            error, CZ_ERROR_UNSUPPORTED, row,
            "two planes have no finite distance, so a world may have several only if all are static");
    }
    return CZ_OK;
}

/* Takes a row's columns into a record, if the body that they make is possible. */
static cz_status revise(const cz_registry *registry, const cz_catalog *catalog, const cz_pb_bodies *table,
                        size_t row, cz_body_record *body, cz_error *error)
{
    CZ_TRY(table->n_shapes ? cz_check_cavity_stays(catalog, body, table->shapes[row], row, error) : CZ_OK);
    body->shape = table->n_shapes ? table->shapes[row] : body->shape;
    body->motion = table->n_motions ? (uint8_t)table->motions[row] : body->motion;
    body->layers = table->n_layers ? table->layers[row] : body->layers;
    body->mask = table->n_masks ? table->masks[row] : body->mask;
    body->sensor = table->n_sensors ? table->sensors[row] : body->sensor;
    body->continuous = table->n_continuous ? table->continuous[row] : body->continuous;
    if (body->continuous && cz_settings_are_autonomous(registry->settings)) {
        return cz_fail_at(error, CZ_ERROR_UNSUPPORTED, row, "body %" PRIu64 " " CZ_NOT_CONTINUOUS, body->id);
    }
    cz_heft *heft = &body->heft;
    heft->mass = table->n_masses ? table->masses[row] : heft->mass;
    heft->density = table->n_densities ? table->densities[row] : heft->density;
    heft->stiffness = table->n_stiffnesses ? table->stiffnesses[row] : heft->stiffness;
    heft->rate = table->n_rates ? table->rates[row] : heft->rate;
    const cz_shape_record *shape = cz_catalog_find(catalog, body->shape);
    if (!shape) {
        return cz_fail_at(error, CZ_ERROR_NOT_FOUND, row, "body %" PRIu64 " has the unknown shape %" PRIu64,
                          body->id, body->shape);
    }
    cz_error reason;
    if (cz_demand_of(registry->settings, shape->shape, shape->girth, body->motion, heft, &body->demand,
                     &reason) != CZ_OK) {
        return cz_fail_at(error, reason.code, row, "body %" PRIu64 " %s", body->id, reason.message);
    }
    /* A body that has been grabbed keeps forces in its world, so that its poses still count when it is
     * thrown. */
    body->was_dynamic |= body->motion == CZ_MOTION_DYNAMIC;
    body->demand.substeps +=
        body->demand.substeps == 0 && body->was_dynamic && body->motion == CZ_MOTION_KINEMATIC;
    return CZ_OK;
}

static void erase(cz_registry *registry, cz_catalog *catalog, cz_id id)
{
    cz_body_record *body = cz_registry_find(registry, id);
    size_t index = (size_t)(body - registry->bodies.items);
    tally(registry, catalog, body, -1);
    if (body->name) {
        cz_id_map_remove(&registry->names, name_key(body->name));
        cz_free(body->name);
    }
    cz_id_map_remove(&registry->index_of_id, id);
    cz_array_remove(&registry->bodies, index);
    cz_array_remove(&registry->movers, index);
    if (index < registry->bodies.count) {
        cz_id_map_put(&registry->index_of_id, body->id, (uint32_t)index);
    }
}

/* The arrays and maps have room. */
static cz_status insert(cz_registry *registry, cz_catalog *catalog, uint64_t client,
                        const cz_pb_bodies *table, size_t row, cz_error *error)
{
    cz_body_record body = {.id = table->ids[row],
                           .layers = 1,
                           .mask = UINT64_MAX,
                           .heft.density = CZ_DEFAULT_DENSITY,
                           .holder = CZ_NONE,
                           .motion = CZ_MOTION_KINEMATIC};
    if (cz_registry_find(registry, body.id)) {
        return cz_fail_at(error, CZ_ERROR_EXISTS, row, "duplicate id: there is a body %" PRIu64 " already",
                          body.id);
    }
    CZ_TRY(revise(registry, catalog, table, row, &body, error));
    CZ_NEED(!cz_shape_is_cavity(cz_catalog_find(catalog, body.shape)->shape) ||
            cz_id_map_put(&registry->cavities, body.id, 0));
    if (table->n_names && table->names[row][0]) {
        uint64_t key = name_key(table->names[row]);
        if (cz_id_map_get(&registry->names, key) != CZ_NONE) {
            return cz_fail_at(error, CZ_ERROR_EXISTS, row, "duplicate name: there is a body \"%s\" already",
                              table->names[row]);
        }
        body.name = cz_copy_text(table->names[row]);
        CZ_NEED(body.name);
        cz_id_map_put(&registry->names, key, 0);
    }
    cz_id_map_put(&registry->index_of_id, body.id, (uint32_t)registry->bodies.count);
    registry->bodies.items[registry->bodies.count++] = body;
    cz_registry_set_owner(registry, &registry->bodies.items[registry->movers.count++], client);
    tally(registry, catalog, &body, 1);
    return check_counts(registry, row, error);
}

static cz_status add(cz_registry *registry, cz_catalog *catalog, uint64_t client, const cz_pb_bodies *table,
                     cz_error *error)
{
    size_t before = registry->bodies.count;
    if (before + table->n_ids > registry->max_bodies) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a world may have %" PRIu64 " bodies" CZ_LIMIT_KEY(max_bodies),
                       registry->max_bodies);
    }
    CZ_NEED(reserve_rates(registry, table) && cz_array_reserve(&registry->bodies, before + table->n_ids) &&
            cz_array_reserve(&registry->movers, before + table->n_ids) &&
            cz_id_map_reserve(&registry->index_of_id, before + table->n_ids) &&
            cz_id_map_reserve(&registry->names, registry->names.count + table->n_names));
    cz_status status = CZ_OK;
    for (size_t row = 0; status == CZ_OK && row < table->n_ids; row++) {
        status = insert(registry, catalog, client, table, row, error);
    }
    while (status != CZ_OK && registry->bodies.count > before) {
        erase(registry, catalog, registry->bodies.items[registry->bodies.count - 1].id);
    }
    return status;
}

static cz_status unknown_body(cz_id id, size_t row, cz_error *error)
{
    return cz_fail_at(error, CZ_ERROR_NOT_FOUND, row, "unknown body %" PRIu64, id);
}

static cz_status not_yours(const cz_body_record *body, size_t row, cz_error *error)
{
    if (body->owner == 0) {
        return cz_fail_at(error, CZ_ERROR_DENIED, row, "body %" PRIu64 " has no owner; claim it first",
                          body->id);
    }
    return cz_fail_at(error, CZ_ERROR_DENIED, row,
                      "body %" PRIu64 " belongs to another client, number %" PRIu64, body->id, body->owner);
}

cz_status cz_registry_check_owner(const cz_registry *registry, uint64_t client, cz_id id, size_t row,
                                  cz_error *error)
{
    const cz_body_record *body = cz_registry_find(registry, id);
    return !body ? unknown_body(id, row, error) : body->owner != client ? not_yours(body, row, error) : CZ_OK;
}

/* The usual move: in order of id, and so with none twice, and all of them the client's to move. */
static bool is_plain_move(const cz_registry *registry, uint64_t client, const cz_pb_bodies *move)
{
    bool plain = client != 0;
    for (size_t row = 0; plain && row < move->n_ids; row++) {
        uint32_t index = cz_id_map_get(&registry->index_of_id, move->ids[row]);
        plain = index != CZ_NONE && registry->movers.items[index] == client &&
                (row == 0 || move->ids[row - 1] < move->ids[row]);
    }
    return plain;
}

/* Each id must name, once, a body that the client may edit. */
static cz_status check_targets(cz_registry *registry, uint64_t client, const cz_id *ids, size_t count,
                               cz_pb_edit_case action, cz_error *error)
{
    uint64_t edit = ++registry->edits;
    for (size_t row = 0; row < count; row++) {
        CZ_TRY(cz_registry_check_owner(registry, client, ids[row], row, error));
        cz_body_record *body = cz_registry_find(registry, ids[row]);
        if (body->last_edit == edit) {
            return cz_fail_at(error, CZ_ERROR_INVALID, row, "body %" PRIu64 " is in the batch twice",
                              body->id);
        }
        if ((action == CZ_EDIT(MOVE) || action == CZ_EDIT(DEFORM)) && body->motion == CZ_MOTION_STATIC) {
            return cz_fail_at(error, CZ_ERROR_CONFLICT, row, "body %" PRIu64 " is static, and cannot be %s",
                              body->id, action == CZ_EDIT(MOVE) ? "moved" : "deformed");
        }
        if (action == CZ_EDIT(PUSH) && body->motion != CZ_MOTION_DYNAMIC) {
            return cz_fail_at(error, CZ_ERROR_CONFLICT, row,
                              "body %" PRIu64 " is not dynamic, and cannot be pushed", body->id);
        }
        body->last_edit = edit;
    }
    return CZ_OK;
}

cz_status cz_registry_check_vertices(const cz_registry *registry, const cz_catalog *catalog, cz_id id,
                                     const cz_pb_vertices *vertices, size_t row, cz_error *error)
{
    const cz_pb_shape *shape = cz_catalog_find(catalog, cz_registry_find(registry, id)->shape)->shape;
    if ((cz_shape_type)shape->type != CZ_SHAPE_MESH && (cz_shape_type)shape->type != CZ_SHAPE_CLOUD &&
        !cz_shape_is_thin(shape) && !cz_shape_is_cavity(shape)) {
        return cz_fail_at(error, CZ_ERROR_CONFLICT, row,
                          "body %" PRIu64 " is not a mesh, and cannot be deformed", id);
    }
    if (vertices->n_values != shape->n_vertices) {
        return cz_fail_at(error, CZ_ERROR_INVALID, row,
                          "body %" PRIu64 " is given %zu %s; expected %zu, as its shape has", id,
                          CZ_COUNTED(vertices->n_values / 3, "vertex", "vertices"), shape->n_vertices / 3);
    }
    return CZ_OK;
}

static cz_status check_deformations(cz_registry *registry, const cz_catalog *catalog, uint64_t client,
                                    const cz_pb_deformations *table, cz_error *error)
{
    CZ_TRY(check_targets(registry, client, table->ids, table->n_ids, CZ_EDIT(DEFORM), error));
    for (size_t row = 0; row < table->n_ids; row++) {
        CZ_TRY(
            cz_registry_check_vertices(registry, catalog, table->ids[row], table->vertices[row], row, error));
    }
    return CZ_OK;
}

/* Swaps the bodies' records with these, which undoes itself. */
static void swap_records(cz_registry *registry, cz_catalog *catalog, cz_body_record *records, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        cz_body_record *body = cz_registry_find(registry, records[row].id);
        cz_body_record old = *body;
        *body = records[row];
        records[row] = old;
        cz_registry_set_owner(registry, body, body->owner);
        tally(registry, catalog, &old, -1);
        tally(registry, catalog, body, 1);
    }
}

static cz_status change(cz_registry *registry, cz_catalog *catalog, const cz_pb_bodies *table,
                        cz_error *error)
{
    cz_body_record *records =
        reserve_rates(registry, table) ? cz_allocate(table->n_ids, sizeof *records) : NULL;
    CZ_NEED(records);
    cz_status status = CZ_OK;
    for (size_t row = 0; status == CZ_OK && row < table->n_ids; row++) {
        records[row] = *cz_registry_find(registry, table->ids[row]);
        status = revise(registry, catalog, table, row, &records[row], error);
    }
    if (status == CZ_OK) {
        swap_records(registry, catalog, records, table->n_ids);
        status = check_counts(registry, SIZE_MAX, error);
        swap_records(registry, catalog, records, status == CZ_OK ? 0 : table->n_ids);
    }
    cz_free(records);
    return status;
}

static cz_status check_pairs(const cz_registry *registry, uint64_t client, const cz_pb_ids *pairs,
                             cz_error *error)
{
    for (size_t i = 0; i < pairs->n_ids; i += 2) {
        const cz_body_record *a = cz_registry_find(registry, pairs->ids[i]);
        const cz_body_record *b = cz_registry_find(registry, pairs->ids[i + 1]);
        if (!a || !b) {
            return unknown_body(pairs->ids[a ? i + 1 : i], i / 2, error);
        }
        if (a->owner != client && b->owner != client) {
            return cz_fail_at(error, CZ_ERROR_DENIED, i / 2,
                              "this client owns neither body %" PRIu64 " nor body %" PRIu64, a->id, b->id);
        }
    }
    return CZ_OK;
}

cz_status cz_registry_apply(cz_registry *registry, cz_catalog *catalog, uint64_t client,
                            const cz_pb_edit *edit, cz_error *error)
{
    switch (edit->action_case) {
    case CZ_EDIT(ADD):
        return add(registry, catalog, client, edit->add, error);
    case CZ_EDIT(CHANGE):
        CZ_TRY(
            check_targets(registry, client, edit->change->ids, edit->change->n_ids, CZ_EDIT(CHANGE), error));
        return change(registry, catalog, edit->change, error);
    case CZ_EDIT(MOVE):
        return is_plain_move(registry, client, edit->move)
                   ? CZ_OK
                   : check_targets(registry, client, edit->move->ids, edit->move->n_ids, CZ_EDIT(MOVE),
                                   error);
    case CZ_EDIT(PUSH):
        CZ_TRY(check_targets(registry, client, edit->push->ids, edit->push->n_ids, CZ_EDIT(PUSH), error));
        return cz_check_thin_pushes(registry, catalog, edit->push, error);
    case CZ_EDIT(PIN):
    case CZ_EDIT(UNPIN):
        return cz_check_pins(registry, catalog, client, edit->pin, error);
    case CZ_EDIT(ENCLOSE):
        CZ_TRY(check_targets(registry, client, edit->enclose->ids, edit->enclose->n_ids, CZ_EDIT(ENCLOSE),
                             error));
        return cz_check_enclosure(registry, catalog, edit->enclose, error);
    case CZ_EDIT(CARVE):
        return cz_check_carving(registry, catalog, client, edit->carve, error);
    case CZ_EDIT(DEFORM):
        return check_deformations(registry, catalog, client, edit->deform, error);
    case CZ_EDIT(REMOVE):
        CZ_TRY(
            check_targets(registry, client, edit->remove->ids, edit->remove->n_ids, CZ_EDIT(REMOVE), error));
        for (size_t i = 0; i < edit->remove->n_ids; i++) {
            erase(registry, catalog, edit->remove->ids[i]);
        }
        return CZ_OK;
    case CZ_EDIT(IGNORE):
        return check_pairs(registry, client, edit->ignore, error);
    default:
        return check_pairs(registry, client, edit->heed, error);
    }
}

cz_status cz_registry_transfer(cz_registry *registry, uint64_t client, const cz_pb_transfer *transfer,
                               cz_error *error)
{
    for (size_t row = 0; row < transfer->n_ids; row++) {
        const cz_body_record *body = cz_registry_find(registry, transfer->ids[row]);
        if (!body) {
            return unknown_body(transfer->ids[row], row, error);
        }
        if (body->owner != client && body->owner != 0) {
            return not_yours(body, row, error);
        }
    }
    for (size_t row = 0; row < transfer->n_ids; row++) {
        cz_registry_set_owner(registry, cz_registry_find(registry, transfer->ids[row]), transfer->client);
    }
    return CZ_OK;
}

void cz_registry_free(cz_registry *registry)
{
    for (size_t i = 0; i < registry->bodies.count; i++) {
        cz_free(registry->bodies.items[i].name);
    }
    cz_array_free(&registry->bodies);
    cz_array_free(&registry->movers);
    cz_id_map_free(&registry->index_of_id);
    cz_id_map_free(&registry->names);
    cz_id_map_free(&registry->rates);
    cz_id_map_free(&registry->cavities);
}
