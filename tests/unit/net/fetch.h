/* A bare HTTP client, for a port that the test has opened. */
#ifndef CZ_TESTS_NET_FETCH_H
#define CZ_TESTS_NET_FETCH_H

#include "proto/net/address.h"

typedef struct cz_fetched {
    int status; /* 0 if the connection ended with no response */
    char text[64 * 1024];
    const char *body;
} cz_fetched;

/* Sends the text as it is, and returns the socket. */
int cz_test_http_send(const cz_address *address, const char *text);

/* Sends a request such as "GET /metrics", which asks for the connection to be closed after it. */
int cz_test_http_ask(const cz_address *address, const char *request);

/* Reads to the end, and closes the socket. The result lasts until the next call. */
const cz_fetched *cz_test_http_read(int socket);

#define cz_test_fetch(address, request) cz_test_http_read(cz_test_http_ask(address, request))

#endif
