/* Exporting a world, and recording its ticks. */
#include <inttypes.h>

#include "client/lib/checksum.h"
#include "client/lib/frames.h"
#include "client/lib/world.h"
#include "proto/net/pack.h"

/* Gives the caller the bytes if all went well. */
static cz_status hand_over(cz_status status, cz_bytes *made, cz_bytes **bytes, cz_error *error)
{
    *bytes = status == CZ_OK ? cz_allocate(1, sizeof **bytes) : NULL;
    if (!*bytes) {
        cz_array_free(&made->all);
        return status == CZ_OK ? cz_fail_memory(error) : status;
    }
    **bytes = *made;
    return CZ_OK;
}

static cz_status check_arguments(const cz_world *world, cz_bytes **bytes, cz_error *error)
{
    CZ_TRY(cz_need_argument(bytes, "the place for the bytes", error));
    *bytes = NULL;
    CZ_TRY(cz_checksum_need_for_files(error));
    return cz_need_argument(world, "the world", error);
}

static cz_status write_export(cz_message *request, const void *arguments, cz_error *error)
{
    cz_pb_export_world *export = request->request->export_world = CZ_PART(request, export_world);
    CZ_NEED(export);
    CZ_SET(export, record, *(const bool *)arguments);
    return CZ_OK;
}

static cz_status export_world(cz_world *world, bool record, cz_bytes **bytes, cz_error *error)
{
    CZ_TRY(check_arguments(world, bytes, error));
    cz_message *reply = NULL;
    cz_call_def call = {0, CZ_REQUEST(EXPORT_WORLD), write_export, &record, CZ_REPLY(EXPORTED)};
    CZ_TRY(cz_world_call(world, call, &reply, error));
    const cz_pb_exported *exported = reply->reply->exported;
    if (record) {
        cz_recorder_free(&world->recorder);
        world->recorder = (cz_recorder){.recording = true, .tick = exported->tick};
    }
    cz_bytes made = {0};
    bool written =
        cz_frames_append(&made, (cz_file_frame){record ? CZ_FRAME_START : CZ_FRAME_EXPORT, exported->tick, 0,
                                                exported->archive.data, exported->archive.len});
    cz_message_release(reply);
    return hand_over(written ? CZ_OK : cz_fail_memory(error), &made, bytes, error);
}

cz_status cz_world_export(cz_world *world, cz_bytes **bytes, cz_error *error)
{
    return export_world(world, false, bytes, error);
}

cz_status cz_world_record_start(cz_world *world, cz_bytes **bytes, cz_error *error)
{
    return export_world(world, true, bytes, error);
}

static cz_status hold(cz_recorder *recorder, cz_message *reply, cz_error *error)
{
    const cz_pb_tape *tape = reply->reply->tape;
    if (tape->n_ticks != tape->n_requests) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "the tape's columns do not fit each other");
    }
    size_t count = recorder->ticks.count + tape->n_ticks;
    CZ_NEED(cz_array_reserve(&recorder->ticks, count) && cz_array_reserve(&recorder->requests, count) &&
            cz_array_reserve(&recorder->owners, count));
    for (size_t i = 0; i < tape->n_ticks; i++) {
        recorder->ticks.items[recorder->ticks.count++] = tape->ticks[i];
        recorder->requests.items[recorder->requests.count++] = tape->requests[i];
        recorder->owners.items[recorder->owners.count++] = cz_message_retain(reply);
    }
    return CZ_OK;
}

/* The tape is in order, so an entry for a later tick shows that this one's have all come. */
static cz_status fetch_up_to(cz_world *world, uint64_t tick, cz_error *error)
{
    cz_recorder *recorder = &world->recorder;
    if (recorder->ticks.count && recorder->ticks.items[recorder->ticks.count - 1] > tick) {
        return CZ_OK;
    }
    cz_message *reply = NULL;
    CZ_TRY(cz_world_call(world, (cz_call_def){.kind = CZ_REQUEST(READ_TAPE), .expected = CZ_REPLY(TAPE)},
                         &reply, error));
    cz_status status = hold(recorder, reply, error);
    cz_message_release(reply);
    return status;
}

