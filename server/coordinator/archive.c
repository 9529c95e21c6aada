#include "server/coordinator/archive.h"

#include "server/coordinator/feed.h"
#include "server/coordinator/inputs.h"

static bool write_shapes(const cz_catalog *catalog, cz_message *message)
{
    cz_pb_archive *archive = message->record->archive;
    size_t count = catalog->shapes.count;
    cz_pb_new_shapes *shapes = archive->shapes = CZ_PART(message, new_shapes);
    const cz_pb_names *layers = cz_catalog_layer_names(catalog, message);
    if (!shapes || !layers || !CZ_ROOM(message, shapes, ids, count) ||
        !CZ_ROOM(message, shapes, shapes, count) || !CZ_ROOM(message, archive, shape_clients, count)) {
        return false;
    }
    archive->layers = layers->names;
    archive->n_layers = layers->n_names;
    CZ_SET(archive, last_shape, catalog->last_id);
    const cz_message *lender = NULL;
    for (size_t i = 0; i < count; i++) {
        const cz_shape_record *record = &catalog->shapes.items[i];
        if (record->removed) {
            continue;
        }
        if (record->request != lender && !cz_message_borrow(message, record->request)) {
            return false;
        }
        lender = record->request;
        CZ_PUT(shapes, ids, record->id);
        CZ_PUT(shapes, shapes, record->shape);
        CZ_PUT(archive, shape_clients, record->client);
    }
    return true;
}

/* How many rows the columns have that most worlds leave at their defaults: all or none. */
typedef struct extras {
    size_t names, filters, hefts, continuous;
    size_t once_dynamic;
} extras;

static extras extras_of(const cz_registry *registry)
{
    extras found = {0};
    size_t rows = registry->bodies.count;
    found.continuous = registry->continuous ? rows : 0;
    for (size_t i = 0; i < rows; i++) {
        const cz_body_record *body = &registry->bodies.items[i];
        const cz_heft *heft = &body->heft;
        found.names = body->name ? rows : found.names;
        found.filters = body->layers != 1 || body->mask != UINT64_MAX || body->sensor ? rows : found.filters;
        found.hefts =
            heft->mass != 0 || heft->density != CZ_DEFAULT_DENSITY || heft->stiffness != 0 || heft->rate != 0
                ? rows
                : found.hefts;
        found.once_dynamic += body->was_dynamic && body->motion != CZ_MOTION_DYNAMIC;
    }
    return found;
}

static bool make_room(cz_message *message, cz_pb_bodies *table, size_t rows, extras with)
{
    cz_pb_archive *archive = message->record->archive;
    return CZ_ROOM(message, table, ids, rows) && CZ_ROOM(message, table, shapes, rows) &&
           CZ_ROOM(message, table, motions, rows) && CZ_ROOM(message, archive, owners, rows) &&
           CZ_ROOM(message, archive, once_dynamic, with.once_dynamic) &&
           CZ_ROOM(message, table, names, with.names) && CZ_ROOM(message, table, layers, with.filters) &&
           CZ_ROOM(message, table, masks, with.filters) && CZ_ROOM(message, table, sensors, with.filters) &&
           CZ_ROOM(message, table, continuous, with.continuous) &&
           CZ_ROOM(message, table, masses, with.hefts) && CZ_ROOM(message, table, densities, with.hefts) &&
           CZ_ROOM(message, table, stiffnesses, with.hefts) && CZ_ROOM(message, table, rates, with.hefts);
}

