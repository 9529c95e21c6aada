#include "client/lib/world.h"

#include <math.h>
#include <string.h>

#include "client/lib/results.h"
#include "client/lib/robots/hooks.h"
#include "client/lib/shape.h"
#include "proto/settings.h"
#include "server/base/seconds.h"

static cz_status write_creation(cz_message *request, const void *arguments, cz_error *error)
{
    const cz_world_def *def = arguments;
    cz_pb_create_world *creation = request->request->create_world = CZ_PART(request, create_world);
    cz_pb_world_settings *settings = CZ_PART(request, world_settings);
    char *name = cz_arena_copy_text(&request->arena, def->name ? def->name : "");
    CZ_NEED(creation && settings && name);
    settings->name = name;
    CZ_SET(settings, dt, def->dt);
    CZ_SET(settings, margin, def->margin);
    CZ_SET(settings, zone_size, def->zone_size);
    CZ_SET(settings, spread, def->spread);
    CZ_SET(settings, drivers, def->drivers);
    CZ_SET(settings, clock, (Collizone__V1__WorldSettings__Clock)def->clock);
    CZ_SET(settings, deadline, def->deadline);
    CZ_SET(settings, substeps, def->substeps);
    CZ_SET(settings, sleep, def->sleep);
    settings->has_continuous = settings->continuous = def->continuous;
    CZ_NEED(CZ_COPY(request, settings, gravity, def->gravity, 3));
    creation->settings = settings;
    CZ_SET(creation, driver, def->driver);
    CZ_SET(creation, keep, def->keep);
    return CZ_OK;
}

static cz_status write_join(cz_message *request, const void *arguments, cz_error *error)
{
    const cz_join_def *def = arguments;
    cz_pb_join_world *join = request->request->join_world = CZ_PART(request, join_world);
    char *name = cz_arena_copy_text(&request->arena, def->name ? def->name : "");
    CZ_NEED(join && name);
    join->name = name;
    CZ_SET(join, driver, def->driver);
    CZ_SET(join, keep, def->keep);
    return CZ_OK;
}

cz_status cz_world_enter(cz_service *service, const cz_call_def *call, bool driver, bool keep,
                         cz_world **world, cz_error *error)
{
    CZ_TRY(cz_need_argument(world, "the place for the world", error));
    *world = NULL;
    CZ_TRY(cz_need_argument(service, "the service", error));
    cz_world *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    cz_status status =
        cz_call_within(service, call, service->timeout, &made->membership, &made->session, error);
    if (status != CZ_OK) {
        cz_free(made);
        return status;
    }
    const cz_pb_membership *membership = made->membership->reply->membership;
    const cz_pb_world_settings *settings = membership->settings;
    made->service = service;
    made->id = membership->world;
    made->incarnation = membership->incarnation;
    made->tick = made->landed = membership->tick;
    made->scheduled = CZ_NEXT_TICK;
    made->settings = (cz_world_def){.struct_size = sizeof(cz_world_def),
                                    .name = settings->name,
                                    .dt = settings->dt,
                                    .margin = settings->margin,
                                    .zone_size = settings->zone_size,
                                    .drivers = settings->drivers,
                                    .spread = settings->spread,
                                    .driver = driver,
                                    .keep = keep,
                                    .clock = (cz_clock)settings->clock,
                                    .deadline = settings->deadline,
                                    .substeps = settings->substeps,
                                    .sleep = settings->sleep,
                                    .continuous = settings->continuous};
    cz_vec3_store(made->settings.gravity, cz_settings_gravity(settings));
    *world = made;
    return CZ_OK;
}

cz_status cz_world_create(cz_service *service, const cz_world_def *def, cz_world **world, cz_error *error)
{
    cz_world_def own;
    cz_world_def_init(&own, sizeof own);
    CZ_TRY(def ? cz_def_read(&own, def, 0, 0, error) : CZ_OK);
    cz_call_def call = {0, CZ_REQUEST(CREATE_WORLD), write_creation, &own, CZ_REPLY(MEMBERSHIP)};
    return cz_world_enter(service, &call, own.driver, own.keep, world, error);
}

