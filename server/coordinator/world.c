#include "server/coordinator/world.h"

#include <inttypes.h>

#include "server/coordinator/crew.h"
#include "server/coordinator/exports.h"
#include "server/coordinator/filing.h"
#include "server/coordinator/inputs.h"
#include "server/coordinator/recovery.h"
#include "server/coordinator/requests.h"
#include "server/coordinator/shapes.h"

cz_world_state *cz_world_state_create(const cz_context *context, uint64_t id,
                                      const cz_pb_world_settings *settings)
{
    cz_world_state *world = cz_allocate(1, sizeof *world);
    if (!world || !(world->creation = cz_message_copy(&settings->base))) {
        cz_free(world);
        return NULL;
    }
    world->id = id;
    world->incarnation = cz_context_incarnation(context);
    world->registry.settings = world->settings = (cz_pb_world_settings *)world->creation->root;
    world->registry.max_bodies = context->limits.max_bodies;
    world->filing.due_time = context->now + CZ_ARCHIVE_SECONDS;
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

cz_status cz_world_check_running(const cz_world_state *world, cz_error *error)
{
    if (world->stage != CZ_STAGE_STOPPED) {
        return CZ_OK;
    }
    *error = world->failure;
    return world->failure.code;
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
    member.incarnation = world->incarnation;
    cz_message *reply = cz_reply_create(CZ_REPLY(MEMBERSHIP));
    cz_pb_membership *membership = reply ? CZ_PART(reply, membership) : NULL;
    if (membership) {
        CZ_SET(membership, world, world->id);
        CZ_SET(membership, tick, world->inputs.tick);
        CZ_SET(membership, client, member.client);
        CZ_SET(membership, incarnation, world->incarnation);
        membership->settings = world->settings;
        reply->reply->membership = membership;
    }
    bool admitted =
        membership && cz_message_borrow(reply, world->creation) && cz_array_push(&world->members, member);
    return cz_context_reply(context, call, reply, admitted, error);
}

bool cz_world_turn_back(cz_context *context, const cz_world_state *world, cz_member *member, cz_call call,
                        const cz_pb_request *request)
{
    bool timed = request->body_case == CZ_REQUEST(STEP) || cz_request_is_motion(request);
    bool stale = request->has_incarnation ? request->incarnation != world->incarnation
                                          : timed && member->incarnation != world->incarnation;
    if (!stale || !member->driver || !cz_world_is_lockstep(world) ||
        request->body_case == CZ_REQUEST(LEAVE_WORLD) || request->body_case == CZ_REQUEST(POLL)) {
        return false;
    }
    cz_error error;
    cz_error_set(&error, CZ_ERROR_REWOUND, (int64_t)member->steps.tick,
                 "the service was restarted, and the world \"%s\" went back to tick %" PRIu64
                 "; send the motion from there on again",
                 world->settings->name, member->steps.tick);
    cz_message *reply = cz_error_to_reply(0, &error);
    if (reply) {
        CZ_SET(reply->reply->error, incarnation, world->incarnation);
        member->incarnation = world->incarnation;
    }
    cz_sessions_answer(&context->sessions, call, reply);
    return true;
}

void cz_world_record(cz_world_state *world, cz_message *request)
{
    for (size_t i = 0; i < world->members.count; i++) {
        cz_tape_add(&world->members.items[i].tape, world->inputs.tick, request);
    }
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
    cz_message_release(member->subscribed);
    cz_wishes_free(&member->wishes);
    cz_tape_free(&member->tape);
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
    cz_recovery_end_turn(context, world);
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
    cz_exports_abandon(context, world, reason);
    cz_message_release(world->draft.record);
    world->draft = (cz_draft){0};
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
    if (!world) {
        return;
    }
    cz_inputs_free(&world->inputs);
    cz_crew_free(&world->crew);
    cz_journal_free(&world->journal);
    cz_id_map_free(&world->recovery.holders);
    cz_registry_free(&world->registry);
    cz_monitor_table_free(&world->monitors);
    cz_catalog_free(&world->catalog);
    for (size_t i = 0; i < world->members.count; i++) {
        free_member(&world->members.items[i]);
    }
    cz_array_free(&world->members);
    cz_message_release(world->draft.record);
    cz_array_free(&world->exports);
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
