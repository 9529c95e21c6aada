#include "server/coordinator/batches.h"

#include "proto/contacts.h"
#include "proto/sweeps.h"
#include "proto/validate.h"
#include "server/base/id_map.h"

/* Fewer pairs than this take less time to answer than to send. */
enum {
    LEAST_PART = 32
};

cz_status cz_batches_take(cz_batches *batches, cz_call call, cz_message *request, cz_error *error)
{
    CZ_NEED(cz_array_push(&batches->open, (cz_batch){.call = call, .request = cz_message_retain(request)}));
    return CZ_OK;
}

static void clear_parts(cz_batch *batch)
{
    for (size_t i = 0; i < batch->parts.count; i++) {
        cz_message_release(batch->parts.items[i].answers);
    }
    cz_array_free(&batch->parts);
    batch->id = 0;
}

static void close_batch(cz_batches *batches, size_t index)
{
    clear_parts(&batches->open.items[index]);
    cz_message_release(batches->open.items[index].request);
    cz_array_remove(&batches->open, index);
}

static bool is_of_sweeps(const cz_batch *batch)
{
    return batch->request->request->body_case == CZ_REQUEST(SWEEP);
}

static size_t rows_of(const cz_batch *batch)
{
    const cz_pb_request *request = batch->request->request;
    return is_of_sweeps(batch) ? request->sweep->n_kinds : request->query->n_pairs / 2;
}

static bool write_sweeps(cz_message *note, cz_message *request, size_t first, size_t rows)
{
    note->note->sweep = cz_sweeps_view(note, request->request->sweep, first, rows);
    return note->note->sweep && cz_message_borrow(note, request);
}

/* Some rows of the query, with only the shapes that they use. */
static bool write_query(cz_message *note, cz_message *request, size_t first, size_t rows)
{
    const cz_pb_query *whole = request->request->query;
    cz_pb_query *query = note->note->query = CZ_PART(note, query);
    cz_id_map renumbered = {0};
    size_t most_shapes = CZ_MIN(2 * rows, whole->n_shapes);
    if (!query || !cz_message_borrow(note, request) || !CZ_ROOM(note, query, pairs, 2 * rows) ||
        !CZ_ROOM(note, query, shapes, most_shapes) || !cz_id_map_reserve(&renumbered, most_shapes)) {
        return false;
    }
    query->poses = rows ? whole->poses + 14 * first : NULL;
    query->n_poses = 14 * rows;
    for (size_t side = 2 * first; side < 2 * (first + rows); side++) {
        uint64_t key = (uint64_t)whole->pairs[side] + 1;
        if (cz_id_map_get(&renumbered, key) == CZ_NONE) {
            cz_id_map_put(&renumbered, key, (uint32_t)query->n_shapes);
            CZ_PUT(query, shapes, whole->shapes[whole->pairs[side]]);
        }
        CZ_PUT(query, pairs, cz_id_map_get(&renumbered, key));
    }
    cz_id_map_free(&renumbered);
    return true;
}

static cz_node next_worker(const cz_context *context, cz_batches *batches)
{
    for (;;) {
        const cz_worker_record *worker =
            &context->workers.items[batches->next_worker++ % context->workers.count];
        if (!worker->draining) {
            return worker->id;
        }
    }
}

static cz_status hand_out(cz_context *context, cz_batches *batches, cz_batch *batch, cz_error *error)
{
    size_t rows = rows_of(batch);
    size_t parts = CZ_MIN(CZ_MAX(rows / LEAST_PART, 1), context->available);
    batch->id = ++batches->last_id;
    for (size_t i = 0; i < parts; i++) {
        size_t first = rows * i / parts;
        cz_batch_part part = {.worker = next_worker(context, batches),
                              .rows = rows * (i + 1) / parts - first};
        CZ_NEED(cz_array_push(&batch->parts, part));
        cz_message *note =
            cz_batch_note_create(batch->id, is_of_sweeps(batch) ? CZ_NOTE(SWEEP) : CZ_NOTE(QUERY));
        bool written = note && (is_of_sweeps(batch) ? write_sweeps : write_query)(note, batch->request, first,
                                                                                  part.rows);
        CZ_TRY(cz_context_send(context, &part.worker, 1, note, written, error));
    }
    return CZ_OK;
}

void cz_batches_advance(cz_context *context, cz_batches *batches)
{
    for (size_t i = batches->open.count; context->available && i-- > 0;) {
        cz_error error;
        cz_batch *batch = &batches->open.items[i];
        if (batch->id == 0 && hand_out(context, batches, batch, &error) != CZ_OK) {
            cz_sessions_refuse(&context->sessions, batch->call, &error);
            close_batch(batches, i);
        }
    }
}

static cz_status reply_to_sweeps(cz_context *context, const cz_batch *batch, cz_error *error)
{
    cz_message *message = cz_reply_create(CZ_REPLY(IMPACTS));
    cz_pb_impacts *impacts = message ? cz_impacts_create(message, rows_of(batch)) : NULL;
    for (size_t i = 0; impacts && i < batch->parts.count; i++) {
        cz_impacts_append(impacts, batch->parts.items[i].answers->note->impacts);
        message->reply->impacts = impacts;
    }
    return cz_context_reply(context, batch->call, message, impacts, error);
}

