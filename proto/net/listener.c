#include "proto/net/listener.h"

#include <sys/queue.h>

#include "proto/net/monitor.h"
#include "proto/net/pipe.h"
#include "server/base/memory.h"

#define HANDSHAKE_SECONDS 10.0

enum {
    /* Far above what a client may have open; it stops one that sends and never reads. */
    MAX_OPEN_CALLS = 16384,
    /* After a failed accept, as when descriptors have run out. */
    PAUSE_MILLISECONDS = 10
};

LIST_HEAD(call_list, cz_call);

typedef struct peer {
    LIST_ENTRY(peer) siblings;
    cz_listener *listener;
    cz_connection connection;
    cz_pipe *pipe;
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
    nng_stream_listener *door;
    nng_aio *accepting;
    cz_monitor monitor;
    bool closing, pausing;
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

static void on_ended(void *context, int failure)
{
    peer *from = context;
    cz_listener *listener = from->listener;
    if (failure == NNG_EMSGSIZE) {
        listener->def.warn(listener->def.context,
                           "dropped a connection whose message is past the size limit");
    }
    listener->def.closed(listener->def.context, &from->connection);
    cz_monitor_enter(&listener->monitor);
    for (cz_call *call = LIST_FIRST(&from->calls); call; call = LIST_FIRST(&from->calls)) {
        LIST_REMOVE(call, siblings);
        LIST_INSERT_HEAD(&listener->orphans, call, siblings);
        call->from = NULL;
    }
    LIST_REMOVE(from, siblings);
    cz_monitor_wake(&listener->monitor);
    cz_monitor_leave(&listener->monitor);
    cz_free(from);
}

/* Under the monitor. */
static void add_peer(cz_listener *listener, nng_stream *stream)
{
    const cz_listener_def *def = &listener->def;
    peer *from = listener->closing ? NULL : cz_allocate(1, sizeof *from);
    if (!from) {
        nng_stream_free(stream);
        return;
    }
    *from = (peer){.listener = listener, .connection.id = ++listener->last_id};
    from->pipe =
        cz_pipe_start(&(cz_pipe_def){stream, def->address.ipc, true, HANDSHAKE_SECONDS,
                                     def->max_message_bytes, from, NULL, on_received, on_sent, on_ended});
    if (from->pipe) {
        LIST_INSERT_HEAD(&listener->peers, from, siblings);
    } else {
        cz_free(from);
    }
}

static void on_accepted(void *argument)
{
    cz_listener *listener = argument;
    bool failed = nng_aio_result(listener->accepting) != 0;
    cz_monitor_enter(&listener->monitor);
    if (!failed && !listener->pausing) {
        add_peer(listener, nng_aio_get_output(listener->accepting, 0));
    }
    listener->pausing = failed;
    if (!listener->closing && failed) {
        nng_sleep_aio(PAUSE_MILLISECONDS, listener->accepting);
    } else if (!listener->closing) {
        nng_stream_listener_accept(listener->door, listener->accepting);
    }
    cz_monitor_leave(&listener->monitor);
}

/* These two return an nng error. */
static int learn_address(nng_stream_listener *door, cz_address *address)
{
    nng_sockaddr bound;
    int failure = nng_stream_listener_get_addr(door, NNG_OPT_LOCADDR, &bound);
    if (!failure) {
        *address = cz_address_from_nng(&bound);
    }
    return failure;
}

static int open_door(cz_listener *listener, const char *url)
{
    int failure = nng_stream_listener_alloc(&listener->door, url);
    failure = failure ? failure : nng_aio_alloc(&listener->accepting, on_accepted, listener);
    if (listener->def.address.ipc) {
        return failure ? failure : nng_stream_listener_listen(listener->door);
    }
    failure = failure ? failure : nng_stream_listener_set_bool(listener->door, NNG_OPT_TCP_NODELAY, true);
    failure = failure ? failure : nng_stream_listener_set_bool(listener->door, NNG_OPT_TCP_KEEPALIVE, true);
    failure = failure ? failure : nng_stream_listener_listen(listener->door);
    return failure ? failure : learn_address(listener->door, &listener->def.address);
}

cz_status cz_listener_open(const cz_listener_def *def, cz_listener **listener, cz_error *error)
{
    cz_listener *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    *made = (cz_listener){.def = *def, .monitor = CZ_MONITOR};
    cz_url url = cz_address_url(&def->address);
    int failure = open_door(made, url.text);
    if (failure) {
        cz_listener_close(made);
        return cz_address_fail_to_listen(url.text, failure, error);
    }
    nng_stream_listener_accept(made->door, made->accepting);
    *listener = made;
    return CZ_OK;
}

const cz_address *cz_listener_address(const cz_listener *listener)
{
    return &listener->def.address;
}

void cz_listener_close(cz_listener *listener)
{
    if (!listener) {
        return;
    }
    cz_monitor_enter(&listener->monitor);
    listener->closing = true;
    for (peer *from = LIST_FIRST(&listener->peers); from; from = LIST_NEXT(from, siblings)) {
        cz_pipe_end(from->pipe);
    }
    while (!LIST_EMPTY(&listener->peers)) {
        cz_monitor_wait(&listener->monitor);
    }
    cz_monitor_leave(&listener->monitor);
    if (listener->accepting) {
        nng_aio_stop(listener->accepting);
        nng_aio_free(listener->accepting);
    }
    if (listener->door) {
        nng_stream_listener_close(listener->door);
        nng_stream_listener_free(listener->door);
    }
    for (cz_call *call = LIST_FIRST(&listener->orphans), *next = NULL; call; call = next) {
        next = LIST_NEXT(call, siblings);
        cz_free(call);
    }
    cz_free(listener);
}
