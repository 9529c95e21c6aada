#include "proto/net/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define TCP_SCHEME "tcp://"
#define TLS_PREFIX "tls+"
#define IPC_SCHEME "ipc://"
#define HTTP_SCHEME "http://"
#define HTTPS_SCHEME "https://"
#define DIGITS "0123456789"
#define HOST_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-_:[]*"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* These two return what is wrong, or NULL. */
static const char *parse_ipc(const char *path, cz_address *address)
{
    if (!path[0] || strlen(path) >= sizeof((struct sockaddr_un *)NULL)->sun_path) {
        return "the path must have from 1 to 107 bytes";
    }
    address->ipc = true;
    snprintf(address->host, sizeof address->host, "%s", path);
    return NULL;
}

static const char *parse_tcp(const char *url, cz_address *address)
{
    /* Before 1.6, nng's parser reads out of bounds on some paths, so it is given none. */
    const char *rest = url + strlen(TCP_SCHEME);
    const char *end = rest + strspn(rest, HOST_CHARACTERS);
    nng_url *parts = NULL;
    if ((*end && strcmp(end, "/") != 0) || strlen(rest) > CZ_MAX_HOST_BYTES || nng_url_parse(&parts, url)) {
        return "expected tcp://HOST:PORT";
    }
    char *after = NULL;
    unsigned long port = strtoul(parts->u_port, &after, 10);
    bool numbered = strspn(parts->u_port, DIGITS) > 0 && !*after && port <= UINT16_MAX;
    bool everywhere = !parts->u_hostname[0] || strcmp(parts->u_hostname, "*") == 0;
    snprintf(address->host, sizeof address->host, "%s", everywhere ? "0.0.0.0" : parts->u_hostname);
    address->port = (uint16_t)port;
    nng_url_free(parts);
    return numbered ? NULL : "expected a port of at most 65535, as in tcp://127.0.0.1:7460";
}

cz_status cz_address_parse(const char *url, bool listening, cz_address *address, cz_error *error)
{
    *address = (cz_address){0};
    const char *fault = "expected tcp://HOST:PORT, tls+tcp://HOST:PORT or ipc://PATH";
    if (starts_with(url, TCP_SCHEME)) {
        fault = parse_tcp(url, address);
    } else if (starts_with(url, TLS_PREFIX TCP_SCHEME)) {
        address->tls = true;
        fault = parse_tcp(url + strlen(TLS_PREFIX), address);
    } else if (starts_with(url, IPC_SCHEME)) {
        fault = parse_ipc(url + strlen(IPC_SCHEME), address);
    }
    if (!fault && !listening && !address->ipc && address->port == 0) {
        fault = "port 0 is only for listening";
    }
    return fault ? cz_fail(error, CZ_ERROR_INVALID, "bad URL \"%.300s\": %s", url, fault) : CZ_OK;
}

cz_status cz_address_parse_http(const char *text, cz_address *address, cz_error *error)
{
    bool tls = starts_with(text, HTTPS_SCHEME);
    const char *rest = text + (tls                              ? strlen(HTTPS_SCHEME)
                               : starts_with(text, HTTP_SCHEME) ? strlen(HTTP_SCHEME)
                                                                : 0);
    const char *host = rest[0] == ':' ? "127.0.0.1" : strchr(rest, ':') ? "" : "127.0.0.1:";
    cz_url url;
    *address = (cz_address){.tls = tls};
    if (snprintf(url.text, sizeof url.text, TCP_SCHEME "%s%s", host, rest) >= (int)sizeof url.text ||
        parse_tcp(url.text, address)) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "bad address \"%.300s\": expected HOST:PORT or PORT, with a port of at most 65535",
                       text);
    }
    return CZ_OK;
}

static cz_url spell(const char *scheme, const cz_address *address)
{
    cz_url url;
    if (address->ipc) {
        snprintf(url.text, sizeof url.text, IPC_SCHEME "%s", address->host);
    } else if (strchr(address->host, ':')) {
        snprintf(url.text, sizeof url.text, "%s[%s]:%u", scheme, address->host, address->port);
    } else {
        snprintf(url.text, sizeof url.text, "%s%s:%u", scheme, address->host, address->port);
    }
    return url;
}

cz_url cz_address_url(const cz_address *address)
{
    return spell(address->tls ? TLS_PREFIX TCP_SCHEME : TCP_SCHEME, address);
}

cz_url cz_address_stream_url(const cz_address *address)
{
    return spell(TCP_SCHEME, address);
}

cz_url cz_address_http_url(const cz_address *address)
{
    return spell(address->tls ? HTTPS_SCHEME : HTTP_SCHEME, address);
}

cz_address cz_address_from_nng(const nng_sockaddr *bound)
{
    cz_address address = {0};
    if (bound->s_family == NNG_AF_INET6) {
        inet_ntop(AF_INET6, bound->s_in6.sa_addr, address.host, sizeof address.host);
        address.port = ntohs(bound->s_in6.sa_port);
    } else {
        inet_ntop(AF_INET, &bound->s_in.sa_addr, address.host, sizeof address.host);
        address.port = ntohs(bound->s_in.sa_port);
    }
    return address;
}

static bool is_loopback(const struct addrinfo *entry)
{
    if (entry->ai_family == AF_INET6) {
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)entry->ai_addr)->sin6_addr);
    }
    uint32_t host = ntohl(((const struct sockaddr_in *)entry->ai_addr)->sin_addr.s_addr);
    return host >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool cz_address_is_local(const cz_address *address)
{
    struct addrinfo *found = NULL;
    if (address->ipc || getaddrinfo(address->host, NULL, &(struct addrinfo){0}, &found) != 0) {
        return address->ipc;
    }
    bool local = true;
    for (const struct addrinfo *entry = found; entry; entry = entry->ai_next) {
        local = local && is_loopback(entry);
    }
    freeaddrinfo(found);
    return local;
}

bool cz_address_is_wildcard(const cz_address *address)
{
    return !address->ipc && (strcmp(address->host, "0.0.0.0") == 0 || strcmp(address->host, "::") == 0);
}

cz_status cz_address_towards(const cz_address *remote, cz_address *local, cz_error *error)
{
    /* Connecting a datagram socket only chooses its route. */
    char port[8];
    snprintf(port, sizeof port, "%u", remote->port);
    struct addrinfo hints = {.ai_socktype = SOCK_DGRAM, .ai_flags = AI_ADDRCONFIG | AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int unresolved = getaddrinfo(remote->host, port, &hints, &found);
    if (unresolved) {
        return cz_fail(error, CZ_ERROR_UNAVAILABLE, "%s", gai_strerror(unresolved));
    }
    struct sockaddr_storage own;
    socklen_t size = sizeof own;
    *local = (cz_address){.tls = remote->tls};
    int probe = socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool routed =
        probe >= 0 && connect(probe, found->ai_addr, found->ai_addrlen) == 0 &&
        getsockname(probe, (struct sockaddr *)&own, &size) == 0 &&
        !getnameinfo((struct sockaddr *)&own, size, local->host, sizeof local->host, NULL, 0, NI_NUMERICHOST);
    cz_status status = routed ? CZ_OK : cz_fail(error, CZ_ERROR_UNAVAILABLE, "%s", strerror(errno));
    if (probe >= 0) {
        close(probe);
    }
    freeaddrinfo(found);
    return status;
}
