#include "server/daemon/runtime.h"

#include <malloc.h>
#include <sys/resource.h>

#include "server/base/blocks.h"
#include "server/daemon/log.h"
#include "server/daemon/metrics.h"

enum {
    /* So the strangers on two ports leave half of the process's descriptors. */
    DESCRIPTORS_PER_STRANGER = 4,
    /* Left to itself, the C library raises this to 32 MB and keeps what is freed below it. The blocks that
     * are worth keeping are kept by blocks.c. */
    LEAST_MAPPED_BYTES = 128 * 1024
};

static void on_wake(uv_async_t *wake)
{
    cz_runtime *runtime = wake->data;
    runtime->review(runtime->context, 0);
}

static void on_timer(uv_timer_t *timer)
{
    cz_runtime *runtime = timer->data;
    cz_blocks_trim(CZ_BLOCK_KEEP_SECONDS);
    runtime->review(runtime->context, CZ_TICK_SECONDS);
}

static void on_signal(uv_signal_t *handle, int number)
{
    cz_log(CZ_LOG_INFO, "stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    cz_runtime *runtime = handle->data;
    bool first = !runtime->signalled;
    runtime->signalled = true;
    if (!first || !runtime->linger || !runtime->linger(runtime->context)) {
        uv_stop(handle->loop);
    }
}

static void on_hangup(uv_signal_t *handle, int number)
{
    (void)number;
    cz_runtime *runtime = handle->data;
    cz_guard_reload(&runtime->guard, runtime->listener);
    if (runtime->reloaded) {
        runtime->reloaded(runtime->context);
    }
}

/* Each client takes a descriptor, and the usual soft limit of 1,024 is only there for programs that use
 * select. */
static void allow_all_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static cz_door_limits limits_of(const cz_runtime *runtime)
{
    cz_door_limits limits = runtime->guard.config->access.limits;
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        limits.strangers = CZ_MIN(limits.strangers, descriptors.rlim_cur / DESCRIPTORS_PER_STRANGER + 1);
    }
    return limits;
}

cz_status cz_runtime_open(cz_runtime *runtime, const cz_config *config, cz_error *error)
{
    static const int numbers[] = {SIGINT, SIGTERM};
    cz_metrics_note_start();
    allow_all_descriptors();
    mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED_BYTES);
    cz_status status = cz_guard_open(&runtime->guard, config, error);
    int failure = status == CZ_OK ? uv_loop_init(&runtime->loop) : 0;
    if (status != CZ_OK || failure) {
        cz_guard_close(&runtime->guard);
        return status != CZ_OK
                   ? status
                   : cz_fail(error, CZ_ERROR_IO, "cannot start the event loop: %s", uv_strerror(failure));
    }
    /* These cannot fail: the loop has made the descriptors that they share. */
    uv_async_init(&runtime->loop, &runtime->wake, on_wake);
    uv_timer_init(&runtime->loop, &runtime->timer);
    runtime->wake.data = runtime->timer.data = runtime;
    uv_timer_start(&runtime->timer, on_timer, 0, (uint64_t)(1e3 * CZ_TICK_SECONDS));
    for (size_t i = 0; i < CZ_COUNT_OF(numbers); i++) {
        uv_signal_init(&runtime->loop, &runtime->signals[i]);
        runtime->signals[i].data = runtime;
        (runtime->linger ? uv_signal_start : uv_signal_start_oneshot)(&runtime->signals[i], on_signal,
                                                                      numbers[i]);
    }
    uv_signal_init(&runtime->loop, &runtime->hangup);
    runtime->hangup.data = runtime;
    uv_signal_start(&runtime->hangup, on_hangup, SIGHUP);
    return CZ_OK;
}

static void warn_if_exposed(const cz_runtime *runtime, const cz_address *bound, const char *url,
                            const char *power)
{
    if (cz_address_is_local(bound)) {
        return;
    }
    if (!runtime->guard.on) {
        cz_log(CZ_LOG_WARNING, "there is no authentication: anyone who can reach %s %s", url, power);
    } else if (!bound->tls) {
        cz_log(CZ_LOG_WARNING, "%s has no TLS: anyone on the way can read what it carries, tokens included",
               url);
    }
}

cz_status cz_runtime_listen(cz_runtime *runtime, const cz_listener_def *def, cz_error *error)
{
    CZ_TRY(cz_guard_allow(&runtime->guard, &def->address, false, error));
    cz_listener_def guarded = *def;
    guarded.tls = runtime->guard.tls;
    guarded.limits = limits_of(runtime);
    CZ_TRY(cz_listener_open(&guarded, &runtime->listener, error));
    const cz_address *bound = cz_listener_address(runtime->listener);
    cz_url url = cz_address_url(bound);
    warn_if_exposed(runtime, bound, url.text,
                    runtime->guard.config->role == CZ_ROLE_SERVE ? "has full control"
                                                                 : "and its coordinator has full control");
    cz_log(CZ_LOG_INFO, "listening on %s", url.text);
    return CZ_OK;
}

cz_status cz_runtime_serve_http(cz_runtime *runtime, const cz_address *address, cz_http_site own,
                                cz_http_site viewer, cz_error *error)
{
    if (!address->host[0]) {
        return CZ_OK;
    }
    cz_http_def def = {.loop = &runtime->loop,
                       .address = *address,
                       .sites = {own, viewer},
                       .answer_seconds = CZ_HTTP_ANSWER_SECONDS,
                       .limits = limits_of(runtime),
                       .tls = runtime->guard.tls};
    def.limits.stranger_seconds += CZ_HTTP_ANSWER_SECONDS;
    CZ_TRY(cz_http_open(&def, &runtime->http, error));
    cz_url url = cz_address_http_url(cz_http_address(runtime->http));
    warn_if_exposed(runtime, cz_http_address(runtime->http), url.text,
                    viewer.routes ? "can see and move every world" : "can read the metrics");
    cz_log(CZ_LOG_INFO, "serving %s", url.text);
    return CZ_OK;
}

void cz_runtime_run(cz_runtime *runtime)
{
    uv_run(&runtime->loop, UV_RUN_DEFAULT);
    /* From here on a signal kills, in case the end hangs. */
    for (size_t i = 0; i < CZ_COUNT_OF(runtime->signals); i++) {
        uv_signal_stop(&runtime->signals[i]);
    }
}

void cz_runtime_close(cz_runtime *runtime)
{
    cz_http_close(runtime->http);
    uv_close((uv_handle_t *)&runtime->wake, NULL);
    uv_close((uv_handle_t *)&runtime->timer, NULL);
    uv_close((uv_handle_t *)&runtime->hangup, NULL);
    for (size_t i = 0; i < CZ_COUNT_OF(runtime->signals); i++) {
        uv_close((uv_handle_t *)&runtime->signals[i], NULL);
    }
    uv_run(&runtime->loop, UV_RUN_DEFAULT);
    uv_loop_close(&runtime->loop);
    cz_guard_close(&runtime->guard);
}
