/* The HTTP port, with a loop that runs only when the test lets it. */
#include "server/daemon/http.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "tests/support/test.h"
#include "tests/unit/net/fetch.h"
#include "tests/unit/net/sockets.h"

#define LONG_SECONDS 1000.0

static uv_loop_t loop;
static cz_http *http;
static const cz_address *address;
static cz_http_call *held;

static void greet(void *context, cz_http_call *call)
{
    cz_http_reply_line(call, CZ_HTTP_OK, "%s", (const char *)context);
}

static void hold(void *context, cz_http_call *call)
{
    (void)context;
    held = call;
}

static void open_port(double answer_seconds, double idle_seconds, size_t most_connections)
{
    static const cz_http_route routes[] = {{"/greet", greet}, {"/hold", hold}};
    cz_error error;
    ck_assert_int_eq(uv_loop_init(&loop), 0);
    cz_http_def def = {&loop,
                       {.host = "127.0.0.1"},
                       {{routes, CZ_COUNT_OF(routes), "hello"}},
                       answer_seconds,
                       {.strangers = most_connections, .stranger_seconds = idle_seconds},
                       NULL};
    ck_assert_ok(cz_http_open(&def, &http, &error));
    address = cz_http_address(http);
}

static void close_port(void)
{
    cz_http_close(http);
    uv_run(&loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
}

static bool is_readable(int socket)
{
    return poll(&(struct pollfd){socket, POLLIN, 0}, 1, 1) > 0;
}

static const cz_fetched *serve(int socket)
{
    while (!is_readable(socket)) {
        uv_run(&loop, UV_RUN_NOWAIT);
    }
    return cz_test_http_read(socket);
}

static int hold_a_call(void)
{
    int socket = cz_test_http_ask(address, "GET /hold");
    while (!held && !is_readable(socket)) {
        uv_run(&loop, UV_RUN_NOWAIT);
    }
    return socket;
}

START_TEST(methods_paths_and_queries)
{
    open_port(LONG_SECONDS, LONG_SECONDS, 100);
    ck_assert_str_eq(serve(cz_test_http_ask(address, "GET /greet?a=1&b=%"))->body, "hello\n");
    const cz_fetched *head = serve(cz_test_http_ask(address, "HEAD /greet"));
    ck_assert(head->status == 200 && strstr(head->text, "Content-Length: 6\r\n") && !head->body[0]);
    ck_assert_int_eq(serve(cz_test_http_ask(address, "POST /greet"))->status, 405);
    static const char *const unknown[] = {"GET /", "GET /greeting", "GET /greet/x", "GET /%", "GET /<b>"};
    for (size_t i = 0; i < CZ_COUNT_OF(unknown); i++) {
        const cz_fetched *got = serve(cz_test_http_ask(address, unknown[i]));
        ck_assert(got->status == 404 && !strstr(got->body, "<b>"));
    }
    ck_assert_int_eq(serve(cz_test_http_send(address, "GET /greet HTTP/1.0\r\n\r\n"))->status, 200);
    ck_assert_int_ne(serve(cz_test_http_send(address, "nonsense\r\n\r\n"))->status, 200);
    close_port();
}
END_TEST

START_TEST(aborted_connections_leave_it_serving)
{
    open_port(LONG_SECONDS, LONG_SECONDS, 100);
    for (int i = 0; i < 40; i++) {
        cz_test_abort_connection(address);
        close(cz_test_http_send(address, "GET /gre"));
        close(cz_test_http_ask(address, "GET /greet"));
        ck_assert_int_eq(serve(cz_test_http_ask(address, "GET /greet"))->status, 200);
    }
    close_port();
}
END_TEST

START_TEST(a_loop_that_does_not_answer_gives_503)
{
    open_port(0.2, LONG_SECONDS, 100);
    const cz_fetched *got = cz_test_fetch(address, "GET /greet");
    ck_assert_int_eq(got->status, 503);
    ck_assert_str_eq(got->body, "the event loop did not answer within 0.2 s\n");
    while (!held) {
        ck_assert_int_eq(cz_test_http_read(hold_a_call())->status, 503);
    }
    cz_http_reply_line(held, CZ_HTTP_OK, "too late");
    close_port();
}
END_TEST

START_TEST(closing_ends_the_calls_that_are_open)
{
    open_port(LONG_SECONDS, LONG_SECONDS, 100);
    int sockets[] = {hold_a_call(), cz_test_http_ask(address, "GET /greet"), cz_test_http_send(address, "G")};
    close_port();
    for (size_t i = 0; i < CZ_COUNT_OF(sockets); i++) {
        ck_assert_int_ne(cz_test_http_read(sockets[i])->status, 200);
    }
}
END_TEST

START_TEST(an_idle_connection_is_dropped_and_no_other_socket)
{
    cz_address other;
    int listening = cz_test_bind(true, &other);
    int bystander = cz_test_connect(&other);
    open_port(0.1, 0.1, 100);
    ck_assert_int_eq(cz_test_http_read(cz_test_http_send(address, "GET /gre"))->status, 0);
    ck_assert(!is_readable(bystander));
    /* On a busy machine this one may be too slow as well. */
    for (int tries = 0; cz_test_fetch(address, "GET /none")->status != 404; tries++) {
        ck_assert_int_lt(tries, 10);
    }
    close_port();
    close(bystander);
    close(listening);
}
END_TEST

START_TEST(connections_past_the_limit_are_dropped)
{
    open_port(0.1, LONG_SECONDS, 3);
    int sockets[10];
    for (size_t i = 0; i < CZ_COUNT_OF(sockets); i++) {
        sockets[i] = cz_test_http_send(address, "GET /gre");
    }
    for (size_t alive = CZ_COUNT_OF(sockets); alive > 3;) {
        alive = 0;
        for (size_t i = 0; i < CZ_COUNT_OF(sockets); i++) {
            alive += !is_readable(sockets[i]);
        }
        ck_assert_uint_gt(alive, 0);
    }
    close_port();
    for (size_t i = 0; i < CZ_COUNT_OF(sockets); i++) {
        close(sockets[i]);
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("http");
    TCase *tests = cz_test_case(suite, "http");
    tcase_add_test(tests, methods_paths_and_queries);
    tcase_add_test(tests, aborted_connections_leave_it_serving);
    tcase_add_test(tests, a_loop_that_does_not_answer_gives_503);
    tcase_add_test(tests, closing_ends_the_calls_that_are_open);
    tcase_add_test(tests, an_idle_connection_is_dropped_and_no_other_socket);
    tcase_add_test(tests, connections_past_the_limit_are_dropped);
    return suite;
}
