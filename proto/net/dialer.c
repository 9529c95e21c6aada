#include "proto/net/dialer.h"

#include <string.h>

#include "proto/net/keepalive.h"
#include "proto/net/monitor.h"
#include "proto/net/pipe.h"
#include "server/base/memory.h"

/* Seconds between attempts. The pause doubles until a connection brings a reply. */
#define SHORTEST_PAUSE 0.002
#define LONGEST_PAUSE 0.2

/* Seconds for the handshake when connecting has taken all the patience. */
#define LEAST_PATIENCE 0.001

struct cz_dialer {
    cz_dialer_def def;
    pthread_t thread;
    cz_monitor monitor;
    bool closing;
    nng_aio *dialling;
    cz_pipe *pipe; /* until it has ended */
    bool opened;
    int failure;
    cz_error cause; /* in words, if the pipe had any */
    bool heard;     /* the pipe's while there is one */
};

static void on_opened(void *context)
{
    cz_dialer *dialer = context;
    cz_monitor_enter(&dialer->monitor);
    dialer->opened = true;
    cz_monitor_wake(&dialer->monitor);
    cz_monitor_leave(&dialer->monitor);
}

static void on_received(void *context, const cz_backtrace *backtrace, cz_received wire)
{
    cz_dialer *dialer = context;
    const cz_dialer_def *def = &dialer->def;
    dialer->heard = true;
    def->replied(def->context, backtrace->words[0] & CZ_MAX_TAG, wire);
}

static void on_sent(void *context, size_t count)
{
    const cz_dialer_def *def = &((cz_dialer *)context)->def;
    if (def->sent) {
        def->sent(def->context, count);
    }
}

static void on_ended(void *context, int failure, const char *cause)
{
    cz_dialer *dialer = context;
    cz_monitor_enter(&dialer->monitor);
    dialer->pipe = NULL;
    dialer->failure = failure;
    cz_error_set(&dialer->cause, CZ_ERROR_UNAVAILABLE, -1, "%s", cause ? cause : "");
    cz_monitor_wake(&dialer->monitor);
    cz_monitor_leave(&dialer->monitor);
}

bool cz_dialer_send(cz_dialer *dialer, cz_parcel *wire, uint32_t tag)
{
    bool written = false;
    cz_monitor_enter(&dialer->monitor);
    if (dialer->pipe && dialer->opened) {
        written = cz_pipe_send(dialer->pipe, &(cz_backtrace){{tag | CZ_REQUEST_ID_BIT}, 1}, wire);
    } else {
        cz_parcel_release(wire);
    }
    cz_monitor_leave(&dialer->monitor);
    return written;
}

void cz_dialer_redial(cz_dialer *dialer)
{
    cz_dialer_send(dialer, NULL, 0);
}

static const char *explain(const cz_dialer *dialer, int failure)
{
    if (dialer->cause.message[0]) {
        return dialer->cause.message;
    }
    switch (failure) {
    case 0:
        return "the connection dropped";
    case NNG_ECONNREFUSED:
    case NNG_ENOENT:
        return "connection refused (nothing listens there)";
    case NNG_EADDRINVAL:
        return "the host is unknown";
    case NNG_ETIMEDOUT:
        return "no answer in time";
    case NNG_EPROTO:
        return "what listens there is not a Collizone service";
    case NNG_ECLOSED:
    case NNG_ECONNSHUT:
    case NNG_ECONNRESET:
        return "what listens there closed the connection";
    default:
        return nng_strerror(failure);
    }
}

/* Under the monitor, which is left while it waits. Returns an nng error. */
static int connect_stream(cz_dialer *dialer, nng_stream_dialer *route, nng_stream **stream)
{
    nng_aio *aio = NULL;
    int failure = dialer->def.address.ipc ? 0 : nng_stream_dialer_set_bool(route, NNG_OPT_TCP_NODELAY, true);
    failure = failure ? failure : nng_aio_alloc(&aio, NULL, NULL);
    if (failure) {
        return failure;
    }
    nng_aio_set_timeout(aio, 1 + (nng_duration)(1e3 * dialer->def.patience));
    nng_stream_dialer_dial(route, aio);
    dialer->dialling = aio;
    cz_monitor_leave(&dialer->monitor);
    nng_aio_wait(aio);
    cz_monitor_enter(&dialer->monitor);
    dialer->dialling = NULL;
    failure = nng_aio_result(aio);
    *stream = nng_aio_get_output(aio, 0);
    nng_aio_free(aio);
    return failure;
}

static void call_out(cz_dialer *dialer, void (*callback)(void *context))
{
    cz_monitor_leave(&dialer->monitor);
    callback(dialer->def.context);
    cz_monitor_enter(&dialer->monitor);
}