static bool write_body(cz_message *message, const cz_body_record *body, extras with)
{
    cz_pb_archive *archive = message->record->archive;
    cz_pb_bodies *table = archive->bodies;
    CZ_PUT(table, ids, body->id);
    CZ_PUT(table, shapes, body->shape);
    CZ_PUT(table, motions, (cz_pb_motion)body->motion);
    CZ_PUT(archive, owners, body->owner);
    if (body->was_dynamic && body->motion != CZ_MOTION_DYNAMIC) {
        CZ_PUT(archive, once_dynamic, body->id);
    }
    if (with.filters) {
        CZ_PUT(table, layers, body->layers);
        CZ_PUT(table, masks, body->mask);
        CZ_PUT(table, sensors, body->sensor);
    }
    if (with.continuous) {
        CZ_PUT(table, continuous, body->continuous);
    }
    if (with.hefts) {
        CZ_PUT(table, masses, body->heft.mass);
        CZ_PUT(table, densities, body->heft.density);
        CZ_PUT(table, stiffnesses, body->heft.stiffness);
        CZ_PUT(table, rates, body->heft.rate);
    }
    return !with.names ||
           CZ_PUT(table, names, body->name ? cz_arena_copy_text(&message->arena, body->name) : "");
}

static bool write_bodies(const cz_registry *registry, cz_message *message)
{
    cz_pb_archive *archive = message->record->archive;
    extras with = extras_of(registry);
    archive->bodies = CZ_PART(message, bodies);
    CZ_SET(archive, last_body, registry->last_id);
    bool written = archive->bodies && make_room(message, archive->bodies, registry->bodies.count, with);
    for (size_t i = 0; written && i < registry->bodies.count; i++) {
        written = write_body(message, &registry->bodies.items[i], with);
    }
    return written;
}

static bool write_scheduled(const cz_inputs *inputs, cz_message *message)
{
    cz_pb_archive *archive = message->record->archive;
    if (!CZ_ROOM(message, archive, scheduled, inputs->scheduled.count)) {
        return false;
    }
    for (size_t i = 0; i < inputs->scheduled.count; i++) {
        const cz_scheduled_edit *edit = &inputs->scheduled.items[i];
        cz_pb_archive_scheduled *part = CZ_PART(message, archive_scheduled);
        cz_pb_request *request = CZ_PART(message, request);
        if (!part || !request || !cz_message_borrow(message, edit->request)) {
            return false;
        }
        CZ_SET(request, id, edit->request->request->id);
        request->body_case = CZ_REQUEST(EDIT);
        request->edit = edit->request->request->edit;
        CZ_SET(part, tick, edit->tick);
        CZ_SET(part, client, edit->client);
        part->request = request;
        CZ_PUT(archive, scheduled, part);
    }
    return true;
}

static bool is_about(const cz_request_record *record, uint64_t world)
{
    const cz_pb_reply *reply = record->reply ? record->reply->reply : NULL;
    return reply && record->id &&
           (reply->body_case == CZ_REPLY(MEMBERSHIP) ? reply->membership->world : record->world) == world;
}

/* A scheduled edit whose reply waits for its tick has been taken all the same. */
static bool write_open_replies(const cz_inputs *inputs, cz_message *message, cz_pb_archive_member *part)
{
    for (size_t i = 0; i < inputs->scheduled.count; i++) {
        const cz_scheduled_edit *edit = &inputs->scheduled.items[i];
        if (edit->call.session != part->session) {
            continue;
        }
        cz_message *reply = cz_inputs_landed_reply(edit->request, edit->tick);
        bool borrowed = reply && cz_message_borrow(message, reply);
        if (borrowed) {
            CZ_SET(reply->reply, id, edit->request->request->id);
            CZ_PUT(part, replies, reply->reply);
        }
        cz_message_release(reply);
        if (!borrowed) {
            return false;
        }
    }
    return true;
}

static bool write_replies(const cz_world_state *world, const cz_session *session, cz_message *message,
                          cz_pb_archive_member *part)
{
    if (!CZ_ROOM(message, part, replies, session->requests.count)) {
        return false;
    }
    bool any_open = false;
    for (size_t i = 0; i < session->requests.count; i++) {
        const cz_request_record *record = &session->requests.items[i];
        any_open |= !record->answered && record->world == world->id;
        if (is_about(record, world->id)) {
            if (!cz_message_borrow(message, record->reply)) {
                return false;
            }
            CZ_PUT(part, replies, record->reply->reply);
        }
    }
    return !any_open || write_open_replies(&world->inputs, message, part);
}

