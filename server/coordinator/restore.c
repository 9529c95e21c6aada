#include "server/coordinator/restore.h"

#include <inttypes.h>
#include <math.h>

#include "proto/settings.h"
#include "proto/validate.h"
#include "server/coordinator/archive.h"
#include "server/coordinator/feed.h"
#include "server/coordinator/inputs.h"
#include "server/coordinator/recovery.h"

static cz_status require(bool sound, const char *what, cz_error *error)
{
    return sound ? CZ_OK : cz_fail(error, CZ_ERROR_INVALID, "its %s do not fit together", what);
}

/* Takes those definitions whose ids are `wanted`, which maps to the archive's rows. */
static cz_status take_definitions(cz_catalog *catalog, const cz_pb_archive *archive, const cz_id_map *wanted,
                                  cz_message *owner, const cz_pb_new_shapes *shapes, const cz_limits *limits,
                                  cz_error *error)
{
    CZ_TRY(require(shapes->n_shapes == shapes->n_ids, "shapes", error));
    CZ_TRY(cz_validate_shape_sizes(shapes->shapes, shapes->n_shapes, limits, error));
    CZ_TRY(cz_validate_shapes(shapes->shapes, shapes->n_shapes, error));
    for (size_t i = 0; i < shapes->n_ids; i++) {
        uint32_t row = cz_id_map_get(wanted, shapes->ids[i]);
        if (row != CZ_NONE && !cz_catalog_find(catalog, shapes->ids[i])) {
            CZ_TRY(cz_catalog_make_room(catalog, 1, limits->max_shapes, error));
            cz_catalog_put(catalog, shapes->ids[i], shapes->shapes[i], owner)->client =
                archive->shape_clients[row];
        }
    }
    return CZ_OK;
}

static cz_status take_shapes(cz_catalog *catalog, const cz_pb_archive *archive, const cz_messages *shelf,
                             const cz_limits *limits, cz_id_map *wanted, cz_error *error)
{
    const cz_pb_new_shapes *named = archive->shapes;
    for (size_t row = 0; row < named->n_ids; row++) {
        CZ_TRY(require(named->ids[row] && named->ids[row] <= archive->last_shape, "shapes", error));
        CZ_NEED(cz_id_map_put(wanted, named->ids[row], (uint32_t)row));
    }
    for (size_t i = 0; i < shelf->count; i++) {
        CZ_TRY(take_definitions(catalog, archive, wanted, shelf->items[i], shelf->items[i]->record->shapes,
                                limits, error));
    }
    if (named->n_shapes) {
        cz_message *copy = cz_message_copy(&named->base);
        CZ_NEED(copy);
        cz_status status =
            take_definitions(catalog, archive, wanted, copy, (cz_pb_new_shapes *)copy->root, limits, error);
        cz_message_release(copy);
        CZ_TRY(status);
    }
    catalog->last_id = archive->last_shape;
    return require(catalog->shapes.count == named->n_ids, "shapes", error);
}

static cz_status restore_catalog(cz_catalog *catalog, const cz_pb_archive *archive, const cz_messages *shelf,
                                 const cz_limits *limits, cz_error *error)
{
    CZ_TRY(require(archive->shapes && archive->n_shape_clients == archive->shapes->n_ids &&
                       archive->last_shape <= CZ_ID_MAX,
                   "shapes", error));
    CZ_TRY(require(archive->n_layers <= CZ_MAX_LAYERS, "layers", error));
    for (size_t i = 0; i < archive->n_layers; i++) {
        CZ_TRY(cz_validate_name(archive->layers[i], "a layer", error));
    }
    uint64_t bits[CZ_MAX_LAYERS];
    CZ_TRY(cz_catalog_layers(catalog, &(cz_pb_names){.n_names = archive->n_layers, .names = archive->layers},
                             &(cz_pb_ids){.ids = bits}, error));
    cz_id_map wanted = {0};
    cz_status status = take_shapes(catalog, archive, shelf, limits, &wanted, error);
    cz_id_map_free(&wanted);
    return status;
}

