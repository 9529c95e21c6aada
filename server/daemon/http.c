#include "server/daemon/http.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>

#include "proto/net/monitor.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

enum {
    MOST_HEAD_BYTES = 16 * 1024, /* room for a browser's cookies */
    LINE_BYTES = 1024,
    BAD_METHOD = 405,
    HEAD_TOO_LARGE = 431
};

/* It is freed once its connection has ended and the loop does not have it. */
struct cz_http_call {
    TAILQ_ENTRY(cz_http_call) siblings;
    cz_http *http;
    cz_guest *guest;

    /* Under the monitor. */
    cz_conduit *conduit; /* NULL once it has ended */
    double deadline;
    bool listed, taken; /* in the port's calls; by the loop */
    bool answered;
    cz_http_heir heir; /* zero unless it has been handed over */

    /* The reader's, until the head is whole. What follows that is only for an heir. */
    const cz_http_route *route;
    void *route_context;
    cz_http_head head;
    bool whole;
    size_t size;
    uint8_t bytes[MOST_HEAD_BYTES], surplus[LINE_BYTES];
};

struct cz_http {
    cz_http_def def;
    uv_async_t doorbell;
    cz_door *door;
    pthread_t keeper;
    bool has_keeper;
    cz_monitor monitor;
    bool closing;
    TAILQ_HEAD(, cz_http_call) calls; /* for the loop, oldest first */
};

/* With the header that the status calls for. */
static const char *phrase_of(uint16_t status)
{
    switch (status) {
    case CZ_HTTP_OK:
        return "OK";
    case CZ_HTTP_BAD_REQUEST:
        return "Bad Request";
    case CZ_HTTP_UNAUTHORIZED:
        return "Unauthorized\r\nWWW-Authenticate: Bearer realm=\"collizone\"";
    case CZ_HTTP_FORBIDDEN:
        return "Forbidden";
    case CZ_HTTP_NOT_FOUND:
        return "Not Found";
    case BAD_METHOD:
        return "Method Not Allowed\r\nAllow: GET, HEAD";
    case HEAD_TOO_LARGE:
        return "Request Header Fields Too Large";
    default:
        return "Service Unavailable";
    }
}

/* ---- Under the monitor. */

static void respond(cz_http_call *call, uint16_t status, const char *type, const char *body, size_t size)
{
    if (call->answered || !call->conduit) {
        return;
    }
    call->answered = true;
    char head[LINE_BYTES];
    snprintf(head, sizeof head,
             "HTTP/1.1 %u %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\nCache-Control: no-store\r\n"
             "X-Content-Type-Options: nosniff\r\nContent-Security-Policy: default-src 'self'; "
             "frame-ancestors 'none'\r\nConnection: close\r\n\r\n",
             status, phrase_of(status), type, size);
    size_t head_size = strlen(head);
    size_t body_size = cz_span_is(call->head.method, "HEAD") ? 0 : size;
    cz_parcel *response = cz_parcel_create(head_size + body_size, 0);
    if (response) {
        memcpy(response->bytes, head, head_size);
        memcpy(response->bytes + head_size, body, body_size);
    }
    cz_conduit_send(call->conduit, (cz_span){(const uint8_t *)"", 0}, response);
    cz_conduit_finish(call->conduit);
}

static void refuse(cz_http_call *call, uint16_t status, const char *line)
{
    respond(call, status, PLAIN_TEXT, line, strlen(line));
}

static void unlist(cz_http_call *call)
{
    if (call->listed) {
        TAILQ_REMOVE(&call->http->calls, call, siblings);
    }
    call->listed = call->taken = false;
    if (!call->conduit) {
        cz_free(call);
    }
}

