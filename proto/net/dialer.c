/* Each connection has a socket of its own and is dialled by a blocking call on the dialer's thread. nng's own
 * redialling hides why an attempt failed, lets queued messages onto the new connection first, and on ipc can
 * stop for good. */
#include "proto/net/dialer.h"

#include <nng/protocol/reqrep0/req.h>
#include <string.h>

#include "proto/net/monitor.h"
#include "server/base/array.h"

/* Seconds between attempts. The pause doubles until a connection lasts for the longest one. */
#define SHORTEST_PAUSE 0.002
#define LONGEST_PAUSE 0.2

/* A message and its reply. */
typedef struct exchange {
    cz_dialer *dialer;
    struct exchange *next_idle;
    nng_ctx context;
    nng_aio *aio;
    uint64_t tag;
    bool sending;
} exchange;

struct cz_dialer {
    cz_dialer_def def;
    pthread_t thread;
    nng_aio *deadline;
    cz_monitor monitor;
    bool closing;

    nng_socket socket;
    nng_dialer attempt;
    bool added;   /* nng has taken the connection on */
    bool up;      /* messages may be sent */
    bool dropped; /* the connection is to end */
    CZ_ARRAY(exchange *) exchanges;
    exchange *idle;
};

static void drop(cz_dialer *dialer)
{
    dialer->dropped = true;
    cz_monitor_wake(&dialer->monitor);
}

static void retire(exchange *call, bool failed)
{
    cz_dialer *dialer = call->dialer;
    cz_monitor_enter(&dialer->monitor);
    call->next_idle = dialer->idle;
    dialer->idle = call;
    if (failed) {
        drop(dialer);
    }
    cz_monitor_leave(&dialer->monitor);
}

static void on_exchange(void *argument)
{
    exchange *call = argument;
    const cz_dialer_def *def = &call->dialer->def;
    if (nng_aio_result(call->aio) != 0) {
        if (call->sending) {
            nng_msg_free(nng_aio_get_msg(call->aio));
        }
        retire(call, true);
    } else if (call->sending) {
        call->sending = false;
        if (call->tag == CZ_ONE_WAY) {
            retire(call, false);
        } else {
            nng_ctx_recv(call->context, call->aio);
        }
        if (def->sent) {
            def->sent(def->context);
        }
    } else {
        nng_msg *wire = nng_aio_get_msg(call->aio);
        uint64_t tag = call->tag;
        retire(call, false);
        def->replied(def->context, tag, nng_msg_body(wire), nng_msg_len(wire));
        nng_msg_free(wire);
    }
}

static exchange *take_exchange(cz_dialer *dialer)
{
    exchange *call = dialer->idle;
    if (call) {
        dialer->idle = call->next_idle;
        return call;
    }
    call = cz_allocate(1, sizeof *call);
    if (!call || !cz_array_push(&dialer->exchanges, call)) {
        cz_free(call);
        return NULL;
    }
    call->dialer = dialer;
    bool ready = nng_aio_alloc(&call->aio, on_exchange, call) == 0 &&
                 nng_ctx_open(&call->context, dialer->socket) == 0;
    return ready ? call : NULL;
}

void cz_dialer_send(cz_dialer *dialer, nng_msg *wire, uint64_t tag)
{
    cz_monitor_enter(&dialer->monitor);
    exchange *call = wire && dialer->up && !dialer->dropped ? take_exchange(dialer) : NULL;
    if (call) {
        call->tag = tag;
        call->sending = true;
        nng_aio_set_msg(call->aio, wire);
        nng_ctx_send(call->context, call->aio);
    } else {
        nng_msg_free(wire);
        if (dialer->up) {
            drop(dialer);
        }
    }
    cz_monitor_leave(&dialer->monitor);
}

void cz_dialer_redial(cz_dialer *dialer)
{
    cz_dialer_send(dialer, NULL, CZ_ONE_WAY);
}

static void on_pipe(nng_pipe pipe, nng_pipe_ev event, void *argument)
{
    cz_dialer *dialer = argument;
    cz_monitor_enter(&dialer->monitor);
    bool unwanted = event == NNG_PIPE_EV_ADD_PRE && (dialer->added || dialer->dropped);
    dialer->added |= event == NNG_PIPE_EV_ADD_POST;
    if (event == NNG_PIPE_EV_REM_POST) {
        drop(dialer);
    }
    cz_monitor_leave(&dialer->monitor);
    if (unwanted) {
        nng_pipe_close(pipe);
    }
}

/* Closing nng's dialer is the only way to end a blocking dial. */
static void on_deadline(void *argument)
{
    cz_dialer *dialer = argument;
    if (nng_aio_result(dialer->deadline) != NNG_ECANCELED) {
        nng_dialer_close(dialer->attempt);
    }
}

static int open_socket(cz_dialer *dialer)
{
    int failure = nng_req0_open(&dialer->socket);
    nng_socket socket = dialer->socket;
    failure = failure ? failure : nng_socket_set_ms(socket, NNG_OPT_REQ_RESENDTIME, NNG_DURATION_INFINITE);
    failure = failure ? failure : nng_socket_set_size(socket, NNG_OPT_RECVMAXSZ, dialer->def.max_reply_bytes);
    for (nng_pipe_ev event = 0; !failure && event < NNG_PIPE_EV_NUM; event++) {
        failure = nng_pipe_notify(socket, event, on_pipe, dialer);
    }
    cz_url url = cz_address_url(&dialer->def.address);
    return failure ? failure : nng_dialer_create(&dialer->attempt, socket, url.text);
}

