#include "server/coordinator/restart.h"

#include <inttypes.h>

#include "proto/validate.h"
#include "server/coordinator/entries.h"
#include "server/coordinator/feed.h"
#include "server/coordinator/inputs.h"
#include "server/coordinator/members.h"
#include "server/coordinator/requests.h"
#include "server/coordinator/restore.h"

/* One world's records. */
typedef struct history {
    uint64_t id;
    cz_messages shelf;
    const cz_change *archive, *seal; /* or NULL */
    const cz_change *entries;
    size_t entry_count;
    double expiry;
} history;

static cz_status damaged(const char *what, cz_error *error)
{
    return cz_fail(error, CZ_ERROR_INVALID, "%s", what);
}

/* What was once taken stays, even if the operator has since lowered a limit. */
static cz_limits no_limits(const cz_context *context)
{
    cz_limits limits = context->limits;
    limits.max_bodies = limits.max_shapes = limits.max_vertices = limits.max_triangles = UINT32_MAX - 1;
    return limits;
}

static cz_status restore_reply(cz_context *context, uint64_t world, uint64_t session,
                               const cz_pb_reply *reply, cz_error *error)
{
    cz_pb_request request = {.session = session, .id = reply->id, .world = world, .has_acknowledged = true};
    cz_call call;
    CZ_NEED(cz_sessions_recall_request(&context->sessions, &request, &call));
    cz_message *copy = cz_message_copy(&reply->base);
    return cz_context_reply(context, call, copy, copy, error);
}

static cz_status restore_member(cz_context *context, cz_world_state *world, const cz_pb_archive_member *part,
                                double expiry, cz_error *error)
{
    if (!part->session || !part->client || cz_world_member(world, part->session)) {
        return damaged("a client of it is malformed", error);
    }
    CZ_NEED(cz_sessions_recall(&context->sessions, part->session, part->identity, expiry) &&
            cz_array_push(&world->members, (cz_member){.session = part->session,
                                                       .client = part->client,
                                                       .incarnation = part->incarnation,
                                                       .driver = part->driver,
                                                       .keep = part->keep,
                                                       .creator = part->creator,
                                                       .steps = {.tick = CZ_MIN(part->step_tick, world->tick),
                                                                 .rewound = part->step_rewound}}));
    cz_member *member = &world->members.items[world->members.count - 1];
    if (part->subscription) {
        CZ_TRY(cz_validate_subscription(part->subscription, error));
        CZ_TRY(cz_feed_subscribe(context, world, member, part->subscription, error));
        member->subscription.tick = part->poll_tick;
        member->subscription.rewound = part->poll_rewound;
    }
    for (size_t i = 0; i < part->n_replies; i++) {
        CZ_TRY(restore_reply(context, world->id, part->session, part->replies[i], error));
    }
    return CZ_OK;
}

static cz_status restore_refusal(cz_inputs *inputs, const cz_pb_refusal *part, cz_error *error)
{
    if (!part->error) {
        return damaged("a refusal of it is malformed", error);
    }
    cz_refusal refusal = {.client = part->client, .request = part->request};
    cz_error_from_part(part->error, &refusal.error);
    CZ_NEED(cz_array_push(&inputs->refusals, refusal));
    return CZ_OK;
}

/* What a crash would go back to. */
static struct cz_shelved shelved_in(const history *past)
{
    struct cz_shelved kept = {0};
    const cz_pb_archive *archive = past->archive ? past->archive->record->record->archive : NULL;
    if (archive) {
        kept.tick = archive->tick;
        kept.last_shape = archive->shapes && archive->shapes->n_shapes ? 0 : archive->last_shape;
    }
    for (size_t i = 0; i < past->shelf.count; i++) {
        kept.shapes += past->shelf.items[i]->record->shapes->n_ids;
    }
    return kept;
}

static cz_status from_archive(cz_context *context, const history *past, const cz_change *stored, bool whole,
                              cz_world_state **made, cz_error *error)
{
    const cz_pb_archive *archive = stored->record->record->archive;
    cz_limits limits = no_limits(context);
    CZ_TRY(cz_restore_world(context, past->id, stored->record, archive, &past->shelf, &limits, made, error));
    cz_world_state *world = *made;
    world->incarnation = archive->incarnation;
    world->filing.issued = stored->key.serial;
    world->clock.started = archive->started;
    for (size_t i = 0; i < archive->n_refusals; i++) {
        CZ_TRY(restore_refusal(&world->inputs, archive->refusals[i], error));
    }
    for (size_t i = 0; i < archive->n_members; i++) {
        CZ_TRY(restore_member(context, world, archive->members[i], past->expiry, error));
        if (!whole && archive->members[i]->driver && cz_world_is_lockstep(world)) {
            cz_inputs_drop_motion_of(&world->inputs, archive->members[i]->client);
        }
    }
    world->registry.max_bodies = context->limits.max_bodies;
    return cz_inputs_skip_to(context, world, world->tick, error);
}

