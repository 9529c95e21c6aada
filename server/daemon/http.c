#include "server/daemon/http.h"

#include <nng/nng.h>
#include <nng/supplemental/http/http.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>

#include "proto/net/monitor.h"
#include "server/base/memory.h"
#include "server/daemon/idlers.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

enum {
    /* How often in each answer's time the keeper looks at deadlines and connections. */
    ROUNDS = 4,
    MOST_BODY_BYTES = 4096,
    LINE_BYTES = 1024
};

struct cz_http_call {
    TAILQ_ENTRY(cz_http_call) siblings;
    cz_http *http;
    const cz_http_route *route;
    nng_aio *aio; /* NULL once the client has had a reply */
    double deadline;
    bool taken; /* by the loop, which then frees it */
};

typedef struct binding {
    cz_http *http;
    const cz_http_route *route;
} binding;

struct cz_http {
    cz_http_def def;
    uv_async_t doorbell;
    nng_http_server *server;
    pthread_t keeper;
    bool started, has_keeper;
    atomic_uint holders; /* the doorbell, and nng's handlers, which it frees when it likes */
    cz_monitor monitor;
    bool closing;
    TAILQ_HEAD(, cz_http_call) calls; /* oldest first */
    binding bindings[];
};

static void respond(nng_aio *aio, uint16_t status, const char *type, const char *body, size_t size)
{
    nng_http_res *response = NULL;
    int failure = nng_http_res_alloc(&response);
    failure = failure ? failure : nng_http_res_set_status(response, status);
    failure = failure ? failure : nng_http_res_set_header(response, "Content-Type", type);
    failure = failure ? failure : nng_http_res_set_header(response, "Cache-Control", "no-store");
    failure = failure ? failure : nng_http_res_set_header(response, "X-Content-Type-Options", "nosniff");
    failure = failure ? failure : nng_http_res_copy_data(response, body, size);
    if (failure && response) {
        nng_http_res_free(response);
    }
    nng_aio_set_output(aio, 0, failure ? NULL : response);
    nng_aio_finish(aio, failure);
}

static void refuse(nng_aio *aio, const char *line)
{
    respond(aio, CZ_HTTP_UNAVAILABLE, PLAIN_TEXT, line, strlen(line));
}

