#include "proto/net/listener.h"

#include <inttypes.h>
#include <sys/queue.h>

#include "proto/limits.h"
#include "proto/net/monitor.h"
#include "proto/net/pipe.h"
#include "proto/net/wire.h"

enum {
    /* Far above what a client may have open; it stops one that sends and never reads. */
    MAX_OPEN_CALLS = 16384,
    /* Enough for all that a client sends before it has read the first refusal. */
    MAX_REFUSALS = 128
};

LIST_HEAD(call_list, cz_call);

typedef struct peer {
    LIST_ENTRY(peer) siblings;
    cz_listener *listener;
    cz_connection connection;
    cz_guest *guest;
    cz_pipe *pipe;
    const struct cz_token *token; /* the connection's, under the monitor */
    bool admitted;
    unsigned refusals;
    struct call_list calls;
    size_t open_calls; /* with those whose reply has not been written */
} peer;

struct cz_call {
    LIST_ENTRY(cz_call) siblings;
    cz_listener *listener;
    peer *from; /* NULL once the connection has ended */
    cz_backtrace backtrace;
};

struct cz_listener {
    cz_listener_def def;
    cz_door *door;
    cz_monitor monitor;
    uint64_t last_id;
    LIST_HEAD(, peer) peers;
    struct call_list orphans;
};

static void finish(cz_call *call, bool replying, cz_parcel *reply)
{
    cz_listener *listener = call->listener;
    cz_monitor_enter(&listener->monitor);
    LIST_REMOVE(call, siblings);
    if (!call->from) {
        cz_parcel_release(reply);
    } else if (!replying || cz_pipe_send(call->from->pipe, &call->backtrace, reply)) {
        call->from->open_calls--;
    }
    cz_monitor_leave(&listener->monitor);
    cz_free(call);
}

void cz_call_reply(cz_call *call, cz_parcel *reply)
{
    finish(call, true, reply);
}

void cz_call_dismiss(cz_call *call)
{
    finish(call, false, NULL);
}

static void on_received(void *context, const cz_backtrace *backtrace, cz_received wire)
{
    peer *from = context;
    cz_listener *listener = from->listener;
    cz_call *call = cz_allocate(1, sizeof *call);
    cz_monitor_enter(&listener->monitor);
    if (!call || from->open_calls >= MAX_OPEN_CALLS) {
        /* For good: a message that was read with this one must not overtake it. */
        from->open_calls = SIZE_MAX;
        cz_pipe_end(from->pipe);
        cz_monitor_leave(&listener->monitor);
        cz_free(call);
        return;
    }
    *call = (cz_call){.listener = listener, .from = from, .backtrace = *backtrace};
    LIST_INSERT_HEAD(&from->calls, call, siblings);
    from->open_calls++;
    cz_monitor_leave(&listener->monitor);
    listener->def.received(listener->def.context, &from->connection, call, wire);
}

static void on_sent(void *context, size_t count)
{
    peer *from = context;
    cz_monitor_enter(&from->listener->monitor);
    from->open_calls -= count;
    cz_monitor_leave(&from->listener->monitor);
}

/* Where nobody needs a token, a connection may be idle from the start. */
static void on_opened(void *context)
{
    peer *from = context;
    from->admitted = !from->listener->def.screen && cz_guest_admit(from->guest, false);
}

static cz_status let_in(peer *from, cz_span start, cz_error *error)
{
    const cz_listener_def *def = &from->listener->def;
    CZ_TRY(def->screen ? def->screen(def->context, &from->connection, start, error) : CZ_OK);
    if (!cz_guest_admit(from->guest, cz_wire_starts_frame(start))) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "the service has its limit of %" PRIu64 " connections" CZ_LIMIT_KEY(max_connections),
                       def->limits.connections);
    }
    return CZ_OK;
}

static bool screen(void *context, const cz_backtrace *backtrace, cz_span start)
{
    peer *from = context;
    cz_error error;
    from->admitted =
        from->admitted || (from->refusals <= MAX_REFUSALS && let_in(from, start, &error) == CZ_OK);
    cz_monitor_enter(&from->listener->monitor);
    if (from->admitted) {
        from->token = from->connection.token;
    } else if (from->refusals++ < MAX_REFUSALS) {
        from->open_calls += !cz_pipe_send(from->pipe, backtrace, cz_wire_pack_error(0, &error));
    } else {
        cz_pipe_end(from->pipe);
    }
    cz_monitor_leave(&from->listener->monitor);
    return from->admitted;
}

