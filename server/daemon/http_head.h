/* The head of an HTTP/1 request, as far as the HTTP port cares. */
#ifndef CZ_DAEMON_HTTP_HEAD_H
#define CZ_DAEMON_HTTP_HEAD_H

#include "proto/net/parcel.h"

/* The spans lie in the bytes that were read. */
typedef struct cz_http_head {
    cz_span method;
    cz_span path;   /* without the query, and not decoded */
    cz_span bearer; /* the token of an Authorization header; empty for none */
    /* These have NULL bytes if the header is absent. */
    cz_span host, origin;
    cz_span socket_key, socket_version, socket_protocols;
} cz_http_head;

typedef enum cz_http_reading {
    CZ_HTTP_WHOLE,
    CZ_HTTP_UNFINISHED,
    CZ_HTTP_MALFORMED
} cz_http_reading;

cz_http_reading cz_http_head_read(cz_span bytes, cz_http_head *head);

/* Finds the first item of a header's list that starts with `prefix`, and gives the rest of that item. */
bool cz_http_list_find(cz_span list, const char *prefix, cz_span *rest);

bool cz_span_is(cz_span span, const char *text);

#endif
