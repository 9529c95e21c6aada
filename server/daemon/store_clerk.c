#include "server/daemon/store_clerk.h"

#include "server/coordinator/lasting.h"
#include "server/daemon/log.h"

/* For clients to come back to their sessions. They redial several times a second, but a new address of the
 * service may take a while to reach them. */
#define RETURN_SECONDS 15.0

/* For the last replies to leave. A client that has stalled is not waited for any longer. */
#define LAST_REPLY_SECONDS 3.0

static void write_orders(void *context)
{
    cz_clerk *clerk = context;
    bool untidy = true;
    cz_monitor_enter(&clerk->monitor);
    while (!clerk->stopping) {
        cz_clerk_order *order = clerk->unwritten;
        if (!order && !untidy) {
            cz_monitor_wait(&clerk->monitor);
            continue;
        }
        cz_monitor_leave(&clerk->monitor);
        if (order) {
            cz_store_write(clerk->store, order->deposit, &order->failure);
            cz_monitor_enter(&clerk->monitor);
            clerk->unwritten = order->next;
            cz_monitor_leave(&clerk->monitor);
            uv_async_send(clerk->wake);
        }
        untidy = cz_store_tidy(clerk->store);
        cz_monitor_enter(&clerk->monitor);
    }
    cz_monitor_leave(&clerk->monitor);
}

static cz_status recall(void *coordinator, cz_record_key key, cz_message *record, cz_error *error)
{
    return cz_coordinator_recall(coordinator, key, record, error);
}

static cz_status resume(void *coordinator, cz_error *error)
{
    return cz_coordinator_resume(coordinator, cz_seconds_now(), RETURN_SECONDS, error);
}

cz_status cz_clerk_open(cz_clerk *clerk, const char *path, cz_host *host, uv_async_t *wake, cz_error *error)
{
    *clerk = (cz_clerk){.host = host, .wake = wake, .monitor = CZ_MONITOR};
    CZ_TRY(cz_store_open(&(cz_store_def){path, cz_host_coordinator(host), recall, resume}, &clerk->store,
                         error));
    cz_log(CZ_LOG_INFO, "keeping the worlds in %s", clerk->store->folder.path);
    return CZ_OK;
}

cz_status cz_clerk_start(cz_clerk *clerk, cz_error *error)
{
    int failure = uv_thread_create(&clerk->thread, write_orders, clerk);
    if (failure) {
        return cz_fail(error, CZ_ERROR_IO, "cannot start a thread: %s", uv_strerror(failure));
    }
    clerk->started = true;
    cz_host_wake(clerk->host);
    return CZ_OK;
}

bool cz_clerk_take(cz_clerk *clerk, const cz_deposit *deposit)
{
    cz_clerk_order *order = cz_allocate(1, sizeof *order);
    if (order) {
        order->deposit = deposit;
        cz_monitor_enter(&clerk->monitor);
        *(clerk->first ? &clerk->last->next : &clerk->first) = order;
        clerk->last = order;
        clerk->unwritten = clerk->unwritten ? clerk->unwritten : order;
        cz_monitor_wake(&clerk->monitor);
        cz_monitor_leave(&clerk->monitor);
    }
    return order;
}

static cz_clerk_order *take_written(cz_clerk *clerk)
{
    cz_monitor_enter(&clerk->monitor);
    cz_clerk_order *order = clerk->first == clerk->unwritten ? NULL : clerk->first;
    clerk->first = order ? order->next : clerk->first;
    cz_monitor_leave(&clerk->monitor);
    return order;
}

void cz_clerk_review(cz_clerk *clerk)
{
    for (cz_clerk_order *order; clerk->store && (order = take_written(clerk)); cz_free(order)) {
        bool failed = order->failure.code != CZ_OK;
        if (failed && !clerk->failing) {
            cz_log(CZ_LOG_ERROR, "%s", order->failure.message);
            clerk->failing = true;
        } else if (!failed && clerk->failing && cz_deposit_puts(order->deposit)) {
            cz_log(CZ_LOG_INFO, "the data directory can be written again");
            clerk->failing = false;
        }
        cz_host_wake(clerk->host);
        cz_coordinator_kept(cz_host_coordinator(clerk->host), failed ? &order->failure : NULL);
        cz_host_wake(clerk->host);
    }
}

bool cz_clerk_shut_down(cz_clerk *clerk, double seconds)
{
    if (!clerk->store || seconds == 0) {
        return false;
    }
    cz_log(CZ_LOG_INFO, "storing the worlds, for up to %g s; a second signal stops at once", seconds);
    clerk->deadline = cz_seconds_now() + seconds;
    cz_host_wake(clerk->host);
    cz_coordinator_shut_down(cz_host_coordinator(clerk->host));
    cz_host_wake(clerk->host);
    uv_async_send(clerk->wake);
    return true;
}

static void log_outcome(const cz_clerk *clerk)
{
    size_t unsealed = cz_coordinator_count_unsealed(cz_host_coordinator(clerk->host));
    if (unsealed == 0) {
        cz_log(CZ_LOG_INFO, "the worlds are stored");
        return;
    }
    cz_log(CZ_LOG_WARNING, "%s, so %zu world%s will go back to an earlier checkpoint; no edit is lost",
           !clerk->saved    ? "shutdown_timeout has passed"
           : clerk->failing ? "the data directory cannot be written"
                            : "no worker is left",
           unsealed, unsealed == 1 ? "" : "s");
}

bool cz_clerk_is_shut(cz_clerk *clerk, cz_listener *listener)
{
    if (clerk->deadline == 0) {
        return false;
    }
    double now = cz_seconds_now();
    if (!clerk->saved && cz_coordinator_is_shut(cz_host_coordinator(clerk->host))) {
        clerk->saved = true;
        clerk->deadline = CZ_MIN(clerk->deadline, now + LAST_REPLY_SECONDS);
    }
    if (now < clerk->deadline && !(clerk->saved && cz_listener_is_flushed(listener))) {
        return false;
    }
    log_outcome(clerk);
    clerk->deadline = 0;
    return true;
}

void cz_clerk_stop(cz_clerk *clerk)
{
    if (clerk->started) {
        cz_monitor_enter(&clerk->monitor);
        clerk->stopping = true;
        cz_monitor_wake(&clerk->monitor);
        cz_monitor_leave(&clerk->monitor);
        uv_thread_join(&clerk->thread);
    }
    cz_store_close(clerk->store);
    while (clerk->first) {
        cz_clerk_order *order = clerk->first;
        clerk->first = order->next;
        cz_free(order);
    }
    *clerk = (cz_clerk){0};
}