cz_status cz_world_join(cz_service *service, const cz_join_def *def, cz_world **world, cz_error *error)
{
    cz_join_def own;
    cz_join_def_init(&own, sizeof own);
    CZ_TRY(def ? cz_def_read(&own, def, 0, 0, error) : CZ_OK);
    cz_call_def call = {0, CZ_REQUEST(JOIN_WORLD), write_join, &own, CZ_REPLY(MEMBERSHIP)};
    return cz_world_enter(service, &call, own.driver, own.keep, world, error);
}

void cz_world_close(cz_world *world)
{
    if (world) {
        cz_call_cancel(world->service, &world->step);
        cz_call_cancel(world->service, &world->poll);
        cz_message_release(world->feed);
        cz_message_release(world->unheard);
        cz_catch_up_free(world);
        cz_fleet_free(world);
        cz_recorder_free(&world->recorder);
        cz_call_in_parting(world->service, world->session,
                           &(cz_call_def){.world = world->id, .kind = CZ_REQUEST(LEAVE_WORLD)});
        cz_message_release(world->membership);
        cz_free(world);
    }
}

const cz_world_def *cz_world_settings(const cz_world *world)
{
    return &world->settings;
}

uint64_t cz_world_client(const cz_world *world)
{
    return world->membership->reply->membership->client;
}

uint64_t cz_world_tick(const cz_world *world)
{
    return world->tick;
}

/* While it can be caught up, nothing may reach a rewound world unnoticed. */
static cz_status write_request(const cz_world *world, cz_call_def call, cz_message **message, cz_error *error)
{
    call.world = world->id;
    CZ_TRY(cz_call_write(&call, message, error));
    cz_pb_request *request = (*message)->request;
    CZ_SET(request, session, world->session);
    bool bound = call.kind == CZ_REQUEST(STEP) || cz_is_motion(request) ||
                 (world->catch_up.wanted && call.kind != CZ_REQUEST(POLL));
    request->has_incarnation = bound && world->membership->reply->membership->has_incarnation;
    request->incarnation = world->incarnation;
    return CZ_OK;
}

cz_status cz_world_start(cz_world *world, cz_call_def call, cz_pending *pending, cz_error *error)
{
    cz_message *request = NULL;
    CZ_TRY(write_request(world, call, &request, error));
    cz_status status = cz_call_send(world->service, request, pending, error);
    cz_message_release(request);
    return status;
}

cz_status cz_world_finish(cz_world *world, cz_pending *pending, cz_pb_reply_case expected, double timeout,
                          cz_message **reply, cz_error *error)
{
    cz_status status = cz_call_finish(world->service, pending, expected, timeout, reply, error);
    return status == CZ_ERROR_UNAVAILABLE && cz_call_renew(world->service, pending)
               ? cz_call_fail_old_session(error)
               : status;
}

static cz_status call_once(cz_world *world, cz_call_def call, cz_pending *pending, cz_message **reply,
                           cz_error *error)
{
    cz_message *request = NULL;
    CZ_TRY(write_request(world, call, &request, error));
    cz_status status = cz_call_send(world->service, request, pending, error);
    if (status == CZ_OK) {
        status = cz_world_finish(world, pending, call.expected, world->service->timeout, reply, error);
        cz_call_cancel(world->service, pending);
    }
    if (status == CZ_OK && call.expected == CZ_REPLY(LANDED) && cz_is_motion(request->request)) {
        cz_catch_up_note_motion(world, request, (*reply)->reply->landed->tick);
    }
    if (status == CZ_OK && call.kind == CZ_REQUEST(EDIT)) {
        status = cz_fleet_hear(world, request->request->edit, error);
    }
    cz_message_release(request);
    return status;
}