static bool write_member(const cz_context *context, const cz_world_state *world, const cz_member *member,
                         cz_message *message)
{
    const cz_session *session = cz_sessions_find(&context->sessions, member->session);
    cz_pb_archive_member *part = CZ_PART(message, archive_member);
    if (!part || (member->subscribed && !cz_message_borrow(message, member->subscribed))) {
        return false;
    }
    CZ_PUT(message->record->archive, members, part);
    CZ_SET(part, session, member->session);
    CZ_SET(part, identity, session->identity);
    CZ_SET(part, client, member->client);
    CZ_SET(part, driver, member->driver);
    CZ_SET(part, keep, member->keep);
    CZ_SET(part, creator, member->creator);
    CZ_SET(part, incarnation, member->incarnation);
    const cz_reader *steps = &member->steps;
    const cz_reader *polls = &member->subscription;
    CZ_SET(part, step_tick, steps->telling ? steps->told_tick : steps->tick);
    CZ_SET(part, poll_tick, polls->telling ? polls->told_tick : polls->tick);
    CZ_SET(part, step_rewound, steps->rewound || steps->telling);
    CZ_SET(part, poll_rewound, polls->rewound || polls->telling);
    part->subscription = member->subscribed ? (cz_pb_subscription *)member->subscribed->root : NULL;
    return write_replies(world, session, message, part);
}

cz_message *cz_archive_draft(const cz_context *context, const cz_world_state *world, uint64_t tick)
{
    cz_message *message = cz_message_create(cz_pb_record_type);
    cz_pb_archive *archive = message ? message->record->archive = CZ_PART(message, archive) : NULL;
    bool written =
        archive && cz_message_borrow(message, world->creation) && write_shapes(&world->catalog, message) &&
        write_bodies(&world->registry, message) && write_scheduled(&world->inputs, message) &&
        cz_monitor_table_archive(&world->monitors, message) &&
        (tick != world->inputs.tick ||
         cz_refusals_write(&world->inputs.refusals, message, &archive->refusals, &archive->n_refusals)) &&
        CZ_ROOM(message, archive, members, world->members.count);
    for (size_t i = 0; written && i < world->members.count; i++) {
        written = write_member(context, world, &world->members.items[i], message);
    }
    if (!written) {
        cz_message_release(message);
        return NULL;
    }
    archive->settings = world->settings;
    CZ_SET(archive, version, CZ_ARCHIVE_VERSION);
    CZ_SET(archive, tick, tick);
    CZ_SET(archive, started, world->clock.started);
    CZ_SET(archive, last_client, world->last_client);
    CZ_SET(archive, incarnation, world->incarnation);
    return message;
}

bool cz_archive_add_report(cz_world_state *world, cz_message *record)
{
    cz_pb_archive *archive = record->record->archive;
    if (world->tick == 0) {
        return true;
    }
    cz_message *report = cz_feed_latest(world);
    cz_message *contacts = cz_ledger_read(&world->history.ledger, world->tick - 1, false);
    if (!contacts || !cz_message_borrow(record, contacts) || !cz_message_borrow(record, report)) {
        return false;
    }
    archive->contacts = cz_collated_table(contacts);
    const cz_pb_report *heading = report->reply->report;
    archive->loads = heading->loads;
    archive->notices = heading->notices;
    archive->bumps = heading->bumps;
    archive->toggled = heading->toggled;
    archive->gaps = heading->gaps;
    archive->n_gaps = heading->n_gaps;
    archive->past_refusals = heading->refusals;
    archive->n_past_refusals = heading->n_refusals;
    archive->late = heading->late;
    archive->n_late = heading->n_late;
    CZ_SET(archive, time, heading->time);
    return true;
}

bool cz_archive_add_states(const cz_world_state *world, cz_message *record)
{
    const cz_messages *states = &world->journal.states;
    cz_pb_archive *archive = record->record->archive;
    bool added = CZ_ROOM(record, archive, states, states->count);
    for (size_t i = 0; added && i < states->count; i++) {
        added = cz_message_borrow(record, states->items[i]);
        CZ_PUT(archive, states, states->items[i]->state);
    }
    return added;
}
