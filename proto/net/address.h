/* The URLs that a service listens on and dials: tcp://HOST:PORT, tls+tcp://HOST:PORT and ipc://PATH. */
#ifndef CZ_PROTO_NET_ADDRESS_H
#define CZ_PROTO_NET_ADDRESS_H

#include <nng/nng.h>

#include "server/base/error.h"

enum {
    CZ_MAX_HOST_BYTES = 255,
    CZ_URL_SIZE = 288
};

typedef struct cz_address {
    bool ipc;
    char host[CZ_MAX_HOST_BYTES + 1]; /* without brackets; for ipc, the path */
    uint16_t port;
    bool tls;
} cz_address;

typedef struct cz_url {
    char text[CZ_URL_SIZE];
} cz_url;

/* Port 0, and the host "*" or none for every interface, are only for listening. */
cz_status cz_address_parse(const char *url, bool listening, cz_address *address, cz_error *error);

/* Where to serve HTTP: HOST:PORT, or only a port for loopback; with TLS after https://. */
cz_status cz_address_parse_http(const char *text, cz_address *address, cz_error *error);

cz_url cz_address_url(const cz_address *address);
/* Of the stream that lies under TLS, if there is any. */
cz_url cz_address_stream_url(const cz_address *address);
cz_url cz_address_http_url(const cz_address *address);

cz_address cz_address_from_nng(const nng_sockaddr *bound);

/* Whether only this machine can reach it. It looks a name up. */
bool cz_address_is_local(const cz_address *address);

bool cz_address_is_wildcard(const cz_address *address);

/* The address of this machine's interface that reaches `remote`, with port 0. Sends nothing to it. */
cz_status cz_address_towards(const cz_address *remote, cz_address *local, cz_error *error);

#endif
