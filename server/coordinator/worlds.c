#include "server/coordinator/worlds.h"

#include <inttypes.h>
#include <string.h>

#include "proto/limits.h"
#include "proto/validate.h"
#include "server/coordinator/clock.h"
#include "server/coordinator/crew.h"
#include "server/coordinator/feed.h"
#include "server/coordinator/inputs.h"
#include "server/coordinator/owners.h"
#include "server/coordinator/recovery.h"
#include "server/coordinator/shapes.h"
#include "server/coordinator/ticks.h"

static cz_world_state *by_id(const cz_worlds *worlds, uint64_t id)
{
    for (size_t i = 0; i < worlds->all.count; i++) {
        if (worlds->all.items[i]->id == id) {
            return worlds->all.items[i];
        }
    }
    return NULL;
}

static cz_world_state *by_name(const cz_worlds *worlds, const char *name)
{
    for (size_t i = 0; i < worlds->all.count; i++) {
        if (!worlds->all.items[i]->deleted && strcmp(worlds->all.items[i]->settings->name, name) == 0) {
            return worlds->all.items[i];
        }
    }
    return NULL;
}

static cz_status unknown_world(const char *name, cz_error *error)
{
    return cz_fail(error, CZ_ERROR_NOT_FOUND, "there is no world \"%s\"", name);
}

static void fail_world(cz_context *context, cz_world_state *world, const cz_error *cause)
{
    cz_error reason;
    cz_error_set(&reason, CZ_ERROR_FAILED, -1, "the world \"%s\" stopped at tick %" PRIu64 ": %s",
                 world->settings->name, world->tick, cause->message);
    cz_context_log(context, CZ_LOG_ERROR, "%s", reason.message);
    cz_world_stop(context, world, &reason);
}

static void advance(cz_context *context, cz_world_state *world)
{
    cz_error error;
    if (cz_ticks_advance(context, world, &error) != CZ_OK) {
        fail_world(context, world, &error);
    }
}

static void delete_world(cz_context *context, cz_world_state *world)
{
    cz_error reason;
    cz_error_set(&reason, CZ_ERROR_NOT_FOUND, -1, "the world \"%s\" was deleted", world->settings->name);
    cz_context_log(context, CZ_LOG_INFO, "%s", reason.message);
    if (world->stage != CZ_STAGE_STOPPED) {
        cz_world_stop(context, world, &reason);
    }
    world->deleted = true;
    cz_registry_free(&world->registry);
    cz_catalog_free(&world->catalog);
}

static void forget_if_deserted(cz_worlds *worlds, cz_world_state *world)
{
    if (!world->deleted || world->members.count) {
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < worlds->all.count; i++) {
        if (worlds->all.items[i] != world) {
            worlds->all.items[kept++] = worlds->all.items[i];
        }
    }
    worlds->all.count = kept;
    cz_world_state_free(world);
}

static cz_status create(cz_context *context, cz_worlds *worlds, cz_call call, cz_message *request,
                        cz_error *error)
{
    const cz_pb_create_world *wish = request->request->create_world;
    if (by_name(worlds, wish->settings->name)) {
        return cz_fail(error, CZ_ERROR_EXISTS, "the world name \"%s\" is in use", wish->settings->name);
    }
    if (worlds->all.count >= context->limits.max_worlds) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "the service has its limit of %" PRIu64 " worlds" CZ_LIMIT_KEY(max_worlds),
                       context->limits.max_worlds);
    }
    CZ_NEED(cz_array_reserve(&worlds->all, worlds->all.count + 1));
    cz_world_state *world = cz_world_state_create(++worlds->last_id, request, &context->limits);
    CZ_NEED(world);
    cz_member member = {.session = call.session, .driver = wish->driver, .keep = wish->keep, .creator = true};
    cz_status status = cz_world_admit(context, world, member, call, error);
    if (status != CZ_OK) {
        cz_world_state_free(world);
        return status;
    }
    worlds->all.items[worlds->all.count++] = world;
    cz_context_log(context, CZ_LOG_INFO, "the world \"%s\" was created", wish->settings->name);
    advance(context, world);
    return CZ_OK;
}

