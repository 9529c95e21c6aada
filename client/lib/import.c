/* Importing a world, and replaying a recording of it. */
#include <inttypes.h>

#include "client/lib/frames.h"
#include "client/lib/world.h"

struct cz_replay {
    cz_world *world;
    cz_file_frame frame; /* the last that was played */
    uint64_t ticks_left, unchecked;
};

void cz_import_def_init(cz_import_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_import_def){.driver = true, .claim = true}, sizeof *def);
}

static cz_status write_import(cz_message *request, const void *arguments, cz_error *error)
{
    const cz_import_def *def = arguments;
    cz_file_frame first = cz_frames_first(def->bytes);
    cz_pb_import_world *import = request->request->import_world = CZ_PART(request, import_world);
    uint8_t *archive = cz_arena_copy(&request->arena, first.bytes, first.size, 1);
    CZ_NEED(import && archive &&
            (!def->name || (import->name = cz_arena_copy_text(&request->arena, def->name))));
    CZ_SET(import, archive, ((ProtobufCBinaryData){first.size, archive}));
    CZ_SET(import, driver, def->driver);
    CZ_SET(import, keep, def->keep);
    CZ_SET(import, claim, def->claim);
    CZ_SET(import, lockstep, def->lockstep);
    CZ_SET(import, spread, def->spread);
    return CZ_OK;
}

static cz_status read_def(const cz_import_def *given, cz_import_def *def, cz_export_info *info,
                          cz_error *error)
{
    CZ_TRY(cz_need_argument(given, "the import's definition", error));
    cz_import_def_init(def, sizeof *def);
    cz_export_info_init(info, sizeof *info);
    CZ_TRY(cz_def_read(def, given, 0, 0, error));
    cz_status status = cz_export_inspect(def->bytes, def->size, info, error);
    if (status != CZ_OK) {
        cz_error_prefix(error, "cannot import the bytes: ");
    }
    return status;
}

static cz_status import(cz_service *service, const cz_import_def *def, cz_world **world, cz_error *error)
{
    cz_call_def call = {0, CZ_REQUEST(IMPORT_WORLD), write_import, def, CZ_REPLY(MEMBERSHIP)};
    return cz_world_enter(service, &call, def->driver, def->keep, world, error);
}

cz_status cz_world_import(cz_service *service, const cz_import_def *def, cz_world **world, cz_error *error)
{
    CZ_TRY(cz_need_argument(world, "the place for the world", error));
    *world = NULL;
    cz_import_def own;
    cz_export_info info;
    CZ_TRY(read_def(def, &own, &info, error));
    return import(service, &own, world, error);
}

cz_status cz_replay_open(cz_service *service, const cz_import_def *def, cz_replay **replay, cz_error *error)
{
    CZ_TRY(cz_need_argument(replay, "the place for the replay", error));
    *replay = NULL;
    cz_import_def own;
    cz_export_info info;
    CZ_TRY(read_def(def, &own, &info, error));
    if (!info.recording) {
        return cz_fail(error, CZ_ERROR_INVALID, "the bytes are an export, with no ticks to replay");
    }
    own.driver = own.claim = own.lockstep = true;
    cz_replay *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    *made = (cz_replay){.frame = cz_frames_first(own.bytes), .ticks_left = info.ticks};
    cz_status status = import(service, &own, &made->world, error);
    if (status != CZ_OK) {
        cz_free(made);
        return status;
    }
    cz_world_want_catch_up(made->world, true);
    *replay = made;
    return CZ_OK;
}

void cz_replay_close(cz_replay *replay)
{
    if (replay) {
        cz_world_close(replay->world);
        cz_free(replay);
    }
}

cz_world *cz_replay_world(const cz_replay *replay)
{
    return replay->world;
}

uint64_t cz_replay_unchecked(const cz_replay *replay)
{
    return replay->unchecked;
}

typedef struct entry {
    cz_message *tape;
    const cz_pb_request *request;
} entry;

/* The bodies of a request share one pointer. */
static cz_status write_entry(cz_message *request, const void *arguments, cz_error *error)
{
    const entry *given = arguments;
    request->request->edit = given->request->edit;
    CZ_NEED(cz_message_borrow(request, given->tape));
    return CZ_OK;
}

/* A file from anywhere must not be able to do more than edit its own world. */
static cz_status send_entry(cz_world *world, entry given, cz_error *error)
{
    cz_pb_request_case kind = given.request->body_case;
    bool edit = kind == CZ_REQUEST(EDIT);
    if (!edit && kind != CZ_REQUEST(ADD_SHAPES) && kind != CZ_REQUEST(REMOVE_SHAPES) &&
        kind != CZ_REQUEST(LAYERS)) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED, "it is of a kind that this version does not replay");
    }
    cz_call_def call = {0, kind, write_entry, &given, edit ? CZ_REPLY(LANDED) : CZ_REPLY(_NOT_SET)};
    return cz_world_call(world, call, NULL, error);
}

static cz_status send_tape(cz_world *world, cz_file_frame frame, cz_error *error)
{
    cz_message *message = NULL;
    cz_status status = cz_message_unpack(cz_pb_tape_type, frame.bytes, frame.size, &message, error);
    const cz_pb_tape *tape = message ? (const cz_pb_tape *)message->root : NULL;
    for (size_t i = 0; status == CZ_OK && tape && i < tape->n_requests; i++) {
        status = send_entry(world, (entry){message, tape->requests[i]}, error);
    }
    cz_message_release(message);
    if (status != CZ_OK) {
        cz_error_prefix(error, "an edit of tick %" PRIu64 ": ", frame.tick);
    }
    return status;
}

cz_status cz_replay_step(cz_replay *replay, cz_report **report, cz_error *error)
{
    CZ_TRY(cz_need_argument(report, "the place for the report", error));
    *report = NULL;
    CZ_TRY(cz_need_argument(replay, "the replay", error));
    if (replay->ticks_left == 0) {
        return cz_fail(error, CZ_ERROR_NOT_FOUND, "the recording has no more ticks");
    }
    replay->ticks_left--;
    cz_file_frame frame = replay->frame = cz_frames_after(replay->frame);
    CZ_TRY(send_tape(replay->world, frame, error));
    CZ_TRY(cz_world_step(replay->world, report, error));
    replay->unchecked += frame.kind == CZ_FRAME_MISSED_TICK;
    if (frame.kind == CZ_FRAME_TICK &&
        cz_report_digest(((cz_message *)*report)->reply->report) != frame.digest) {
        return cz_fail_at(error, CZ_ERROR_FAILED, frame.tick, "tick %" PRIu64 " differs from the recording",
                          frame.tick);
    }
    return CZ_OK;
}