static void on_ended(void *context, int failure, const char *cause)
{
    peer *from = context;
    cz_listener *listener = from->listener;
    if (cause || failure == NNG_EMSGSIZE) {
        cz_error warning;
        cz_error_set(&warning, CZ_ERROR_PROTOCOL, -1, "dropped a connection from %s: %s",
                     from->connection.origin, cause ? cause : "its message is past the size limit");
        listener->def.warn(listener->def.context, warning.message);
    }
    listener->def.closed(listener->def.context, &from->connection);
    cz_monitor_enter(&listener->monitor);
    for (cz_call *call = LIST_FIRST(&from->calls); call; call = LIST_FIRST(&from->calls)) {
        LIST_REMOVE(call, siblings);
        LIST_INSERT_HEAD(&listener->orphans, call, siblings);
        call->from = NULL;
    }
    LIST_REMOVE(from, siblings);
    cz_monitor_leave(&listener->monitor);
    cz_guest_leave(from->guest);
    cz_free(from);
}

static bool on_arrived(void *context, cz_guest *guest, cz_conduit *conduit)
{
    cz_listener *listener = context;
    peer *from = cz_allocate(1, sizeof *from);
    if (!from) {
        return false;
    }
    cz_pipe_def def = {
        .conduit = conduit,
        .ipc = listener->def.address.ipc,
        .replier = true,
        .max_message_bytes = listener->def.max_message_bytes,
        .context = from,
        .opened = on_opened,
        .screen = screen,
        .received = on_received,
        .sent = on_sent,
        .ended = on_ended,
    };
    cz_monitor_enter(&listener->monitor);
    *from = (peer){.listener = listener,
                   .guest = guest,
                   .connection = {.id = ++listener->last_id, .origin = cz_guest_origin(guest)}};
    bool started = (from->pipe = cz_pipe_start(&def)) != NULL;
    if (started) {
        LIST_INSERT_HEAD(&listener->peers, from, siblings);
    } else {
        cz_free(from);
    }
    cz_monitor_leave(&listener->monitor);
    return started;
}

cz_status cz_listener_open(const cz_listener_def *def, cz_listener **listener, cz_error *error)
{
    cz_listener *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    *made = (cz_listener){.def = *def, .monitor = CZ_MONITOR};
    cz_door_def door = {def->address, def->tls, false, def->limits, made, on_arrived};
    cz_status status = cz_door_open(&door, &made->door, error);
    if (status != CZ_OK) {
        cz_error_prefix(error, "cannot listen on %s: ", cz_address_url(&def->address).text);
        cz_free(made);
        return status;
    }
    *listener = made;
    return CZ_OK;
}

const cz_address *cz_listener_address(const cz_listener *listener)
{
    return cz_door_address(listener->door);
}

void cz_listener_expel(cz_listener *listener, const struct cz_token *token)
{
    cz_monitor_enter(&listener->monitor);
    for (peer *from = LIST_FIRST(&listener->peers); from; from = LIST_NEXT(from, siblings)) {
        if (from->token == token) {
            cz_pipe_end(from->pipe);
        }
    }
    cz_monitor_leave(&listener->monitor);
}

bool cz_listener_is_flushed(cz_listener *listener)
{
    bool flushed = true;
    cz_monitor_enter(&listener->monitor);
    for (const peer *from = LIST_FIRST(&listener->peers); from; from = LIST_NEXT(from, siblings)) {
        size_t unanswered = 0;
        for (const cz_call *call = LIST_FIRST(&from->calls); call; call = LIST_NEXT(call, siblings)) {
            unanswered++;
        }
        flushed &= from->open_calls <= unanswered;
    }
    cz_monitor_leave(&listener->monitor);
    return flushed;
}

void cz_listener_close(cz_listener *listener)
{
    if (!listener) {
        return;
    }
    cz_door_close(listener->door);
    for (cz_call *call = LIST_FIRST(&listener->orphans), *next = NULL; call; call = next) {
        next = LIST_NEXT(call, siblings);
        cz_free(call);
    }
    cz_free(listener);
}