cz_status cz_world_call(cz_world *world, cz_call_def call, cz_message **reply, cz_error *error)
{
    CZ_TRY(cz_need_argument(world, "the world", error));
    bool looks = call.kind == CZ_REQUEST(READ_BODIES) || call.kind == CZ_REQUEST(SEARCH) ||
                 call.kind == CZ_REQUEST(EXPORT_WORLD);
    CZ_TRY(looks ? cz_fleet_settle(world, error) : CZ_OK);
    cz_message *answer = NULL;
    cz_pending pending;
    cz_status status = CZ_OK;
    do {
        CZ_TRY(cz_catch_up_run(world, world->service->timeout, error));
        status = call_once(world, call, &pending, &answer, error);
    } while (status == CZ_ERROR_REWOUND && !answer && cz_catch_up_begin(world, &pending));
    if (reply && answer && status == CZ_OK) {
        *reply = answer;
    } else {
        cz_message_release(answer);
    }
    return status;
}

cz_status cz_take_ids(cz_message *reply, const cz_id *given, size_t given_count, cz_id *ids, size_t count,
                      cz_error *error)
{
    if (ids && count && given_count == count) {
        memcpy(ids, given, count * sizeof *ids);
    }
    cz_message_release(reply);
    return given_count == count ? CZ_OK : cz_fail(error, CZ_ERROR_PROTOCOL, "the ids do not fit the request");
}

cz_status cz_write_ids(cz_message *request, const cz_id *ids, size_t count, cz_pb_ids **part, cz_error *error)
{
    *part = CZ_PART(request, ids);
    CZ_NEED(*part && CZ_COPY(request, *part, ids, ids, count));
    return CZ_OK;
}

cz_status cz_world_layer(cz_world *world, const char *name, uint64_t *bit, cz_error *error)
{
    cz_message *reply = NULL;
    CZ_TRY(cz_world_call(world, (cz_call_def){0, CZ_REQUEST(LAYERS), cz_write_name, name, CZ_REPLY(IDS)},
                         &reply, error));
    return cz_take_ids(reply, reply->reply->ids->ids, reply->reply->ids->n_ids, bit, 1, error);
}

typedef struct batch {
    const void *items;
    size_t count, stride;
} batch;

static cz_status write_new_shapes(cz_message *request, const void *arguments, cz_error *error)
{
    const batch *given = arguments;
    cz_pb_shapes *shapes = request->request->add_shapes = CZ_PART(request, shapes);
    CZ_NEED(shapes);
    shapes->n_shapes = given->count;
    return cz_shapes_write(request, given->items, given->count, given->stride, &shapes->shapes, error);
}

cz_status cz_shapes_add(cz_world *world, const cz_shape_def *defs, size_t count, size_t stride, cz_id *ids,
                        cz_error *error)
{
    batch given = {defs, count, stride};
    cz_message *reply = NULL;
    CZ_TRY(cz_world_call(world,
                         (cz_call_def){0, CZ_REQUEST(ADD_SHAPES), write_new_shapes, &given, CZ_REPLY(IDS)},
                         &reply, error));
    return cz_take_ids(reply, reply->reply->ids->ids, reply->reply->ids->n_ids, ids, count, error);
}

static cz_status write_old_shapes(cz_message *request, const void *arguments, cz_error *error)
{
    const batch *given = arguments;
    return cz_write_ids(request, given->items, given->count, &request->request->remove_shapes, error);
}

cz_status cz_shapes_remove(cz_world *world, const cz_id *ids, size_t count, cz_error *error)
{
    CZ_TRY(cz_check_batch(ids, count, error));
    batch given = {ids, count, 0};
    cz_call_def call = {.kind = CZ_REQUEST(REMOVE_SHAPES), .write = write_old_shapes, .arguments = &given};
    return cz_world_call(world, call, NULL, error);
}

