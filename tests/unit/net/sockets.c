#include "tests/unit/net/sockets.h"

#include <arpa/inet.h>
#include <check.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "tests/support/random.h"

enum {
    POLL_MILLISECONDS = 10,
    BUFFER_BYTES = 64 * 1024
};

nng_msg *cz_test_nng_message(cz_parcel *parcel)
{
    nng_msg *message = NULL;
    ck_assert(parcel && nng_msg_alloc(&message, 0) == 0);
    for (size_t i = 0; i < parcel->span_count; i++) {
        ck_assert_int_eq(nng_msg_append(message, parcel->spans[i].bytes, parcel->spans[i].size), 0);
    }
    cz_parcel_release(parcel);
    return message;
}

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

int cz_test_bind(bool listening, cz_address *address)
{
    int bound = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in own = loopback(0);
    socklen_t size = sizeof own;
    ck_assert(bound >= 0 && bind(bound, (struct sockaddr *)&own, size) == 0);
    ck_assert(getsockname(bound, (struct sockaddr *)&own, &size) == 0);
    ck_assert(!listening || listen(bound, SOMAXCONN) == 0);
    *address = (cz_address){.host = "127.0.0.1", .port = ntohs(own.sin_port)};
    return bound;
}

int cz_test_connect(const cz_address *address)
{
    struct sockaddr_in tcp = loopback(address->port);
    struct sockaddr_un ipc = {.sun_family = AF_UNIX};
    memcpy(ipc.sun_path, address->host, sizeof ipc.sun_path - 1);
    int made = socket(address->ipc ? AF_UNIX : AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (address->ipc ? connect(made, (struct sockaddr *)&ipc, sizeof ipc)
                     : connect(made, (struct sockaddr *)&tcp, sizeof tcp)) {
        close(made);
        return -1;
    }
    return made;
}

void cz_test_abort_connection(const cz_address *address)
{
    int doomed = cz_test_connect(address);
    if (doomed >= 0) {
        shutdown(doomed, SHUT_WR);
        setsockopt(doomed, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
        close(doomed);
    }
}

struct cz_proxy {
    int socket;
    cz_address address;
    cz_random random;
    size_t most_bytes;
    pthread_t thread;
    atomic_uint target_port, generation, cuts, relays;
    atomic_bool stalled, closing;
};

/* One direction has bytes `from` to `to` of its buffer still to write. */
typedef struct relay {
    cz_proxy *proxy;
    unsigned generation;
    size_t budget;
    int ends[2];
    struct {
        char bytes[BUFFER_BYTES];
        size_t from, to;
    } ways[2];
} relay;

/* False once the connection is over. */
static bool move_bytes(relay *self, int side)
{
    __typeof__(self->ways[0]) *way = &self->ways[side];
    if (way->from == way->to) {
        ssize_t count = recv(self->ends[side], way->bytes, CZ_MIN(self->budget, BUFFER_BYTES), MSG_DONTWAIT);
        way->from = 0;
        way->to = (size_t)CZ_MAX(count, 0);
        self->budget -= way->to;
        return count > 0;
    }
    ssize_t count =
        send(self->ends[!side], way->bytes + way->from, way->to - way->from, MSG_DONTWAIT | MSG_NOSIGNAL);
    way->from += (size_t)CZ_MAX(count, 0);
    return count > 0;
}

static void *run_relay(void *argument)
{
    relay *self = argument;
    cz_proxy *proxy = self->proxy;
    bool open = self->ends[1] >= 0;
    while (open && !proxy->closing) {
        struct pollfd waits[2];
        for (int side = 0; side < 2; side++) {
            bool empty = self->ways[side].from == self->ways[side].to;
            waits[side] = (struct pollfd){self->ends[empty ? side : !side], empty ? POLLIN : POLLOUT, 0};
        }
        poll(waits, proxy->stalled ? 0 : 2, POLL_MILLISECONDS);
        for (int side = 0; open && side < 2; side++) {
            open = !waits[side].revents || proxy->stalled || move_bytes(self, side);
        }
        if (self->budget == 0 || self->generation != proxy->generation) {
            proxy->cuts++;
            open = false;
        }
    }
    close(self->ends[0]);
    close(self->ends[1]);
    free(self);
    proxy->relays--;
    return NULL;
}

static void start_relay(cz_proxy *proxy)
{
    relay *self = calloc(1, sizeof *self);
    if (!self) {
        abort();
    }
    /* Skewed, so that handshakes are cut as well as long messages. */
    double share = pow(cz_random_between(&proxy->random, 0, 1), 3);
    self->proxy = proxy;
    self->generation = proxy->generation;
    self->budget = proxy->most_bytes ? 1 + (size_t)(share * (double)proxy->most_bytes) : SIZE_MAX;
    self->ends[0] = accept4(proxy->socket, NULL, NULL, SOCK_CLOEXEC);
    self->ends[1] = cz_test_connect(&(cz_address){.port = (uint16_t)proxy->target_port});
    for (int side = 0; side < 2; side++) {
        setsockopt(self->ends[side], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    }
    proxy->relays++;
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_relay, self) != 0) {
        abort();
    }
    pthread_detach(thread);
}

static void *run_proxy(void *argument)
{
    cz_proxy *proxy = argument;
    while (!proxy->closing || proxy->relays > 0) {
        struct pollfd wait = {proxy->socket, POLLIN, 0};
        if (poll(&wait, proxy->target_port && !proxy->closing ? 1 : 0, POLL_MILLISECONDS) > 0) {
            start_relay(proxy);
        }
    }
    return NULL;
}

cz_proxy *cz_proxy_open(uint64_t seed, size_t most_bytes)
{
    cz_proxy *proxy = calloc(1, sizeof *proxy);
    ck_assert_ptr_nonnull(proxy);
    proxy->socket = cz_test_bind(true, &proxy->address);
    proxy->random.state = seed;
    proxy->most_bytes = most_bytes;
    ck_assert_int_eq(pthread_create(&proxy->thread, NULL, run_proxy, proxy), 0);
    return proxy;
}

const cz_address *cz_proxy_address(const cz_proxy *proxy)
{
    return &proxy->address;
}

void cz_proxy_aim(cz_proxy *proxy, const cz_address *target)
{
    proxy->target_port = target->port;
}

void cz_proxy_cut(cz_proxy *proxy)
{
    proxy->generation++;
}

void cz_proxy_stall(cz_proxy *proxy, bool stalled)
{
    proxy->stalled = stalled;
}

unsigned cz_proxy_cuts(const cz_proxy *proxy)
{
    return proxy->cuts;
}

void cz_proxy_close(cz_proxy *proxy)
{
    proxy->closing = true;
    pthread_join(proxy->thread, NULL);
    close(proxy->socket);
    free(proxy);
}
