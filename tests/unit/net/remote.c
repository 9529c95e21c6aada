/* The remote channel against a listener that stands in for the coordinator. */
#include <dirent.h>
#include <nng/nng.h>
#include <nng/protocol/pubsub0/pub.h>
#include <nng/protocol/reqrep0/rep.h>
#include <nng/protocol/reqrep0/req.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/lib/channel.h"
#include "proto/net/listener.h"
#include "proto/net/monitor.h"
#include "proto/net/wire.h"
#include "tests/support/process.h"
#include "tests/support/test.h"
#include "tests/unit/net/sockets.h"

enum {
    SESSION = 77,
    LIMIT_BYTES = 2000,
    MOST_REQUESTS = 3000,
    HANG_SECONDS = 60
};

static struct {
    cz_monitor monitor;
    cz_listener *listener;
    bool holding; /* requests get no reply */
    cz_call *held[MOST_REQUESTS];
    uint64_t highest_id;
    unsigned held_count, overtaken, pings, closed, warnings;

    unsigned replies, failures, answers_to[MOST_REQUESTS + 1];
    cz_error failure;
} seen;

static void reply_to(cz_call *call, uint64_t id, bool hello)
{
    cz_pb_welcome welcome = COLLIZONE__V1__WELCOME__INIT;
    CZ_SET(&welcome, session, SESSION);
    CZ_SET(&welcome, max_message_bytes, LIMIT_BYTES);
    cz_pb_reply reply = COLLIZONE__V1__REPLY__INIT;
    CZ_SET(&reply, id, id);
    reply.body_case = hello ? CZ_REPLY(WELCOME) : reply.body_case;
    reply.welcome = &welcome;
    cz_call_reply(call, cz_pack_copy(&reply.base));
}

static void count(unsigned *counter)
{
    cz_monitor_enter(&seen.monitor);
    ++*counter;
    cz_monitor_wake(&seen.monitor);
    cz_monitor_leave(&seen.monitor);
}

static void on_received(void *context, cz_connection *connection, cz_call *call, cz_received wire)
{
    (void)context;
    (void)connection;
    cz_message *message = NULL;
    if (cz_message_unpack(cz_pb_request_type, wire.bytes, wire.size, &message, NULL)) {
        cz_call_reply(call, NULL);
        return;
    }
    const cz_pb_request *request = message->request;
    cz_monitor_enter(&seen.monitor);
    seen.pings += request->id == 0 && request->session == SESSION && request->body_case == CZ_REQUEST(PING);
    seen.overtaken += request->id > seen.highest_id + 1;
    seen.highest_id = CZ_MAX(seen.highest_id, request->id);
    if (seen.holding && request->id > 0) {
        seen.held[seen.held_count++] = call;
    } else {
        reply_to(call, request->id, request->body_case == CZ_REQUEST(HELLO));
    }
    cz_monitor_wake(&seen.monitor);
    cz_monitor_leave(&seen.monitor);
    cz_message_release(message);
}

static void on_closed(void *context, cz_connection *connection)
{
    (void)context;
    (void)connection;
    count(&seen.closed);
}

static void on_warning(void *context, const char *text)
{
    (void)context;
    (void)text;
    count(&seen.warnings);
}

static void on_replied(void *context, uint64_t id, cz_message *reply)
{
    (void)context;
    count(&seen.answers_to[reply->reply->id == id ? id : 0]);
    count(&seen.replies);
}

static void on_failed(void *context, uint64_t id, const cz_error *error)
{
    (void)context;
    (void)id;
    seen.failure = *error;
    count(&seen.failures);
}

static const cz_channel_listener callbacks = {NULL, on_replied, on_failed};

static bool reaches(const unsigned *counter, unsigned value, double seconds)
{
    double deadline = cz_seconds_now() + seconds;
    cz_monitor_enter(&seen.monitor);
    while (*counter < value && cz_monitor_wait_until(&seen.monitor, deadline)) {
    }
    bool reached = *counter >= value;
    cz_monitor_leave(&seen.monitor);
    return reached;
}

#define AWAIT(counter, value) ck_assert_msg(reaches(&seen.counter, value, HANG_SECONDS), "too few " #counter)

static cz_address serve(const char *url)
{
    cz_error error;
    cz_listener_def def = {.received = on_received, .closed = on_closed, .warn = on_warning};
    ck_assert_ok(cz_address_parse(url, true, &def.address, &error));
    ck_assert_ok(cz_listener_open(&def, &seen.listener, &error));
    return *cz_listener_address(seen.listener);
}

static cz_status open_channel(const char *url, double timeout, cz_channel **channel, cz_error *error)
{
    return cz_remote_open(&(cz_service_def){.url = url, .timeout = timeout}, &callbacks, channel, error);
}

