/* The HTTP port, with one request for each connection. nng's threads read and write, so no client can hold up
 * the loop; the answers come from the loop, and one that is late is replaced by a 503.
 *
 * nng's own HTTP server keeps any number of connections for any length of time, cannot use this project's
 * TLS, and before 1.6 has faults of memory that any stranger reaches (upstream #1595 and #1611). */
#ifndef CZ_DAEMON_HTTP_H
#define CZ_DAEMON_HTTP_H

#include <uv.h>

#include "proto/net/door.h"
#include "server/daemon/http_head.h"

#define CZ_HTTP_ANSWER_SECONDS 2.0

enum {
    CZ_HTTP_OK = 200,
    CZ_HTTP_BAD_REQUEST = 400,
    CZ_HTTP_UNAUTHORIZED = 401,
    CZ_HTTP_FORBIDDEN = 403,
    CZ_HTTP_NOT_FOUND = 404,
    CZ_HTTP_UNAVAILABLE = 503
};

typedef struct cz_http cz_http;

/* A request that has not been replied to. */
typedef struct cz_http_call cz_http_call;

/* For GET and HEAD, whatever the query string. `answer` runs on the loop, and replies then or later. */
typedef struct cz_http_route {
    const char *path;
    void (*answer)(void *context, cz_http_call *call);
} cz_http_route;

typedef struct cz_http_site {
    const cz_http_route *routes; /* must outlive the port */
    size_t route_count;
    void *context;
} cz_http_site;

typedef struct cz_http_def {
    uv_loop_t *loop;
    cz_address address;
    cz_http_site sites[2]; /* the process's own, and a viewer's */
    double answer_seconds;
    cz_door_limits limits; /* a connection is a stranger unless it is handed over */
    cz_tls *tls;
} cz_http_def;

/* Takes a connection on after its head. The callbacks are as a conduit's; false from `bytes` ends it. */
typedef struct cz_http_heir {
    void *context;
    bool (*bytes)(void *context, cz_span bytes);
    void (*sent)(void *context, size_t count);
    void (*ended)(void *context);
} cz_http_heir;

/* ---- All on the loop's thread. */

cz_status cz_http_open(const cz_http_def *def, cz_http **http, cz_error *error);

/* As it was bound. */
const cz_address *cz_http_address(const cz_http *http);

/* It lasts until the call is finished. */
const cz_http_head *cz_http_head_of(const cz_http_call *call);

/* One of these, once for each call. They copy the body. */
void cz_http_reply(cz_http_call *call, uint16_t status, const char *type, const char *body, size_t size);
CZ_PRINTF(3, 4) void cz_http_reply_line(cz_http_call *call, uint16_t status, const char *format, ...);

/* In place of a reply. The conduit is the heir's until it has ended. NULL if the call had ended or was late,
 * or there was no room to admit it. */
cz_conduit *cz_http_hand_over(cz_http_call *call, const cz_http_heir *heir, bool admitted);

/* Ends the calls that are open. It frees itself as the loop runs out. Accepts NULL. */
void cz_http_close(cz_http *http);

#endif