static cz_status write_step(cz_message *request, const void *arguments, cz_error *error)
{
    request->request->step = cz_arena_copy(&request->arena, arguments, 1, sizeof(cz_pb_step));
    CZ_NEED(request->request->step);
    return CZ_OK;
}

cz_status cz_world_ask_for_tick(cz_world *world, uint64_t tick, bool only_changes, cz_pending *pending,
                                cz_error *error)
{
    cz_pb_step step = COLLIZONE__V1__STEP__INIT;
    CZ_SET(&step, tick, tick);
    step.has_only_changes = step.only_changes = only_changes;
    return cz_world_start(world, (cz_call_def){0, CZ_REQUEST(STEP), write_step, &step, CZ_REPLY(REPORT)},
                          pending, error);
}

/* In a world that is behind, the step is sent once it has caught up. */
static cz_status start_step(cz_world *world, bool wants_report, cz_error *error)
{
    CZ_TRY(cz_need_argument(world, "the world", error));
    if (world->stepping) {
        return cz_fail(error, CZ_ERROR_CONFLICT, "a step has been started and not yet finished");
    }
    CZ_TRY(cz_fleet_settle(world, error));
    world->step_only_changes = world->only_changes || !wants_report;
    if (!world->catch_up.behind) {
        CZ_TRY(cz_world_ask_for_tick(world, world->tick, world->step_only_changes, &world->step, error));
    }
    world->stepping = true;
    return CZ_OK;
}

static cz_status await_step(cz_world *world, double timeout, cz_message **reply, cz_error *error)
{
    double deadline = cz_seconds_now() + timeout;
    for (double left = timeout;; left = fmax(deadline - cz_seconds_now(), 0)) {
        bool was_behind = world->catch_up.behind;
        CZ_TRY(cz_catch_up_run(world, left, error));
        if (was_behind) {
            continue;
        }
        cz_status status = cz_world_finish(world, &world->step, CZ_REPLY(REPORT), left, reply, error);
        if (status != CZ_ERROR_REWOUND || !cz_catch_up_begin(world, &world->step)) {
            world->stepping = world->step.id != 0;
            return status;
        }
    }
}

void cz_world_want_only_changes(cz_world *world, bool only_changes)
{
    world->only_changes = only_changes;
}

cz_status cz_world_step_start(cz_world *world, cz_error *error)
{
    return start_step(world, true, error);
}

cz_status cz_world_step_finish(cz_world *world, double timeout, cz_report **report, cz_error *error)
{
    if (report) {
        *report = NULL;
    }
    CZ_TRY(cz_need_argument(world, "the world", error));
    if (!world->stepping) {
        return cz_fail(error, CZ_ERROR_CONFLICT, "no step has been started");
    }
    cz_message *reply = NULL;
    CZ_TRY(await_step(world, timeout, &reply, error));
    cz_catch_up_note_report(world, reply);
    world->tick = reply->reply->report->tick + 1;
    if (report) {
        *report = cz_report_of(reply);
    } else {
        cz_message_release(reply);
    }
    return CZ_OK;
}

cz_status cz_world_step(cz_world *world, cz_report **report, cz_error *error)
{
    if (report) {
        *report = NULL;
    }
    CZ_TRY(world && world->stepping ? CZ_OK : start_step(world, report, error));
    return cz_world_step_finish(world, world->service->timeout, report, error);
}

cz_status cz_bodies_read(cz_world *world, cz_bodies **bodies, cz_error *error)
{
    CZ_TRY(cz_need_argument(bodies, "the place for the bodies", error));
    cz_message *reply = NULL;
    cz_status status = cz_world_call(
        world, (cz_call_def){.kind = CZ_REQUEST(READ_BODIES), .expected = CZ_REPLY(SNAPSHOT)}, &reply, error);
    *bodies = cz_bodies_of(reply);
    return status;
}