static cz_channel *dial(const cz_address *address)
{
    cz_error error;
    cz_channel *channel = NULL;
    ck_assert_ok(open_channel(cz_address_url(address).text, HANG_SECONDS, &channel, &error));
    return channel;
}

/* Request 1 is hello; the others hold so many bytes. */
static cz_status request(cz_channel *channel, uint64_t id, size_t bytes, cz_error *error)
{
    static uint64_t zeros[2 * LIMIT_BYTES];
    cz_message *message = cz_message_create(cz_pb_request_type);
    CZ_SET(message->request, id, id);
    if (id == 1) {
        message->request->body_case = CZ_REQUEST(HELLO);
        message->request->hello = CZ_PART(message, hello);
    } else {
        CZ_SET(message->request, session, SESSION);
        message->request->body_case = CZ_REQUEST(REMOVE_SHAPES);
        message->request->remove_shapes = CZ_PART(message, ids);
        message->request->remove_shapes->ids = zeros;
        message->request->remove_shapes->n_ids = bytes;
    }
    cz_status status = channel->send(channel, message, error);
    cz_message_release(message);
    return status;
}

static void send_requests(cz_channel *channel, uint64_t first, uint64_t last)
{
    cz_error error;
    for (uint64_t id = first; id <= last; id++) {
        ck_assert_ok(request(channel, id, 100, &error));
    }
}

static void assert_answered_once_and_in_order(unsigned requests)
{
    for (unsigned id = 1; id <= requests; id++) {
        ck_assert_uint_eq(seen.answers_to[id], 1);
    }
    ck_assert_uint_eq(seen.replies, requests);
    ck_assert_uint_eq(seen.failures + seen.overtaken, 0);
}

static void set_up(void)
{
    memset(&seen, 0, sizeof seen);
    seen.monitor = CZ_MONITOR;
    cz_test_folder_enter();
}

static void tear_down(void)
{
    cz_listener_close(seen.listener);
    cz_test_folder_leave();
}

static const char *const places[] = {"tcp://127.0.0.1:0", "ipc://service"};

START_TEST(many_requests_stay_open_and_are_answered_in_any_order)
{
    seen.holding = true;
    cz_address address = serve(places[_i]);
    cz_channel *channel = dial(&address);
    send_requests(channel, 1, MOST_REQUESTS);
    AWAIT(held_count, MOST_REQUESTS);
    for (unsigned id = MOST_REQUESTS; id > 0; id--) {
        reply_to(seen.held[id - 1], id, id == 1);
    }
    AWAIT(replies, MOST_REQUESTS);
    channel->close(channel);
    assert_answered_once_and_in_order(MOST_REQUESTS);
}
END_TEST

START_TEST(cut_connections_lose_no_request_and_keep_the_order)
{
    cz_address address = serve(places[0]);
    cz_proxy *proxy = cz_proxy_open((uint64_t)_i, 40000);
    cz_proxy_aim(proxy, &address);
    cz_channel *channel = NULL;
    while (open_channel(cz_address_url(cz_proxy_address(proxy)).text, 5, &channel, NULL)) {
    }
    for (unsigned sent = 0; sent < MOST_REQUESTS; sent += 20) {
        send_requests(channel, sent + 1, sent + 20);
        AWAIT(replies, sent + 20);
    }
    channel->close(channel);
    ck_assert_uint_gt(cz_proxy_cuts(proxy), 10);
    cz_proxy_close(proxy);
    assert_answered_once_and_in_order(MOST_REQUESTS);
}
END_TEST

START_TEST(an_idle_session_is_renewed_on_a_new_connection)
{
    cz_address address = serve(places[0]);
    cz_proxy *proxy = cz_proxy_open(0, 0);
    cz_proxy_aim(proxy, &address);
    cz_channel *channel = dial(cz_proxy_address(proxy));
    send_requests(channel, 1, 1);
    AWAIT(replies, 1);
    cz_proxy_cut(proxy);
    AWAIT(pings, 1);
    channel->close(channel);
    cz_proxy_close(proxy);
    assert_answered_once_and_in_order(1);
}
END_TEST

START_TEST(a_request_past_the_limit_is_refused)
{
    cz_error error;
    cz_address address = serve(places[0]);
    cz_channel *channel = dial(&address);
    send_requests(channel, 1, 1);
    AWAIT(replies, 1);
    ck_assert_refused(request(channel, 2, LIMIT_BYTES, &error), CZ_ERROR_LIMIT, "limit of 2000");
    send_requests(channel, 2, 2);
    AWAIT(replies, 2);
    channel->close(channel);
}
END_TEST