static cz_status restore_registry(cz_world_state *world, const cz_pb_archive *archive, cz_error *error)
{
    cz_registry *registry = &world->registry;
    cz_pb_bodies *bodies = archive->bodies;
    CZ_TRY(require(bodies && archive->n_owners == bodies->n_ids && archive->last_body <= CZ_ID_MAX, "bodies",
                   error));
    cz_pb_edit edit = {.action_case = CZ_EDIT(ADD), .add = bodies};
    CZ_TRY(cz_validate_edit(&edit, error));
    CZ_TRY(cz_validate_ids(bodies->ids, bodies->n_ids, error));
    CZ_TRY(cz_registry_apply(registry, &world->catalog, 0, &edit, error));
    for (size_t i = 0; i < archive->n_once_dynamic; i++) {
        cz_body_record *body = cz_registry_find(registry, archive->once_dynamic[i]);
        if (!body) {
            return require(false, "bodies", error);
        }
        body->was_dynamic = true;
    }
    /* A change of nothing works out again what they demand. */
    edit = (cz_pb_edit){.action_case = CZ_EDIT(CHANGE),
                        .change =
                            &(cz_pb_bodies){.n_ids = archive->n_once_dynamic, .ids = archive->once_dynamic}};
    CZ_TRY(cz_registry_apply(registry, &world->catalog, 0, &edit, error));
    for (size_t row = 0; row < bodies->n_ids; row++) {
        cz_registry_set_owner(registry, &registry->bodies.items[row], archive->owners[row]);
    }
    registry->last_id = archive->last_body;
    return CZ_OK;
}

/* A body that has been seen is given a holder, which the first placement replaces. */
static cz_status check_state(cz_world_state *world, const cz_pb_state *state, cz_error *error)
{
    cz_registry *registry = &world->registry;
    CZ_TRY(require(cz_state_is_sound(state) && state->inner->n_audiences == 0, "saved bodies", error));
    const cz_pb_bodies *bodies = state->bodies;
    CZ_TRY(require(cz_saved_numbers_are_sound(bodies), "saved bodies", error));
    for (size_t row = 0; row < bodies->n_ids; row++) {
        cz_body_record *body = cz_registry_find(registry, bodies->ids[row]);
        if (!body || body->holder != CZ_NONE || body->shape != bodies->shapes[row] ||
            body->motion != bodies->motions[row] || state->inner->ids[row] != body->id) {
            return require(false, "saved bodies", error);
        }
        body->holder = 0;
    }
    const cz_pb_pairs *pairs = state->pairs;
    for (size_t row = 0; row < pairs->n_leads; row++) {
        CZ_TRY(require(pairs->leads[row] && pairs->others[row], "pairs", error));
    }
    const cz_pb_forms *forms = state->forms;
    for (size_t row = 0; forms && row < forms->n_ids; row++) {
        CZ_TRY(cz_registry_check_vertices(registry, &world->catalog, forms->ids[row], forms->vertices[row],
                                          row, error));
    }
    return CZ_OK;
}

static cz_status restore_journal(cz_world_state *world, cz_message *owner, const cz_pb_archive *archive,
                                 cz_error *error)
{
    size_t bodies = 0;
    for (size_t i = 0; i < archive->n_states; i++) {
        CZ_TRY(check_state(world, archive->states[i], error));
        CZ_NEED(cz_journal_add_state(&world->journal, owner, archive->states[i]));
        bodies += archive->states[i]->bodies->n_ids;
    }
    world->journal.tick = archive->tick;
    world->journal.state_bytes = owner->arena.total;
    CZ_TRY(require(bodies == world->registry.bodies.count, "saved bodies", error));
    CZ_NEED(!cz_settings_are_autonomous(world->settings) ||
            cz_recovery_use_live_pairs(world, &world->journal.states));
    return CZ_OK;
}