static void dispatch(cz_http_call *call)
{
    cz_http *http = call->http;
    for (const cz_http_site *site = http->def.sites; site < http->def.sites + CZ_COUNT_OF(http->def.sites);
         site++) {
        for (size_t i = 0; i < site->route_count; i++) {
            if (cz_span_is(call->head.path, site->routes[i].path)) {
                call->route = &site->routes[i];
                call->route_context = site->context;
            }
        }
    }
    if (!call->route) {
        refuse(call, CZ_HTTP_NOT_FOUND, "there is no such page\n");
    } else if (!cz_span_is(call->head.method, "GET") && !cz_span_is(call->head.method, "HEAD")) {
        refuse(call, BAD_METHOD, "expected GET or HEAD\n");
    } else if (http->closing) {
        refuse(call, CZ_HTTP_UNAVAILABLE, "the process is stopping\n");
    } else {
        call->deadline = cz_seconds_now() + http->def.answer_seconds;
        call->listed = true;
        TAILQ_INSERT_TAIL(&http->calls, call, siblings);
        cz_monitor_wake(&http->monitor);
        uv_async_send(&http->doorbell);
    }
}

/* ---- On nng's threads. */

static nng_iov find_room(void *context)
{
    cz_http_call *call = context;
    return call->whole ? (nng_iov){call->surplus, sizeof call->surplus}
                       : (nng_iov){call->bytes + call->size, sizeof call->bytes - call->size};
}

static cz_http_heir heir_of(cz_http_call *call)
{
    cz_monitor_enter(&call->http->monitor);
    cz_http_heir heir = call->heir;
    cz_monitor_leave(&call->http->monitor);
    return heir;
}

static void on_sent(void *context, size_t count)
{
    cz_http_heir heir = heir_of(context);
    if (heir.sent) {
        heir.sent(heir.context, count);
    }
}

static int take_bytes(void *context, size_t count)
{
    cz_http_call *call = context;
    if (call->whole) {
        cz_http_heir heir = heir_of(call);
        return !heir.bytes || heir.bytes(heir.context, (cz_span){call->surplus, count}) ? 0 : NNG_EMSGSIZE;
    }
    call->size += count;
    cz_http_reading reading = cz_http_head_read((cz_span){call->bytes, call->size}, &call->head);
    call->whole = reading != CZ_HTTP_UNFINISHED || call->size == sizeof call->bytes;
    cz_monitor_enter(&call->http->monitor);
    if (reading == CZ_HTTP_WHOLE) {
        dispatch(call);
    } else if (reading == CZ_HTTP_MALFORMED) {
        refuse(call, CZ_HTTP_BAD_REQUEST,
               "expected a request of HTTP/1, without TLS unless the port has it\n");
    } else if (call->whole) {
        refuse(call, HEAD_TOO_LARGE, "the headers are too long\n");
    }
    cz_monitor_leave(&call->http->monitor);
    return 0;
}

static void on_ended(void *context, int failure, const char *cause)
{
    (void)failure;
    (void)cause;
    cz_http_call *call = context;
    cz_http *http = call->http;
    cz_guest *guest = call->guest;
    cz_monitor_enter(&http->monitor);
    cz_http_heir heir = call->heir;
    call->conduit = NULL;
    if (!call->taken) {
        unlist(call);
    }
    cz_monitor_leave(&http->monitor);
    if (heir.ended) {
        heir.ended(heir.context);
    }
    cz_guest_leave(guest);
}

static bool on_arrived(void *context, cz_guest *guest, cz_conduit *conduit)
{
    cz_http_call *call = cz_allocate(1, sizeof *call);
    if (call) {
        call->http = context;
        call->guest = guest;
        call->conduit = conduit;
        cz_conduit_user user = {
            .context = call, .room = find_room, .filled = take_bytes, .sent = on_sent, .ended = on_ended};
        cz_conduit_start(conduit, &user, (cz_span){0});
    }
    return call != NULL;
}

/* ---- On the keeper's thread. */

static void *keep_deadlines(void *argument)
{
    cz_http *http = argument;
    char late[LINE_BYTES];
    snprintf(late, sizeof late, "the event loop did not answer within %g s\n", http->def.answer_seconds);
    cz_monitor_enter(&http->monitor);
    while (!http->closing) {
        cz_http_call *call = TAILQ_FIRST(&http->calls);
        while (call && (call->answered || !call->conduit)) {
            call = TAILQ_NEXT(call, siblings);
        }
        if (!call) {
            cz_monitor_wait(&http->monitor);
        } else if (call->deadline > cz_seconds_now()) {
            cz_monitor_wait_until(&http->monitor, call->deadline);
        } else {
            refuse(call, CZ_HTTP_UNAVAILABLE, late);
        }
    }
    cz_monitor_leave(&http->monitor);
    return NULL;
}