START_TEST(a_service_that_has_gone_is_given_up_and_found_again)
{
    cz_error error;
    seen.holding = true;
    cz_address address = serve(places[1]);
    cz_channel *channel = dial(&address);
    send_requests(channel, 1, 3);
    AWAIT(held_count, 3);
    cz_listener_close(seen.listener);
    AWAIT(failures, 3);
    ck_assert(seen.failure.code == CZ_ERROR_UNAVAILABLE && strstr(seen.failure.message, "ipc://service"));
    ck_assert_refused(request(channel, 4, 0, &error), CZ_ERROR_UNAVAILABLE, "nothing listens");

    seen.holding = false;
    serve(places[1]);
    AWAIT(pings, 1);
    send_requests(channel, 4, 4);
    AWAIT(replies, 1);
    channel->close(channel);
}
END_TEST

static cz_status try_to_open(const char *url, cz_error *error)
{
    cz_channel *channel = NULL;
    return open_channel(url, 0.3, &channel, error);
}

START_TEST(a_wrong_address_is_named_with_the_cause)
{
    cz_error error;
    const char *const malformed[] = {"",
                                     "127.0.0.1:7460",
                                     "http://127.0.0.1:1",
                                     "tcp://127.0.0.1",
                                     "ipc://",
                                     "tcp://127.0.0.1:0",
                                     "tcp://127.0.0.1:65536",
                                     "tcp://127.0.0.1:1x",
                                     "tcp://[::1:1",
                                     "tcp://a:1/%ff"};
    for (size_t i = 0; i < CZ_COUNT_OF(malformed); i++) {
        ck_assert_refused(try_to_open(malformed[i], &error), CZ_ERROR_INVALID,
                          cz_test_format("\"%s\"", malformed[i]));
    }
    ck_assert_refused(try_to_open("ipc://none", &error), CZ_ERROR_UNAVAILABLE,
                      "ipc://none: connection refused");
    for (int listening = 0; listening < 2; listening++) {
        cz_address address;
        int other = cz_test_bind(listening, &address);
        cz_url url = cz_address_url(&address);
        ck_assert_refused(try_to_open(url.text, &error), CZ_ERROR_UNAVAILABLE,
                          cz_test_format("%s: %s", url.text, listening ? "no answer" : "connection refused"));
        close(other);
    }
    nng_socket publisher;
    ck_assert(nng_pub0_open(&publisher) == 0 && nng_listen(publisher, "ipc://other", NULL, 0) == 0);
    ck_assert_refused(try_to_open("ipc://other", &error), CZ_ERROR_UNAVAILABLE, "not a Collizone service");
    nng_close(publisher);
}
END_TEST

static int count_entries(const char *path)
{
    int entries = 0;
    DIR *folder = opendir(path);
    while (folder && readdir(folder)) {
        entries++;
    }
    ck_assert(folder && closedir(folder) == 0);
    return entries;
}

START_TEST(channels_come_and_go_without_a_trace)
{
    enum {
        ROUNDS = 300,
        STILL_CLOSING = 20
    };
    cz_address address = serve(places[0]);
    int before = count_entries("/proc/self/fd") + count_entries("/proc/self/task");
    for (unsigned round = 0; round < ROUNDS; round++) {
        cz_channel *channel = dial(&address);
        send_requests(channel, 1, round % 4);
        channel->close(channel);
    }
    ck_assert_int_lt(count_entries("/proc/self/fd") + count_entries("/proc/self/task"),
                     before + STILL_CLOSING);
}
END_TEST

START_TEST(a_failed_allocation_is_an_error_or_is_overcome)
{
    cz_address address = serve(places[0]);
    cz_url url = cz_address_url(&address);
    for (long allocations = 0; allocations < 2; allocations++) {
        cz_error error;
        cz_memory_fail_after(allocations);
        ck_assert_refused(try_to_open(url.text, &error), CZ_ERROR_MEMORY, "out of memory");
    }
    cz_proxy *proxy = cz_proxy_open(0, 0);
    cz_proxy_aim(proxy, &address);
    cz_channel *channel = dial(cz_proxy_address(proxy));
    send_requests(channel, 1, 1);
    AWAIT(replies, 1);
    for (long allocations = 0; allocations < 12; allocations++) {
        cz_memory_fail_after(allocations);
        cz_proxy_cut(proxy);
        AWAIT(pings, (unsigned)allocations + 1);
    }
    cz_memory_fail_after(-1);
    channel->close(channel);
    cz_proxy_close(proxy);
}
END_TEST

