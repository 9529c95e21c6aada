/* Connections that never authenticate, on every port. */
#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include "proto/net/tls.h"
#include "tests/support/random.h"
#include "tests/system/access/site.h"
#include "tests/unit/net/sockets.h"

#define HANDSHAKE "\0SP\0\0\x30\0\0"

enum {
    PORTS = 4,
    CROWD = 40,
    ROOM = 8
};

static cz_address port_of(const cz_site *site, size_t index)
{
    cz_process *daemon = index % 2 ? site->worker : site->server;
    cz_address address = cz_cluster_address(daemon);
    cz_error error;
    if (index >= 2) {
        ck_assert_ok(cz_address_parse_http(cz_site_http_url(daemon), &address, &error));
    }
    return address;
}

static int connect_and_send(const cz_address *address, const void *bytes, size_t size)
{
    int socket = cz_test_connect(address);
    ck_assert_int_ge(socket, 0);
    send(socket, bytes, size, MSG_NOSIGNAL);
    return socket;
}

static void reset(int socket)
{
    setsockopt(socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    close(socket);
}

static bool has_ended(int socket, int milliseconds)
{
    return poll(&(struct pollfd){socket, POLLRDHUP, 0}, 1, milliseconds) > 0;
}

/* How a real client of that port begins: a TLS hello, a request, or the handshake and a long message's head.
 */
static size_t write_opening(const cz_site *site, size_t port, uint8_t *room)
{
    if (!site->tls) {
        static const char message[] = HANDSHAKE "\0\0\0\0\0\1\0\0\x80\0\0\1";
        static const char request[] = "GET /metrics HTTP/1.1\r\nAuthorization: Bearer ";
        size_t size = (port < 2 ? sizeof message : sizeof request) - 1;
        memcpy(room, port < 2 ? message : request, size);
        return size;
    }
    cz_error error;
    cz_tls *tls = NULL;
    ck_assert_ok(cz_tls_open(&(cz_tls_files){.ca = "tls/ca.crt"}, &tls, &error));
    cz_tls_session *session = cz_tls_connect(tls, "worker");
    size_t size = cz_tls_waiting(session);
    cz_tls_drain(session, room);
    cz_tls_session_free(session);
    cz_tls_close(tls);
    return size;
}

static void assert_all_ports_serve(const cz_site *site)
{
    cz_process *second = cz_site_join(site);
    cz_cluster_check_run(site->url);
    ck_assert(strstr(cz_site_fetch(site->server, "/metrics", site->admin), "\ncollizone_workers 3\n"));
    ck_assert(strstr(cz_site_fetch(site->worker, "/metrics", site->admin), "\ncollizone_joined 1\n"));
    ck_assert_ptr_null(strstr(cz_test_read(site->server->err_path), "dropped the process"));
    cz_cluster_stop(second);
}

START_TEST(probes_aborts_and_noise_stop_no_port)
{
    cz_random random = {5};
    cz_cluster_write_scene(100, 10);
    cz_site site = cz_site_start(_i);
    int silent[PORTS][CROWD];
    for (size_t port = 0; port < PORTS; port++) {
        cz_address address = port_of(&site, port);
        uint8_t bytes[8192];
        size_t opening = write_opening(&site, port, bytes);
        uint8_t noise[sizeof bytes];
        for (size_t round = 0; round < CROWD; round++) {
            size_t kept = round % 2 ? opening : cz_random_below(&random, opening);
            for (size_t i = 0; i < sizeof noise; i++) {
                noise[i] = i < kept ? bytes[i] : (uint8_t)cz_random_bits(&random);
            }
            close(cz_test_connect(&address));
            cz_test_abort_connection(&address);
            reset(connect_and_send(&address, bytes, kept));
            close(connect_and_send(&address, noise, sizeof noise));
            close(connect_and_send(&address, noise + kept, cz_random_below(&random, sizeof noise - kept)));
            silent[port][round] = connect_and_send(&address, bytes, kept);
            if (round % 4 == 0) {
                shutdown(silent[port][round], SHUT_WR);
            }
        }
    }
    assert_all_ports_serve(&site);
    cz_site_stop(&site);
    size_t lines = 0;
    for (const char *at = site.server->err; (at = strstr(at + 1, " warning "));) {
        lines++;
    }
    ck_assert_uint_le(lines, 40); /* the most for two minutes of the clock */
    for (size_t i = 0; i < (size_t)PORTS * CROWD; i++) {
        close(silent[i / CROWD][i % CROWD]);
    }
}
END_TEST

START_TEST(a_stranger_has_only_so_long_however_it_trickles)
{
    cz_error error;
    setenv("COLLIZONE_AUTH_TIMEOUT", "1", 1);
    cz_site site = cz_site_start(false);
    nng_socket idle = cz_site_dial(site.url);
    uint64_t session = cz_site_greet(idle, site.admin);
    int sockets[PORTS];
    for (size_t port = 0; port < PORTS; port++) {
        cz_address address = port_of(&site, port);
        uint8_t bytes[64];
        sockets[port] = connect_and_send(&address, bytes, write_opening(&site, port, bytes));
    }
    for (size_t ended = 0, round = 0; ended < PORTS; round++) {
        ck_assert_uint_lt(round, 1000);
        ended = 0;
        for (size_t port = 0; port < PORTS; port++) {
            send(sockets[port], "a", 1, MSG_NOSIGNAL);
            ended += has_ended(sockets[port], 10);
        }
    }
    ck_assert_ok(cz_site_ask(idle, cz_site_request(CZ_REQUEST(PING), session, NULL), NULL, &error));
    for (size_t port = 0; port < PORTS; port++) {
        close(sockets[port]);
    }
    nng_close(idle);
    cz_site_stop(&site);
}
END_TEST

static int connect_from_elsewhere(const cz_address *address)
{
    struct sockaddr_in from = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK + 1)};
    struct sockaddr_in to = {AF_INET, htons(address->port), {htonl(INADDR_LOOPBACK)}, {0}};
    int made = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert(made >= 0 && bind(made, (struct sockaddr *)&from, sizeof from) == 0 &&
              connect(made, (struct sockaddr *)&to, sizeof to) == 0);
    return made;
}