/* ---- On the loop's thread. */

const cz_http_head *cz_http_head_of(const cz_http_call *call)
{
    return &call->head;
}

cz_conduit *cz_http_hand_over(cz_http_call *call, const cz_http_heir *heir, bool admitted)
{
    cz_http *http = call->http;
    cz_monitor_enter(&http->monitor);
    if (admitted && call->conduit && !call->answered && !cz_guest_admit(call->guest, false)) {
        refuse(call, CZ_HTTP_UNAVAILABLE, "too many connections are open\n");
    }
    cz_conduit *conduit = call->answered ? NULL : call->conduit;
    call->heir = conduit ? *heir : call->heir;
    call->answered = true;
    unlist(call);
    cz_monitor_leave(&http->monitor);
    return conduit;
}

void cz_http_reply(cz_http_call *call, uint16_t status, const char *type, const char *body, size_t size)
{
    cz_http *http = call->http;
    cz_monitor_enter(&http->monitor);
    respond(call, status, type, body, size);
    unlist(call);
    cz_monitor_leave(&http->monitor);
}

void cz_http_reply_line(cz_http_call *call, uint16_t status, const char *format, ...)
{
    char line[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    size_t size = strlen(line);
    line[size] = '\n';
    cz_http_reply(call, status, PLAIN_TEXT, line, size + 1);
}

/* One call in each turn of the loop, so that a crowd of them does not delay a tick. */
static void answer_door(uv_async_t *doorbell)
{
    cz_http *http = doorbell->data;
    cz_monitor_enter(&http->monitor);
    cz_http_call *call = TAILQ_FIRST(&http->calls);
    while (call && (call->taken || call->answered)) {
        call = TAILQ_NEXT(call, siblings);
    }
    if (call) {
        call->taken = true;
        uv_async_send(doorbell);
    }
    cz_monitor_leave(&http->monitor);
    if (call) {
        call->route->answer(call->route_context, call);
    }
}

cz_status cz_http_open(const cz_http_def *def, cz_http **http, cz_error *error)
{
    cz_http *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    *made = (cz_http){.def = *def, .monitor = CZ_MONITOR, .doorbell.data = made};
    TAILQ_INIT(&made->calls);
    uv_async_init(def->loop, &made->doorbell, answer_door); /* cannot fail: the loop has its descriptor */
    made->has_keeper = pthread_create(&made->keeper, NULL, keep_deadlines, made) == 0;
    cz_door_def door = {def->address, def->tls, true, def->limits, made, on_arrived};
    cz_status status = made->has_keeper ? cz_door_open(&door, &made->door, error) : cz_fail_memory(error);
    if (status != CZ_OK) {
        cz_http_close(made);
        cz_error_prefix(error, "cannot listen on %s: ", cz_address_http_url(&def->address).text);
        return status;
    }
    *http = made;
    return CZ_OK;
}

const cz_address *cz_http_address(const cz_http *http)
{
    return cz_door_address(http->door);
}

static void on_doorbell_closed(uv_handle_t *doorbell)
{
    cz_free(doorbell->data);
}

void cz_http_close(cz_http *http)
{
    if (!http) {
        return;
    }
    cz_monitor_enter(&http->monitor);
    http->closing = true;
    for (cz_http_call *call = TAILQ_FIRST(&http->calls), *next = NULL; call; call = next) {
        next = TAILQ_NEXT(call, siblings);
        refuse(call, CZ_HTTP_UNAVAILABLE, "the process is stopping\n");
        unlist(call);
    }
    cz_monitor_wake(&http->monitor);
    cz_monitor_leave(&http->monitor);
    if (http->has_keeper) {
        pthread_join(http->keeper, NULL);
    }
    cz_door_close(http->door);
    uv_close((uv_handle_t *)&http->doorbell, on_doorbell_closed);
}