/* NULL if its first entry is no creation. */
static const cz_pb_world_settings *created_with(const history *past)
{
    const cz_pb_request *request = past->entry_count ? past->entries[0].record->record->entry->request : NULL;
    return request && request->body_case == CZ_REQUEST(CREATE_WORLD) ? request->create_world->settings : NULL;
}

static cz_status create_empty(const cz_context *context, uint64_t id, const cz_pb_world_settings *settings,
                              cz_world_state **made, cz_error *error)
{
    if (!settings) {
        return damaged("it has neither a checkpoint nor a beginning", error);
    }
    CZ_TRY(cz_validate_settings(settings, error));
    *made = cz_world_state_create(context, id, settings);
    CZ_NEED(*made);
    return CZ_OK;
}

static cz_status take_again(cz_context *context, cz_world_state *world, cz_call call, cz_message *request,
                            const cz_pb_entry *entry, cz_error *error)
{
    cz_member *member = cz_world_member(world, call.session);
    if (request->request->body_case == CZ_REQUEST(LEAVE_WORLD)) {
        cz_context_confirm(context, call);
        return member ? cz_world_dismiss(context, world, member, error) : CZ_OK;
    }
    if (cz_request_comes_or_goes(request->request)) {
        return cz_members_admit(context, world, call, request->request, error);
    }
    return member ? cz_members_serve(context, world, member, call, request, entry, error)
                  : cz_fail(error, CZ_ERROR_NOT_FOUND, "the request names no world that this client is in");
}

static cz_status check_entry(const cz_context *context, const cz_pb_entry *entry, cz_error *error)
{
    const cz_pb_request *request = entry->request;
    cz_limits limits = no_limits(context);
    CZ_TRY(cz_validate_request(request, &limits, error));
    bool fits = request->session && cz_request_lasts(request) && request->body_case != CZ_REQUEST(GOODBYE) &&
                request->body_case != CZ_REQUEST(DELETE_WORLDS) && entry->next >= entry->tick;
    return fits ? CZ_OK : damaged("an edit of it is malformed", error);
}

/* It meets the world as it did the first time, and so is taken or refused as it was then. */
static cz_status redo(cz_context *context, cz_world_state *world, cz_message *record, double expiry,
                      cz_error *error)
{
    const cz_pb_entry *entry = record->record->entry;
    CZ_TRY(check_entry(context, entry, error));
    cz_limits limits = context->limits;
    world->registry.max_bodies = entry->max_bodies;
    CZ_TRY(entry->tick > world->inputs.tick ? cz_inputs_skip_to(context, world, entry->tick, error) : CZ_OK);
    world->inputs.tick = entry->tick;
    world->clock.started |= entry->tick > 0;
    cz_call call;
    CZ_NEED(cz_sessions_recall(&context->sessions, entry->request->session, entry->identity, expiry) &&
            cz_sessions_recall_request(&context->sessions, entry->request, &call));
    cz_message *request = cz_message_view(record, &entry->request->base);
    CZ_NEED(request);
    context->limits.max_shapes = entry->max_shapes;
    cz_status status = take_again(context, world, call, request, entry, error);
    context->limits = limits;
    world->registry.max_bodies = limits.max_bodies;
    cz_message_release(request);
    if (status != CZ_OK) {
        cz_sessions_refuse(&context->sessions, call, error);
    }
    return status == CZ_ERROR_MEMORY ? status : CZ_OK;
}

static void rewind_member(const cz_world_state *world, cz_member *member)
{
    const cz_pb_subscription *wish =
        member->subscribed ? (cz_pb_subscription *)member->subscribed->root : NULL;
    /* One that has yet to hear of an earlier rewind stays where that left it. */
    member->steps.tick = member->steps.rewound ? member->steps.tick : world->tick;
    uint64_t tick =
        member->subscription.rewound ? CZ_MIN(member->subscription.tick, world->tick) : world->tick;
    member->subscription.tick = CZ_MAX(tick, wish ? wish->from_tick : 0);
    member->subscription.rewound = true;
    /* A lockstep driver is told by an error. */
    member->steps.rewound = !cz_world_is_lockstep(world);
    member->incarnation = 0;
}

static bool is_whole(const history *past)
{
    const cz_change *last = past->entry_count ? &past->entries[past->entry_count - 1] : past->archive;
    return past->seal && last &&
           (past->seal->record->record->archive ? last->key.serial <= past->seal->key.serial
                                                : !past->entry_count);
}

