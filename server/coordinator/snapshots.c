#include "server/coordinator/snapshots.h"

#include "proto/limits.h"
#include "server/base/sort.h"

/* Its bodies have only ids and names, in order of id. */
static bool write_labels(const cz_registry *registry, cz_message *message)
{
    size_t count = registry->bodies.count;
    cz_pb_snapshot *snapshot = message->reply->snapshot = CZ_PART(message, snapshot);
    cz_pb_bodies *labels = CZ_PART(message, bodies);
    if (!snapshot || !labels || !CZ_ROOM(message, labels, ids, count) ||
        !CZ_ROOM(message, labels, names, count) || !CZ_ROOM(message, snapshot, owners, count)) {
        return false;
    }
    snapshot->bodies = labels;
    for (size_t i = 0; i < count; i++) {
        CZ_PUT(labels, ids, registry->bodies.items[i].id);
    }
    if (!cz_sort(labels->ids, count, sizeof *labels->ids, 1)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const cz_body_record *body = cz_registry_find(registry, labels->ids[i]);
        char *name = body->name ? cz_arena_copy_text(&message->arena, body->name) : "";
        if (!name) {
            return false;
        }
        CZ_PUT(labels, names, name);
        CZ_PUT(snapshot, owners, body->owner);
    }
    return true;
}

cz_status cz_snapshots_start(cz_world_state *world, cz_error *error)
{
    cz_calls emptied = world->reading;
    world->reading = world->readers;
    world->readers = emptied;
    world->snapshot = cz_reply_create(CZ_REPLY(SNAPSHOT));
    CZ_NEED(world->snapshot && write_labels(&world->registry, world->snapshot));
    CZ_SET(world->snapshot->reply->snapshot, tick, world->tick);
    return CZ_OK;
}

static cz_pb_bodies *gather_bodies(const cz_crew *crew, cz_message *message)
{
    const ProtobufCMessage *tables[CZ_MAX_WORKERS];
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        tables[rank] = &crew->posts[rank].answer->note->bodies->base;
    }
    return cz_table_merge(message, tables, crew->count);
}

/* The snapshot keeps the notes that have the vertices. False when memory has run out. */
static bool gather_vertices(const cz_crew *crew, cz_message *message)
{
    const ProtobufCMessage *tables[CZ_MAX_WORKERS];
    size_t count = 0;
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        cz_message *answer = crew->posts[rank].answer;
        if (answer->note->deformations) {
            tables[count++] = &answer->note->deformations->base;
            if (!cz_message_borrow(message, answer)) {
                return false;
            }
        }
    }
    return count == 0 || (message->reply->snapshot->deformations = cz_table_merge(message, tables, count));
}

static bool have_same_ids(const cz_pb_bodies *a, const cz_pb_bodies *b)
{
    bool same = a->n_ids == b->n_ids;
    for (size_t row = 0; same && row < a->n_ids; row++) {
        same = a->ids[row] == b->ids[row];
    }
    return same;
}

/* Each caller gets a Reply of its own, for its id, around the one body. */
static void answer_with(cz_context *context, cz_call call, cz_message *shared)
{
    cz_message *reply = cz_message_create(cz_pb_reply_type);
    if (reply && cz_message_borrow(reply, shared)) {
        *reply->reply = *shared->reply;
    } else {
        cz_message_release(reply);
        reply = NULL;
    }
    cz_sessions_answer(&context->sessions, call, reply);
}

cz_status cz_snapshots_finish(cz_context *context, cz_world_state *world, cz_error *error)
{
    cz_pb_snapshot *snapshot = world->snapshot->reply->snapshot;
    cz_pb_bodies *bodies = gather_bodies(&world->crew, world->snapshot);
    CZ_NEED(bodies && gather_vertices(&world->crew, world->snapshot));
    if (!have_same_ids(bodies, snapshot->bodies)) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "the workers have other bodies than the world");
    }
    bodies->names = snapshot->bodies->names;
    bodies->n_names = snapshot->bodies->n_names;
    snapshot->bodies = bodies;
    for (size_t i = 0; i < world->reading.count; i++) {
        answer_with(context, world->reading.items[i], world->snapshot);
    }
    world->reading.count = 0;
    cz_message_release(world->snapshot);
    world->snapshot = NULL;
    return CZ_OK;
}
