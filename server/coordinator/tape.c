#include "server/coordinator/tape.h"

void cz_tape_add(cz_tape *tape, uint64_t tick, cz_message *request)
{
    if (!tape->on) {
        return;
    }
    if (tape->bytes > CZ_MAX_HISTORY_BYTES || !cz_array_push(&tape->ticks, tick) ||
        !cz_messages_add(&tape->requests, request)) {
        cz_tape_free(tape);
        tape->broken = true;
        return;
    }
    tape->bytes += request->arena.total;
}

/* All of a request's bodies share one pointer. */
static cz_pb_request *write_entry(cz_message *reply, cz_message *request)
{
    cz_pb_request *entry = CZ_PART(reply, request);
    if (!entry || !cz_message_borrow(reply, request)) {
        return NULL;
    }
    entry->body_case = request->request->body_case;
    entry->edit = request->request->edit;
    if (entry->body_case != CZ_REQUEST(EDIT)) {
        return entry;
    }
    entry->edit = cz_arena_copy(&reply->arena, entry->edit, 1, sizeof *entry->edit);
    if (!entry->edit) {
        return NULL;
    }
    entry->edit->has_tick = false;
    entry->edit->tick = 0;
    return entry;
}

static bool write_entries(const cz_tape *tape, cz_message *reply)
{
    cz_pb_tape *part = reply->reply->tape = CZ_PART(reply, tape);
    bool written = part && CZ_COPY(reply, part, ticks, tape->ticks.items, tape->ticks.count) &&
                   CZ_ROOM(reply, part, requests, tape->requests.count);
    for (size_t i = 0; written && i < tape->requests.count; i++) {
        written = CZ_PUT(part, requests, write_entry(reply, tape->requests.items[i]));
    }
    return written;
}

cz_status cz_tape_tell(cz_context *context, cz_tape *tape, cz_call call, cz_error *error)
{
    if (tape->broken) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "the recording fell more than %d MiB of edits behind the world, and has ended",
                       CZ_MAX_HISTORY_BYTES >> 20);
    }
    if (!tape->on) {
        return cz_fail(error, CZ_ERROR_CONFLICT,
                       "this client is not recording the world; a restart of the service ends a recording");
    }
    cz_message *reply = cz_reply_create(CZ_REPLY(TAPE));
    CZ_TRY(cz_context_reply(context, call, reply, reply && write_entries(tape, reply), error));
    cz_messages_clear(&tape->requests);
    tape->ticks.count = tape->bytes = 0;
    return CZ_OK;
}

void cz_tape_free(cz_tape *tape)
{
    cz_messages_free(&tape->requests);
    cz_array_free(&tape->ticks);
    *tape = (cz_tape){0};
}
