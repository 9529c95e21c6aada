#include "server/coordinator/exports.h"

#include <inttypes.h>

#include "proto/settings.h"
#include "server/coordinator/restore.h"

/* So that an imported world never counts past CZ_ID_MAX. Its bodies' ids may have followed a client's to
 * half. */
#define MOST_IMPORTED_COUNT (CZ_ID_MAX / 4 * 3)

cz_status cz_exports_take(cz_world_state *world, cz_call call, const cz_pb_export_world *wish,
                          cz_error *error)
{
    if (wish->record && cz_settings_are_autonomous(world->settings)) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                       "the world \"%s\" is on the autonomous clock, which no replay could repeat",
                       world->settings->name);
    }
    CZ_NEED(cz_array_push(&world->exports, (cz_export){.call = call, .record = wish->record}));
    return CZ_OK;
}

void cz_exports_start(cz_world_state *world)
{
    for (size_t i = 0; i < world->exports.count; i++) {
        cz_export *export = &world->exports.items[i];
        cz_member *member = export->record ? cz_world_member(world, export->call.session) : NULL;
        export->drafted = true;
        if (member) {
            cz_tape_free(&member->tape);
            member->tape.on = true;
        }
    }
}

static void leave_out_clients(cz_pb_archive *archive)
{
    archive->n_members = archive->n_refusals = archive->n_past_refusals = archive->n_late = 0;
    archive->has_started = archive->started = false;
    archive->has_last_client = archive->has_incarnation = false;
    archive->last_client = archive->incarnation = 0;
}

/* A message with an Exported for its root, or NULL when memory has run out. */
static cz_message *pack(cz_pb_archive archive, bool record)
{
    leave_out_clients(&archive);
    archive.n_scheduled = record ? 0 : archive.n_scheduled;
    cz_message *message = cz_message_create(cz_pb_exported_type);
    uint8_t *bytes =
        message ? cz_arena_take(&message->arena, protobuf_c_message_get_packed_size(&archive.base), 1) : NULL;
    if (!bytes) {
        cz_message_release(message);
        return NULL;
    }
    cz_pb_exported *exported = (cz_pb_exported *)message->root;
    CZ_SET(exported, archive, ((ProtobufCBinaryData){protobuf_c_message_pack(&archive.base, bytes), bytes}));
    CZ_SET(exported, tick, archive.tick);
    return message;
}

static void answer(cz_context *context, cz_call call, cz_message *packed)
{
    cz_message *reply = packed ? cz_reply_create(CZ_REPLY(EXPORTED)) : NULL;
    if (reply && cz_message_borrow(reply, packed)) {
        reply->reply->exported = (cz_pb_exported *)packed->root;
    } else {
        cz_message_release(reply);
        reply = NULL;
    }
    cz_sessions_answer(&context->sessions, call, reply);
}

void cz_exports_finish(cz_context *context, cz_world_state *world, const cz_pb_archive *archive)
{
    cz_message *packed[2] = {NULL, NULL};
    size_t kept = 0;
    for (size_t i = 0; i < world->exports.count; i++) {
        cz_export export = world->exports.items[i];
        if (export.drafted) {
            cz_message **own = &packed[export.record];
            *own = *own ? *own : pack(*archive, export.record);
            answer(context, export.call, *own);
        } else {
            world->exports.items[kept++] = export;
        }
    }
    world->exports.count = kept;
    cz_message_release(packed[0]);
    cz_message_release(packed[1]);
}

void cz_exports_abandon(cz_context *context, cz_world_state *world, const cz_error *reason)
{
    while (world->exports.count) {
        cz_sessions_refuse(&context->sessions, world->exports.items[--world->exports.count].call, reason);
    }
}

/* The importer is the world's first client. */
static void adapt(cz_pb_archive *archive, const cz_pb_import_world *wish)
{
    leave_out_clients(archive);
    for (size_t i = 0; i < archive->n_owners; i++) {
        archive->owners[i] = wish->claim;
    }
    for (size_t i = 0; i < archive->n_scheduled; i++) {
        CZ_SET(archive->scheduled[i], client, wish->claim);
    }
    for (size_t i = 0; i < archive->n_monitors; i++) {
        CZ_SET(archive->monitors[i], owner, wish->claim);
    }
    for (size_t i = 0; i < archive->n_shape_clients; i++) {
        archive->shape_clients[i] = 0;
    }
    cz_pb_world_settings *settings = archive->settings;
    if (!settings) {
        return;
    }
    settings->name = wish->name ? wish->name : settings->name;
    if (wish->spread) {
        CZ_SET(settings, spread, true);
    }
    if (wish->lockstep && !cz_settings_are_autonomous(settings)) {
        CZ_SET(settings, clock, COLLIZONE__V1__WORLD_SETTINGS__CLOCK__LOCKSTEP);
        CZ_SET(settings, deadline, 0);
        CZ_SET(settings, drivers, 1);
    }
}

/* The restoring checks the other limits. */
static cz_status check_limits(const cz_pb_archive *archive, const cz_world_state *world,
                              const cz_limits *limits, cz_error *error)
{
    if (CZ_MAX(archive->tick, CZ_MAX(archive->last_body, archive->last_shape)) > MOST_IMPORTED_COUNT) {
        return cz_fail(error, CZ_ERROR_INVALID, "it has used up its ticks or its ids");
    }
    if (archive->n_scheduled > CZ_MAX_SCHEDULED_EDITS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a world may have %d edits scheduled ahead",
                       CZ_MAX_SCHEDULED_EDITS);
    }
    if (world->inputs.scheduled_bytes > limits->max_waiting_edit_bytes) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "more than %" PRIu64
                       " bytes of its edits are waiting for their ticks" CZ_LIMIT_KEY(max_waiting_edit_bytes),
                       limits->max_waiting_edit_bytes);
    }
    return CZ_OK;
}

static cz_status read_archive(const cz_context *context, uint64_t id, cz_pb_import_world wish,
                              cz_import *import, cz_error *error)
{
    cz_message *unpacked = NULL;
    CZ_TRY(cz_message_unpack_in_place(cz_pb_archive_type, wish.archive.data, wish.archive.len,
                                      context->limits.max_decoded_bytes, NULL, &unpacked, error));
    cz_pb_archive *archive = (cz_pb_archive *)unpacked->root;
    import->record = cz_message_create(cz_pb_record_type);
    bool kept = import->record && cz_message_borrow(import->record, unpacked) &&
                (!wish.name || (wish.name = cz_arena_copy_text(&import->record->arena, wish.name)));
    cz_message_release(unpacked);
    CZ_NEED(kept);
    import->record->record->archive = archive;
    adapt(archive, &wish);
    CZ_TRY(cz_restore_world(context, id, import->record, archive, &(cz_messages){0}, &context->limits,
                            &import->world, error));
    return check_limits(archive, import->world, &context->limits, error);
}

cz_status cz_import_read(const cz_context *context, uint64_t id, const cz_pb_import_world *wish,
                         cz_import *import, cz_error *error)
{
    *import = (cz_import){0};
    cz_status status = read_archive(context, id, *wish, import, error);
    if (status != CZ_OK) {
        cz_import_free(import);
        cz_error_prefix(error, "the archive cannot be imported: ");
        error->code = status = status == CZ_ERROR_PROTOCOL ? CZ_ERROR_INVALID : status;
    }
    return status;
}

void cz_import_free(cz_import *import)
{
    cz_world_state_free(import->world);
    cz_message_release(import->record);
    *import = (cz_import){0};
}
