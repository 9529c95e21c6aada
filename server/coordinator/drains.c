#include "server/coordinator/drains.h"

#include <inttypes.h>

cz_status cz_drains_take(cz_context *context, cz_drains *drains, cz_call call, cz_message *request,
                         cz_error *error)
{
    const cz_pb_drain *drain = request->request->drain;
    for (size_t i = 0; i < drain->n_workers; i++) {
        if (!cz_context_worker(context, drain->workers[i])) {
            return cz_fail_at(error, CZ_ERROR_NOT_FOUND, i, "there is no worker %" PRIu32, drain->workers[i]);
        }
    }
    CZ_NEED(cz_array_push(drains, (cz_open_drain){call, cz_message_retain(request)}));
    for (size_t i = 0; i < drain->n_workers; i++) {
        cz_worker_record *worker = cz_context_worker(context, drain->workers[i]);
        if (worker->draining == (bool)drain->undo) {
            cz_context_set_draining(context, worker, !drain->undo);
            cz_context_log(context, CZ_LOG_INFO, "worker %" PRIu32 " %s", worker->id,
                           drain->undo ? "takes work again" : "is being drained");
        }
    }
    return CZ_OK;
}

static cz_status check_progress(const cz_context *context, const cz_pb_drain *drain,
                                const cz_batches *batches, bool *done, cz_error *error)
{
    *done = true;
    for (size_t i = 0; !drain->undo && i < drain->n_workers; i++) {
        const cz_worker_record *worker = cz_context_worker(context, drain->workers[i]);
        if (!worker) {
            return cz_fail(error, CZ_ERROR_UNAVAILABLE,
                           "worker %" PRIu32 " was lost while it was being drained", drain->workers[i]);
        }
        if (!worker->draining) {
            return cz_fail(error, CZ_ERROR_CONFLICT, "the drain of worker %" PRIu32 " was undone",
                           worker->id);
        }
        *done &= worker->worlds == 0 && !cz_batches_wait_for(batches, worker->id);
    }
    return CZ_OK;
}

void cz_drains_advance(cz_context *context, cz_drains *drains, const cz_batches *batches)
{
    for (size_t i = drains->count; i-- > 0;) {
        cz_open_drain open = drains->items[i];
        cz_error error;
        bool done = false;
        if (check_progress(context, open.request->request->drain, batches, &done, &error) != CZ_OK) {
            cz_sessions_refuse(&context->sessions, open.call, &error);
        } else if (done) {
            cz_context_confirm(context, open.call);
        } else {
            continue;
        }
        cz_message_release(open.request);
        cz_array_remove(drains, i);
    }
}

void cz_drains_free(cz_drains *drains)
{
    for (size_t i = 0; i < drains->count; i++) {
        cz_message_release(drains->items[i].request);
    }
    cz_array_free(drains);
}
