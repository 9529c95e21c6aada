/* Before 1.6, nng takes a connection that is aborted during the handshake for the end of the listener
 * (upstream #1518). Later ones still shake hands but never reach the socket. So the watchdog dials its own
 * listener, and reopens it if that happens to the probe. Reopening drops every connection; clients and links
 * dial again, well within the time that a session outlives its connection. */
#include "proto/net/watchdog.h"

#if NNG_MAJOR_VERSION == 1 && NNG_MINOR_VERSION < 6

#include <nng/protocol/reqrep0/req.h>
#include <stdio.h>
#include <string.h>

#include "proto/net/monitor.h"
#include "server/base/memory.h"

/* Time is counted in steps of this thread, so a process that was paused or starved draws no conclusion. */
#define STEP_SECONDS 0.05

enum {
    STEPS_BETWEEN_PROBES = 8,
    STEPS_TO_BE_ACCEPTED = 12, /* nng itself pauses for two of them after a failed handshake */
    STEPS_TO_CONNECT = 40
};

struct cz_watchdog {
    cz_watchdog_def def;
    pthread_t thread;
    cz_monitor monitor;
    bool stopping;
    atomic_bool probe_connected;
};

/* False once the watchdog is stopping. */
static bool rest(cz_watchdog *watchdog, int steps)
{
    double until = cz_monitor_now() + steps * STEP_SECONDS;
    cz_monitor_enter(&watchdog->monitor);
    while (!watchdog->stopping && cz_monitor_wait_until(&watchdog->monitor, until)) {
    }
    bool running = !watchdog->stopping;
    cz_monitor_leave(&watchdog->monitor);
    return running;
}

static void on_probe_connected(nng_pipe pipe, nng_pipe_ev event, void *argument)
{
    (void)pipe;
    (void)event;
    ((cz_watchdog *)argument)->probe_connected = true;
}

static bool is_deaf(cz_watchdog *watchdog)
{
    cz_address own = watchdog->def.address;
    if (cz_address_is_wildcard(&own)) {
        snprintf(own.host, sizeof own.host, "%s", own.host[0] == ':' ? "::1" : "127.0.0.1");
    }
    cz_url url = cz_address_url(&own);
    uint64_t before = *watchdog->def.accepted;
    watchdog->probe_connected = false;
    int ignored_steps = 0;
    nng_socket probe = NNG_SOCKET_INITIALIZER;
    if (nng_req0_open(&probe) == 0 &&
        nng_pipe_notify(probe, NNG_PIPE_EV_ADD_POST, on_probe_connected, watchdog) == 0 &&
        nng_dial(probe, url.text, NULL, NNG_FLAG_NONBLOCK) == 0) {
        for (int step = 0; step < STEPS_TO_CONNECT && ignored_steps < STEPS_TO_BE_ACCEPTED &&
                           rest(watchdog, 1) && *watchdog->def.accepted == before;
             step++) {
            ignored_steps += watchdog->probe_connected;
        }
    }
    nng_close(probe);
    return ignored_steps == STEPS_TO_BE_ACCEPTED;
}

static void reopen(cz_watchdog *watchdog)
{
    cz_watchdog_def *def = &watchdog->def;
    cz_url url = cz_address_url(&def->address);
    def->warn(def->context,
              "an aborted connection stopped the listener (a fault of nng before 1.6); reopening it");
    nng_listener_close(def->endpoint);
    for (int step = 1; nng_listen(def->socket, url.text, &def->endpoint, 0) != 0 && rest(watchdog, 1);
         step++) {
        if (step == STEPS_TO_CONNECT) {
            def->warn(def->context, "the listener's address cannot be had again yet; still trying");
        }
    }
}

static void *watch(void *argument)
{
    cz_watchdog *watchdog = argument;
    while (rest(watchdog, STEPS_BETWEEN_PROBES)) {
        if (is_deaf(watchdog)) {
            reopen(watchdog);
        }
    }
    return NULL;
}

cz_status cz_watchdog_start(const cz_watchdog_def *def, cz_watchdog **watchdog, cz_error *error)
{
    cz_watchdog *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    made->def = *def;
    made->monitor = CZ_MONITOR;
    int refusal = pthread_create(&made->thread, NULL, watch, made);
    if (refusal) {
        cz_free(made);
        return cz_fail(error, CZ_ERROR_IO, "cannot start a thread: %s", strerror(refusal));
    }
    *watchdog = made;
    return CZ_OK;
}

void cz_watchdog_stop(cz_watchdog *watchdog)
{
    if (!watchdog) {
        return;
    }
    cz_monitor_enter(&watchdog->monitor);
    watchdog->stopping = true;
    cz_monitor_wake(&watchdog->monitor);
    cz_monitor_leave(&watchdog->monitor);
    pthread_join(watchdog->thread, NULL);
    cz_free(watchdog);
}

#else

cz_status cz_watchdog_start(const cz_watchdog_def *def, cz_watchdog **watchdog, cz_error *error)
{
    (void)def;
    (void)error;
    *watchdog = NULL;
    return CZ_OK;
}

void cz_watchdog_stop(cz_watchdog *watchdog)
{
    (void)watchdog;
}

#endif
