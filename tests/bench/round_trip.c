/* Times bare nng REQ/REP round trips between two processes over loopback TCP, and prints them as a JSON array
 * of milliseconds. */
#include <nng/nng.h>
#include <nng/protocol/reqrep0/rep.h>
#include <nng/protocol/reqrep0/req.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/common/program.h"

enum {
    MESSAGE_BYTES = 64,
    WARM_UP_TRIPS = 100,
    PATIENCE_MS = 10000 /* so that neither process outlives the other for long */
};

static void check(int result)
{
    if (result != 0) {
        bench_fail("nng: %s", nng_strerror(result));
    }
}

static nng_socket open_socket(int (*open)(nng_socket *))
{
    nng_socket socket;
    check(open(&socket));
    check(nng_socket_set_ms(socket, NNG_OPT_RECVTIMEO, PATIENCE_MS));
    return socket;
}

/* Echoes until an empty message comes. */
static void reply(int port_pipe)
{
    nng_socket socket = open_socket(nng_rep0_open);
    nng_listener listener;
    int port = 0;
    check(nng_listen(socket, "tcp://127.0.0.1:0", &listener, 0));
    check(nng_listener_get_int(listener, NNG_OPT_TCP_BOUND_PORT, &port));
    if (write(port_pipe, &port, sizeof port) != sizeof port) {
        bench_fail("cannot pass on the port");
    }
    nng_msg *message = NULL;
    for (check(nng_recvmsg(socket, &message, 0)); nng_msg_len(message) > 0;
         check(nng_recvmsg(socket, &message, 0))) {
        check(nng_sendmsg(socket, message, 0));
    }
    nng_msg_free(message);
    nng_close(socket);
}

static void request(int port, pid_t replier, size_t trips)
{
    char url[32];
    snprintf(url, sizeof url, "tcp://127.0.0.1:%d", port);
    nng_socket socket = open_socket(nng_req0_open);
    check(nng_dial(socket, url, NULL, 0));
    nng_msg *message = NULL;
    check(nng_msg_alloc(&message, MESSAGE_BYTES));
    double *times = bench_allocate(WARM_UP_TRIPS + trips, sizeof *times);
    for (size_t trip = 0; trip < WARM_UP_TRIPS + trips; trip++) {
        double start = bench_wall_ms();
        check(nng_sendmsg(socket, message, 0));
        check(nng_recvmsg(socket, &message, 0));
        times[trip] = bench_wall_ms() - start;
    }
    nng_msg_clear(message);
    check(nng_sendmsg(socket, message, 0));
    waitpid(replier, NULL, 0);
    nng_close(socket);
    bench_print_numbers(times + WARM_UP_TRIPS, trips);
    putchar('\n');
    free(times);
}

int main(int count, char **arguments)
{
    if (count != 2) {
        bench_fail("expected TRIPS");
    }
    size_t trips = bench_read_number("TRIPS", arguments[1]);
    int ends[2];
    pid_t replier = pipe(ends) == 0 ? fork() : -1;
    if (replier < 0) {
        bench_fail("cannot start the second process");
    }
    if (replier == 0) {
        reply(ends[1]);
        return EXIT_SUCCESS;
    }
    close(ends[1]);
    int port = 0;
    if (read(ends[0], &port, sizeof port) != sizeof port) {
        bench_fail("the second process did not start to listen");
    }
    request(port, replier, trips);
    return EXIT_SUCCESS;
}