START_TEST(the_listener_is_a_rep_socket_to_nng)
{
    cz_address address = serve(places[_i]);
    nng_socket socket;
    nng_ctx contexts[3];
    nng_aio *aio = NULL;
    seen.holding = true;
    ck_assert(nng_req0_open(&socket) == 0 && nng_aio_alloc(&aio, NULL, NULL) == 0);
    ck_assert_int_eq(nng_dial(socket, cz_address_url(&address).text, NULL, 0), 0);
    for (unsigned i = 0; i < CZ_COUNT_OF(contexts); i++) {
        cz_pb_request sent = COLLIZONE__V1__REQUEST__INIT;
        CZ_SET(&sent, id, i + 1);
        ck_assert_int_eq(nng_ctx_open(&contexts[i], socket), 0);
        nng_aio_set_msg(aio, cz_test_nng_message(cz_pack_copy(&sent.base)));
        nng_ctx_send(contexts[i], aio);
        nng_aio_wait(aio);
    }
    AWAIT(held_count, CZ_COUNT_OF(contexts));
    for (unsigned i = CZ_COUNT_OF(contexts); i-- > 0;) {
        reply_to(seen.held[i], i + 1, false);
        nng_ctx_recv(contexts[i], aio);
        nng_aio_wait(aio);
        ck_assert_int_eq(nng_aio_result(aio), 0);
        nng_msg *wire = nng_aio_get_msg(aio);
        ck_assert_uint_eq(nng_msg_len(wire), 2);
        ck_assert_mem_eq(nng_msg_body(wire), ((uint8_t[]){0x08, (uint8_t)(i + 1)}), 2);
        nng_msg_free(wire);
    }
    nng_aio_free(aio);
    nng_close(socket);
}
END_TEST

START_TEST(the_channel_is_a_req_socket_to_nng)
{
    cz_error error;
    cz_address address;
    nng_socket socket;
    nng_listener listener;
    ck_assert_ok(cz_address_parse(places[_i], true, &address, &error));
    ck_assert(nng_rep0_open(&socket) == 0 && nng_listen(socket, places[_i], &listener, 0) == 0);
    int port = 0;
    ck_assert(address.ipc || nng_listener_get_int(listener, NNG_OPT_TCP_BOUND_PORT, &port) == 0);
    address.port = (uint16_t)port;
    cz_channel *channel = dial(&address);
    send_requests(channel, 1, 3);
    for (int i = 0; i < 3; i++) {
        /* A request's first field, its id, is a whole Reply. */
        nng_msg *wire = NULL;
        ck_assert_int_eq(nng_recvmsg(socket, &wire, 0), 0);
        ck_assert(nng_msg_chop(wire, nng_msg_len(wire) - 2) == 0 && nng_sendmsg(socket, wire, 0) == 0);
    }
    AWAIT(replies, 3);
    assert_answered_once_and_in_order(3);
    channel->close(channel);
    nng_close(socket);
}
END_TEST

START_TEST(aborted_connections_do_not_stop_the_listener)
{
    cz_address address = serve(places[_i]);
    cz_channel *old = dial(&address);
    send_requests(old, 1, 1);
    AWAIT(replies, 1);
    for (int i = 0; i < 100; i++) {
        cz_test_abort_connection(&address);
        usleep(1000);
    }
    send_requests(old, 2, 2);
    AWAIT(replies, 2);
    cz_channel *fresh = dial(&address);
    send_requests(fresh, 3, 3);
    AWAIT(replies, 3);
    fresh->close(fresh);
    old->close(old);
    assert_answered_once_and_in_order(3);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("remote");
    TCase *tests = cz_test_case(suite, "remote");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, many_requests_stay_open_and_are_answered_in_any_order, 0, CZ_COUNT_OF(places));
    tcase_add_loop_test(tests, cut_connections_lose_no_request_and_keep_the_order, 0, 4);
    tcase_add_test(tests, an_idle_session_is_renewed_on_a_new_connection);
    tcase_add_test(tests, a_request_past_the_limit_is_refused);
    tcase_add_test(tests, a_service_that_has_gone_is_given_up_and_found_again);
    tcase_add_test(tests, a_wrong_address_is_named_with_the_cause);
    tcase_add_test(tests, channels_come_and_go_without_a_trace);
    tcase_add_test(tests, a_failed_allocation_is_an_error_or_is_overcome);
    tcase_add_loop_test(tests, aborted_connections_do_not_stop_the_listener, 0, CZ_COUNT_OF(places));
    tcase_add_loop_test(tests, the_listener_is_a_rep_socket_to_nng, 0, CZ_COUNT_OF(places));
    tcase_add_loop_test(tests, the_channel_is_a_req_socket_to_nng, 0, CZ_COUNT_OF(places));
    return suite;
}
