#include "server/coordinator/mirror.h"

#include <string.h>

#include "server/base/sort.h"

void cz_mirror_note(cz_mirror *mirror, const cz_registry *registry, const cz_id *ids, size_t count)
{
    if (!mirror->on || mirror->all_noted || count == 0) {
        return;
    }
    /* A list that outgrows the world saves nothing, and would have no bound while the world stands still. */
    size_t total = mirror->noted.count + count;
    if (total > registry->bodies.count + mirror->labels.count || !cz_array_reserve(&mirror->noted, total)) {
        mirror->all_noted = true;
        return;
    }
    memcpy(mirror->noted.items + mirror->noted.count, ids, count * sizeof *ids);
    mirror->noted.count = total;
}

static bool stage_label(cz_mirror *mirror, const cz_registry *registry, cz_id id)
{
    if (!cz_array_reserve(&mirror->upcoming, mirror->upcoming.count + 1)) {
        return false;
    }
    const cz_body_record *body = cz_registry_find(registry, id);
    cz_label *label = &mirror->upcoming.items[mirror->upcoming.count++];
    *label = (cz_label){.id = id, .owner = body ? body->owner : 0, .removed = !body, .awaited = !mirror->on};
    if (!body || !body->name) {
        return true;
    }
    label->name = cz_copy_text(body->name);
    return label->name;
}

static bool stage_if_removed(cz_mirror *mirror, const cz_registry *registry, cz_id id)
{
    return cz_registry_find(registry, id) || stage_label(mirror, registry, id);
}

static bool stage_all_labels(cz_mirror *mirror, const cz_registry *registry)
{
    bool staged = true;
    for (size_t i = mirror->upcoming.count; staged && i-- > 0;) {
        staged = stage_if_removed(mirror, registry, mirror->upcoming.items[i].id);
    }
    for (size_t i = 0; staged && i < mirror->labels.count; i++) {
        staged = stage_if_removed(mirror, registry, mirror->labels.items[i].id);
    }
    for (size_t i = 0; staged && i < registry->bodies.count; i++) {
        staged = stage_label(mirror, registry, registry->bodies.items[i].id);
    }
    return staged;
}

cz_status cz_mirror_prepare(cz_mirror *mirror, const cz_registry *registry, cz_error *error)
{
    if (!mirror->on || mirror->all_noted) {
        CZ_NEED(stage_all_labels(mirror, registry));
    } else {
        for (size_t i = 0; i < mirror->noted.count; i++) {
            CZ_NEED(stage_label(mirror, registry, mirror->noted.items[i]));
        }
    }
    mirror->on = true;
    mirror->all_noted = false;
    mirror->noted.count = 0;
    return CZ_OK;
}

static bool erase(cz_mirror *mirror, uint32_t index)
{
    cz_label old = mirror->labels.items[index];
    cz_free(old.name);
    cz_message_release(old.form);
    mirror->awaited -= old.awaited;
    cz_id_map_remove(&mirror->index_of_id, old.id);
    cz_array_remove(&mirror->labels, index);
    if (index < mirror->labels.count) {
        cz_id_map_put(&mirror->index_of_id, mirror->labels.items[index].id, index);
        if (mirror->labels.items[index].has_row) {
            cz_rows_move(&mirror->rows, index, mirror->labels.count);
        }
    }
    return !old.has_row || cz_array_push(&mirror->gone, old.id);
}

static bool insert(cz_mirror *mirror, cz_label *label)
{
    if (!cz_id_map_put(&mirror->index_of_id, label->id, (uint32_t)mirror->labels.count) ||
        !cz_array_push(&mirror->labels, *label)) {
        return false;
    }
    mirror->awaited += label->awaited;
    label->name = NULL;
    return true;
}

/* Takes the label's name, where it needs it. */
static bool apply_label(cz_mirror *mirror, cz_label *label)
{
    uint32_t index = cz_id_map_get(&mirror->index_of_id, label->id);
    if (index == CZ_NONE) {
        return label->removed || insert(mirror, label);
    }
    if (label->removed) {
        return erase(mirror, index);
    }
    cz_label *kept = &mirror->labels.items[index];
    if (kept->owner == label->owner &&
        strcmp(kept->name ? kept->name : "", label->name ? label->name : "") == 0) {
        return true;
    }
    cz_free(kept->name);
    kept->name = label->name;
    kept->owner = label->owner;
    label->name = NULL;
    return cz_array_push(&mirror->changed, kept->id);
}

