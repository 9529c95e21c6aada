/* A worker process. It joins its coordinator, and joins afresh whenever that membership ends. */
#include "server/daemon/daemon.h"

#include <stdio.h>
#include <string.h>

#include "server/daemon/log.h"
#include "server/daemon/membership.h"
#include "server/daemon/metrics.h"
#include "server/daemon/runtime.h"

#define RETRY_SECONDS 0.5

/* A coordinator that has refused this many dials, in about half a second, is taken to be stopping too. */
#define LAST_ATTEMPTS 8

typedef struct process {
    const cz_config *config;
    cz_url coordinator;
    cz_runtime runtime;
    cz_mesh mesh;
    cz_membership membership;
    bool was_admitted;
    bool draining, leaving;
    double drain_deadline;
    double pause;     /* seconds until the next attempt to join */
    cz_error waiting; /* the cause that was last logged */
    cz_error failure; /* what ends the process */
} process;

static cz_status screen(void *context, cz_connection *connection, cz_span start, cz_error *error)
{
    process *self = context;
    if (cz_wire_starts_frame(start)) {
        return cz_mesh_screen(&self->mesh, connection, start, error);
    }
    bool discreet = self->runtime.guard.on;
    return cz_fail(error, CZ_ERROR_UNAVAILABLE, "this is a worker; clients connect to its coordinator%s%s",
                   discreet ? "" : ", ", discreet ? "" : self->coordinator.text);
}

static void on_received(void *context, cz_connection *connection, cz_call *call, cz_received wire)
{
    cz_mesh_receive(&((process *)context)->mesh, connection, call, wire);
}

static void on_closed(void *context, cz_connection *connection)
{
    (void)context;
    (void)connection;
}

static cz_status listen_at(process *self, const cz_address *address, cz_error *error)
{
    cz_listener_def def = {.address = *address,
                           .max_message_bytes = CZ_MAX_FRAME_BYTES,
                           .context = self,
                           .received = on_received,
                           .closed = on_closed,
                           .warn = cz_log_warning,
                           .screen = screen};
    return cz_runtime_listen(&self->runtime, &def, error);
}

static void log_waiting(process *self, const cz_error *cause)
{
    if (strcmp(cause->message, self->waiting.message) != 0) {
        cz_log(CZ_LOG_INFO, "waiting for the coordinator at %s: %s", self->coordinator.text, cause->message);
        self->waiting = *cause;
    }
}

/* Where this process is to the coordinator: on the interface that reaches it, or beside its socket file. */
static cz_status find_near_side(const cz_address *coordinator, cz_address *near, cz_error *error)
{
    if (!coordinator->ipc) {
        return cz_address_towards(coordinator, near, error);
    }
    /* Not the process id, which containers that share a folder have in common. */
    uint32_t suffix = 0;
    uv_random(NULL, NULL, &suffix, sizeof suffix, 0, NULL);
    *near = (cz_address){.ipc = true};
    snprintf(near->host, sizeof near->host, "%.200s.%08x", coordinator->host, suffix);
    return CZ_OK;
}

static cz_address choose_advertised(const process *self, const cz_address *near)
{
    const cz_address *bound = cz_listener_address(self->runtime.listener);
    cz_address address = self->config->advertise.host[0] ? self->config->advertise : *bound;
    if (cz_address_is_wildcard(&address)) {
        address = near->ipc ? (cz_address){.host = "127.0.0.1"} : *near;
    }
    address.port = address.port ? address.port : bound->port;
    return address;
}

static cz_status try_to_join(process *self, cz_error *error)
{
    const cz_config *config = self->config;
    cz_address near;
    cz_error cause;
    if (find_near_side(&config->join, &near, &cause) != CZ_OK) {
        log_waiting(self, &cause);
        self->pause = RETRY_SECONDS;
        return CZ_OK;
    }
    if (!self->runtime.listener) {
        CZ_TRY(listen_at(self, &near, error));
    }
    cz_membership_def def = {
        &self->mesh,     &self->runtime.loop,      config->join,        choose_advertised(self, &near),
        config->workers, config->watchdog_timeout, &self->runtime.guard};
    return cz_membership_begin(&self->membership, &def, error);
}

/* A first join that is refused is a mistake in the set-up. Later ones may be a passing fault of the network.
 */
static cz_status review_membership(process *self, double elapsed, cz_error *error)
{
    cz_membership *membership = &self->membership;
    cz_mesh_review(&self->mesh, elapsed);
    self->was_admitted |= membership->admitted;
    cz_error end;
    if (cz_membership_review(membership, &end) == CZ_OK) {
        const cz_link_health *health = &membership->coordinator->health;
        if (health->reached) {
            self->waiting.message[0] = '\0';
        } else if (health->failed_attempts > 0) {
            log_waiting(self, &health->fault);
        }
        return CZ_OK;
    }
    const char *what = membership->admitted ? "lost its place at" : "cannot join";
    cz_membership_end(membership, end.message);
    if (!self->was_admitted && end.code != CZ_ERROR_NOT_FOUND) {
        return cz_fail(error, CZ_ERROR_UNAVAILABLE, "cannot join %s: %s", self->coordinator.text,
                       end.message);
    }
    cz_log(CZ_LOG_WARNING, "%s %s: %s; will join afresh", what, self->coordinator.text, end.message);
    self->pause = RETRY_SECONDS;
    return CZ_OK;
}

