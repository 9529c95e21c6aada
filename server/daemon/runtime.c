#include "server/daemon/runtime.h"

#include <sys/resource.h>

#include "server/base/blocks.h"
#include "server/daemon/log.h"
#include "server/daemon/metrics.h"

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

cz_status cz_runtime_open(cz_runtime *runtime, cz_error *error)
{
    static const int numbers[] = {SIGINT, SIGTERM};
    cz_metrics_note_start();
    allow_all_descriptors();
    int failure = uv_loop_init(&runtime->loop);
    if (failure) {
        return cz_fail(error, CZ_ERROR_IO, "cannot start the event loop: %s", uv_strerror(failure));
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
    return CZ_OK;
}

cz_status cz_runtime_listen(cz_runtime *runtime, const cz_listener_def *def, cz_error *error)
{
    CZ_TRY(cz_listener_open(def, &runtime->listener, error));
    const cz_address *bound = cz_listener_address(runtime->listener);
    cz_url url = cz_address_url(bound);
    if (!cz_address_is_local(bound)) {
        cz_log(CZ_LOG_WARNING,
               "there is no authentication or encryption: anyone who can reach %s has full control",
               url.text);
    }
    cz_log(CZ_LOG_INFO, "listening on %s", url.text);
    return CZ_OK;
}

cz_status cz_runtime_serve_http(cz_runtime *runtime, const cz_address *address, const cz_http_route *routes,
                                size_t route_count, cz_error *error)
{
    if (!address->host[0]) {
        return CZ_OK;
    }
    cz_http_def def = {&runtime->loop,
                       *address,
                       routes,
                       route_count,
                       runtime->context,
                       CZ_HTTP_ANSWER_SECONDS,
                       {.strangers = 512, .stranger_seconds = 10},
                       NULL};
    CZ_TRY(cz_http_open(&def, &runtime->http, error));
    cz_url url = cz_address_http_url(cz_http_address(runtime->http));
    if (!cz_address_is_local(cz_http_address(runtime->http))) {
        cz_log(CZ_LOG_WARNING, "anyone who can reach %s can read the metrics", url.text);
    }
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
    for (size_t i = 0; i < CZ_COUNT_OF(runtime->signals); i++) {
        uv_close((uv_handle_t *)&runtime->signals[i], NULL);
    }
    uv_run(&runtime->loop, UV_RUN_DEFAULT);
    uv_loop_close(&runtime->loop);
}