static cz_status reply_to_query(cz_context *context, const cz_batch *batch, cz_error *error)
{
    cz_contacts_need need = {0};
    for (size_t i = 0; i < batch->parts.count; i++) {
        for (size_t row = 0; row < batch->parts.items[i].rows; row++) {
            cz_contacts_count_row(&need, batch->parts.items[i].answers->note->answers, row);
        }
    }
    size_t rows = rows_of(batch);
    cz_message *message = cz_reply_create(CZ_REPLY(ANSWERS));
    cz_pb_contacts *answers = message ? cz_contacts_create(message, rows, need.points) : NULL;
    answers = answers && cz_contacts_reserve(answers, need) ? answers : NULL;
    for (size_t i = 0; answers && i < batch->parts.count; i++) {
        const cz_batch_part *part = &batch->parts.items[i];
        for (size_t row = 0; row < part->rows; row++) {
            cz_contacts_put_row(answers, part->answers->note->answers, row);
        }
        message->reply->answers = answers;
    }
    return cz_context_reply(context, batch->call, message, answers, error);
}

static bool answers_fit(const cz_batch *batch, const cz_pb_note *note, size_t rows)
{
    return is_of_sweeps(batch) ? note->body_case == CZ_NOTE(IMPACTS) && note->impacts->n_flags == rows
                               : note->body_case == CZ_NOTE(ANSWERS) && note->answers->n_distances == rows;
}

/* Sets `done` once the batch has been answered. */
static cz_status take_answers(cz_context *context, cz_batch *batch, cz_node from, cz_message *note,
                              bool *done, cz_error *error)
{
    CZ_TRY(cz_validate_note(note->note, error));
    if (note->note->body_case == CZ_NOTE(FAILED)) {
        return cz_error_from_part(note->note->failed, error);
    }
    size_t answered = 0;
    for (size_t i = 0; i < batch->parts.count; i++) {
        cz_batch_part *part = &batch->parts.items[i];
        if (part->worker == from) {
            if (part->answers || !answers_fit(batch, note->note, part->rows)) {
                return cz_fail(error, CZ_ERROR_PROTOCOL, "a worker's answers do not fit the query");
            }
            part->answers = cz_message_retain(note);
        }
        answered += part->answers != NULL;
    }
    *done = answered == batch->parts.count;
    return *done ? (is_of_sweeps(batch) ? reply_to_sweeps : reply_to_query)(context, batch, error) : CZ_OK;
}

void cz_batches_hear(cz_context *context, cz_batches *batches, cz_node from, cz_message *note)
{
    for (size_t i = 0; note->note->batch && i < batches->open.count; i++) {
        cz_batch *batch = &batches->open.items[i];
        if (batch->id != note->note->batch) {
            continue;
        }
        cz_error error;
        bool done = false;
        if (take_answers(context, batch, from, note, &done, &error) != CZ_OK) {
            cz_sessions_refuse(&context->sessions, batch->call, &error);
            done = true;
        }
        if (done) {
            close_batch(batches, i);
        }
        return;
    }
}

static bool waits_for(const cz_batch *batch, cz_node worker)
{
    for (size_t part = 0; part < batch->parts.count; part++) {
        if (batch->parts.items[part].worker == worker && !batch->parts.items[part].answers) {
            return true;
        }
    }
    return false;
}

bool cz_batches_wait_for(const cz_batches *batches, cz_node worker)
{
    for (size_t i = 0; i < batches->open.count; i++) {
        if (waits_for(&batches->open.items[i], worker)) {
            return true;
        }
    }
    return false;
}

void cz_batches_workers_lost(cz_context *context, cz_batches *batches, const cz_loss *loss)
{
    for (size_t i = batches->open.count; i-- > 0;) {
        cz_batch *batch = &batches->open.items[i];
        for (cz_node worker = loss->first; worker < loss->first + loss->count; worker++) {
            if (waits_for(batch, worker)) {
                clear_parts(batch);
                batch->strikes += loss->may_have_died;
            }
        }
        if (batch->strikes == CZ_MOST_STRIKES) {
            cz_error error;
            cz_error_set(
                &error, CZ_ERROR_FAILED, -1,
                "%d workers in turn were lost while they had this query, so it may be what kills them: %s",
                CZ_MOST_STRIKES, loss->reason);
            cz_sessions_refuse(&context->sessions, batch->call, &error);
            close_batch(batches, i);
        }
    }
}

void cz_batches_abandon(cz_batches *batches, uint64_t session)
{
    for (size_t i = batches->open.count; i-- > 0;) {
        if (batches->open.items[i].call.session == session) {
            close_batch(batches, i);
        }
    }
}

void cz_batches_free(cz_batches *batches)
{
    while (batches->open.count) {
        close_batch(batches, 0);
    }
    cz_array_free(&batches->open);
}