void cz_http_reply(cz_http_call *call, uint16_t status, const char *type, const char *body, size_t size)
{
    cz_monitor_enter(&call->http->monitor);
    TAILQ_REMOVE(&call->http->calls, call, siblings);
    cz_monitor_leave(&call->http->monitor);
    if (call->aio) {
        respond(call->aio, status, type, body, size);
    }
    cz_free(call);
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

/* On nng's threads. */
static void on_request(nng_aio *aio)
{
    const binding *bound = nng_http_handler_get_data(nng_aio_get_input(aio, 1));
    cz_http *http = bound->http;
    cz_http_call *call = cz_allocate(1, sizeof *call);
    cz_monitor_enter(&http->monitor);
    if (call && !http->closing) {
        *call = (cz_http_call){.http = http,
                               .route = bound->route,
                               .aio = aio,
                               .deadline = cz_seconds_now() + http->def.answer_seconds};
        TAILQ_INSERT_TAIL(&http->calls, call, siblings);
        uv_async_send(&http->doorbell);
    } else {
        refuse(aio, call ? "the process is stopping\n" : "out of memory\n");
        cz_free(call);
    }
    cz_monitor_leave(&http->monitor);
}

/* One call in each turn of the loop, so that a crowd of them does not delay a tick. */
static void answer_door(uv_async_t *doorbell)
{
    cz_http *http = doorbell->data;
    cz_monitor_enter(&http->monitor);
    cz_http_call *call = TAILQ_FIRST(&http->calls);
    while (call && call->taken) {
        call = TAILQ_NEXT(call, siblings);
    }
    if (call) {
        call->taken = true;
        uv_async_send(doorbell);
    }
    cz_monitor_leave(&http->monitor);
    if (call) {
        call->route->answer(http->def.context, call);
    }
}

/* Under the monitor. */
static void expire(cz_http *http, const char *line)
{
    double now = cz_seconds_now();
    for (cz_http_call *call = TAILQ_FIRST(&http->calls), *next = NULL;
         call && (http->closing || call->deadline <= now); call = next) {
        next = TAILQ_NEXT(call, siblings);
        if (call->aio) {
            refuse(call->aio, line);
            call->aio = NULL;
        }
        if (!call->taken || http->closing) {
            TAILQ_REMOVE(&http->calls, call, siblings);
            cz_free(call);
        }
    }
}

static void *keep(void *argument)
{
    cz_http *http = argument;
    const cz_http_def *def = &http->def;
    DIR *descriptors = opendir("/proc/self/fd");
    char late[LINE_BYTES];
    snprintf(late, sizeof late, "the event loop did not answer within %g s\n", def->answer_seconds);
    cz_monitor_enter(&http->monitor);
    while (!http->closing) {
        expire(http, late);
        cz_monitor_leave(&http->monitor);
        if (descriptors) {
            cz_idlers_drop(descriptors, &def->address, def->idle_seconds, def->most_connections);
        }
        cz_monitor_enter(&http->monitor);
        double until = cz_seconds_now() + def->answer_seconds / ROUNDS;
        while (!http->closing && cz_monitor_wait_until(&http->monitor, until)) {
        }
    }
    cz_monitor_leave(&http->monitor);
    if (descriptors) {
        closedir(descriptors);
    }
    return NULL;
}

static void let_go(cz_http *http)
{
    if (--http->holders == 0) {
        cz_free(http);
    }
}

static void on_handler_freed(void *data)
{
    let_go(((binding *)data)->http);
}

/* These two return an nng error. */
static int add_route(cz_http *http, size_t index)
{
    nng_http_handler *handler = NULL;
    http->bindings[index] = (binding){http, &http->def.routes[index]};
    int failure = nng_http_handler_alloc(&handler, http->def.routes[index].path, on_request);
    if (failure) {
        return failure;
    }
    nng_http_handler_collect_body(handler, true, MOST_BODY_BYTES);
    nng_http_handler_set_data(handler, &http->bindings[index], on_handler_freed);
    http->holders++;
    failure = nng_http_server_add_handler(http->server, handler);
    if (failure) {
        nng_http_handler_free(handler);
    }
    return failure;
}

static int start_server(cz_http *http)
{
    nng_url *url = NULL;
    int failure = nng_url_parse(&url, cz_address_http_url(&http->def.address).text);
    if (failure) {
        return failure;
    }
    failure = nng_http_server_hold(&http->server, url);
    nng_url_free(url);
    for (size_t i = 0; !failure && i < http->def.route_count; i++) {
        failure = add_route(http, i);
    }
    failure = failure ? failure : nng_http_server_start(http->server);
    http->started = !failure;
    nng_sockaddr bound;
    failure = failure ? failure : nng_http_server_get_addr(http->server, &bound);
    if (!failure) {
        http->def.address = cz_address_from_nng(&bound);
    }
    return failure;
}

cz_status cz_http_open(const cz_http_def *def, cz_http **http, cz_error *error)
{
    cz_http *made = cz_allocate(1, sizeof *made + def->route_count * sizeof *made->bindings);
    CZ_NEED(made);
    made->def = *def;
    made->monitor = CZ_MONITOR;
    made->holders = 1;
    TAILQ_INIT(&made->calls);
    uv_async_init(def->loop, &made->doorbell, answer_door); /* cannot fail: the loop has its descriptor */
    made->doorbell.data = made;
    int failure = start_server(made);
    made->has_keeper = !failure && pthread_create(&made->keeper, NULL, keep, made) == 0;
    if (!made->has_keeper) {
        cz_http_close(made);
        return cz_address_fail_to_listen(cz_address_http_url(&def->address).text,
                                         failure ? failure : NNG_ENOMEM, error);
    }
    *http = made;
    return CZ_OK;
}

const cz_address *cz_http_address(const cz_http *http)
{
    return &http->def.address;
}

static void on_doorbell_closed(uv_handle_t *doorbell)
{
    let_go(doorbell->data);
}

void cz_http_close(cz_http *http)
{
    if (!http) {
        return;
    }
    cz_monitor_enter(&http->monitor);
    http->closing = true;
    expire(http, "the process is stopping\n");
    cz_monitor_wake(&http->monitor);
    cz_monitor_leave(&http->monitor);
    if (http->has_keeper) {
        pthread_join(http->keeper, NULL);
    }
    if (http->started) {
        nng_http_server_stop(http->server);
    }
    if (http->server) {
        nng_http_server_release(http->server);
    }
    uv_close((uv_handle_t *)&http->doorbell, on_doorbell_closed);
}
