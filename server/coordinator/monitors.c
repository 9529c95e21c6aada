#include "server/coordinator/monitors.h"

#include <inttypes.h>
#include <string.h>

#include "proto/monitors.h"
#include "proto/settings.h"

/* As for bodies, the service's ids follow the clients' own only this far. */
#define LAST_FOLLOWED_ID (CZ_ID_MAX / 2)

#define SURFACES "a mesh, a cloth, a cloud or patches"

cz_monitor_record *cz_monitor_table_find(const cz_monitor_table *table, cz_id id)
{
    for (size_t i = 0; i < table->records.count; i++) {
        if (cz_monitor_of(&table->records.items[i])->id == id) {
            return &table->records.items[i];
        }
    }
    return NULL;
}

size_t cz_monitor_table_count_pairs(const cz_monitor_table *table)
{
    size_t pairs = 0;
    for (size_t i = 0; i < table->records.count; i++) {
        const cz_monitor_record *record = &table->records.items[i];
        pairs += record->lost_body ? 0 : cz_monitor_pair_count(cz_monitor_of(record));
    }
    return pairs;
}

void cz_monitor_table_give_id(cz_monitor_table *table, cz_pb_monitor *monitor)
{
    table->last_id = monitor->id <= LAST_FOLLOWED_ID ? CZ_MAX(table->last_id, monitor->id) : table->last_id;
    if (monitor->id == 0) {
        CZ_SET(monitor, id, ++table->last_id);
    }
}

static bool is_surface(const cz_catalog *catalog, cz_id shape)
{
    const cz_shape_record *record = cz_catalog_find(catalog, shape);
    return !record || cz_shape_is_surface((cz_shape_type)record->shape->type);
}

static cz_status check_bodies(const cz_registry *registry, const cz_catalog *catalog,
                              const cz_pb_monitor *monitor, cz_error *error)
{
    if (cz_settings_are_autonomous(registry->settings)) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                       "a monitor needs the poses of one tick, and so the lockstep or the realtime clock");
    }
    for (size_t i = 0; i < cz_monitor_body_count(monitor); i++) {
        cz_id id = cz_monitor_body(monitor, i);
        const cz_body_record *body = cz_registry_find(registry, id);
        if (!body) {
            return cz_fail_at(error, CZ_ERROR_NOT_FOUND, i, "there is no body %" PRIu64 " to monitor", id);
        }
        if (!is_surface(catalog, body->shape)) {
            return cz_fail_at(error, CZ_ERROR_UNSUPPORTED, i,
                              "body %" PRIu64 " is not " SURFACES
                              ", and cannot be monitored; give it a margin instead",
                              id);
        }
    }
    return CZ_OK;
}

static cz_status insert(cz_monitor_table *table, const cz_pb_monitor *monitor, cz_monitor_record record,
                        cz_error *error)
{
    if (cz_monitor_table_find(table, monitor->id)) {
        return cz_fail(error, CZ_ERROR_EXISTS, "there is a monitor %" PRIu64 " already", monitor->id);
    }
    if (table->records.count >= CZ_MAX_MONITORS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a world may have %d monitors, with those that have ended",
                       CZ_MAX_MONITORS);
    }
    CZ_NEED(cz_array_reserve(&table->records, table->records.count + 1) &&
            (record.definition = cz_message_copy(&monitor->base)));
    size_t at = table->records.count++;
    for (; at > 0 && cz_monitor_of(&table->records.items[at - 1])->id > monitor->id; at--) {
        table->records.items[at] = table->records.items[at - 1];
    }
    table->records.items[at] = record;
    return CZ_OK;
}

static void erase(cz_monitor_table *table, cz_monitor_record *record)
{
    cz_message_release(record->definition);
    cz_message_release(record->latest);
    cz_messages_free(&record->parts);
    size_t after = (size_t)(table->records.items + --table->records.count - record);
    memmove(record, record + 1, after * sizeof *record);
}

static cz_status remove_monitors(cz_monitor_table *table, uint64_t client, const cz_pb_ids *ids,
                                 cz_error *error)
{
    for (size_t row = 0; row < ids->n_ids; row++) {
        const cz_monitor_record *record = cz_monitor_table_find(table, ids->ids[row]);
        if (!record) {
            return cz_fail_at(error, CZ_ERROR_NOT_FOUND, row, "there is no monitor %" PRIu64, ids->ids[row]);
        }
        if (record->owner && record->owner != client) {
            return cz_fail_at(error, CZ_ERROR_DENIED, row,
                              "monitor %" PRIu64 " belongs to another client, number %" PRIu64, ids->ids[row],
                              record->owner);
        }
    }
    for (size_t row = 0; row < ids->n_ids; row++) {
        cz_monitor_record *record = cz_monitor_table_find(table, ids->ids[row]);
        if (record) {
            erase(table, record);
        }
    }
    return CZ_OK;
}

