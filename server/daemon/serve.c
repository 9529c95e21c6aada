/* The coordinator's process. Clients' requests and the workers' links arrive on one listener. */
#include "server/daemon/daemon.h"

#include <inttypes.h>

#include "server/base/simd.h"
#include "server/daemon/admissions.h"
#include "server/daemon/log.h"
#include "server/daemon/metrics.h"
#include "server/daemon/runtime.h"
#include "server/daemon/store_clerk.h"

/* What the annex's clients get to leave in, before the worlds are stored with them. */
#define PARTING_SECONDS 2.0

typedef struct server {
    const cz_config *config;
    const cz_annex *annex;
    cz_runtime runtime;
    cz_host *host;
    cz_mesh mesh;
    cz_admissions admissions;
    cz_insider insider;
    cz_tally tally;
    cz_clerk clerk;
    double parting_deadline; /* 0 unless it is waiting for them */
} server;

static cz_status take_request(server *self, cz_connection *connection, cz_call *call, cz_received wire,
                              cz_error *error)
{
    /* The listener's own limit leaves room for a link's pieces, so it may be the higher one. */
    if (wire.size > self->config->limits.max_message_bytes) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "a request of %zu bytes is past the limit of %" PRIu64 CZ_LIMIT_KEY(max_message_bytes),
                       wire.size, self->config->limits.max_message_bytes);
    }
    cz_message *request = NULL;
    CZ_TRY(cz_received_unpack_within(wire, cz_pb_request_type, self->config->limits.max_decoded_bytes,
                                     &request, error));
    connection->client = true;
    cz_tally_request(&self->tally, request->request);
    const cz_grant *grant = NULL;
    cz_status status = cz_guard_strip(connection, request->request, &grant, error);
    if (status == CZ_OK && !cz_host_request_as(self->host, grant, connection->id, (uintptr_t)call, request)) {
        status = cz_fail_memory(error);
    }
    cz_message_release(request);
    return status;
}

static cz_status screen(void *context, cz_connection *connection, cz_span start, cz_error *error)
{
    server *self = context;
    cz_status status = cz_guard_screen(&self->runtime.guard, connection, start, error);
    if (status != CZ_OK) {
        cz_tally_error(&self->tally, status);
    }
    return status;
}

static void on_received(void *context, cz_connection *connection, cz_call *call, cz_received wire)
{
    server *self = context;
    cz_error error;
    bool allowed = cz_guard_check(connection, (cz_span){wire.bytes, wire.size}, &error) == CZ_OK;
    if (allowed && cz_wire_is_frame(wire)) {
        cz_mesh_receive(&self->mesh, connection, call, wire);
    } else if (!allowed || take_request(self, connection, call, wire, &error) != CZ_OK) {
        cz_log(CZ_LOG_DEBUG, "refused a message: %s", error.message);
        cz_tally_error(&self->tally, error.code);
        cz_call_reply(call, cz_wire_pack_error(0, &error));
    }
}

static void on_closed(void *context, cz_connection *connection)
{
    server *self = context;
    if (connection->client && !cz_host_disconnected(self->host, connection->id)) {
        cz_log(CZ_LOG_ERROR, "out of memory: the session of a client that has gone stays open");
    }
}

static void on_reply(void *context, uint64_t ticket, cz_message *reply)
{
    server *self = context;
    if (cz_insider_hear(&self->insider, ticket, reply)) {
        return;
    }
    if (!reply || reply->reply->body_case == CZ_REPLY(ERROR)) {
        cz_tally_error(&self->tally, reply ? (cz_status)reply->reply->error->code : CZ_ERROR_MEMORY);
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): take_request made the ticket from the call. */
    cz_call_reply((cz_call *)(uintptr_t)ticket, reply ? cz_pack(reply) : NULL);
}

static void on_forward(void *context, cz_node from, const cz_node *to, size_t count, cz_message *note)
{
    cz_mesh_forward(&((server *)context)->mesh, &(cz_route){from, to, count}, note);
}

static bool on_keep(void *context, const cz_deposit *deposit)
{
    return cz_clerk_take(&((server *)context)->clerk, deposit);
}

static void review(void *context, double elapsed)
{
    server *self = context;
    cz_mesh_review(&self->mesh, elapsed);
    cz_admissions_review(&self->admissions);
    cz_clerk_review(&self->clerk);
    if (self->parting_deadline &&
        (self->annex->dismiss(self->annex->context) || cz_seconds_now() > self->parting_deadline)) {
        self->parting_deadline = 0;
        if (!cz_clerk_shut_down(&self->clerk, self->config->shutdown_timeout)) {
            uv_stop(&self->runtime.loop);
        }
    }
    if (cz_clerk_is_shut(&self->clerk, self->runtime.listener)) {
        uv_stop(&self->runtime.loop);
    }
}

static bool linger(void *context)
{
    server *self = context;
    if (self->clerk.store && !self->annex->dismiss(self->annex->context)) {
        self->parting_deadline = cz_seconds_now() + PARTING_SECONDS;
        return true;
    }
    return cz_clerk_shut_down(&self->clerk, self->config->shutdown_timeout);
}

