#include "tests/unit/net/fetch.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/unit/net/sockets.h"

int cz_test_http_send(const cz_address *address, const char *text)
{
    int socket = cz_test_connect(address);
    ck_assert_int_ge(socket, 0);
    send(socket, text, strlen(text), MSG_NOSIGNAL);
    return socket;
}

int cz_test_http_ask(const cz_address *address, const char *request)
{
    char text[256];
    snprintf(text, sizeof text, "%s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n", request);
    return cz_test_http_send(address, text);
}

const cz_fetched *cz_test_http_read(int socket)
{
    static cz_fetched got;
    size_t size = 0;
    for (ssize_t count; (count = recv(socket, got.text + size, sizeof got.text - 1 - size, 0)) > 0;) {
        size += (size_t)count;
    }
    close(socket);
    ck_assert_uint_lt(size, sizeof got.text - 1);
    got.text[size] = '\0';
    const char *gap = strstr(got.text, "\r\n\r\n");
    got.body = gap ? gap + strlen("\r\n\r\n") : "";
    got.status = gap ? (int)strtol(got.text + strlen("HTTP/1.1"), NULL, 10) : 0;
    return &got;
}
