#include "server/daemon/idlers.h"

#include <dirent.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/array.h"

typedef struct connection {
    int descriptor;
    uint32_t quiet_milliseconds;
} connection;

/* False unless it is a connection that was accepted at the address. */
static bool examine(int descriptor, const cz_address *address, connection *found)
{
    struct sockaddr_storage own;
    socklen_t size = sizeof own;
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    if (getsockname(descriptor, (struct sockaddr *)&own, &size) != 0 ||
        getnameinfo((struct sockaddr *)&own, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0 ||
        strtoul(port, NULL, 10) != address->port ||
        (!cz_address_is_wildcard(address) && strcmp(host, address->host) != 0)) {
        return false;
    }
    struct tcp_info state;
    size = sizeof state;
    if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &state, &size) != 0 || state.tcpi_state == TCP_LISTEN) {
        return false;
    }
    *found = (connection){descriptor, CZ_MIN(state.tcpi_last_data_recv, state.tcpi_last_data_sent)};
    return true;
}

/* The number may have gone to something else since, so a copy of it is examined again. With no descriptor
 * left for a copy, nothing can be accepted either, and the original has to do. */
static void drop(int descriptor, const cz_address *address)
{
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    connection found;
    if (examine(copy >= 0 ? copy : descriptor, address, &found)) {
        shutdown(found.descriptor, SHUT_RDWR);
    }
    if (copy >= 0) {
        close(copy);
    }
}

static int by_quiet(const void *a, const void *b)
{
    uint32_t of_a = ((const connection *)a)->quiet_milliseconds;
    uint32_t of_b = ((const connection *)b)->quiet_milliseconds;
    return (of_a > of_b) - (of_a < of_b);
}

void cz_idlers_drop(DIR *descriptors, const cz_address *address, double seconds, size_t most)
{
    CZ_ARRAY(connection) all = {0};
    rewinddir(descriptors);
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        connection found;
        if (entry->d_name[0] != '.' && examine((int)strtol(entry->d_name, NULL, 10), address, &found) &&
            !cz_array_push(&all, found)) {
            break;
        }
    }
    if (all.count > most) {
        qsort(all.items, all.count, sizeof *all.items, by_quiet);
    }
    for (size_t i = 0; i < all.count; i++) {
        if (i >= most || all.items[i].quiet_milliseconds > 1e3 * seconds) {
            drop(all.items[i].descriptor, address);
        }
    }
    cz_array_free(&all);
}