static void reloaded(void *context)
{
    cz_admissions_publish(&((server *)context)->admissions);
}

/* A refusal is an answer too. */
static void finish_health(void *context, void *call, const cz_pb_reply *reply, const cz_error *error)
{
    (void)context;
    if (reply || error->code != CZ_ERROR_MEMORY) {
        cz_http_reply_line(call, CZ_HTTP_OK, "ok");
    } else {
        cz_http_reply_line(call, CZ_HTTP_UNAVAILABLE, "%s", error->message);
    }
}

static void answer_health(void *context, cz_http_call *call)
{
    server *self = context;
    cz_insider_ask(&self->insider, cz_insider_request(CZ_REQUEST(PING)), finish_health, self, call);
}

static void finish_metrics(void *context, void *call, const cz_pb_reply *reply, const cz_error *error)
{
    if (reply) {
        cz_metrics_of_service(call, reply->overview, &((server *)context)->tally);
    } else {
        cz_http_reply_line(call, CZ_HTTP_UNAVAILABLE, "%s", error->message);
    }
}

static void answer_metrics(void *context, cz_http_call *call)
{
    server *self = context;
    const cz_grant *grant = cz_guard_demand(&self->runtime.guard, call);
    if (grant) {
        cz_insider_ask_for(&self->insider, grant, cz_insider_request(CZ_REQUEST(STATUS)), finish_metrics,
                           self, call);
    }
}

static const cz_http_route routes[] = {
    {"/healthz", answer_health},
    {"/metrics", answer_metrics},
};

static cz_status start(server *self, cz_error *error)
{
    const cz_config *config = self->config;
    const char *data = cz_setting_text(&config->data);
    cz_host_def host = {
        .loop = &self->runtime.loop,
        .coordinator = true,
        .limits = &config->limits,
        .watchdog = {config->watchdog_timeout, cz_log_and_exit},
        .context = self,
        .forward = on_forward,
        .reply = on_reply,
        .keep = data ? on_keep : NULL,
        .log = cz_log_text,
    };
    CZ_TRY(cz_host_create(&host, &self->host, error));
    if (data) {
        CZ_TRY(cz_clerk_open(&self->clerk, data, self->host, &self->runtime.wake, error));
    }
    self->insider.host = self->host;
    cz_mesh_begin(&self->mesh, CZ_COORDINATOR_KEY, self->host);
    cz_http_site viewer = {0};
    CZ_TRY(self->annex->open(self->annex->context, self->host, &self->runtime.guard, &viewer, error));
    CZ_TRY(cz_runtime_serve_http(&self->runtime, &config->http,
                                 (cz_http_site){routes, CZ_COUNT_OF(routes), self}, viewer, error));
    cz_listener_def listener = {
        .address = config->listen,
        .max_message_bytes = CZ_MAX(config->limits.max_message_bytes, CZ_MAX_FRAME_BYTES),
        .context = self,
        .received = on_received,
        .closed = on_closed,
        .warn = cz_log_warning,
        .screen = self->runtime.guard.on ? screen : NULL,
    };
    CZ_TRY(cz_runtime_listen(&self->runtime, &listener, error));
    cz_url url = cz_address_url(cz_listener_address(self->runtime.listener));
    for (cz_node id = 1; id <= config->workers; id++) {
        CZ_TRY(cz_host_start_worker(self->host, id, error));
        CZ_TRY(cz_host_worker_joined(self->host, id, url.text, cz_simd_name(), error));
    }
    if (config->workers == 0) {
        cz_log(CZ_LOG_INFO, "waiting for workers to join");
    }
    return data ? cz_clerk_start(&self->clerk, error) : CZ_OK;
}

cz_status cz_daemon_serve(const cz_config *config, const cz_annex *annex, cz_error *error)
{
    cz_log_set_level(config->log_level);
    server self = {.config = config,
                   .annex = annex,
                   .runtime = {.context = &self, .review = review, .linger = linger, .reloaded = reloaded}};
    CZ_TRY(cz_runtime_open(&self.runtime, config, error));
    cz_mesh_def mesh = {&self.runtime.wake, &self.admissions, cz_admissions_join, cz_admissions_notice};
    cz_mesh_init(&self.mesh, &mesh, config->failure_timeout);
    cz_admissions_init(&self.admissions, &self.mesh, &self.insider, &self.runtime.guard, config->workers);

    cz_status status = start(&self, error);
    if (status == CZ_OK) {
        cz_runtime_run(&self.runtime);
    }

    if (self.host) {
        cz_host_evict_residents(self.host);
    }
    annex->close(annex->context);
    cz_listener_close(self.runtime.listener);
    cz_insider_free(&self.insider);
    cz_admissions_free(&self.admissions);
    cz_mesh_end(&self.mesh);
    cz_clerk_stop(&self.clerk);
    if (self.host) {
        cz_host_close(self.host);
    }
    cz_runtime_close(&self.runtime);
    return status;
}