static cz_status check_new_shapes(const cz_monitor_table *table, const cz_catalog *catalog,
                                  const cz_pb_bodies *change, cz_error *error)
{
    for (size_t i = 0; i < table->records.count; i++) {
        const cz_monitor_record *record = &table->records.items[i];
        for (size_t row = 0; !record->lost_body && row < change->n_shapes; row++) {
            if (!is_surface(catalog, change->shapes[row]) &&
                cz_monitor_first_of(cz_monitor_of(record), change->ids + row, 1)) {
                return cz_fail_at(error, CZ_ERROR_CONFLICT, row,
                                  "body %" PRIu64 " is watched by monitor %" PRIu64
                                  ", so its shape must be " SURFACES,
                                  change->ids[row], cz_monitor_of(record)->id);
            }
        }
    }
    return CZ_OK;
}

cz_status cz_monitor_table_apply(cz_monitor_table *table, cz_registry *registry, cz_catalog *catalog,
                                 uint64_t client, uint64_t tick, const cz_pb_edit *edit, cz_error *error)
{
    if (edit->action_case == CZ_EDIT(MONITOR)) {
        CZ_TRY(check_bodies(registry, catalog, edit->monitor, error));
        return insert(table, edit->monitor, (cz_monitor_record){.owner = client, .first_tick = tick}, error);
    }
    if (edit->action_case == CZ_EDIT(UNMONITOR)) {
        return remove_monitors(table, client, edit->unmonitor, error);
    }
    CZ_TRY(edit->action_case == CZ_EDIT(CHANGE) ? check_new_shapes(table, catalog, edit->change, error)
                                                : CZ_OK);
    CZ_TRY(cz_registry_apply(registry, catalog, client, edit, error));
    for (size_t i = 0; edit->action_case == CZ_EDIT(REMOVE) && i < table->records.count; i++) {
        cz_monitor_record *record = &table->records.items[i];
        if (!record->lost_body) {
            record->lost_body =
                cz_monitor_first_of(cz_monitor_of(record), edit->remove->ids, edit->remove->n_ids);
        }
    }
    return CZ_OK;
}

bool cz_monitor_table_archive(const cz_monitor_table *table, cz_message *record)
{
    cz_pb_archive *archive = record->record->archive;
    archive->has_last_monitor = table->last_id > 0;
    archive->last_monitor = table->last_id;
    bool written = table->records.count == 0 || CZ_ROOM(record, archive, monitors, table->records.count);
    for (size_t i = 0; written && i < table->records.count; i++) {
        const cz_monitor_record *own = &table->records.items[i];
        cz_pb_saved_monitor *saved = CZ_PUT(archive, monitors, CZ_PART(record, saved_monitor));
        written = saved && cz_message_borrow(record, own->definition);
        if (written) {
            saved->monitor = (cz_pb_monitor *)own->definition->root;
            CZ_SET(saved, lost_body, own->lost_body);
            CZ_SET(saved, owner, own->owner);
        }
    }
    return written;
}

cz_status cz_monitor_table_restore(cz_monitor_table *table, const cz_registry *registry,
                                   const cz_catalog *catalog, const cz_pb_archive *archive, cz_error *error)
{
    if (!cz_saved_monitors_are_sound(archive->monitors, archive->n_monitors) ||
        !cz_gap_lists_are_sound(archive->gaps, archive->n_gaps) || archive->last_monitor >= CZ_ID_MAX) {
        return cz_fail(error, CZ_ERROR_INVALID, "its monitors do not fit together");
    }
    table->last_id = archive->last_monitor;
    for (size_t i = 0; i < archive->n_monitors; i++) {
        const cz_pb_saved_monitor *saved = archive->monitors[i];
        CZ_TRY(saved->lost_body ? CZ_OK : check_bodies(registry, catalog, saved->monitor, error));
        CZ_TRY(insert(table, saved->monitor,
                      (cz_monitor_record){.owner = saved->owner, .lost_body = saved->lost_body}, error));
    }
    for (size_t i = 0; i < archive->n_gaps; i++) {
        cz_monitor_record *record = cz_monitor_table_find(table, archive->gaps[i]->monitor);
        CZ_NEED(!record || record->latest || (record->latest = cz_message_copy(&archive->gaps[i]->base)));
    }
    return CZ_OK;
}

void cz_monitor_table_free(cz_monitor_table *table)
{
    while (table->records.count) {
        erase(table, table->records.items);
    }
    cz_array_free(&table->records);
}