START_TEST(a_crowd_of_strangers_pushes_out_only_its_own)
{
    cz_cluster_write_scene(100, 10);
    setenv("COLLIZONE_MAX_STRANGERS", cz_test_format("%d", ROOM), 1);
    setenv("COLLIZONE_AUTH_TIMEOUT", "1000", 1);
    cz_site site = cz_site_start(_i);
    int slow[PORTS];
    int crowd[PORTS][CROWD];
    for (size_t port = 0; port < PORTS; port++) {
        cz_address address = port_of(&site, port);
        slow[port] = cz_test_connect(&address);
        for (size_t i = 0; i < CROWD; i++) {
            crowd[port][i] = connect_from_elsewhere(&address);
        }
        for (size_t i = 0; i <= CROWD - ROOM; i++) {
            ck_assert(has_ended(crowd[port][i], -1));
        }
    }
    assert_all_ports_serve(&site);
    for (size_t port = 0; port < PORTS; port++) {
        ck_assert(!has_ended(slow[port], 0));
        close(slow[port]);
        for (size_t i = 0; i < CROWD; i++) {
            close(crowd[port][i]);
        }
    }
    cz_site_stop(&site);
}
END_TEST

static long peak_kilobytes(const cz_process *process)
{
    const char *const argv[] = {"cat", cz_test_format("/proc/%d/status", (int)process->pid), NULL};
    return strtol(strstr(cz_process_wait(cz_process_start(argv))->out, "VmHWM:") + strlen("VmHWM:"), NULL,
                  10);
}

START_TEST(a_strangers_message_is_not_kept)
{
    static const char head[] = HANDSHAKE "\0\0\0\0\x3f\0\0\0\x80\0\0\1";
    static const uint8_t megabyte[1 << 20];
    enum {
        MEGABYTES = 200
    };
    setenv("COLLIZONE_AUTH_TIMEOUT", "1000", 1);
    cz_site site = cz_site_start(false);
    long before = peak_kilobytes(site.server);
    cz_address address = port_of(&site, 0);
    int socket = connect_and_send(&address, head, sizeof head - 1);
    for (int i = 0; i < MEGABYTES; i++) {
        ck_assert_int_eq(send(socket, megabyte, sizeof megabyte, MSG_NOSIGNAL), sizeof megabyte);
    }
    ck_assert_int_lt(peak_kilobytes(site.server) - before, MEGABYTES * 1024 / 4);
    close(socket);

    /* Nor are more than so many refusals, for one that never reads. */
    static const char empty[] = "\0\0\0\0\0\0\0\4\x80\0\0\1";
    socket = connect_and_send(&address, HANDSHAKE, sizeof HANDSHAKE - 1);
    for (int i = 0; i < 200; i++) {
        send(socket, empty, sizeof empty - 1, MSG_NOSIGNAL);
    }
    ck_assert(has_ended(socket, -1));
    close(socket);
    cz_site_stop(&site);
}
END_TEST

START_TEST(past_the_limit_a_client_is_told_and_a_worker_still_joins)
{
    setenv("COLLIZONE_MAX_CONNECTIONS", "3", 1);
    cz_site site = {.admin = cz_site_token("admin", "admin", NULL),
                    .worker_token = cz_site_token("worker", "worker", NULL)};
    cz_test_write("worker.yaml", "");
    site.server =
        CZ_START("serve", "--listen", CZ_ANY_PORT, "--workers", "1", _i ? "--tokens" : NULL, "tokens");
    site.url = cz_cluster_url(site.server);
    nng_socket sockets[3];
    for (size_t i = 0; i < CZ_COUNT_OF(sockets); i++) {
        cz_site_greet(sockets[i] = cz_site_dial(site.url), site.admin);
    }
    site.worker = cz_site_join(&site);
    ck_assert_exit(CZ_RUN("status", "--connect", site.url), 2,
                   "limit of 3 connections (the service's max_connections)");
    for (size_t i = 0; i < CZ_COUNT_OF(sockets); i++) {
        nng_close(sockets[i]);
    }
    while (CZ_RUN("status", "--connect", site.url)->status != 0) {
    }
    cz_site_stop(&site);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("access strangers");
    TCase *tests = cz_test_case(suite, "strangers");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_loop_test(tests, probes_aborts_and_noise_stop_no_port, 0, 2);
    tcase_add_test(tests, a_stranger_has_only_so_long_however_it_trickles);
    tcase_add_loop_test(tests, a_crowd_of_strangers_pushes_out_only_its_own, 0, 2);
    tcase_add_test(tests, a_strangers_message_is_not_kept);
    tcase_add_loop_test(tests, past_the_limit_a_client_is_told_and_a_worker_still_joins, 0, 2);
    return suite;
}
