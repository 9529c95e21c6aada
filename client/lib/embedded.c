/* A service inside the client's process: a host, on a loop and a thread of its own. */
#include "client/lib/embedded.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "client/lib/calls.h"
#include "proto/limits.h"
#include "server/base/simd.h"

typedef struct lodging {
    cz_channel channel;
    cz_channel_listener listener;
    cz_resident resident;
    cz_host *host;
} lodging;

typedef struct embedded {
    lodging lodging;
    uv_loop_t loop;
    uv_async_t stop;
    uv_thread_t thread;
} embedded;

static void pass_answer(cz_resident *resident, uint64_t request_id, cz_message *reply, const cz_error *error)
{
    const cz_channel_listener *listener =
        &((lodging *)((char *)resident - offsetof(lodging, resident)))->listener;
    if (reply) {
        listener->replied(listener->context, request_id, reply);
    } else {
        listener->failed(listener->context, request_id, error);
    }
}

static cz_status send_request(cz_channel *channel, cz_message *request, cz_error *error)
{
    lodging *self = (lodging *)channel;
    return cz_host_request_for(self->host, &self->resident, request, error);
}

static void stop(uv_async_t *handle)
{
    embedded *self = handle->data;
    if (self->lodging.host) {
        cz_host_close(self->lodging.host);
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
    cz_host_def def = {.loop = &self->loop, .coordinator = true, .limits = &limits};
    CZ_TRY(cz_host_create(&def, &self->lodging.host, error));
    for (cz_node id = 1; id <= workers; id++) {
        CZ_TRY(cz_host_start_worker(self->lodging.host, id, error));
        CZ_TRY(cz_host_worker_joined(self->lodging.host, id, "", cz_simd_name(), error));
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
    self->lodging = (lodging){.channel = {.send = send_request, .close = close_channel},
                              .listener = *listener,
                              .resident = {.answered = pass_answer, .grant = &cz_full_grant}};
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
    *channel = &self->lodging.channel;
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

cz_host *cz_embedded_host(const cz_service *service)
{
    return ((const lodging *)service->channel)->host;
}

/* ---- A client of a host that is another's. */

typedef struct resident_def {
    cz_service_def def;
    cz_host *host;
    const cz_grant *grant;
} resident_def;

static void move_out(cz_channel *channel)
{
    lodging *self = (lodging *)channel;
    cz_host_depart(self->host, &self->resident);
    cz_free(self);
}

static cz_status move_in(const cz_service_def *def, const cz_channel_listener *listener, cz_channel **channel,
                         cz_error *error)
{
    const resident_def *given = (const resident_def *)def;
    lodging *self = cz_allocate(1, sizeof *self);
    CZ_NEED(self);
    *self = (lodging){.channel = {.send = send_request, .close = move_out},
                      .listener = *listener,
                      .resident = {.answered = pass_answer, .grant = given->grant},
                      .host = given->host};
    *channel = &self->channel;
    return CZ_OK;
}

cz_status cz_service_open_resident(cz_host *host, const cz_grant *grant, double timeout, cz_service **service,
                                   cz_error *error)
{
    resident_def def = {.def.timeout = timeout, .host = host, .grant = grant};
    return cz_service_open_over(&def.def, move_in, service, error);
}
