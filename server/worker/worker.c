/* Routes notes and finished jobs to the worker's shares. */
#include "server/worker/worker.h"

#include "proto/validate.h"
#include "server/worker/autonomous/neighbours.h"
#include "server/worker/commands.h"
#include "server/worker/queries/distances.h"
#include "server/worker/queries/search.h"
#include "server/worker/queries/sweeps.h"

struct cz_worker {
    cz_node id;
    cz_outbox outbox;
    CZ_ARRAY(cz_share *) shares;
};

/* The slow part of a NewShapes, a Query or Sweeps. That of a Command does nothing but let other notes go
 * first. */
typedef struct note_job {
    cz_job job;
    cz_message *note;
    cz_distances distances;
    cz_message *impacts;
} note_job;

cz_worker *cz_worker_create(cz_node id, const cz_outbox *outbox)
{
    cz_worker *worker = cz_allocate(1, sizeof *worker);
    if (worker) {
        *worker = (cz_worker){.id = id, .outbox = *outbox};
    }
    return worker;
}

cz_share *cz_worker_share(const cz_worker *worker, uint64_t world)
{
    for (size_t i = 0; i < worker->shares.count; i++) {
        if (worker->shares.items[i]->world == world) {
            return worker->shares.items[i];
        }
    }
    return NULL;
}

/* NULL for a note that was on its way when its epoch ended. */
static cz_share *share_for(const cz_worker *worker, const cz_pb_note *note)
{
    cz_share *share = cz_worker_share(worker, note->world);
    return share && share->epoch == note->epoch ? share : NULL;
}

static void drop(cz_worker *worker, cz_share *share)
{
    for (size_t i = 0; i < worker->shares.count; i++) {
        if (worker->shares.items[i] == share) {
            cz_array_remove(&worker->shares, i);
        }
    }
    cz_share_free(share);
}

static bool tell_coordinator(cz_worker *worker, cz_message *note)
{
    return note && worker->outbox.send(worker->outbox.context, &(cz_node){CZ_COORDINATOR}, 1, note);
}

/* A share that failed half way is of no more use, and freeing it first leaves memory for the bad news. */
static void give_up(cz_worker *worker, const cz_pb_note *cause, const cz_error *error)
{
    drop(worker, share_for(worker, cause));
    cz_message *message = cause->has_batch
                              ? cz_batch_note_create(cause->batch, CZ_NOTE(FAILED))
                              : cz_note_create(cause->world, cause->epoch, cause->tick, CZ_NOTE(FAILED));
    if (message) {
        message->note->failed = cz_error_to_part(message, error);
    }
    if (!message || !message->note->failed || !tell_coordinator(worker, message)) {
        worker->outbox.log(worker->outbox.context, CZ_LOG_ERROR, error->message);
    }
    cz_message_release(message);
}

static bool run_job(cz_job *job)
{
    note_job *work = (note_job *)job;
    if (work->note->note->body_case == CZ_NOTE(QUERY)) {
        return cz_distances_work(&work->distances, work->note->note);
    }
    if (work->note->note->body_case == CZ_NOTE(SWEEP)) {
        return cz_sweeps_work(&work->impacts, work->note->note);
    }
    if (work->note->note->body_case == CZ_NOTE(SHAPES)) {
        cz_shapes_build(work->note);
    }
    return true;
}

static void destroy_job(cz_job *job)
{
    note_job *work = (note_job *)job;
    cz_message_release(work->note);
    cz_distances_free(&work->distances);
    cz_message_release(work->impacts);
    cz_free(work);
}

static cz_status start_job(cz_worker *worker, cz_message *note, cz_error *error)
{
    note_job *work = cz_allocate(1, sizeof *work);
    CZ_NEED(work);
    *work = (note_job){.job = {run_job, destroy_job, cz_shapes_are_slow(note->note)},
                       .note = cz_message_retain(note)};
    if (!worker->outbox.start(worker->outbox.context, &work->job)) {
        destroy_job(&work->job);
        return cz_fail_memory(error);
    }
    return CZ_OK;
}

static cz_status advance(cz_worker *worker, cz_share *share, cz_error *error)
{
    CZ_TRY(cz_commands_advance(share, error));
    cz_message *paused = cz_search_take_pause(share);
    return paused ? start_job(worker, paused, error) : CZ_OK;
}