/* Takes the stream. NULL when memory has run out. */
static cz_pipe *start_pipe(cz_dialer *dialer, nng_stream *stream, double patience)
{
    const cz_dialer_def *def = &dialer->def;
    if (def->keepalive_seconds > 0 && !def->address.ipc) {
        cz_keepalive_stream(stream, def->keepalive_seconds);
    }
    cz_tls_session *tls =
        def->address.tls ? cz_tls_connect(def->tls, def->tls_name ? def->tls_name : def->address.host) : NULL;
    if (def->address.tls && !tls) {
        nng_stream_free(stream);
        return NULL;
    }
    cz_pipe_def wish = {
        .conduit = cz_conduit_create(stream, tls),
        .ipc = def->address.ipc,
        .patience = patience,
        .max_message_bytes = def->max_reply_bytes,
        .context = dialer,
        .opened = on_opened,
        .received = on_received,
        .sent = on_sent,
        .ended = on_ended,
    };
    cz_pipe *pipe = wish.conduit ? cz_pipe_start(&wish) : NULL;
    if (wish.conduit && !pipe) {
        cz_conduit_free(wish.conduit);
    }
    return pipe;
}

/* Under the monitor, until the pipe has ended. Returns why it never opened, or 0. */
static int converse(cz_dialer *dialer, nng_stream *stream, double patience)
{
    const cz_dialer_def *def = &dialer->def;
    dialer->failure = NNG_ENOMEM;
    dialer->pipe = start_pipe(dialer, stream, patience);
    bool announced = false;
    while (dialer->pipe) {
        if (dialer->closing) {
            cz_pipe_end(dialer->pipe);
            cz_monitor_wait(&dialer->monitor);
        } else if (dialer->opened && !announced) {
            announced = true;
            call_out(dialer, def->connected);
        } else if (!announced || !def->pulse) {
            cz_monitor_wait(&dialer->monitor);
        } else if (!cz_monitor_wait_until(&dialer->monitor, cz_seconds_now() + def->pulse_interval)) {
            call_out(dialer, def->pulse);
        }
    }
    dialer->opened = false;
    return announced ? 0 : dialer->failure;
}

static int attempt(cz_dialer *dialer)
{
    double deadline = cz_seconds_now() + dialer->def.patience;
    cz_url url = cz_address_stream_url(&dialer->def.address);
    nng_stream_dialer *route = NULL;
    nng_stream *stream = NULL;
    int failure = nng_stream_dialer_alloc(&route, url.text);
    if (failure) {
        return failure;
    }
    failure = connect_stream(dialer, route, &stream);
    nng_stream_dialer_free(route);
    double left = deadline - cz_seconds_now();
    return failure ? failure : converse(dialer, stream, CZ_MAX(left, LEAST_PATIENCE));
}

static void *keep_dialling(void *argument)
{
    cz_dialer *dialer = argument;
    double pause = SHORTEST_PAUSE;
    cz_monitor_enter(&dialer->monitor);
    while (!dialer->closing) {
        dialer->heard = false;
        dialer->cause.message[0] = '\0';
        int failure = attempt(dialer);
        if (dialer->closing) {
            break;
        }
        cz_monitor_leave(&dialer->monitor);
        if (dialer->def.rebuffed && (failure == NNG_ECONNREFUSED || failure == NNG_ENOENT)) {
            dialer->def.rebuffed(dialer->def.context);
        }
        dialer->def.disconnected(dialer->def.context, explain(dialer, failure));
        cz_monitor_enter(&dialer->monitor);
        pause = dialer->heard ? SHORTEST_PAUSE : CZ_MIN(2 * pause, LONGEST_PAUSE);
        double until = cz_seconds_now() + pause;
        while (!dialer->closing && cz_monitor_wait_until(&dialer->monitor, until)) {
        }
    }
    cz_monitor_leave(&dialer->monitor);
    return NULL;
}

cz_status cz_dialer_open(const cz_dialer_def *def, cz_dialer **dialer, cz_error *error)
{
    if (def->address.tls && !def->tls) {
        return cz_fail(error, CZ_ERROR_INVALID, "%s uses TLS, and this process does not",
                       cz_address_url(&def->address).text);
    }
    cz_dialer *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    *made = (cz_dialer){.def = *def, .monitor = CZ_MONITOR};
    *dialer = made;
    int refusal = pthread_create(&made->thread, NULL, keep_dialling, made);
    if (refusal) {
        *dialer = NULL;
        cz_free(made);
        return cz_fail(error, CZ_ERROR_IO, "cannot start a thread: %s", strerror(refusal));
    }
    return CZ_OK;
}

void cz_dialer_close(cz_dialer *dialer)
{
    if (!dialer) {
        return;
    }
    cz_monitor_enter(&dialer->monitor);
    dialer->closing = true;
    if (dialer->dialling) {
        nng_aio_cancel(dialer->dialling);
    }
    cz_monitor_wake(&dialer->monitor);
    cz_monitor_leave(&dialer->monitor);
    pthread_join(dialer->thread, NULL);
    cz_free(dialer);
}
