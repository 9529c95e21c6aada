#include "server/coordinator/inputs.h"

#include <inttypes.h>

#include "proto/limits.h"
#include "server/coordinator/requests.h"

cz_message *cz_inputs_landed_reply(cz_message *request, uint64_t tick)
{
    const cz_pb_edit *edit = request->request->edit;
    cz_message *reply = cz_reply_create(CZ_REPLY(LANDED));
    cz_pb_landed *landed = reply ? CZ_PART(reply, landed) : NULL;
    if (!landed ||
        (edit->action_case == CZ_EDIT(ADD) &&
         !CZ_COPY(reply, landed, ids, edit->add->ids, edit->add->n_ids)) ||
        (edit->action_case == CZ_EDIT(MONITOR) && !CZ_COPY(reply, landed, ids, &edit->monitor->id, 1))) {
        cz_message_release(reply);
        return NULL;
    }
    CZ_SET(landed, tick, tick);
    reply->reply->landed = landed;
    return reply;
}

static cz_status accept_edit(cz_world_state *world, uint64_t client, cz_message *request, cz_error *error)
{
    cz_messages *accepted = &world->inputs.accepted;
    CZ_NEED(cz_array_reserve(accepted, accepted->count + 1));
    const cz_pb_edit *edit = request->request->edit;
    CZ_TRY(cz_monitor_table_apply(&world->monitors, &world->registry, &world->catalog, client,
                                  world->inputs.tick, edit, error));
    if (edit->action_case == CZ_EDIT(ADD)) {
        cz_mirror_note(&world->mirror, &world->registry, edit->add->ids, edit->add->n_ids);
    } else if (edit->action_case == CZ_EDIT(REMOVE)) {
        cz_mirror_note(&world->mirror, &world->registry, edit->remove->ids, edit->remove->n_ids);
    }
    accepted->items[accepted->count++] = cz_message_retain(request);
    world->inputs.accepted_bytes += request->arena.total;
    world->inputs.pushed |= cz_edit_is_motion(edit) &&
                            (edit->action_case == CZ_EDIT(PUSH) || edit->action_case == CZ_EDIT(CHANGE));
    world->filing.changed = true;
    cz_world_record(world, request);
    return CZ_OK;
}

cz_status cz_inputs_schedule(cz_inputs *inputs, cz_scheduled_edit edit, cz_error *error)
{
    CZ_NEED(cz_array_push(&inputs->scheduled, edit));
    inputs->scheduled_bytes += cz_message_retain(edit.request)->arena.total;
    return CZ_OK;
}

static void unschedule(cz_inputs *inputs, cz_message *request)
{
    inputs->scheduled_bytes -= request->arena.total;
    cz_message_release(request);
}

/* The reply is made first, so that an edit is never taken without it. */
static cz_status land(cz_context *context, cz_world_state *world, cz_scheduled_edit edit, cz_error *error)
{
    cz_message *reply = cz_inputs_landed_reply(edit.request, edit.tick);
    CZ_NEED(reply);
    cz_call call = edit.call;
    edit.call = (cz_call){0};
    cz_status status = edit.tick == world->inputs.tick ? accept_edit(world, edit.client, edit.request, error)
                                                       : cz_inputs_schedule(&world->inputs, edit, error);
    if (status != CZ_OK) {
        cz_message_release(reply);
        return status;
    }
    cz_sessions_answer(&context->sessions, call, reply);
    return CZ_OK;
}

uint64_t cz_inputs_next_tick(const cz_world_state *world, const cz_member *member)
{
    return world->inputs.tick + (cz_world_is_lockstep(world) && cz_member_has_asked(world, member));
}

cz_status cz_inputs_check_room(const cz_limits *limits, const cz_world_state *world, const cz_member *member,
                               const cz_pb_edit *edit, cz_error *error)
{
    const cz_inputs *inputs = &world->inputs;
    bool ahead = CZ_MAX(edit->tick, cz_inputs_next_tick(world, member)) > inputs->tick;
    if (ahead && inputs->scheduled.count >= CZ_MAX_SCHEDULED_EDITS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a world may have %d edits scheduled ahead",
                       CZ_MAX_SCHEDULED_EDITS);
    }
    if (inputs->accepted_bytes + inputs->scheduled_bytes > limits->max_waiting_edit_bytes) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "more than %" PRIu64 " bytes of edits are waiting for their ticks" CZ_LIMIT_KEY(
                           max_waiting_edit_bytes) "; step the world first",
                       limits->max_waiting_edit_bytes);
    }
    return CZ_OK;
}

