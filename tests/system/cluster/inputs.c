/* What a daemon makes of bad bytes, bad requests and bad settings. */
#include <nng/nng.h>
#include <nng/protocol/reqrep0/req.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/net/wire.h"
#include "tests/support/random.h"
#include "tests/system/cluster/cluster.h"
#include "tests/unit/net/sockets.h"

static nng_socket dial(const char *url)
{
    nng_socket socket;
    ck_assert(nng_req0_open(&socket) == 0 &&
              nng_socket_set_ms(socket, NNG_OPT_REQ_RESENDTIME, NNG_DURATION_INFINITE) == 0);
    ck_assert_int_eq(nng_dial(socket, url, NULL, 0), 0);
    return socket;
}

/* Sends the message, and returns the error that the reply holds. */
static cz_status ask(nng_socket socket, nng_msg *wire, cz_error *error)
{
    ck_assert(nng_sendmsg(socket, wire, 0) == 0 && nng_recvmsg(socket, &wire, 0) == 0);
    cz_message *reply = NULL;
    CZ_TRY(cz_message_unpack(cz_pb_reply_type, nng_msg_body(wire), nng_msg_len(wire), &reply, error));
    cz_status status =
        reply->reply->body_case == CZ_REPLY(ERROR) ? cz_error_from_part(reply->reply->error, error) : CZ_OK;
    cz_message_release(reply);
    nng_msg_free(wire);
    return status;
}

static nng_msg *noise(cz_random *random, size_t size)
{
    nng_msg *wire = NULL;
    ck_assert_int_eq(nng_msg_alloc(&wire, size), 0);
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)nng_msg_body(wire))[i] = (uint8_t)cz_random_bits(random);
    }
    return wire;
}

START_TEST(bad_messages_get_errors)
{
    cz_error error;
    cz_random random = {1};
    setenv("COLLIZONE_MAX_MESSAGE_BYTES", "100000", 1);
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "1");
    nng_socket socket = dial(cz_cluster_url(server));
    for (size_t size = 0; size < 300; size++) {
        nng_msg *wire = noise(&random, size);
        memset(nng_msg_body(wire), 0, size % 2 ? CZ_MIN(size, 4) : 0);
        ck_assert_int_ne(ask(socket, wire, &error), CZ_OK);
    }
    ck_assert_refused(ask(socket, noise(&random, 100001), &error), CZ_ERROR_LIMIT, "limit of 100000");

    cz_pb_nothing nothing = COLLIZONE__V1__NOTHING__INIT;
    cz_pb_request request = COLLIZONE__V1__REQUEST__INIT;
    CZ_SET(&request, session, 12345);
    request.body_case = CZ_REQUEST(PING);
    request.ping = &nothing;
    ck_assert_refused(ask(socket, cz_test_nng_message(cz_pack_copy(&request.base)), &error),
                      CZ_ERROR_UNAVAILABLE, "session");

    cz_pb_frame frame = COLLIZONE__V1__FRAME__INIT;
    CZ_SET(&frame, to, CZ_COORDINATOR_KEY);
    ck_assert_refused(ask(socket, cz_test_nng_message(cz_wire_pack_frame(&frame, NULL, 0, 0)), &error),
                      CZ_ERROR_PROTOCOL, "greeting");
    cz_pb_member member = COLLIZONE__V1__MEMBER__INIT;
    cz_pb_greeting greeting = COLLIZONE__V1__GREETING__INIT;
    frame.body_case = CZ_FRAME(GREETING);
    frame.greeting = &greeting;
    ck_assert_refused(ask(socket, cz_test_nng_message(cz_wire_pack_frame(&frame, NULL, 0, 0)), &error),
                      CZ_ERROR_UNSUPPORTED, "version");
    CZ_SET(&greeting, version, CZ_LINK_VERSION + 1);
    greeting.join = &member;
    ck_assert_refused(ask(socket, cz_test_nng_message(cz_wire_pack_frame(&frame, NULL, 0, 0)), &error),
                      CZ_ERROR_INVALID, "a join needs");
    nng_close(socket);
    cz_cluster_stop(server);
}
END_TEST

static void pour_in(const cz_address *address, const char *start, size_t size, cz_random *random)
{
    int socket = cz_test_connect(address);
    nng_msg *rest = noise(random, 500);
    ck_assert_int_eq(send(socket, start, size, MSG_NOSIGNAL), size);
    send(socket, nng_msg_body(rest), nng_msg_len(rest), MSG_NOSIGNAL);
    for (char byte = 0; recv(socket, &byte, 1, 0) > 0;) {
    }
    nng_msg_free(rest);
    close(socket);
}