static cz_status open_share(cz_worker *worker, cz_message *opening, cz_error *error)
{
    cz_share *before = cz_worker_share(worker, opening->note->world);
    if (before && before->epoch >= opening->note->epoch) {
        return CZ_OK;
    }
    cz_share *share = NULL;
    CZ_NEED(cz_array_reserve(&worker->shares, worker->shares.count + 1));
    CZ_TRY(cz_share_create(&worker->outbox, worker->id, opening, before, &share, error));
    drop(worker, before);
    worker->shares.items[worker->shares.count++] = share;
    cz_message *opened = cz_share_note(share, CZ_NOTE(OPENED));
    CZ_NEED(opened);
    opened->note->opened = CZ_PART(opened, nothing);
    return cz_share_send(share, CZ_COORDINATOR, opened, opened->note->opened, error);
}

static cz_status route(cz_worker *worker, cz_node from, cz_message *message, cz_error *error)
{
    const cz_pb_note *note = message->note;
    CZ_TRY(cz_validate_note(note, error));
    if ((from == CZ_COORDINATOR) == (note->body_case == CZ_NOTE(EXCHANGE))) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "a note came from the wrong kind of node");
    }
    cz_share *share = share_for(worker, note);
    switch (note->body_case) {
    case CZ_NOTE(OPEN):
        return open_share(worker, message, error);
    case CZ_NOTE(CLOSE):
        share = cz_worker_share(worker, note->world);
        drop(worker, share && share->epoch <= note->epoch ? share : NULL);
        return CZ_OK;
    case CZ_NOTE(QUERY):
    case CZ_NOTE(SWEEP):
    case CZ_NOTE(SHAPES):
        return start_job(worker, message, error);
    case CZ_NOTE(COMMAND):
        if (share) {
            CZ_NEED(cz_array_push(&share->commands, cz_message_retain(message)));
            return advance(worker, share, error);
        }
        return CZ_OK;
    case CZ_NOTE(EXCHANGE):
        if (share) {
            CZ_TRY(share->autonomy ? cz_neighbours_hear(share, from, message, error)
                                   : cz_exchange_keep(share, from, message, error));
            return advance(worker, share, error);
        }
        return CZ_OK;
    default:
        return cz_fail(error, CZ_ERROR_PROTOCOL, "a note for the coordinator came to a worker");
    }
}

void cz_worker_receive(cz_worker *worker, cz_node from, cz_message *note)
{
    cz_error error;
    if (route(worker, from, note, &error) != CZ_OK) {
        give_up(worker, note->note, &error);
    }
}

static cz_status take_result(cz_worker *worker, const note_job *work, cz_error *error)
{
    cz_pb_note_case body = work->note->note->body_case;
    if (body == CZ_NOTE(QUERY) || body == CZ_NOTE(SWEEP)) {
        CZ_NEED(tell_coordinator(worker, body == CZ_NOTE(QUERY) ? work->distances.answers : work->impacts));
        return CZ_OK;
    }
    cz_share *share = share_for(worker, work->note->note);
    if (!share) {
        return CZ_OK;
    }
    if (body == CZ_NOTE(COMMAND)) {
        CZ_TRY(cz_search_resume(share, error));
    } else {
        CZ_TRY(cz_shape_table_add(&share->shapes, work->note, error));
        CZ_NEED(cz_array_push(&share->built_revisions, work->note->note->shapes->revision));
    }
    return advance(worker, share, error);
}

void cz_worker_finish(cz_worker *worker, cz_job *job)
{
    cz_error error;
    const cz_pb_note *round = cz_monitor_job_note(job);
    cz_share *share = round ? share_for(worker, round) : NULL;
    cz_status status = !round  ? take_result(worker, (note_job *)job, &error)
                       : share ? cz_monitor_job_finish(share, job, &error)
                               : CZ_OK;
    if (status != CZ_OK) {
        give_up(worker, round ? round : ((note_job *)job)->note->note, &error);
    }
    job->destroy(job);
}

void cz_worker_free(cz_worker *worker)
{
    if (!worker) {
        return;
    }
    for (size_t i = 0; i < worker->shares.count; i++) {
        cz_share_free(worker->shares.items[i]);
    }
    cz_array_free(&worker->shares);
    cz_free(worker);
}