static cz_status bring_back(cz_context *context, const history *past, cz_world_state **made,
                            cz_deposit *opening, cz_error *error)
{
    bool whole = is_whole(past);
    bool pushed = whole && past->seal->record->record->archive;
    const cz_change *start = pushed ? past->seal : past->archive;
    CZ_TRY(start ? from_archive(context, past, start, whole, made, error)
                 : create_empty(context, past->id, created_with(past), made, error));
    cz_world_state *world = *made;
    for (size_t i = 0; !whole && i < past->entry_count; i++) {
        CZ_TRY(redo(context, world, past->entries[i].record, past->expiry, error));
        world->filing.issued = past->entries[i].key.serial;
    }
    world->inputs.tick = world->tick;
    world->inputs.pushed |= pushed;
    world->filing.kept = shelved_in(past);
    world->filing.applied = world->filing.issued;
    world->filing.changed = !whole || pushed;
    world->filing.due_time = context->now;
    world->incarnation = whole ? world->incarnation : cz_context_incarnation(context);
    for (size_t i = 0; i < world->members.count; i++) {
        cz_member *member = &world->members.items[i];
        member->steps.resumed = member->subscription.resumed = true;
        if (!whole) {
            rewind_member(world, member);
        }
    }
    CZ_NEED(!whole || cz_entries_write_opening(world, opening));
    cz_context_log(context, whole ? CZ_LOG_INFO : CZ_LOG_WARNING,
                   "the world \"%s\" %s tick %" PRIu64 ", with %zu bodies", world->settings->name,
                   whole ? "goes on from" : "was not shut down, and goes back to", world->tick,
                   world->registry.bodies.count);
    return CZ_OK;
}

/* Takes the records of the world that `*next` is at. */
static cz_status sort_out(const cz_recalled *records, size_t *next, history *past, cz_error *error)
{
    for (; *next < records->changes.count && records->changes.items[*next].key.world == past->id; ++*next) {
        const cz_change *stored = &records->changes.items[*next];
        const cz_pb_record *record = stored->record->record;
        if (stored->key.shelf == CZ_SHELF_SHAPES && record->shapes) {
            CZ_NEED(cz_messages_add(&past->shelf, stored->record));
        } else if (stored->key.shelf == CZ_SHELF_ARCHIVE && record->archive && !past->entry_count) {
            past->archive = stored;
        } else if (stored->key.shelf == CZ_SHELF_SEAL) {
            past->seal = stored;
        } else if (stored->key.shelf != CZ_SHELF_ENTRIES || !record->entry || !record->entry->request) {
            return damaged("a record of it is of no kind that this version knows", error);
        } else if (past->entry_count || !past->archive || stored->key.serial > past->archive->key.serial) {
            past->entries = past->entry_count++ ? past->entries : stored;
        }
    }
    return CZ_OK;
}

/* Its records are as they were written, so the store is not damaged, and one client's world must not keep the
 * service from starting. The records stay until the world is deleted. */
static cz_status set_aside(cz_context *context, const history *past, cz_world_state **made, cz_error *error)
{
    const cz_pb_world_settings *settings =
        past->archive ? past->archive->record->record->archive->settings : created_with(past);
    cz_error reason = *error;
    cz_world_state_free(*made);
    *made = NULL;
    CZ_TRY(create_empty(context, past->id, settings, made, error));
    cz_error_prefix(&reason, "the world \"%s\" cannot be brought back from the store: ", settings->name);
    reason.code = CZ_ERROR_FAILED;
    cz_context_log(context, CZ_LOG_ERROR, "%s", reason.message);
    cz_world_stop(context, *made, &reason);
    return CZ_OK;
}

static cz_status restart_world(cz_context *context, cz_worlds *worlds, const cz_recalled *records,
                               size_t *next, history *past, cz_deposit *opening, cz_error *error)
{
    CZ_TRY(sort_out(records, next, past, error));
    cz_world_state *world = NULL;
    cz_status status = bring_back(context, past, &world, opening, error);
    if (status != CZ_OK && status != CZ_ERROR_MEMORY && status != CZ_ERROR_UNSUPPORTED) {
        status = set_aside(context, past, &world, error);
    }
    if (status == CZ_OK && !cz_array_push(&worlds->all, world)) {
        status = cz_fail_memory(error);
    }
    if (status != CZ_OK) {
        cz_world_state_free(world);
    }
    return status;
}

cz_status cz_restart(cz_context *context, cz_worlds *worlds, const cz_recalled *records, double expiry,
                     cz_deposit *opening, cz_error *error)
{
    for (size_t next = 0; next < records->changes.count;) {
        const cz_change *stored = &records->changes.items[next];
        worlds->last_id =
            CZ_MAX(worlds->last_id, CZ_MAX(stored->key.world, stored->record->record->last_world));
        if (stored->key.world == 0) {
            next++;
            continue;
        }
        history past = {.id = stored->key.world, .expiry = expiry};
        cz_status status = restart_world(context, worlds, records, &next, &past, opening, error);
        cz_messages_free(&past.shelf);
        if (status != CZ_OK) {
            cz_error_prefix(error, "world number %" PRIu64 " cannot be brought back: ", past.id);
            return status;
        }
    }
    return CZ_OK;
}