static void drop_upcoming(cz_mirror *mirror)
{
    while (mirror->upcoming.count) {
        cz_free(mirror->upcoming.items[--mirror->upcoming.count].name);
    }
}

static const cz_pb_vertices *vertices_of(const cz_label *label)
{
    return label->form ? (const cz_pb_vertices *)label->form->root : NULL;
}

/* Accepts NULL for none. */
static bool store_vertices(cz_mirror *mirror, cz_label *label, const cz_pb_vertices *vertices)
{
    const cz_pb_vertices *kept = vertices_of(label);
    if (kept == vertices || (kept && vertices && kept->n_values == vertices->n_values &&
                             memcmp((const void *)kept->values, (const void *)vertices->values,
                                    kept->n_values * sizeof(double)) == 0)) {
        return true;
    }
    cz_message_release(label->form);
    label->form = vertices ? cz_message_copy(&vertices->base) : NULL;
    return (!vertices || label->form) && cz_array_push(&mirror->changed, label->id);
}

/* Workers also send bodies that have only migrated. Comparing bits keeps their number out of the answer. */
static cz_status store_rows(cz_mirror *mirror, const cz_pb_findings *findings, cz_error *error)
{
    const cz_pb_bodies *table = findings->bodies;
    const cz_pb_deformations *forms = findings->deformations;
    if (table->n_ids == 0) {
        return CZ_OK;
    }
    if (table->n_names) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "a worker's bodies have names");
    }
    CZ_TRY(cz_rows_open(&mirror->rows, &table->base, mirror->labels.count, error));
    for (size_t row = 0, form = 0; row < table->n_ids; row++) {
        bool deformed = forms && form < forms->n_ids && forms->ids[form] == table->ids[row];
        const cz_pb_vertices *vertices = deformed ? forms->vertices[form++] : NULL;
        uint32_t index = cz_id_map_get(&mirror->index_of_id, table->ids[row]);
        if (index == CZ_NONE) {
            continue; /* from a worker that is behind, and has yet to remove it */
        }
        cz_label *label = &mirror->labels.items[index];
        if (cz_rows_store(&mirror->rows, index, row) || !label->has_row) {
            CZ_NEED(cz_array_push(&mirror->changed, label->id));
        }
        CZ_NEED(store_vertices(mirror, label, vertices));
        mirror->awaited -= label->awaited;
        label->awaited = false;
        label->has_row = true;
    }
    return CZ_OK;
}

/* CZ_NONE for a body that readers do not know of. */
static uint32_t index_of_shown(const cz_mirror *mirror, cz_id id)
{
    uint32_t index = cz_id_map_get(&mirror->index_of_id, id);
    return index != CZ_NONE && mirror->labels.items[index].has_row ? index : CZ_NONE;
}

static bool write_labels(const cz_mirror *mirror, const uint32_t *indices, size_t count, cz_message *message,
                         cz_pb_changes *changes)
{
    if (!CZ_ROOM(message, changes->bodies, names, count) || !CZ_ROOM(message, changes, owners, count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const cz_label *label = &mirror->labels.items[indices[i]];
        char *name = label->name ? cz_arena_copy_text(&message->arena, label->name) : "";
        if (!name) {
            return false;
        }
        CZ_PUT(changes->bodies, names, name);
        CZ_PUT(changes, owners, label->owner);
    }
    return true;
}

static bool write_vertices(const cz_mirror *mirror, const uint32_t *indices, size_t count,
                           cz_message *message, cz_pb_changes *changes)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++) {
        rows += mirror->labels.items[indices[i]].form != NULL;
    }
    if (rows == 0) {
        return true;
    }
    cz_pb_deformations *table = changes->deformations = CZ_PART(message, deformations);
    bool written = table && CZ_ROOM(message, table, ids, rows) && CZ_ROOM(message, table, vertices, rows);
    for (size_t i = 0; written && i < count; i++) {
        const cz_label *label = &mirror->labels.items[indices[i]];
        const cz_pb_vertices *kept = vertices_of(label);
        if (kept) {
            /* A copy, so that the history counts its bytes. */
            cz_pb_vertices *copy = CZ_PUT(table, vertices, CZ_PART(message, vertices));
            CZ_PUT(table, ids, label->id);
            written = copy && CZ_COPY(message, copy, values, kept->values, kept->n_values);
        }
    }
    return written;
}

