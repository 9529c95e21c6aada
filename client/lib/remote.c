/* The channel to a service in another process. It keeps each request until the reply has come, and sends it
 * again on the next connection; the coordinator sees to it that this has no second effect. */
#include <inttypes.h>
#include <string.h>

#include "client/lib/channel.h"
#include "proto/net/credentials.h"
#include "proto/net/dialer.h"
#include "proto/net/monitor.h"
#include "proto/net/pack.h"

/* Seconds. Longer than a session outlives its connection, so no session is given up that could be had. */
#define GIVE_UP_SECONDS 4.0

/* Seconds after which a service whose machine has vanished is dialled again. */
#define KEEPALIVE_SECONDS 10.0

#define PING_TAG 0

typedef struct pending {
    uint32_t tag;
    cz_message *request;
} pending;

typedef struct remote {
    cz_channel channel;
    cz_channel_listener listener;
    cz_url url;
    cz_credentials credentials;
    cz_dialer *dialer;
    cz_monitor monitor;
    bool online;
    bool was_online;
    bool introduced;   /* the present connection has carried the token */
    double down_since; /* 0 while the service answers */
    cz_error failure;  /* set from giving up until the next connection */
    double reconnect;  /* seconds until giving up on a durable service */
    bool durable;
    uint64_t session;
    uint64_t max_message_bytes;
    uint32_t last_tag;
    CZ_ARRAY(pending) unanswered; /* in the order of sending */
} remote;

static void transmit(remote *self, cz_parcel *wire, uint32_t tag)
{
    cz_dialer_send(self->dialer, self->introduced ? wire : cz_token_attach(&self->credentials.token, wire),
                   tag);
    self->introduced = true;
}

static void send_ping(remote *self)
{
    cz_pb_nothing nothing = COLLIZONE__V1__NOTHING__INIT;
    cz_pb_request ping = COLLIZONE__V1__REQUEST__INIT;
    CZ_SET(&ping, session, self->session);
    ping.body_case = CZ_REQUEST(PING);
    ping.ping = &nothing;
    transmit(self, cz_pack_copy(&ping.base), PING_TAG);
}

static void on_connected(void *context)
{
    remote *self = context;
    cz_monitor_enter(&self->monitor);
    self->online = self->was_online = true;
    self->introduced = false;
    self->channel.disconnected = false;
    self->failure.code = CZ_OK;
    if (self->session) {
        send_ping(self);
    }
    for (size_t i = 0; i < self->unanswered.count; i++) {
        const pending *entry = &self->unanswered.items[i];
        transmit(self, cz_pack(entry->request), entry->tag);
    }
    cz_monitor_wake(&self->monitor);
    cz_monitor_leave(&self->monitor);
}

static void on_disconnected(void *context, const char *cause)
{
    remote *self = context;
    double now = cz_seconds_now();
    cz_monitor_enter(&self->monitor);
    self->online = false;
    self->channel.disconnected = true;
    self->down_since = self->down_since > 0 ? self->down_since : now;
    if (self->was_online && now - self->down_since < (self->durable ? self->reconnect : GIVE_UP_SECONDS)) {
        cz_monitor_leave(&self->monitor);
        return;
    }
    cz_error_set(&self->failure, CZ_ERROR_UNAVAILABLE, -1, "%s %s: %s",
                 self->was_online ? "lost the service at" : "cannot reach a service at", self->url.text,
                 cause);
    cz_error failure = self->failure;
    __typeof__(self->unanswered) abandoned = self->unanswered;
    memset(&self->unanswered, 0, sizeof self->unanswered);
    cz_monitor_wake(&self->monitor);
    cz_monitor_leave(&self->monitor);
    for (size_t i = 0; i < abandoned.count; i++) {
        self->listener.failed(self->listener.context, abandoned.items[i].request->request->id, &failure);
        cz_message_release(abandoned.items[i].request);
    }
    cz_array_free(&abandoned);
}

static cz_message *take_request(remote *self, uint32_t tag)
{
    pending *entries = self->unanswered.items;
    for (size_t i = 0; i < self->unanswered.count; i++) {
        if (entries[i].tag == tag) {
            cz_message *request = entries[i].request;
            memmove(entries + i, entries + i + 1, (--self->unanswered.count - i) * sizeof *entries);
            return request;
        }
    }
    return NULL;
}

