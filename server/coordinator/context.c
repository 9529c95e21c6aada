#include "server/coordinator/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "proto/limits.h"

cz_status cz_context_add_worker(cz_context *context, cz_node id, const char *address, const char *simd,
                                bool local, cz_error *error)
{
    if (context->workers.count >= CZ_MAX_WORKERS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "the service has its limit of %d workers", CZ_MAX_WORKERS);
    }
    cz_worker_record worker = {
        .id = id, .address = cz_copy_text(address), .simd = cz_copy_text(simd), .local = local};
    if (!worker.address || !worker.simd || !cz_array_push(&context->workers, worker)) {
        cz_free(worker.address);
        cz_free(worker.simd);
        return cz_fail_memory(error);
    }
    context->available++;
    context->roster++;
    return CZ_OK;
}

cz_worker_record *cz_context_worker(const cz_context *context, cz_node id)
{
    for (size_t i = 0; i < context->workers.count; i++) {
        if (context->workers.items[i].id == id) {
            return &context->workers.items[i];
        }
    }
    return NULL;
}

void cz_context_set_draining(cz_context *context, cz_worker_record *worker, bool draining)
{
    context->available += (size_t)worker->draining - (size_t)draining;
    context->roster += worker->draining && !draining;
    worker->draining = draining;
}

void cz_context_remove_worker(cz_context *context, cz_node id)
{
    cz_worker_record *worker = cz_context_worker(context, id);
    if (worker) {
        context->available -= !worker->draining;
        cz_free(worker->address);
        cz_free(worker->simd);
        size_t after = --context->workers.count - (size_t)(worker - context->workers.items);
        memmove(worker, worker + 1, after * sizeof *worker);
    }
}

cz_status cz_context_send(cz_context *context, const cz_node *to, size_t count, cz_message *note,
                          bool written, cz_error *error)
{
    bool sent = written && (count == 0 || context->outbox.send(context->outbox.context, to, count, note));
    cz_message_release(note);
    return sent ? CZ_OK : cz_fail_memory(error);
}

cz_message *cz_reply_create(cz_pb_reply_case body)
{
    cz_message *message = cz_message_create(cz_pb_reply_type);
    if (message) {
        message->reply->body_case = body;
    }
    return message;
}

cz_status cz_context_reply(cz_context *context, cz_call call, cz_message *reply, bool written,
                           cz_error *error)
{
    if (!written) {
        cz_message_release(reply);
        return cz_fail_memory(error);
    }
    cz_sessions_answer(&context->sessions, call, reply);
    return CZ_OK;
}

void cz_context_confirm(cz_context *context, cz_call call)
{
    cz_sessions_answer(&context->sessions, call, cz_message_create(cz_pb_reply_type));
}

void cz_context_log(cz_context *context, cz_log_level level, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    context->outbox.log(context->outbox.context, level, text);
}

void cz_context_free(cz_context *context)
{
    while (context->workers.count) {
        cz_context_remove_worker(context, context->workers.items[0].id);
    }
    cz_array_free(&context->workers);
    cz_sessions_free(&context->sessions);
    cz_deposits_free(&context->deposits);
}