cz_status cz_inputs_take(cz_context *context, cz_world_state *world, cz_scheduled_edit entry, bool imminent,
                         cz_error *error)
{
    const cz_pb_edit *edit = entry.request->request->edit;
    uint64_t next = entry.tick;
    entry.tick = edit->has_tick ? edit->tick : next;
    entry.tick = cz_world_is_lockstep(world) ? entry.tick : CZ_MAX(entry.tick, next);
    if (entry.tick < next) {
        return cz_fail(error, CZ_ERROR_CONFLICT, "tick %" PRIu64 " has passed; the next is %" PRIu64,
                       entry.tick, next);
    }
    cz_id last_id = world->registry.last_id;
    cz_id last_monitor = world->monitors.last_id;
    if (edit->action_case == CZ_EDIT(ADD)) {
        cz_registry_give_ids(&world->registry, edit->add);
    } else if (edit->action_case == CZ_EDIT(MONITOR)) {
        cz_monitor_table_give_id(&world->monitors, edit->monitor);
    }
    cz_status status = imminent && entry.tick == world->inputs.tick + 1
                           ? cz_inputs_schedule(&world->inputs, entry, error)
                           : land(context, world, entry, error);
    if (status != CZ_OK) {
        world->registry.last_id = last_id;
        world->monitors.last_id = last_monitor;
    }
    return status;
}

static cz_status land_due(cz_context *context, cz_world_state *world, cz_error *error)
{
    cz_inputs *inputs = &world->inputs;
    bool noted = true;
    size_t kept = 0;
    for (size_t i = 0; i < inputs->scheduled.count; i++) {
        cz_scheduled_edit edit = inputs->scheduled.items[i];
        if (edit.tick != inputs->tick) {
            inputs->scheduled.items[kept++] = edit;
            continue;
        }
        cz_refusal refusal = {.client = edit.client, .request = edit.request->request->id};
        if (land(context, world, edit, &refusal.error) != CZ_OK) {
            cz_sessions_refuse(&context->sessions, edit.call, &refusal.error);
            noted &= edit.call.session || cz_array_push(&inputs->refusals, refusal);
        }
        unschedule(inputs, edit.request);
    }
    inputs->scheduled.count = kept;
    CZ_NEED(noted);
    return CZ_OK;
}

bool cz_refusals_write(const cz_refusals *refusals, cz_message *message, cz_pb_refusal ***parts,
                       size_t *count)
{
    *parts = cz_arena_take(&message->arena, refusals->count, sizeof **parts);
    for (*count = 0; *parts && *count < refusals->count; ++*count) {
        const cz_refusal *refused = &refusals->items[*count];
        cz_pb_refusal *part = (*parts)[*count] = CZ_PART(message, refusal);
        if (!part || !(part->error = cz_error_to_part(message, &refused->error))) {
            return false;
        }
        CZ_SET(part, client, refused->client);
        CZ_SET(part, request, refused->request);
    }
    return *parts;
}

cz_status cz_inputs_turn_over(cz_context *context, cz_world_state *world, cz_error *error)
{
    cz_inputs *inputs = &world->inputs;
    cz_refusals reported = inputs->running_refusals;
    inputs->running_refusals = inputs->refusals;
    inputs->refusals = reported;
    inputs->refusals.count = 0;
    inputs->pushed = false;
    inputs->tick++;
    return land_due(context, world, error);
}

cz_status cz_inputs_skip_to(cz_context *context, cz_world_state *world, uint64_t tick, cz_error *error)
{
    cz_inputs *inputs = &world->inputs;
    do {
        inputs->tick = tick;
        for (size_t i = 0; i < inputs->scheduled.count; i++) {
            inputs->tick = CZ_MIN(inputs->tick, inputs->scheduled.items[i].tick);
        }
        CZ_TRY(land_due(context, world, error));
    } while (inputs->tick < tick);
    return CZ_OK;
}

