#include "server/coordinator/world.h"

#include "server/coordinator/crew.h"
#include "server/coordinator/inputs.h"
#include "server/coordinator/shapes.h"

cz_world_state *cz_world_state_create(uint64_t id, cz_message *request, const cz_limits *limits)
{
    cz_world_state *world = cz_allocate(1, sizeof *world);
    if (world) {
        world->id = id;
        world->creation = cz_message_retain(request);
        world->settings = request->request->create_world->settings;
        world->registry.settings = world->settings;
        world->registry.max_bodies = limits->max_bodies;
    }
    return world;
}

cz_member *cz_world_member(const cz_world_state *world, uint64_t session)
{
    for (size_t i = 0; i < world->members.count; i++) {
        if (world->members.items[i].session == session) {
            return &world->members.items[i];
        }
    }
    return NULL;
}

size_t cz_world_drivers(const cz_world_state *world)
{
    size_t drivers = 0;
    for (size_t i = 0; i < world->members.count; i++) {
        drivers += world->members.items[i].driver;
    }
    return drivers;
}

cz_status cz_world_admit(cz_context *context, cz_world_state *world, cz_member member, cz_call call,
                         cz_error *error)
{
    if (cz_world_member(world, member.session)) {
        return cz_fail(error, CZ_ERROR_EXISTS, "this client is in the world \"%s\" already",
                       world->settings->name);
    }
    member.client = ++world->last_client;
    member.steps.tick = world->inputs.tick;
    cz_message *reply = cz_reply_create(CZ_REPLY(MEMBERSHIP));
    cz_pb_membership *membership = reply ? CZ_PART(reply, membership) : NULL;
    if (membership) {
        CZ_SET(membership, world, world->id);
        CZ_SET(membership, tick, world->inputs.tick);
        CZ_SET(membership, client, member.client);
        membership->settings = world->settings;
        reply->reply->membership = membership;
    }
    bool admitted =
        membership && cz_message_borrow(reply, world->creation) && cz_array_push(&world->members, member);
    return cz_context_reply(context, call, reply, admitted, error);
}

static void refuse_readers(cz_context *context, cz_member *member, const cz_error *reason)
{
    cz_sessions_refuse(&context->sessions, member->steps.call, reason);
    cz_sessions_refuse(&context->sessions, member->subscription.call, reason);
    member->steps.call = member->subscription.call = (cz_call){0};
}

static void free_member(cz_member *member)
{
    cz_selection_free(&member->subscription.selection);
    cz_wishes_free(&member->wishes);
}

cz_status cz_world_dismiss(cz_context *context, cz_world_state *world, cz_member *member, cz_error *error)
{
    cz_member gone = *member;
    cz_array_remove(&world->members, member - world->members.items);
    cz_error left;
    cz_error_set(&left, CZ_ERROR_CONFLICT, -1, "this client has left the world \"%s\"",
                 world->settings->name);
    refuse_readers(context, &gone, &left);
    free_member(&gone);
    if (world->stage == CZ_STAGE_STOPPED) {
        return CZ_OK;
    }
    for (size_t i = 0; i < world->members.count; i++) {
        cz_wishes_withdraw(&world->members.items[i].wishes, gone.client);
    }
    CZ_TRY(cz_inputs_release_owner(context, world, gone.client, gone.keep, &left, error));
    return cz_shapes_release(world, gone.client, error);
}

static void refuse_all(cz_context *context, cz_calls *calls, const cz_error *reason)
{
    for (size_t i = 0; i < calls->count; i++) {
        cz_sessions_refuse(&context->sessions, calls->items[i], reason);
    }
    calls->count = 0;
}

void cz_world_stop(cz_context *context, cz_world_state *world, const cz_error *reason)
{
    world->stage = CZ_STAGE_STOPPED;
    world->failure = *reason;
    cz_inputs_abandon(context, &world->inputs, reason);
    cz_crew_disband(context, world);
    cz_journal_free(&world->journal);
    cz_id_map_free(&world->recovery.holders);
    for (size_t i = 0; i < world->members.count; i++) {
        refuse_readers(context, &world->members.items[i], reason);
    }
    refuse_all(context, &world->readers, reason);
    refuse_all(context, &world->reading, reason);
    cz_searches_abandon(context, &world->searches, reason);
}

cz_message *cz_ids_reply_create(size_t count)
{
    cz_message *reply = cz_reply_create(CZ_REPLY(IDS));
    cz_pb_ids *ids = reply ? CZ_PART(reply, ids) : NULL;
    if (!ids || !CZ_ROOM(reply, ids, ids, count)) {
        cz_message_release(reply);
        return NULL;
    }
    reply->reply->ids = ids;
    return reply;
}

void cz_world_state_free(cz_world_state *world)
{
    cz_inputs_free(&world->inputs);
    cz_crew_free(&world->crew);
    cz_journal_free(&world->journal);
    cz_id_map_free(&world->recovery.holders);
    cz_registry_free(&world->registry);
    cz_catalog_free(&world->catalog);
    for (size_t i = 0; i < world->members.count; i++) {
        free_member(&world->members.items[i]);
    }
    cz_array_free(&world->members);
    cz_array_free(&world->readers);
    cz_array_free(&world->reading);
    cz_message_release(world->snapshot);
    cz_searches_free(&world->searches);
    cz_array_free(&world->clock.late);
    cz_messages_free(&world->history.reports);
    cz_ledger_free(&world->history.ledger);
    for (size_t i = 0; i < world->history.keyframes.count; i++) {
        cz_message_release(world->history.keyframes.items[i].changes);
    }
    cz_array_free(&world->history.keyframes);
    cz_mirror_free(&world->mirror);
    cz_message_release(world->creation);
    cz_free(world);
}
