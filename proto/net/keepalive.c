#include "proto/net/keepalive.h"

#include <dirent.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"

enum {
    /* In the second half of the time, so that one or two may be lost. */
    MOST_PROBES = 5
};

static bool is_at(int descriptor, bool remote, const cz_address *address)
{
    struct sockaddr_storage found;
    struct sockaddr *name = (struct sockaddr *)&found;
    socklen_t size = sizeof found;
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    if ((remote ? getpeername(descriptor, name, &size) : getsockname(descriptor, name, &size)) != 0 ||
        getnameinfo(name, size, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        return false;
    }
    host[strcspn(host, "%")] = '\0';
    return strtoul(port, NULL, 10) == address->port && strcmp(host, address->host) == 0;
}

static bool is_listening(int descriptor)
{
    int listening = 0;
    socklen_t size = sizeof listening;
    return getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) == 0 && listening;
}

/* A listener has no `remote`. -1 if there is none. */
static int find_socket(const cz_address *local, const cz_address *remote)
{
    DIR *descriptors = opendir("/proc/self/fd");
    int found = -1;
    for (const struct dirent *entry; descriptors && found < 0 && (entry = readdir(descriptors));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (is_at(descriptor, false, local) &&
            (remote ? is_at(descriptor, true, remote) : is_listening(descriptor))) {
            found = descriptor;
        }
    }
    if (descriptors) {
        closedir(descriptors);
    }
    return found;
}

static bool set(int descriptor, int level, int option, int value)
{
    return setsockopt(descriptor, level, option, &value, sizeof value) == 0;
}

static bool probe(int descriptor, double seconds)
{
    int half = CZ_MAX((int)(seconds / 2), 1);
    int probes = CZ_MIN(half, MOST_PROBES);
    return descriptor >= 0 && set(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, half) &&
           set(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, half / probes) &&
           set(descriptor, IPPROTO_TCP, TCP_KEEPCNT, probes) && set(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
}

bool cz_keepalive_listener(const cz_address *bound, double seconds)
{
    int descriptor = find_socket(bound, NULL);
    return probe(descriptor, seconds) && set(descriptor, IPPROTO_TCP, TCP_USER_TIMEOUT, (int)(1e3 * seconds));
}

bool cz_keepalive_stream(nng_stream *stream, double seconds)
{
    nng_sockaddr near;
    nng_sockaddr far;
    if (nng_stream_get_addr(stream, NNG_OPT_LOCADDR, &near) ||
        nng_stream_get_addr(stream, NNG_OPT_REMADDR, &far)) {
        return false;
    }
    cz_address local = cz_address_from_nng(&near);
    cz_address remote = cz_address_from_nng(&far);
    return probe(find_socket(&local, &remote), seconds);
}