static cz_status check_running(const cz_world_state *world, cz_error *error)
{
    if (world->stage != CZ_STAGE_STOPPED) {
        return CZ_OK;
    }
    *error = world->failure;
    return world->failure.code;
}

static cz_status join(cz_context *context, cz_worlds *worlds, cz_call call, const cz_pb_join_world *wish,
                      cz_error *error)
{
    cz_world_state *world = by_name(worlds, wish->name);
    if (!world) {
        return unknown_world(wish->name, error);
    }
    CZ_TRY(check_running(world, error));
    cz_member member = {.session = call.session, .driver = wish->driver, .keep = wish->keep};
    return cz_world_admit(context, world, member, call, error);
}

static cz_status delete_named(cz_context *context, cz_worlds *worlds, const cz_pb_names *names,
                              cz_error *error)
{
    for (size_t i = 0; i < names->n_names; i++) {
        if (!by_name(worlds, names->names[i])) {
            return unknown_world(names->names[i], error);
        }
    }
    for (size_t i = 0; i < names->n_names; i++) {
        cz_world_state *world = by_name(worlds, names->names[i]);
        if (world) {
            delete_world(context, world);
            forget_if_deserted(worlds, world);
        }
    }
    return CZ_OK;
}

static void leave(cz_context *context, cz_worlds *worlds, cz_world_state *world, cz_member *member)
{
    cz_error error;
    if (member->creator && !member->keep && !world->deleted) {
        delete_world(context, world);
    }
    if (cz_world_dismiss(context, world, member, &error) != CZ_OK) {
        fail_world(context, world, &error);
    }
    cz_feed_trim(world);
    advance(context, world);
    forget_if_deserted(worlds, world);
}

static cz_status number_layers(cz_context *context, cz_catalog *catalog, cz_call call,
                               const cz_pb_names *names, cz_error *error)
{
    cz_message *reply = cz_ids_reply_create(names->n_names);
    CZ_NEED(reply);
    cz_status status = cz_catalog_layers(catalog, names, reply->reply->ids, error);
    if (status != CZ_OK) {
        cz_message_release(reply);
        return status;
    }
    return cz_context_reply(context, call, reply, true, error);
}

static cz_status name_layers(cz_context *context, const cz_catalog *catalog, cz_call call, cz_error *error)
{
    cz_message *reply = cz_reply_create(CZ_REPLY(NAMES));
    CZ_NEED(reply);
    reply->reply->names = cz_catalog_layer_names(catalog, reply);
    return cz_context_reply(context, call, reply, reply->reply->names, error);
}

static cz_status serve_member(cz_context *context, cz_world_state *world, cz_member *member, cz_call call,
                              cz_message *message, cz_error *error)
{
    const cz_pb_request *request = message->request;
    switch (request->body_case) {
    case CZ_REQUEST(ADD_SHAPES):
        return cz_shapes_take(context, &world->catalog, member, call, message, error);
    case CZ_REQUEST(READ_SHAPES):
        return cz_shapes_tell(context, &world->catalog, call, request->read_shapes, error);
    case CZ_REQUEST(READ_LAYERS):
        return name_layers(context, &world->catalog, call, error);
    case CZ_REQUEST(REMOVE_SHAPES):
        CZ_TRY(cz_catalog_remove(&world->catalog, request->remove_shapes, error));
        cz_context_confirm(context, call);
        return CZ_OK;
    case CZ_REQUEST(EDIT):
        return cz_inputs_take(context, world, member, call, message, cz_clock_is_due(context, world), error);
    case CZ_REQUEST(TRANSFER):
        return cz_owners_transfer(context, world, member, call, request->transfer, error);
    case CZ_REQUEST(SEARCH):
        return cz_searches_take(world, call, message, error);
    case CZ_REQUEST(ASK):
        return cz_owners_ask(context, world, member, call, request->ask, error);
    case CZ_REQUEST(READ_BODIES):
        CZ_NEED(cz_array_push(&world->readers, call));
        return CZ_OK;
    default:
        return number_layers(context, &world->catalog, call, request->layers, error);
    }
}

