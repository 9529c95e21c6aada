/* One context receives at a time, which keeps the order; each message then keeps its context until the
 * reply has gone. */
#include "proto/net/listener.h"

#include <arpa/inet.h>
#include <nng/protocol/reqrep0/rep.h>
#include <stdatomic.h>

#include "proto/net/monitor.h"
#include "proto/net/watchdog.h"
#include "server/base/array.h"
#include "server/base/id_map.h"

/* Far above what a client may have open; it stops one that sends and never reads. */
#define MAX_OPEN_CALLS 16384

struct cz_call {
    cz_listener *listener;
    cz_call *next; /* among the idle, or in its connection's queue */
    nng_ctx context;
    nng_aio *aio;
    nng_pipe pipe;
    bool replying;
};

typedef struct peer {
    cz_connection connection;
    nng_pipe pipe;
    cz_call *first, *last;
    size_t open_calls;
    bool draining; /* a thread is making its callbacks */
    bool gone;
} peer;

struct cz_listener {
    cz_listener_def def;
    nng_socket socket;
    cz_watchdog *watchdog;
    atomic_uint_least64_t accepted;
    cz_monitor monitor;
    bool closing;
    bool receiving;
    CZ_ARRAY(cz_call *) calls;
    cz_call *idle;
    CZ_ARRAY(peer *) peers;
    cz_id_map peer_of_pipe;
};

static void on_call(void *argument);

static peer *find_peer(const cz_listener *listener, nng_pipe pipe)
{
    uint32_t index = cz_id_map_get(&listener->peer_of_pipe, pipe.id);
    return index == CZ_NONE ? NULL : listener->peers.items[index];
}

static cz_call *create_call(cz_listener *listener)
{
    cz_call *call = cz_allocate(1, sizeof *call);
    if (!call) {
        return NULL;
    }
    call->listener = listener;
    if (cz_array_reserve(&listener->calls, listener->calls.count + 1) &&
        nng_aio_alloc(&call->aio, on_call, call) == 0 &&
        nng_ctx_open(&call->context, listener->socket) == 0) {
        listener->calls.items[listener->calls.count++] = call;
        return call;
    }
    nng_aio_free(call->aio);
    cz_free(call);
    return NULL;
}

/* Without memory for another call, receiving goes on when one is finished. */
static void keep_receiving(cz_listener *listener)
{
    if (listener->receiving || listener->closing) {
        return;
    }
    cz_call *call = listener->idle ? listener->idle : create_call(listener);
    if (call) {
        listener->idle = call->next;
        listener->receiving = true;
        call->next = NULL;
        call->replying = false;
        call->pipe = (nng_pipe)NNG_PIPE_INITIALIZER;
        nng_ctx_recv(call->context, call->aio);
    }
}

void cz_call_dismiss(cz_call *call)
{
    cz_listener *listener = call->listener;
    cz_monitor_enter(&listener->monitor);
    peer *from = find_peer(listener, call->pipe);
    if (from) {
        from->open_calls--;
    }
    call->next = listener->idle;
    listener->idle = call;
    keep_receiving(listener);
    cz_monitor_leave(&listener->monitor);
}

void cz_call_reply(cz_call *call, nng_msg *reply)
{
    if (!reply) {
        nng_pipe_close(call->pipe);
        cz_call_dismiss(call);
        return;
    }
    call->replying = true;
    nng_aio_set_msg(call->aio, reply);
    nng_ctx_send(call->context, call->aio);
}

/* Makes a connection's callbacks, unless another thread is at it. Leaves the monitor. */
static void drain(cz_listener *listener, peer *from)
{
    const cz_listener_def *def = &listener->def;
    if (from->draining) {
        cz_monitor_leave(&listener->monitor);
        return;
    }
    from->draining = true;
    for (cz_call *call = from->first; call; call = from->first) {
        from->first = call->next;
        cz_monitor_leave(&listener->monitor);
        nng_msg *wire = nng_aio_get_msg(call->aio);
        def->received(def->context, &from->connection, call, wire);
        nng_msg_free(wire);
        cz_monitor_enter(&listener->monitor);
    }
    from->draining = false;
    bool gone = from->gone;
    cz_monitor_leave(&listener->monitor);
    if (gone) {
        def->closed(def->context, &from->connection);
        cz_free(from);
    }
}

static void on_received(cz_call *call, nng_msg *wire)
{
    cz_listener *listener = call->listener;
    cz_monitor_enter(&listener->monitor);
    listener->receiving = false;
    keep_receiving(listener);
    call->pipe = wire ? nng_msg_get_pipe(wire) : call->pipe;
    peer *from = find_peer(listener, call->pipe);
    if (!from || ++from->open_calls > MAX_OPEN_CALLS) {
        cz_monitor_leave(&listener->monitor);
        nng_msg_free(wire);
        cz_call_reply(call, NULL);
        return;
    }
    *(from->first ? &from->last->next : &from->first) = call;
    from->last = call;
    drain(listener, from);
}

static void on_call(void *argument)
{
    cz_call *call = argument;
    bool failed = nng_aio_result(call->aio) != 0;
    if (!call->replying) {
        on_received(call, failed ? NULL : nng_aio_get_msg(call->aio));
    } else if (failed) {
        nng_msg_free(nng_aio_get_msg(call->aio));
        cz_call_reply(call, NULL);
    } else {
        cz_call_dismiss(call);
    }
}