void cz_inputs_drop_motion_of(cz_inputs *inputs, uint64_t client)
{
    size_t kept = 0;
    for (size_t i = 0; i < inputs->scheduled.count; i++) {
        cz_scheduled_edit edit = inputs->scheduled.items[i];
        if (edit.client == client && cz_request_is_motion(edit.request->request)) {
            unschedule(inputs, edit.request);
        } else {
            inputs->scheduled.items[kept++] = edit;
        }
    }
    inputs->scheduled.count = kept;
}

/* The action is to remove bodies or monitors, which share one pointer. */
static cz_status remove_all_of(cz_world_state *world, uint64_t client, cz_pb_edit_case action,
                               cz_error *error)
{
    const cz_registry *registry = &world->registry;
    const cz_monitor_record *monitors = world->monitors.records.items;
    bool of_bodies = action == CZ_EDIT(REMOVE);
    size_t count = of_bodies ? registry->bodies.count : world->monitors.records.count;
    cz_message *request = cz_message_create(cz_pb_request_type);
    cz_pb_edit *edit = request ? CZ_PART(request, edit) : NULL;
    cz_pb_ids *ids = edit ? CZ_PART(request, ids) : NULL;
    if (!ids || !CZ_ROOM(request, ids, ids, count)) {
        cz_message_release(request);
        return cz_fail_memory(error);
    }
    for (size_t i = 0; i < count; i++) {
        if ((of_bodies ? registry->bodies.items[i].owner : monitors[i].owner) == client) {
            CZ_PUT(ids, ids, of_bodies ? registry->bodies.items[i].id : cz_monitor_of(&monitors[i])->id);
        }
    }
    request->request->body_case = CZ_REQUEST(EDIT);
    request->request->edit = edit;
    edit->action_case = action;
    edit->remove = ids;
    cz_status status = ids->n_ids ? accept_edit(world, client, request, error) : CZ_OK;
    cz_message_release(request);
    return status;
}

cz_status cz_inputs_release_owner(cz_context *context, cz_world_state *world, uint64_t client, bool keep,
                                  const cz_error *reason, cz_error *error)
{
    cz_inputs *inputs = &world->inputs;
    size_t kept = 0;
    for (size_t i = 0; i < inputs->scheduled.count; i++) {
        cz_scheduled_edit edit = inputs->scheduled.items[i];
        if (edit.client == client && !keep) {
            cz_sessions_refuse(&context->sessions, edit.call, reason);
            unschedule(inputs, edit.request);
            continue;
        }
        edit.client = edit.client == client ? 0 : edit.client;
        inputs->scheduled.items[kept++] = edit;
    }
    inputs->scheduled.count = kept;
    if (!keep) {
        CZ_TRY(world->monitors.records.count ? remove_all_of(world, client, CZ_EDIT(UNMONITOR), error)
                                             : CZ_OK);
        return remove_all_of(world, client, CZ_EDIT(REMOVE), error);
    }
    for (size_t i = 0; i < world->monitors.records.count; i++) {
        cz_monitor_record *monitor = &world->monitors.records.items[i];
        monitor->owner = monitor->owner == client ? 0 : monitor->owner;
    }
    for (size_t i = 0; i < world->registry.bodies.count; i++) {
        cz_body_record *body = &world->registry.bodies.items[i];
        if (body->owner == client) {
            cz_registry_set_owner(&world->registry, body, 0);
            cz_mirror_note(&world->mirror, &world->registry, &body->id, 1);
        }
    }
    return CZ_OK;
}

void cz_inputs_abandon(cz_context *context, cz_inputs *inputs, const cz_error *reason)
{
    for (size_t i = 0; i < inputs->scheduled.count; i++) {
        cz_sessions_refuse(&context->sessions, inputs->scheduled.items[i].call, reason);
    }
    cz_inputs_free(inputs);
}

void cz_inputs_free(cz_inputs *inputs)
{
    for (size_t i = 0; i < inputs->scheduled.count; i++) {
        cz_message_release(inputs->scheduled.items[i].request);
    }
    cz_messages_free(&inputs->accepted);
    cz_array_free(&inputs->scheduled);
    cz_array_free(&inputs->refusals);
    cz_array_free(&inputs->running_refusals);
}