START_TEST(garbage_and_aborted_connections_disturb_no_run)
{
    static const char oversized[] = "\0SP\0\0\x30\0\0"
                                    "\0\0\0\1\0\0\0\0";
    cz_random random = {2};
    cz_cluster_write_scene(200, 20);
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "1");
    cz_process *daemons[] = {cz_cluster_join(server), server};
    cz_process *run = cz_cluster_start_run(cz_cluster_url(server), "steady");
    for (int i = 0; i < 2; i++) {
        cz_address address = cz_cluster_address(daemons[i]);
        pour_in(&address, "GET / HTTP/1.1\r\n", 16, &random);
        pour_in(&address, oversized, sizeof oversized - 1, &random);
        cz_cluster_await(daemons[i], "past the size limit", 1);
        for (int k = 0; k < 50; k++) {
            cz_test_abort_connection(&address);
        }
    }
    cz_cluster_join(server);
    cz_cluster_check_run(cz_cluster_url(server));
    ck_assert_int_eq(cz_process_stop(run, SIGKILL)->status, 128 + SIGKILL);
    cz_cluster_stop(daemons[0]);
    cz_cluster_stop(server);
}
END_TEST

START_TEST(flags_beat_the_environment_which_beats_the_file)
{
    cz_test_write("serve.yaml", "listen: ipc://from-file\nworkers: 1\n");
    if (_i > 0) {
        setenv("COLLIZONE_WORKERS", "2", 1);
    }
    cz_process *server = _i < 2 ? CZ_START("serve", "--config", "serve.yaml")
                                : CZ_START("serve", "--config", "serve.yaml", "--workers", "3");
    ck_assert_str_eq(cz_cluster_url(server), "ipc://from-file");
    ck_assert_uint_eq(cz_cluster_census("ipc://from-file").workers, _i + 1);
}
END_TEST

START_TEST(the_bundled_configurations_work)
{
    const char *files[] = {CZ_SOURCE_DIR "/config/server.yaml", CZ_SOURCE_DIR "/config/worker.yaml"};
    cz_process *server = CZ_START("serve", "--config", files[0], "--listen", CZ_ANY_PORT);
    cz_cluster_await(CZ_START("worker", "--config", files[1], "--join", cz_cluster_url(server)), "joined", 1);
}
END_TEST

START_TEST(bad_settings_are_named)
{
    static const char *const cases[][2] = {
        {"listen: ipc://s\nworker: 2\n", "bad.yaml:2: "},
        {"\nlisten: localhost\n", "bad.yaml:2: bad URL \"localhost\""},
        {"listen: ipc://s\nfailure_timeout: 0\n", "bad.yaml:2: failure_timeout is 0"},
        {"listen: ipc://s\njoin: ipc://t\n", "bad.yaml:2: join is only for `collizone worker`"},
    };
    for (size_t i = 0; i < CZ_COUNT_OF(cases); i++) {
        cz_test_write("bad.yaml", cases[i][0]);
        ck_assert_exit(CZ_RUN("serve", "--config", "bad.yaml"), 2, cases[i][1]);
    }
    ck_assert_exit(CZ_RUN("serve", "--listen", "ipc://s", "--config", "none.yaml"), 2, "none.yaml");
    ck_assert_exit(CZ_RUN("serve", "--listen", "ipc://s", "--workers", "many"), 2, "--workers is \"many\"");
    ck_assert_exit(CZ_RUN("worker"), 2, "--join");
    ck_assert_exit(CZ_RUN("worker", "--join", "ipc://s", "--workers", "0"), 2, "expected from 1");
    ck_assert_exit(CZ_RUN("worker", "--join", "ipc://s", "--advertise", "tcp://*:1"), 2, "names no machine");
    setenv("COLLIZONE_LOG_LEVEL", "loud", 1);
    ck_assert_exit(CZ_RUN("worker", "--join", "ipc://s"), 2, "COLLIZONE_LOG_LEVEL is \"loud\"");
}
END_TEST

START_TEST(an_address_in_use_is_refused_and_its_owner_goes_on)
{
    const char *url = cz_cluster_url(cz_cluster_serve(_i ? "ipc://service" : CZ_ANY_PORT, "1"));
    ck_assert_exit(CZ_RUN("serve", "--listen", url), 1, cz_test_format("%s: the address is in use", url));
    ck_assert_uint_eq(cz_cluster_census(url).workers, 1);
}
END_TEST

START_TEST(the_log_escapes_control_characters)
{
    ck_assert_str_eq(cz_cluster_url(cz_cluster_serve("ipc://a\nb\033c\302\233", "0")),
                     "ipc://a\\x0ab\\x1bc\\xc2\\x9b");
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("cluster inputs");
    TCase *tests = cz_test_case(suite, "inputs");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_test(tests, bad_messages_get_errors);
    tcase_add_test(tests, garbage_and_aborted_connections_disturb_no_run);
    tcase_add_loop_test(tests, flags_beat_the_environment_which_beats_the_file, 0, 3);
    tcase_add_test(tests, the_bundled_configurations_work);
    tcase_add_test(tests, bad_settings_are_named);
    tcase_add_loop_test(tests, an_address_in_use_is_refused_and_its_owner_goes_on, 0, 2);
    tcase_add_test(tests, the_log_escapes_control_characters);
    return suite;
}