static void on_replied(void *context, uint32_t tag, cz_received wire)
{
    remote *self = context;
    cz_error error;
    cz_message *reply = NULL;
    self->channel.bytes_received += wire.size;
    cz_status status = cz_received_unpack(wire, cz_pb_reply_type, &reply, &error);
    cz_monitor_enter(&self->monitor);
    self->down_since = 0;
    cz_message *request = take_request(self, tag);
    if (status == CZ_OK && reply->reply->body_case == CZ_REPLY(WELCOME)) {
        self->session = reply->reply->welcome->session;
        self->durable = reply->reply->welcome->durable;
        self->max_message_bytes = reply->reply->welcome->max_message_bytes;
    }
    cz_monitor_leave(&self->monitor);
    if (request && status == CZ_OK) {
        self->listener.replied(self->listener.context, request->request->id, reply);
    } else if (request) {
        cz_error_prefix(&error, "the reply from %s: ", self->url.text);
        self->listener.failed(self->listener.context, request->request->id, &error);
    }
    cz_message_release(request);
    cz_message_release(reply);
}

static cz_status remember(remote *self, cz_message *request, size_t size, cz_error *error)
{
    if (self->failure.code != CZ_OK) {
        return cz_fail(error, CZ_ERROR_UNAVAILABLE, "%s", self->failure.message);
    }
    if (self->max_message_bytes > 0 && size > self->max_message_bytes) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "a request of %zu bytes is past the limit of %" PRIu64
                       " at %s; send smaller batches, or raise the service's max_message_bytes",
                       size, self->max_message_bytes, self->url.text);
    }
    self->last_tag = self->last_tag % CZ_MAX_TAG + 1;
    CZ_NEED(cz_array_push(&self->unanswered, (pending){self->last_tag, request}));
    cz_message_retain(request);
    self->channel.bytes_sent += size;
    if (request->request->has_session) {
        self->session = request->request->session;
    }
    return CZ_OK;
}

static cz_status remote_send(cz_channel *channel, cz_message *request, cz_error *error)
{
    remote *self = (remote *)channel;
    cz_parcel *wire = cz_pack(request);
    CZ_NEED(wire);
    cz_monitor_enter(&self->monitor);
    cz_status status = remember(self, request, wire->size, error);
    if (status == CZ_OK && self->online) {
        transmit(self, wire, self->last_tag);
    } else {
        cz_parcel_release(wire);
    }
    cz_monitor_leave(&self->monitor);
    return status;
}

static void remote_close(cz_channel *channel)
{
    remote *self = (remote *)channel;
    cz_dialer_close(self->dialer);
    cz_credentials_close(&self->credentials);
    for (size_t i = 0; i < self->unanswered.count; i++) {
        cz_message_release(self->unanswered.items[i].request);
    }
    cz_array_free(&self->unanswered);
    cz_free(self);
}

static cz_status await_first_attempt(remote *self, cz_error *error)
{
    cz_monitor_enter(&self->monitor);
    while (!self->was_online && self->failure.code == CZ_OK) {
        cz_monitor_wait(&self->monitor);
    }
    cz_status status =
        self->was_online ? CZ_OK : cz_fail(error, CZ_ERROR_UNAVAILABLE, "%s", self->failure.message);
    cz_monitor_leave(&self->monitor);
    return status;
}

cz_status cz_remote_open(const cz_service_def *def, const cz_channel_listener *listener, cz_channel **channel,
                         cz_error *error)
{
    cz_dialer_def dial = {
        .patience = def->timeout > 0 && def->timeout < GIVE_UP_SECONDS ? def->timeout : GIVE_UP_SECONDS,
        .keepalive_seconds = KEEPALIVE_SECONDS,
        .connected = on_connected,
        .disconnected = on_disconnected,
        .replied = on_replied,
    };
    CZ_TRY(cz_address_parse(def->url, false, &dial.address, error));
    remote *self = cz_allocate(1, sizeof *self);
    CZ_NEED(self);
    *self = (remote){
        .channel = {.send = remote_send, .close = remote_close},
        .listener = *listener,
        .url = cz_address_url(&dial.address),
        .monitor = CZ_MONITOR,
        .reconnect = def->reconnect,
    };
    cz_credentials_def given = {def->token,    def->token_file, def->tls_ca,
                                def->tls_cert, def->tls_key,    def->tls_name};
    cz_status status = cz_credentials_open(&given, &dial.address, &self->credentials, error);
    dial.context = self;
    dial.tls = self->credentials.tls;
    dial.tls_name = self->credentials.tls_name;
    status = status == CZ_OK ? cz_dialer_open(&dial, &self->dialer, error) : status;
    status = status == CZ_OK ? await_first_attempt(self, error) : status;
    if (status != CZ_OK) {
        remote_close(&self->channel);
        return status;
    }
    *channel = &self->channel;
    return CZ_OK;
}