cz_status cz_worlds_request(cz_context *context, cz_worlds *worlds, cz_call call, cz_message *request,
                            cz_error *error)
{
    cz_pb_request_case kind = request->request->body_case;
    if (kind == CZ_REQUEST(CREATE_WORLD)) {
        return create(context, worlds, call, request, error);
    }
    if (kind == CZ_REQUEST(JOIN_WORLD)) {
        return join(context, worlds, call, request->request->join_world, error);
    }
    if (kind == CZ_REQUEST(DELETE_WORLDS)) {
        CZ_TRY(delete_named(context, worlds, request->request->delete_worlds, error));
        cz_context_confirm(context, call);
        return CZ_OK;
    }
    uint64_t id = request->request->world;
    cz_world_state *world = by_id(worlds, id);
    cz_member *member = world ? cz_world_member(world, call.session) : NULL;
    if (!member) {
        return cz_fail(error, CZ_ERROR_NOT_FOUND, "the request names no world that this client is in");
    }
    if (kind == CZ_REQUEST(LEAVE_WORLD)) {
        leave(context, worlds, world, member);
        cz_context_confirm(context, call);
        return CZ_OK;
    }
    if (kind == CZ_REQUEST(STEP) || kind == CZ_REQUEST(SUBSCRIBE) || kind == CZ_REQUEST(POLL)) {
        CZ_TRY(cz_feed_request(context, world, member, call, request->request, error));
    } else {
        CZ_TRY(check_running(world, error));
        CZ_TRY(serve_member(context, world, member, call, request, error));
    }
    advance(context, world);
    return CZ_OK;
}

void cz_worlds_hear(cz_context *context, cz_worlds *worlds, cz_node from, cz_message *note)
{
    cz_world_state *world = by_id(worlds, note->note->world);
    if (!world || !world->crew.opening || world->crew.opening->note->epoch != note->note->epoch) {
        /* It was on its way when the epoch ended. An Open may even have come after its Close. */
        if (note->note->body_case == CZ_NOTE(OPENED) && cz_context_worker(context, from)) {
            cz_crew_close(context, note->note, &from, 1);
        }
        return;
    }
    cz_error error;
    if (cz_validate_note(note->note, &error) != CZ_OK ||
        cz_ticks_hear(context, world, from, note, &error) != CZ_OK) {
        fail_world(context, world, &error);
    }
    advance(context, world);
}

void cz_worlds_dismiss(cz_context *context, cz_worlds *worlds, uint64_t session)
{
    for (size_t i = worlds->all.count; i-- > 0;) {
        cz_member *member = cz_world_member(worlds->all.items[i], session);
        if (member) {
            leave(context, worlds, worlds->all.items[i], member);
        }
    }
}

void cz_worlds_advance(cz_context *context, cz_worlds *worlds)
{
    for (size_t i = 0; i < worlds->all.count; i++) {
        advance(context, worlds->all.items[i]);
    }
}

static bool is_hit(const cz_world_state *world, const cz_loss *loss)
{
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        if (cz_world_placement(world)->workers[rank] - loss->first < loss->count) {
            return true;
        }
    }
    return false;
}

void cz_worlds_workers_lost(cz_context *context, cz_worlds *worlds, const cz_loss *loss)
{
    for (size_t i = 0; i < worlds->all.count; i++) {
        cz_world_state *world = worlds->all.items[i];
        cz_error error;
        if (is_hit(world, loss) && (cz_recovery_begin(context, world, loss, &error) != CZ_OK ||
                                    cz_ticks_begin_epoch(context, world, &error) != CZ_OK)) {
            fail_world(context, world, &error);
        }
    }
}

void cz_worlds_free(cz_worlds *worlds)
{
    for (size_t i = 0; i < worlds->all.count; i++) {
        cz_world_state_free(worlds->all.items[i]);
    }
    cz_array_free(&worlds->all);
}