static void on_pipe_added(nng_pipe pipe, nng_pipe_ev event, void *argument)
{
    (void)event;
    cz_listener *listener = argument;
    uint64_t id = ++listener->accepted;
    peer *from = cz_allocate(1, sizeof *from);
    cz_monitor_enter(&listener->monitor);
    size_t index = listener->peers.count;
    bool added = from && cz_array_reserve(&listener->peers, index + 1) &&
                 cz_id_map_put(&listener->peer_of_pipe, pipe.id, (uint32_t)index);
    if (added) {
        *from = (peer){.connection.id = id, .pipe = pipe};
        listener->peers.items[listener->peers.count++] = from;
    }
    cz_monitor_leave(&listener->monitor);
    if (!added) {
        cz_free(from);
        nng_pipe_close(pipe);
    }
}

static void on_pipe_removed(nng_pipe pipe, nng_pipe_ev event, void *argument)
{
    (void)event;
    cz_listener *listener = argument;
    cz_monitor_enter(&listener->monitor);
    uint32_t index = cz_id_map_get(&listener->peer_of_pipe, pipe.id);
    if (index == CZ_NONE) {
        cz_monitor_leave(&listener->monitor);
        return;
    }
    peer *from = listener->peers.items[index];
    cz_array_remove(&listener->peers, index);
    cz_id_map_put(&listener->peer_of_pipe, listener->peers.items[index]->pipe.id, index);
    cz_id_map_remove(&listener->peer_of_pipe, pipe.id);
    from->gone = true;
    drain(listener, from);
}

static int learn_address(nng_listener endpoint, cz_address *address)
{
    nng_sockaddr bound;
    int failure = address->ipc ? 0 : nng_listener_get_addr(endpoint, NNG_OPT_LOCADDR, &bound);
    if (failure || address->ipc) {
        return failure;
    }
    if (bound.s_family == NNG_AF_INET6) {
        inet_ntop(AF_INET6, bound.s_in6.sa_addr, address->host, sizeof address->host);
        address->port = ntohs(bound.s_in6.sa_port);
    } else {
        inet_ntop(AF_INET, &bound.s_in.sa_addr, address->host, sizeof address->host);
        address->port = ntohs(bound.s_in.sa_port);
    }
    return 0;
}

static cz_status listen_at(cz_listener *listener, nng_listener *endpoint, cz_error *error)
{
    cz_listener_def *def = &listener->def;
    cz_url url = cz_address_url(&def->address);
    int failure = nng_rep0_open(&listener->socket);
    nng_socket socket = listener->socket;
    failure = failure ? failure : nng_socket_set_size(socket, NNG_OPT_RECVMAXSZ, def->max_message_bytes);
    failure = failure ? failure : nng_socket_set_bool(socket, NNG_OPT_TCP_KEEPALIVE, true);
    failure = failure ? failure : nng_pipe_notify(socket, NNG_PIPE_EV_ADD_PRE, on_pipe_added, listener);
    failure = failure ? failure : nng_pipe_notify(socket, NNG_PIPE_EV_REM_POST, on_pipe_removed, listener);
    failure = failure ? failure : nng_listen(socket, url.text, endpoint, 0);
    failure = failure ? failure : learn_address(*endpoint, &def->address);
    if (failure) {
        return cz_fail(error, CZ_ERROR_IO, "cannot listen on %s: %s", url.text,
                       failure == NNG_EADDRINUSE   ? "the address is in use"
                       : failure == NNG_EADDRINVAL ? "it is not an address of this machine"
                                                   : nng_strerror(failure));
    }
    return CZ_OK;
}

static cz_status start(cz_listener *listener, cz_error *error)
{
    cz_watchdog_def watch = {
        .accepted = &listener->accepted, .context = listener->def.context, .warn = listener->def.warn};
    CZ_TRY(listen_at(listener, &watch.endpoint, error));
    watch.socket = listener->socket;
    watch.address = listener->def.address;
    CZ_TRY(cz_watchdog_start(&watch, &listener->watchdog, error));
    cz_monitor_enter(&listener->monitor);
    keep_receiving(listener);
    bool receiving = listener->receiving;
    cz_monitor_leave(&listener->monitor);
    CZ_NEED(receiving);
    return CZ_OK;
}

cz_status cz_listener_open(const cz_listener_def *def, cz_listener **listener, cz_error *error)
{
    cz_listener *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    made->def = *def;
    made->monitor = CZ_MONITOR;
    cz_status status = start(made, error);
    if (status != CZ_OK) {
        cz_listener_close(made);
        return status;
    }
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
    cz_watchdog_stop(listener->watchdog);
    cz_monitor_enter(&listener->monitor);
    listener->closing = true;
    cz_monitor_leave(&listener->monitor);
    nng_close(listener->socket);
    /* Twice, since one call's callback may reply to another that has been waited for already. */
    for (size_t i = 0; i < 2 * listener->calls.count; i++) {
        nng_aio_wait(listener->calls.items[i % listener->calls.count]->aio);
    }
    for (size_t i = 0; i < listener->calls.count; i++) {
        nng_aio_free(listener->calls.items[i]->aio);
        cz_free(listener->calls.items[i]);
    }
    cz_array_free(&listener->calls);
    cz_array_free(&listener->peers);
    cz_id_map_free(&listener->peer_of_pipe);
    cz_free(listener);
}
