#include "server/worker/queries/sightings.h"

#include <string.h>

#include "server/worker/share.h"

enum {
    POSE_VALUES = sizeof(cz_pose) / sizeof(double)
};

bool cz_sightings_list(cz_sightings *sightings, cz_id id)
{
    return cz_sightings_find(sightings, id) ||
           (cz_array_reserve(&sightings->entries, sightings->entries.count + 1) &&
            cz_id_map_put(&sightings->entry_of_id, id, (uint32_t)sightings->entries.count) &&
            cz_array_push(&sightings->entries, (cz_sighting_entry){.latest.id = id}));
}

/* Accepts NULL, for a body at rest. */
static bool take_vertices(cz_appearance *sighting, const cz_pb_vertices *vertices)
{
    cz_message_release(sighting->vertices);
    sighting->vertices = vertices ? cz_message_copy(&vertices->base) : NULL;
    return sighting->vertices || !vertices;
}

static bool look_at(cz_sighting_entry *entry, const cz_body *body)
{
    cz_appearance *seen = &entry->latest;
    entry->has_new_vertices =
        !entry->held || seen->shape != body->shape ||
        (body->form ? !seen->vertices || entry->revision != body->form->revision : seen->vertices != NULL);
    entry->is_news = entry->has_new_vertices ||
                     memcmp((const void *)&seen->pose, (const void *)&body->pose, sizeof body->pose) != 0;
    seen->shape = body->shape;
    seen->pose = body->pose;
    if (!entry->has_new_vertices || !body->form) {
        return !entry->has_new_vertices || take_vertices(seen, NULL);
    }
    cz_pb_vertices vertices = COLLIZONE__V1__VERTICES__INIT;
    vertices.n_values = 3 * cz_deformed_vertex_count(body->form->geometry);
    vertices.values = (double *)cz_deformed_vertices(body->form->geometry);
    entry->revision = body->form->revision;
    return take_vertices(seen, &vertices);
}

bool cz_sightings_renew(cz_share *share)
{
    cz_sightings *sightings = &share->monitors.sightings;
    bool renewed = true;
    for (size_t i = 0; renewed && i < sightings->entries.count; i++) {
        cz_sighting_entry *entry = &sightings->entries.items[i];
        uint32_t slot = cz_body_find(&share->bodies, entry->latest.id);
        bool held = slot != CZ_NONE && cz_share_holds(share, slot);
        entry->is_news = false;
        renewed = !held || look_at(entry, &share->bodies.records.items[slot]);
        entry->held = held;
    }
    return renewed;
}

bool cz_sightings_tell(cz_share *share, cz_id id, uint32_t rank)
{
    const cz_sightings *sightings = &share->monitors.sightings;
    uint32_t index = cz_id_map_get(&sightings->entry_of_id, id);
    cz_indices *queued = &share->peers[rank].sightings;
    bool needed = rank != share->rank && sightings->entries.items[index].is_news;
    for (size_t i = 0; needed && i < queued->count; i++) {
        needed = queued->items[i] != index;
    }
    return !needed || cz_array_push(queued, index);
}

bool cz_sightings_write(cz_message *message, const cz_share *share, uint32_t rank)
{
    cz_pb_exchange *exchange = message->note->exchange;
    const cz_indices *queued = &share->peers[rank].sightings;
    if (queued->count && !CZ_ROOM(message, exchange, sightings, queued->count)) {
        return false;
    }
    for (size_t i = 0; i < queued->count; i++) {
        const cz_sighting_entry *entry = &share->monitors.sightings.entries.items[queued->items[i]];
        const cz_appearance *seen = &entry->latest;
        cz_pb_sighting *part = CZ_PART(message, sighting);
        if (!part || !CZ_COPY(message, part, pose, &seen->pose, POSE_VALUES) ||
            (entry->has_new_vertices && seen->vertices && !cz_message_borrow(message, seen->vertices))) {
            return false;
        }
        CZ_SET(part, id, seen->id);
        CZ_SET(part, shape, seen->shape);
        CZ_SET(part, same_vertices, !entry->has_new_vertices);
        part->vertices = entry->has_new_vertices ? (cz_pb_vertices *)cz_appearance_vertices(seen) : NULL;
        CZ_PUT(exchange, sightings, part);
    }
    return true;
}

bool cz_sightings_take(cz_share *share, const cz_pb_exchange *exchange)
{
    bool taken = true;
    for (size_t i = 0; taken && i < exchange->n_sightings; i++) {
        const cz_pb_sighting *part = exchange->sightings[i];
        cz_sighting_entry *entry = cz_sightings_find(&share->monitors.sightings, part->id);
        if (entry) {
            entry->latest.shape = part->shape;
            memcpy(&entry->latest.pose, part->pose, sizeof entry->latest.pose);
            taken = part->same_vertices || take_vertices(&entry->latest, part->vertices);
        }
    }
    return taken;
}

void cz_sightings_free(cz_sightings *sightings)
{
    for (size_t i = 0; i < sightings->entries.count; i++) {
        cz_message_release(sightings->entries.items[i].latest.vertices);
    }
    cz_array_free(&sightings->entries);
    cz_id_map_free(&sightings->entry_of_id);
}
