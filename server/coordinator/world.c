#include "server/coordinator/world.h"

#include "server/coordinator/crew.h"
#include "server/coordinator/inputs.h"

cz_world_state *cz_world_state_create(uint64_t id, cz_message *request)
{
    cz_world_state *world = cz_allocate(1, sizeof *world);
    if (world) {
        world->id = id;
        world->creation = cz_message_retain(request);
        world->settings = request->request->create_world->settings;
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
    cz_message *reply = cz_reply_create(CZ_REPLY(MEMBERSHIP));
    cz_pb_membership *membership = reply ? CZ_PART(reply, membership) : NULL;
    if (membership) {
        CZ_SET(membership, world, world->id);
        CZ_SET(membership, tick, world->inputs.tick);
        membership->settings = world->settings;
        reply->reply->membership = membership;
    }
    bool admitted =
        membership && cz_message_borrow(reply, world->creation) && cz_array_push(&world->members, member);
    return cz_context_reply(context, call, reply, admitted, error);
}

cz_status cz_world_dismiss(cz_context *context, cz_world_state *world, cz_member *member, cz_error *error)
{
    cz_member gone = *member;
    cz_array_remove(&world->members, member - world->members.items);
    cz_error left;
    cz_error_set(&left, CZ_ERROR_CONFLICT, -1, "this client has left the world \"%s\"",
                 world->settings->name);
    cz_sessions_refuse(&context->sessions, gone.step, &left);
    return cz_inputs_release_owner(context, world, gone.session, gone.keep, &left, error);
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
    for (size_t i = 0; i < world->members.count; i++) {
        cz_sessions_refuse(&context->sessions, world->members.items[i].step, reason);
        world->members.items[i].step = (cz_call){0};
    }
    refuse_all(context, &world->readers, reason);
    refuse_all(context, &world->reading, reason);
}

void cz_messages_clear(cz_messages *messages)
{
    while (messages->count) {
        cz_message_release(messages->items[--messages->count]);
    }
}

void cz_world_state_free(cz_world_state *world)
{
    cz_inputs_free(&world->inputs);
    cz_crew_free(&world->crew);
    cz_registry_free(&world->registry);
    cz_catalog_free(&world->catalog);
    cz_array_free(&world->members);
    cz_array_free(&world->readers);
    cz_array_free(&world->reading);
    cz_message_release(world->report);
    cz_message_release(world->creation);
    cz_free(world);
}