static void drop_written(cz_recorder *recorder)
{
    size_t left = recorder->ticks.count - recorder->written;
    for (size_t i = 0; i < recorder->written; i++) {
        cz_message_release(recorder->owners.items[i]);
    }
    for (size_t i = 0; i < left; i++) {
        recorder->ticks.items[i] = recorder->ticks.items[recorder->written + i];
        recorder->requests.items[i] = recorder->requests.items[recorder->written + i];
        recorder->owners.items[i] = recorder->owners.items[recorder->written + i];
    }
    recorder->ticks.count = recorder->requests.count = recorder->owners.count = left;
    recorder->written = 0;
}

/* `next` is the first entry that is in no frame yet. */
static bool append_tick(const cz_recorder *recorder, size_t *next, cz_file_frame frame, cz_bytes *made)
{
    cz_pb_tape tape = COLLIZONE__V1__TAPE__INIT;
    tape.requests = recorder->requests.items ? recorder->requests.items + *next : NULL;
    for (; *next < recorder->ticks.count && recorder->ticks.items[*next] <= frame.tick; ++*next) {
        tape.n_requests++;
    }
    cz_parcel *packed = cz_pack_copy(&tape.base);
    if (!packed) {
        return false;
    }
    frame.bytes = packed->spans[0].bytes;
    frame.size = packed->size;
    bool appended = cz_frames_append(made, frame);
    cz_parcel_release(packed);
    return appended;
}

static cz_status need_recording(const cz_world *world, cz_error *error)
{
    return world->recorder.recording ? CZ_OK
                                     : cz_fail(error, CZ_ERROR_CONFLICT, "no recording has been started");
}

cz_status cz_world_record_tick(cz_world *world, const cz_report *report, cz_bytes **bytes, cz_error *error)
{
    CZ_TRY(check_arguments(world, bytes, error));
    CZ_TRY(cz_need_argument(report, "the report", error));
    CZ_TRY(need_recording(world, error));
    const cz_pb_reply *given = ((const cz_message *)report)->reply;
    if (given->body_case != CZ_REPLY(REPORT) || given->report->only_changes) {
        return cz_fail(error, CZ_ERROR_INVALID, "a recording needs a tick's report with every contact");
    }
    cz_recorder *recorder = &world->recorder;
    uint64_t last = given->report->tick;
    if (given->report->rewound) {
        return cz_fail(error, CZ_ERROR_CONFLICT, "the world was rewound to tick %" PRIu64, last);
    }
    CZ_TRY(last < recorder->tick ? CZ_OK : fetch_up_to(world, last, error));
    cz_bytes made = {0};
    size_t next = recorder->written;
    bool appended = true;
    for (uint64_t tick = recorder->tick; appended && tick <= last; tick++) {
        cz_file_frame frame = {.kind = tick == last ? CZ_FRAME_TICK : CZ_FRAME_MISSED_TICK,
                               .tick = tick,
                               .digest = tick == last ? cz_report_digest(given->report) : 0};
        appended = append_tick(recorder, &next, frame, &made);
    }
    CZ_TRY(hand_over(appended ? CZ_OK : cz_fail_memory(error), &made, bytes, error));
    recorder->tick = CZ_MAX(recorder->tick, last + 1);
    recorder->written = next;
    if (2 * next >= recorder->ticks.count) {
        drop_written(recorder);
    }
    return CZ_OK;
}

cz_status cz_world_record_end(cz_world *world, cz_bytes **bytes, cz_error *error)
{
    CZ_TRY(check_arguments(world, bytes, error));
    CZ_TRY(need_recording(world, error));
    cz_bytes made = {0};
    bool appended =
        cz_frames_append(&made, (cz_file_frame){.kind = CZ_FRAME_END, .tick = world->recorder.tick});
    CZ_TRY(hand_over(appended ? CZ_OK : cz_fail_memory(error), &made, bytes, error));
    cz_recorder_free(&world->recorder);
    return CZ_OK;
}

void cz_recorder_free(cz_recorder *recorder)
{
    recorder->written = recorder->ticks.count;
    drop_written(recorder);
    cz_array_free(&recorder->ticks);
    cz_array_free(&recorder->requests);
    cz_array_free(&recorder->owners);
    recorder->recording = false;
}