static const char *explain(int failure)
{
    switch (failure) {
    case NNG_ECONNREFUSED:
    case NNG_ENOENT:
        return "connection refused (nothing listens there)";
    case NNG_EADDRINVAL:
        return "the host is unknown";
    case NNG_ECLOSED:
    case NNG_ECANCELED:
    case NNG_ETIMEDOUT:
        return "no answer in time";
    case NNG_EPROTO:
        return "what listens there is not a Collizone service";
    case NNG_ECONNSHUT:
    case NNG_ECONNRESET:
        return "what listens there closed the connection";
    default:
        return nng_strerror(failure);
    }
}

static int dial(cz_dialer *dialer)
{
    int failure = open_socket(dialer);
    if (failure) {
        return failure;
    }
    cz_monitor_enter(&dialer->monitor);
    nng_sleep_aio(dialer->closing ? 1 : 1 + (nng_duration)(1e3 * dialer->def.patience), dialer->deadline);
    cz_monitor_leave(&dialer->monitor);
    failure = nng_dialer_start(dialer->attempt, 0);
    nng_aio_cancel(dialer->deadline);
    nng_aio_wait(dialer->deadline);

    /* A dial succeeds also where the other end is an nng socket of another kind. */
    cz_monitor_enter(&dialer->monitor);
    dialer->up = !failure && dialer->added;
    failure = failure || dialer->up ? failure : NNG_EPROTO;
    cz_monitor_leave(&dialer->monitor);
    return failure;
}

static void stay_connected(cz_dialer *dialer)
{
    const cz_dialer_def *def = &dialer->def;
    def->connected(def->context);
    cz_monitor_enter(&dialer->monitor);
    while (!dialer->dropped && !dialer->closing) {
        if (!def->pulse) {
            cz_monitor_wait(&dialer->monitor);
        } else if (!cz_monitor_wait_until(&dialer->monitor, cz_monitor_now() + def->pulse_interval)) {
            cz_monitor_leave(&dialer->monitor);
            def->pulse(def->context);
            cz_monitor_enter(&dialer->monitor);
        }
    }
    dialer->up = false;
    cz_monitor_leave(&dialer->monitor);
}

static void close_socket(cz_dialer *dialer)
{
    nng_close(dialer->socket);
    for (size_t i = 0; i < dialer->exchanges.count; i++) {
        exchange *call = dialer->exchanges.items[i];
        if (call->aio) {
            nng_aio_wait(call->aio);
            nng_aio_free(call->aio);
        }
    }
    cz_monitor_enter(&dialer->monitor);
    for (size_t i = 0; i < dialer->exchanges.count; i++) {
        cz_free(dialer->exchanges.items[i]);
    }
    cz_array_free(&dialer->exchanges);
    dialer->idle = NULL;
    dialer->added = dialer->dropped = false;
    cz_monitor_leave(&dialer->monitor);
}

/* False once the dialer is closing. */
static bool pause_for(cz_dialer *dialer, double seconds)
{
    double until = cz_monitor_now() + seconds;
    cz_monitor_enter(&dialer->monitor);
    while (!dialer->closing && cz_monitor_wait_until(&dialer->monitor, until)) {
    }
    bool open = !dialer->closing;
    cz_monitor_leave(&dialer->monitor);
    return open;
}

static void *keep_dialling(void *argument)
{
    cz_dialer *dialer = argument;
    double pause = 0;
    while (pause_for(dialer, pause)) {
        pause = CZ_MIN(CZ_MAX(2 * pause, SHORTEST_PAUSE), LONGEST_PAUSE);
        int failure = dial(dialer);
        if (!failure) {
            double since = cz_monitor_now();
            stay_connected(dialer);
            pause = cz_monitor_now() - since > pause ? SHORTEST_PAUSE : pause;
        }
        close_socket(dialer);
        if (pause_for(dialer, 0)) {
            dialer->def.disconnected(dialer->def.context,
                                     failure ? explain(failure) : "the connection dropped");
        }
    }
    return NULL;
}

cz_status cz_dialer_open(const cz_dialer_def *def, cz_dialer **dialer, cz_error *error)
{
    cz_dialer *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    *made = (cz_dialer){.def = *def, .monitor = CZ_MONITOR};

    /* Before 1.6, nng starts its threads for a socket but not for an aio. */
    nng_socket first = NNG_SOCKET_INITIALIZER;
    int failure = nng_req0_open(&first);
    failure = failure ? failure : nng_aio_alloc(&made->deadline, on_deadline, made);
    nng_close(first);
    *dialer = made;
    int refusal = failure ? 0 : pthread_create(&made->thread, NULL, keep_dialling, made);
    if (!failure && !refusal) {
        return CZ_OK;
    }
    *dialer = NULL;
    nng_aio_free(made->deadline);
    cz_free(made);
    return cz_fail(error, CZ_ERROR_IO, "cannot start to dial: %s",
                   failure ? nng_strerror(failure) : strerror(refusal));
}

void cz_dialer_close(cz_dialer *dialer)
{
    if (!dialer) {
        return;
    }
    cz_monitor_enter(&dialer->monitor);
    dialer->closing = true;
    nng_aio_abort(dialer->deadline, NNG_ECLOSED);
    cz_monitor_wake(&dialer->monitor);
    cz_monitor_leave(&dialer->monitor);
    pthread_join(dialer->thread, NULL);
    nng_aio_free(dialer->deadline);
    cz_free(dialer);
}
