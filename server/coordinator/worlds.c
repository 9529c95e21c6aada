#include "server/coordinator/worlds.h"

#include <inttypes.h>
#include <string.h>

#include "proto/limits.h"
#include "proto/validate.h"
#include "server/coordinator/crew.h"
#include "server/coordinator/feed.h"
#include "server/coordinator/filing.h"
#include "server/coordinator/members.h"
#include "server/coordinator/recovery.h"
#include "server/coordinator/ticks.h"

cz_world_state *cz_worlds_by_id(const cz_worlds *worlds, uint64_t id)
{
    for (size_t i = 0; i < worlds->all.count; i++) {
        if (worlds->all.items[i]->id == id) {
            return worlds->all.items[i];
        }
    }
    return NULL;
}

cz_world_state *cz_worlds_by_name(const cz_worlds *worlds, const char *name)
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
    cz_recovery_end_turn(context, world);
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
    cz_monitor_table_free(&world->monitors);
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

cz_status cz_worlds_check_room(const cz_context *context, const cz_worlds *worlds, const char *name,
                               cz_error *error)
{
    if (cz_worlds_by_name(worlds, name)) {
        return cz_fail(error, CZ_ERROR_EXISTS, "the world name \"%s\" is in use", name);
    }
    if (worlds->all.count >= context->limits.max_worlds) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "the service has its limit of %" PRIu64 " worlds" CZ_LIMIT_KEY(max_worlds),
                       context->limits.max_worlds);
    }
    return CZ_OK;
}

cz_status cz_worlds_read_import(const cz_context *context, cz_worlds *worlds, const cz_pb_import_world *wish,
                                cz_error *error)
{
    CZ_TRY(cz_import_read(context, worlds->last_id + 1, wish, &worlds->arriving, error));
    cz_status status = cz_worlds_check_room(context, worlds, worlds->arriving.world->settings->name, error);
    if (status != CZ_OK) {
        cz_import_free(&worlds->arriving);
    }
    return status;
}

/* Takes the world over, whatever happens. With a store, its first entry is there. */
static cz_status found(cz_context *context, cz_worlds *worlds, cz_world_state *world, cz_call call,
                       const cz_pb_request *request, cz_error *error)
{
    worlds->last_id++;
    cz_status status = world && cz_array_reserve(&worlds->all, worlds->all.count + 1)
                           ? cz_members_admit(context, world, call, request, error)
                           : cz_fail_memory(error);
    if (!world || status != CZ_OK) {
        cz_world_state_free(world);
        return status;
    }
    world->filing.issued = world->filing.applied = cz_context_has_store(context);
    world->filing.kept.tick = world->tick;
    worlds->all.items[worlds->all.count++] = world;
    cz_context_log(context, CZ_LOG_INFO, "the world \"%s\" was %s", world->settings->name,
                   request->body_case == CZ_REQUEST(CREATE_WORLD) ? "created" : "imported");
    advance(context, world);
    return CZ_OK;
}

static cz_status create(cz_context *context, cz_worlds *worlds, cz_call call, const cz_pb_request *request,
                        cz_error *error)
{
    const cz_pb_world_settings *settings = request->create_world->settings;
    CZ_TRY(cz_worlds_check_room(context, worlds, settings->name, error));
    return found(context, worlds, cz_world_state_create(context, worlds->last_id + 1, settings), call,
                 request, error);
}

static cz_status import(cz_context *context, cz_worlds *worlds, cz_call call, const cz_pb_request *request,
                        cz_error *error)
{
    CZ_TRY(worlds->arriving.world ? CZ_OK
                                  : cz_worlds_read_import(context, worlds, request->import_world, error));
    cz_world_state *world = worlds->arriving.world;
    worlds->arriving.world = NULL;
    cz_import_free(&worlds->arriving);
    return found(context, worlds, world, call, request, error);
}

static cz_status join(cz_context *context, cz_worlds *worlds, cz_call call, const cz_pb_request *request,
                      cz_error *error)
{
    cz_world_state *world = cz_worlds_by_name(worlds, request->join_world->name);
    if (!world) {
        return unknown_world(request->join_world->name, error);
    }
    CZ_TRY(cz_world_check_running(world, error));
    cz_status status = cz_members_admit(context, world, call, request, error);
    advance(context, world);
    return status;
}

static cz_status delete_named(cz_context *context, cz_worlds *worlds, const cz_pb_names *names,
                              cz_error *error)
{
    for (size_t i = 0; i < names->n_names; i++) {
        if (!cz_worlds_by_name(worlds, names->names[i])) {
            return unknown_world(names->names[i], error);
        }
    }
    for (size_t i = 0; i < names->n_names; i++) {
        cz_world_state *world = cz_worlds_by_name(worlds, names->names[i]);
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

cz_status cz_worlds_request(cz_context *context, cz_worlds *worlds, cz_call call, cz_message *request,
                            cz_error *error)
{
    cz_pb_request_case kind = request->request->body_case;
    if (kind == CZ_REQUEST(CREATE_WORLD)) {
        return create(context, worlds, call, request->request, error);
    }
    if (kind == CZ_REQUEST(IMPORT_WORLD)) {
        return import(context, worlds, call, request->request, error);
    }
    if (kind == CZ_REQUEST(JOIN_WORLD)) {
        return join(context, worlds, call, request->request, error);
    }
    if (kind == CZ_REQUEST(DELETE_WORLDS)) {
        CZ_TRY(delete_named(context, worlds, request->request->delete_worlds, error));
        cz_context_confirm(context, call);
        return CZ_OK;
    }
    uint64_t id = request->request->world;
    cz_world_state *world = cz_worlds_by_id(worlds, id);
    cz_member *member = world ? cz_world_member(world, call.session) : NULL;
    if (!member) {
        return cz_fail(error, CZ_ERROR_NOT_FOUND, "the request names no world that this client is in");
    }
    if (kind == CZ_REQUEST(LEAVE_WORLD)) {
        leave(context, worlds, world, member);
        cz_context_confirm(context, call);
        return CZ_OK;
    }
    cz_status status = cz_members_check(context, world, member, request->request, error);
    status = status == CZ_OK ? cz_members_serve(context, world, member, call, request, NULL, error) : status;
    advance(context, world);
    return status;
}

bool cz_worlds_turn_back(cz_context *context, const cz_worlds *worlds, cz_call call,
                         const cz_pb_request *request)
{
    const cz_world_state *world = cz_worlds_by_id(worlds, request->world);
    cz_member *member = world ? cz_world_member(world, call.session) : NULL;
    return member && cz_world_turn_back(context, world, member, call, request);
}

void cz_worlds_hear(cz_context *context, cz_worlds *worlds, cz_node from, cz_message *note)
{
    cz_world_state *world = cz_worlds_by_id(worlds, note->note->world);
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

void cz_worlds_filed(cz_context *context, cz_worlds *worlds, uint64_t id, const cz_error *failure)
{
    cz_world_state *world = cz_worlds_by_id(worlds, id);
    if (world) {
        cz_filing_finish(context, world, failure);
        advance(context, world);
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
    cz_import_free(&worlds->arriving);
}