static cz_status restore_report(cz_world_state *world, const cz_pb_archive *archive, cz_error *error)
{
    if (archive->tick == 0) {
        return CZ_OK;
    }
    cz_pb_report report = COLLIZONE__V1__REPORT__INIT;
    CZ_SET(&report, tick, archive->tick - 1);
    CZ_SET(&report, time, archive->time);
    report.contacts = archive->contacts;
    report.loads = archive->loads;
    report.notices = archive->notices;
    report.bumps = archive->bumps;
    report.toggled = archive->toggled;
    report.gaps = archive->gaps;
    report.n_gaps = archive->n_gaps;
    report.refusals = archive->past_refusals;
    report.n_refusals = archive->n_past_refusals;
    report.late = archive->late;
    report.n_late = archive->n_late;
    cz_pb_reply reply = COLLIZONE__V1__REPLY__INIT;
    reply.body_case = CZ_REPLY(REPORT);
    reply.report = &report;
    CZ_TRY(require(cz_validate_reply(&reply, NULL) == CZ_OK, "contacts", error));
    for (size_t row = 0; row < report.contacts->n_a; row++) {
        cz_event event = (cz_event)report.contacts->events[row];
        CZ_TRY(require(event >= CZ_EVENT_BEGIN && event <= CZ_EVENT_END && report.contacts->a[row] &&
                           report.contacts->a[row] <= report.contacts->b[row],
                       "contacts", error));
    }
    report.contacts = NULL;
    cz_message *heading = cz_message_copy(&reply.base);
    cz_message *contacts = cz_message_copy(&archive->contacts->base);
    bool started = heading && contacts && cz_feed_start(world, heading, contacts);
    cz_message_release(heading);
    cz_message_release(contacts);
    CZ_NEED(started);
    return CZ_OK;
}

static cz_status restore_scheduled(cz_world_state *world, const cz_pb_archive *archive, cz_error *error)
{
    for (size_t i = 0; i < archive->n_scheduled; i++) {
        const cz_pb_archive_scheduled *part = archive->scheduled[i];
        if (!part->request || part->request->body_case != CZ_REQUEST(EDIT) || part->tick < archive->tick) {
            return require(false, "scheduled edits", error);
        }
        const cz_pb_edit *edit = part->request->edit;
        CZ_TRY(cz_validate_edit(edit, error));
        CZ_TRY(edit->action_case == CZ_EDIT(ADD) ? cz_validate_ids(edit->add->ids, edit->add->n_ids, error)
                                                 : CZ_OK);
        cz_scheduled_edit copy = {part->tick, part->client, cz_message_copy(&part->request->base), {0}};
        CZ_NEED(copy.request);
        cz_status status = cz_inputs_schedule(&world->inputs, copy, error);
        cz_message_release(copy.request);
        CZ_TRY(status);
    }
    return CZ_OK;
}

static cz_status fill(cz_world_state *world, cz_message *owner, const cz_pb_archive *archive,
                      const cz_messages *shelf, const cz_limits *limits, cz_error *error)
{
    CZ_TRY(require(archive->tick <= CZ_ID_MAX && archive->last_client <= CZ_ID_MAX && archive->time >= 0 &&
                       isfinite(archive->time),
                   "counts", error));
    world->inputs.tick = archive->tick;
    world->clock.time = archive->time;
    world->last_client = archive->last_client;
    world->registry.max_bodies = limits->max_bodies;
    CZ_TRY(restore_catalog(&world->catalog, archive, shelf, limits, error));
    CZ_TRY(restore_registry(world, archive, error));
    CZ_TRY(cz_monitor_table_restore(&world->monitors, &world->registry, &world->catalog, archive, error));
    CZ_TRY(restore_report(world, archive, error));
    CZ_TRY(restore_journal(world, owner, archive, error));
    return restore_scheduled(world, archive, error);
}

cz_status cz_restore_world(const cz_context *context, uint64_t id, cz_message *owner,
                           const cz_pb_archive *archive, const cz_messages *shelf, const cz_limits *limits,
                           cz_world_state **world, cz_error *error)
{
    if (archive->version > CZ_ARCHIVE_VERSION) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                       "it was made by a newer version, in format %" PRIu32 "; this one reads up to %d",
                       archive->version, CZ_ARCHIVE_VERSION);
    }
    if (archive->version == 0) {
        return cz_fail(error, CZ_ERROR_INVALID, "it is not the archive of a world");
    }
    CZ_TRY(cz_validate_settings(archive->settings, error));
    cz_world_state *made = cz_world_state_create(context, id, archive->settings);
    CZ_NEED(made);
    cz_status status = fill(made, owner, archive, shelf, limits, error);
    if (status != CZ_OK) {
        cz_world_state_free(made);
        return status;
    }
    *world = made;
    return CZ_OK;
}