static bool linger(void *context)
{
    process *self = context;
    double seconds = self->config->drain_timeout;
    self->draining =
        self->membership.coordinator && self->membership.coordinator->health.reached && seconds > 0;
    if (self->draining) {
        cz_log(CZ_LOG_INFO, "draining for up to %g s; a second signal leaves at once", seconds);
        self->drain_deadline = cz_seconds_now() + seconds;
        cz_membership_drain(&self->membership);
    }
    return self->draining;
}

/* True when it is time to leave. */
static bool review_drain(process *self, double elapsed)
{
    cz_membership *membership = &self->membership;
    cz_mesh_review(&self->mesh, elapsed);
    if (membership->drained) {
        return true;
    }
    cz_error end;
    const char *cause = NULL;
    if (cz_membership_review(membership, &end) != CZ_OK) {
        cause = end.message;
    } else if (membership->coordinator->health.failed_attempts >= LAST_ATTEMPTS) {
        cause = "the coordinator has gone";
    } else if (cz_seconds_now() > self->drain_deadline) {
        cause = "drain_timeout has passed";
    }
    if (cause) {
        cz_log(CZ_LOG_WARNING, "leaving without being drained: %s", cause);
    }
    return cause;
}

static void review(void *context, double elapsed)
{
    process *self = context;
    if (self->failure.code != CZ_OK || self->leaving) {
        return;
    }
    self->pause -= elapsed;
    if (self->draining) {
        self->leaving = review_drain(self, elapsed);
    } else if (self->membership.coordinator) {
        review_membership(self, elapsed, &self->failure);
    } else if (self->pause <= 0) {
        try_to_join(self, &self->failure);
    }
    if (self->failure.code != CZ_OK || self->leaving) {
        uv_stop(&self->runtime.loop);
    }
}

static void answer_health(void *context, cz_http_call *call)
{
    process *self = context;
    const cz_peer *coordinator = self->membership.coordinator;
    if (self->membership.admitted && coordinator->state == CZ_PEER_FINE) {
        cz_http_reply_line(call, CZ_HTTP_OK, "ok");
    } else if (!cz_guard_identify(&self->runtime.guard, call)) {
        cz_http_reply_line(call, CZ_HTTP_UNAVAILABLE, "unavailable");
    } else if (!self->membership.admitted) {
        cz_http_reply_line(call, CZ_HTTP_UNAVAILABLE, "waiting to join %s%s%s", self->coordinator.text,
                           self->waiting.message[0] ? ": " : "", self->waiting.message);
    } else {
        cz_http_reply_line(call, CZ_HTTP_UNAVAILABLE, "cannot reach the coordinator at %s: %s",
                           self->coordinator.text, coordinator->health.fault.message);
    }
}

static void answer_metrics(void *context, cz_http_call *call)
{
    process *self = context;
    if (cz_guard_demand(&self->runtime.guard, call)) {
        cz_metrics_of_worker_process(call, self->membership.admitted);
    }
}

static const cz_http_route routes[] = {
    {"/healthz", answer_health},
    {"/metrics", answer_metrics},
};

static cz_status start(process *self, cz_error *error)
{
    const cz_config *config = self->config;
    CZ_TRY(cz_runtime_serve_http(&self->runtime, &config->http,
                                 (cz_http_site){routes, CZ_COUNT_OF(routes), self}, (cz_http_site){0},
                                 error));
    return config->listen.host[0] ? listen_at(self, &config->listen, error) : CZ_OK;
}

cz_status cz_daemon_work(const cz_config *config, cz_error *error)
{
    cz_log_set_level(config->log_level);
    process self = {
        .config = config,
        .coordinator = cz_address_url(&config->join),
        .runtime = {.context = &self, .review = review, .linger = linger},
    };
    CZ_TRY(cz_runtime_open(&self.runtime, config, error));
    cz_mesh_def mesh = {
        .wake = &self.runtime.wake, .context = &self.membership, .notice = cz_membership_notice};
    cz_mesh_init(&self.mesh, &mesh, config->failure_timeout);

    if (start(&self, &self.failure) == CZ_OK) {
        cz_runtime_run(&self.runtime);
    }

    cz_membership_end(&self.membership, "its process was stopped");
    cz_listener_close(self.runtime.listener);
    cz_runtime_close(&self.runtime);
    return self.failure.code == CZ_OK ? CZ_OK : cz_fail(error, self.failure.code, "%s", self.failure.message);
}
