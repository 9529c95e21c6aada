/* A service inside the client's process: a host, on a loop and a thread of its own. */
#include "client/lib/channel.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "proto/limits.h"
#include "server/base/simd.h"
#include "server/host/host.h"

enum {
    THE_CONNECTION = 1
};

typedef struct embedded {
    cz_channel channel;
    cz_channel_listener listener;
    uv_loop_t loop;
    uv_async_t stop;
    uv_thread_t thread;
    cz_host *host;
} embedded;

static void reply(void *context, uint64_t ticket, cz_message *message)
{
    embedded *self = context;
    cz_error error;
    if (message) {
        self->listener.replied(self->listener.context, ticket, message);
    } else {
        cz_error_set(&error, CZ_ERROR_MEMORY, -1, "out of memory");
        self->listener.failed(self->listener.context, ticket, &error);
    }
}

static cz_status send_request(cz_channel *channel, cz_message *request, cz_error *error)
{
    CZ_NEED(cz_host_request(((embedded *)channel)->host, THE_CONNECTION, request->request->id, request));
    return CZ_OK;
}

static void stop(uv_async_t *handle)
{
    embedded *self = handle->data;
    if (self->host) {
        cz_host_close(self->host);
    }
    uv_close((uv_handle_t *)handle, NULL);
}

static void run(void *context)
{
    embedded *self = context;
    uv_run(&self->loop, UV_RUN_DEFAULT);
}

static void close_channel(cz_channel *channel)
{
    embedded *self = (embedded *)channel;
    uv_async_send(&self->stop);
    uv_thread_join(&self->thread);
    uv_loop_close(&self->loop);
    cz_free(self);
}

static cz_status failed_to_start(int failure, cz_error *error)
{
    return cz_fail(error, CZ_ERROR_IO, "cannot start the service: %s", uv_strerror(failure));
}

static cz_status start_threads(embedded *self, uint32_t workers, cz_error *error)
{
    cz_limits limits;
    CZ_TRY(cz_limits_from_environment(&limits, error));
    cz_host_def def = {
        .loop = &self->loop, .coordinator = true, .limits = &limits, .context = self, .reply = reply};
    CZ_TRY(cz_host_create(&def, &self->host, error));
    for (cz_node id = 1; id <= workers; id++) {
        CZ_TRY(cz_host_start_worker(self->host, id, error));
        CZ_TRY(cz_host_worker_joined(self->host, id, "", cz_simd_name(), error));
    }
    int failure = uv_thread_create(&self->thread, run, self);
    return failure ? failed_to_start(failure, error) : CZ_OK;
}

static cz_status start(embedded *self, uint32_t workers, cz_error *error)
{
    int failure = uv_async_init(&self->loop, &self->stop, stop);
    if (failure) {
        return failed_to_start(failure, error);
    }
    self->stop.data = self;
    /* New threads inherit the mask, and the program's signals are for its own threads. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    cz_status status = start_threads(self, workers, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (status != CZ_OK) {
        stop(&self->stop);
        run(self);
    }
    return status;
}

static cz_status open_channel(uint32_t workers, const cz_channel_listener *listener, cz_channel **channel,
                              cz_error *error)
{
    if (workers > CZ_MAX_WORKERS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "%u workers; the limit is %d", workers, CZ_MAX_WORKERS);
    }
    embedded *self = cz_allocate(1, sizeof *self);
    CZ_NEED(self);
    self->channel = (cz_channel){.send = send_request, .close = close_channel};
    self->listener = *listener;
    int failure = uv_loop_init(&self->loop);
    if (failure) {
        cz_free(self);
        return failed_to_start(failure, error);
    }
    cz_status status =
        start(self, workers ? workers : CZ_MIN(uv_available_parallelism(), CZ_MAX_WORKERS), error);
    if (status != CZ_OK) {
        uv_loop_close(&self->loop);
        cz_free(self);
        return status;
    }
    *channel = &self->channel;
    return CZ_OK;
}

/* libuv aborts on closing a descriptor below 3, and would be given one by a program that has closed a
 * standard stream. So those numbers are kept busy while the loop takes its own. */
cz_status cz_embedded_open(uint32_t workers, const cz_channel_listener *listener, cz_channel **channel,
                           cz_error *error)
{
    int placeholders[STDERR_FILENO + 1];
    for (size_t i = 0; i < CZ_COUNT_OF(placeholders); i++) {
        placeholders[i] = open("/dev/null", O_RDONLY | O_CLOEXEC);
    }
    cz_status status = open_channel(workers, listener, channel, error);
    for (size_t i = 0; i < CZ_COUNT_OF(placeholders); i++) {
        if (placeholders[i] >= 0) {
            close(placeholders[i]);
        }
    }
    return status;
}