/* Sorts the ids, which may repeat. */
static bool write_bodies(const cz_mirror *mirror, cz_words *ids, cz_message *message, cz_pb_changes *changes)
{
    changes->bodies = CZ_PART(message, bodies);
    uint32_t *indices = cz_allocate(ids->count, sizeof *indices);
    bool sorted = changes->bodies && indices && cz_sort(ids->items, ids->count, sizeof *ids->items, 1);
    size_t count = 0;
    for (size_t i = 0; sorted && i < ids->count; i++) {
        uint32_t index = index_of_shown(mirror, ids->items[i]);
        if (index != CZ_NONE && (count == 0 || indices[count - 1] != index)) {
            indices[count++] = index;
        }
    }
    bool written = sorted && cz_rows_write(&mirror->rows, indices, count, message, &changes->bodies->base) &&
                   write_labels(mirror, indices, count, message, changes) &&
                   write_vertices(mirror, indices, count, message, changes);
    cz_free(indices);
    return written;
}

static bool write_changes(cz_mirror *mirror, cz_message *report)
{
    cz_words *gone = &mirror->gone;
    cz_pb_changes *changes = report->reply->report->changes = CZ_PART(report, changes);
    if (!changes || !CZ_ROOM(report, changes, gone, gone->count) ||
        !cz_sort(gone->items, gone->count, sizeof *gone->items, 1)) {
        return false;
    }
    for (size_t i = 0; i < gone->count; i++) {
        if (index_of_shown(mirror, gone->items[i]) == CZ_NONE) {
            CZ_PUT(changes, gone, gone->items[i]);
        }
    }
    return write_bodies(mirror, &mirror->changed, report, changes);
}

cz_status cz_mirror_update(cz_mirror *mirror, const cz_pb_findings *const *findings, size_t count,
                           cz_message *report, cz_error *error)
{
    bool was_complete = cz_mirror_is_complete(mirror);
    mirror->changed.count = mirror->gone.count = 0;
    for (size_t i = 0; i < mirror->upcoming.count; i++) {
        CZ_NEED(apply_label(mirror, &mirror->upcoming.items[i]));
    }
    drop_upcoming(mirror);
    for (size_t i = 0; i < count; i++) {
        CZ_TRY(store_rows(mirror, findings[i], error));
    }
    mirror->started = true;
    CZ_NEED(!was_complete || write_changes(mirror, report));
    return CZ_OK;
}

cz_message *cz_mirror_write_whole(const cz_mirror *mirror)
{
    cz_words ids = {0};
    cz_message *message = cz_message_create(cz_pb_changes_type);
    bool written = message && cz_array_reserve(&ids, mirror->labels.count);
    for (; written && ids.count < mirror->labels.count; ids.count++) {
        ids.items[ids.count] = mirror->labels.items[ids.count].id;
    }
    written = written && write_bodies(mirror, &ids, message, (cz_pb_changes *)message->root);
    cz_array_free(&ids);
    if (!written) {
        cz_message_release(message);
        return NULL;
    }
    CZ_SET((cz_pb_changes *)message->root, whole, true);
    return message;
}

void cz_mirror_free(cz_mirror *mirror)
{
    drop_upcoming(mirror);
    for (size_t i = 0; i < mirror->labels.count; i++) {
        cz_free(mirror->labels.items[i].name);
        cz_message_release(mirror->labels.items[i].form);
    }
    cz_array_free(&mirror->noted);
    cz_array_free(&mirror->upcoming);
    cz_array_free(&mirror->labels);
    cz_rows_free(&mirror->rows);
    cz_id_map_free(&mirror->index_of_id);
    cz_array_free(&mirror->changed);
    cz_array_free(&mirror->gone);
    *mirror = (cz_mirror){0};
}
