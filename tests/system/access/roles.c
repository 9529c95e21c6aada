/* What each token may do on each port, asked by an ordinary nng socket. */
#include <nng/nng.h>
#include <nng/protocol/reqrep0/rep.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/grant.h"
#include "tests/system/access/site.h"
#include "tests/unit/net/sockets.h"

static const ProtobufCFieldDescriptor *next_kind(const ProtobufCFieldDescriptor *field)
{
    const ProtobufCFieldDescriptor *end = cz_pb_request_type->fields + cz_pb_request_type->n_fields;
    for (field = field ? field + 1 : cz_pb_request_type->fields; field < end; field++) {
        if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
            return field;
        }
    }
    return NULL;
}

/* From the manual, where a request's name stands in the row of the least role that allows it. */
static cz_rank documented_rank(const char *kind)
{
    static const char *const roles[] = CZ_RANK_NAMES;
    const char *manual = cz_test_read(CZ_SOURCE_DIR "/docs/security.md");
    for (cz_rank rank = CZ_RANK_READ; rank <= CZ_RANK_ADMIN; rank++) {
        const char *row = strstr(manual, cz_test_format("\n| `%s` |", roles[rank]));
        const char *found = row ? strstr(row, cz_test_format("`%s`", kind)) : NULL;
        if (found && found < strchr(row + 1, '\n')) {
            return rank;
        }
    }
    ck_abort_msg("docs/security.md gives %s no role", kind);
}

static void keep_world(const cz_site *site, const char *name)
{
    cz_test_write("scene.yaml", "bodies:\n  - {id: 1, shape: {type: sphere, radius: 1}}\n");
    ck_assert_exit(
        CZ_RUN("run", "scene.yaml", "--connect", site->url, "--world", name, "--keep", "--steps", "3"), 0,
        "");
}

/* A valid one of each kind, which changes the world or the service if it can. */
static cz_message *make_request(unsigned kind, uint64_t session, uint64_t world, const char *name,
                                const char *token)
{
    cz_message *message = cz_site_request(kind, session, token);
    cz_pb_request *request = message->request;
    char *own_name = cz_arena_copy_text(&message->arena, name);
    CZ_SET(request, world, world);
    if (kind == CZ_REQUEST(CREATE_WORLD)) {
        request->create_world->settings = CZ_PART(message, world_settings);
        request->create_world->settings->name = own_name;
    } else if (kind == CZ_REQUEST(JOIN_WORLD)) {
        request->join_world->name = own_name;
        CZ_SET(request->join_world, driver, false);
    } else if (kind == CZ_REQUEST(IMPORT_WORLD)) {
        request->import_world->name = name[0] ? own_name : NULL;
        CZ_SET(request->import_world, archive,
               ((ProtobufCBinaryData){strlen(name) + 1, (uint8_t *)own_name}));
    } else if (kind == CZ_REQUEST(DELETE_WORLDS) || kind == CZ_REQUEST(LAYERS)) {
        ck_assert(CZ_COPY(message, request->layers, names, &own_name, 1));
    } else if (kind == CZ_REQUEST(DRAIN)) {
        ck_assert(CZ_COPY(message, request->drain, workers, &(uint32_t){1}, 1));
    } else if (kind == CZ_REQUEST(EDIT)) {
        request->edit->action_case = COLLIZONE__V1__EDIT__ACTION_REMOVE;
        request->edit->remove = CZ_PART(message, ids);
        ck_assert(CZ_COPY(message, request->edit->remove, ids, &(uint64_t){1}, 1));
    } else if (kind == CZ_REQUEST(ASK)) {
        ck_assert(CZ_COPY(message, request->ask, ids, &(uint64_t){1}, 1));
    } else if (kind == CZ_REQUEST(TRANSFER)) {
        ck_assert(CZ_COPY(message, request->transfer, ids, &(uint64_t){1}, 1));
    } else if (kind == CZ_REQUEST(SEARCH)) {
        CZ_SET(request->search, kind, COLLIZONE__V1__SEARCH__KIND__NEAREST);
    }
    return message;
}

static uint64_t join(nng_socket socket, uint64_t session, const char *name)
{
    cz_error error;
    cz_message *reply = NULL;
    ck_assert_ok(
        cz_site_ask(socket, make_request(CZ_REQUEST(JOIN_WORLD), session, 0, name, NULL), &reply, &error));
    uint64_t world = reply->reply->membership->world;
    cz_message_release(reply);
    return world;
}

/* The world's bodies, owners and layers, and the service's worlds and workers. */
static const char *describe(const cz_site *site, nng_socket socket, uint64_t session, uint64_t world)
{
    const char *text = CZ_RUN("status", "--connect", site->url)->out;
    const unsigned kinds[] = {CZ_REQUEST(READ_BODIES), CZ_REQUEST(READ_LAYERS)};
    for (size_t i = 0; i < CZ_COUNT_OF(kinds); i++) {
        cz_error error;
        cz_message *reply = NULL;
        ck_assert_ok(cz_site_ask(socket, make_request(kinds[i], session, world, "", NULL), &reply, &error));
        uint8_t bytes[1024];
        ck_assert_uint_le(protobuf_c_message_get_packed_size(reply->root), sizeof bytes);
        for (size_t k = 0, size = protobuf_c_message_pack(reply->root, bytes); k < size; k++) {
            text = cz_test_format("%s%02x", text, bytes[k]);
        }
        cz_message_release(reply);
    }
    return text;
}

START_TEST(without_a_good_token_no_request_is_answered_on_any_port)
{
    const char *reader = cz_site_token("reader", "read", NULL);
    cz_site site = cz_site_start(false);
    keep_world(&site, "cell");
    nng_socket owner = cz_site_dial(site.url);
    uint64_t session = cz_site_greet(owner, site.admin);
    uint64_t world = join(owner, session, "cell");
    const char *before = describe(&site, owner, session, world);

    /* Each knows the admin's session. The file's hash is no token either, nor is a part of one. */
    const char *hash =
        cz_test_format("%.64s", strstr(cz_test_read("tokens"), "sha256") + strlen("sha256\": \""));
    const char *tokens[] = {
        NULL, "", CZ_WRONG_TOKEN, hash, cz_test_format("%.67s", site.admin), site.worker_token, reader};
    cz_error error;
    const char *urls[] = {site.url, cz_cluster_url(site.worker)};
    for (size_t i = 0; i < CZ_COUNT_OF(tokens) * CZ_COUNT_OF(urls); i++) {
        const char *token = tokens[i / 2];
        nng_socket socket = cz_site_dial(urls[i % 2]);
        for (const ProtobufCFieldDescriptor *kind = next_kind(NULL); kind; kind = next_kind(kind)) {
            cz_status status =
                cz_site_ask(socket, make_request(kind->id, session, world, "cell", token), NULL, &error);
            cz_status expected = i % 2                           ? CZ_ERROR_UNAVAILABLE
                                 : token != reader               ? CZ_ERROR_DENIED
                                 : kind->id == CZ_REQUEST(HELLO) ? CZ_OK
                                                                 : CZ_ERROR_UNAVAILABLE;
            ck_assert_msg(status == expected, "%s with token %zu gave %d", kind->name, i / 2, status);
            ck_assert(status == CZ_OK || (!strstr(error.message, "cell") && !strstr(error.message, "127.")));
        }
        nng_close(socket);
    }
    ck_assert_str_eq(describe(&site, owner, session, world), before);

    /* Even a change that the status does not show would have been seen. */
    ck_assert_ok(cz_site_ask(owner, make_request(CZ_REQUEST(ASK), session, world, "", NULL), NULL, &error));
    ck_assert_str_ne(describe(&site, owner, session, world), before);
    nng_close(owner);
    cz_site_stop(&site);
}
END_TEST

START_TEST(each_role_does_what_the_manual_says_and_no_more)
{
    static const char *const roles[] = CZ_RANK_NAMES;
    const char *token = cz_site_token("tried", roles[_i], NULL);
    cz_site site = cz_site_start(false);
    keep_world(&site, "cell");
    nng_socket socket = cz_site_dial(site.url);
    uint64_t session = cz_site_greet(socket, token);
    uint64_t world = join(socket, session, "cell");
    const char *before = describe(&site, socket, session, world);
    cz_error error;
    for (const ProtobufCFieldDescriptor *kind = next_kind(NULL); kind; kind = next_kind(kind)) {
        if ((int)documented_rank(kind->name) > _i) {
            ck_assert_refused(
                cz_site_ask(socket, make_request(kind->id, session, world, "cell", NULL), NULL, &error),
                CZ_ERROR_DENIED, "needs a token with the role");
        }
    }
    ck_assert_str_eq(describe(&site, socket, session, world), before);

    cz_message *driver = make_request(CZ_REQUEST(JOIN_WORLD), session, 0, "none", NULL);
    driver->request->join_world->has_driver = false;
    ck_assert_int_eq(cz_site_ask(socket, driver, NULL, &error),
                     _i == CZ_RANK_READ ? CZ_ERROR_DENIED : CZ_ERROR_NOT_FOUND);
    /* For no world, so that none of them waits. */
    for (const ProtobufCFieldDescriptor *kind = next_kind(NULL); kind; kind = next_kind(kind)) {
        if ((int)documented_rank(kind->name) <= _i) {
            cz_message *request = make_request(kind->id, cz_site_greet(socket, NULL), 0, "other", NULL);
            ck_assert_msg(cz_site_ask(socket, request, NULL, &error) != CZ_ERROR_DENIED, "%s", error.message);
        }
    }
    nng_close(socket);
    cz_site_stop(&site);
}
END_TEST

START_TEST(a_token_for_some_worlds_learns_nothing_of_others)
{
    const char *token = cz_site_token("tenant", "admin", "mine");
    cz_site site = cz_site_start(false);
    keep_world(&site, "secret");
    cz_site_use_token(token);
    keep_world(&site, "mine");
    nng_socket socket = cz_site_dial(site.url);
    uint64_t session = cz_site_greet(socket, token);
    uint64_t own = join(socket, session, "mine");
    cz_error error;
    const unsigned named[] = {CZ_REQUEST(CREATE_WORLD), CZ_REQUEST(JOIN_WORLD), CZ_REQUEST(DELETE_WORLDS),
                              CZ_REQUEST(IMPORT_WORLD)};
    for (size_t i = 0; i < 2 * CZ_COUNT_OF(named); i++) {
        const char *name = i % 2 ? "secret" : "absent";
        ck_assert_int_eq(
            cz_site_ask(socket, make_request(named[i / 2], session, 0, name, NULL), NULL, &error),
            CZ_ERROR_DENIED);
        ck_assert_str_eq(error.message,
                         cz_test_format("the token is limited to worlds other than \"%s\"", name));
    }
    ck_assert_refused(
        cz_site_ask(socket, make_request(CZ_REQUEST(IMPORT_WORLD), session, 0, "", NULL), NULL, &error),
        CZ_ERROR_DENIED, "must name its world");
    ck_assert_refused(
        cz_site_ask(socket, make_request(CZ_REQUEST(DRAIN), session, 0, "", NULL), NULL, &error),
        CZ_ERROR_DENIED, "a drain moves all");
    for (const ProtobufCFieldDescriptor *kind = next_kind(NULL); kind; kind = next_kind(kind)) {
        if (kind->id >= CZ_REQUEST(LEAVE_WORLD)) {
            ck_assert_refused(
                cz_site_ask(socket, make_request(kind->id, session, own - 1, "x", NULL), NULL, &error),
                CZ_ERROR_NOT_FOUND, "no world that this client is in");
        }
    }
    nng_close(socket);
    ck_assert_exit(CZ_RUN("world", "delete", "secret", "--connect", site.url), 1, "limited to worlds");
    ck_assert_exit(CZ_RUN("world", "delete", "mine", "--connect", site.url), 0, "");
    cz_site_use_token(site.admin);
    ck_assert_uint_eq(cz_cluster_census(site.url).worlds, 1);
    cz_site_stop(&site);
}
END_TEST

START_TEST(status_and_metrics_show_only_a_tokens_worlds)
{
    const char *token = cz_site_token("tenant", "read", "mine");
    cz_site site = cz_site_start(false);
    keep_world(&site, "mine");
    const char *page = cz_site_fetch(site.server, "/metrics", token);
    cz_site_use_token(token);
    const char *status = CZ_RUN("status", "--json", "--connect", site.url)->out;
    ck_assert(strstr(page, "world=\"mine\"") && strstr(page, "\n200") && strstr(status, "\"mine\""));

    cz_site_use_token(site.admin);
    keep_world(&site, "secret");
    ck_assert(strstr(cz_site_fetch(site.server, "/metrics", site.admin), "world=\"secret\""));
    cz_site_use_token(token);
    ck_assert_str_eq(cz_site_fetch(site.server, "/metrics", token), page);
    ck_assert_str_eq(CZ_RUN("status", "--json", "--connect", site.url)->out, status);
    ck_assert(strstr(cz_site_fetch(site.worker, "/metrics", token), "\n401"));
    cz_site_stop(&site);
}
END_TEST

START_TEST(metrics_need_a_reader_and_health_tells_nothing)
{
    const char *reader = cz_site_token("reader", "read", NULL);
    cz_site site = cz_site_start(_i);
    cz_process *daemons[] = {site.server, site.worker};
    const char *refused[] = {NULL, CZ_WRONG_TOKEN, site.worker_token};
    for (size_t i = 0; i < CZ_COUNT_OF(daemons); i++) {
        for (size_t k = 0; k < CZ_COUNT_OF(refused); k++) {
            const char *page = cz_site_fetch(daemons[i], "/metrics", refused[k]);
            ck_assert(strstr(page, "\n401") && !strstr(page, "collizone_"));
        }
        ck_assert(strstr(cz_site_fetch(daemons[i], "/metrics", reader), "collizone_build_info"));
        ck_assert_str_eq(cz_site_fetch(daemons[i], "/healthz", NULL), "ok\n\n200");
    }
    cz_cluster_stop(site.server);
    while (strstr(cz_site_fetch(site.worker, "/healthz", NULL), "\n200")) {
    }
    ck_assert_str_eq(cz_site_fetch(site.worker, "/healthz", NULL), "unavailable\n\n503");
    ck_assert(strstr(cz_site_fetch(site.worker, "/healthz", reader), site.url));
    cz_cluster_stop(site.worker);
}
END_TEST

START_TEST(a_first_request_of_any_size_may_carry_the_token)
{
    enum {
        IDS = 100 * 1000
    };
    const char *reader = cz_site_token("reader", "read", NULL);
    cz_site site = cz_site_start(false);
    nng_socket first = cz_site_dial(site.url);
    uint64_t session = cz_site_greet(first, cz_test_format("%s\r\n", site.admin));
    nng_socket socket = cz_site_dial(site.url);
    cz_error error;
    const char *tokens[] = {NULL, CZ_WRONG_TOKEN, site.admin, reader};
    const char *answers[] = {"needs a token", "does not know", "names no world", "began with another token"};
    for (size_t i = 0; i < CZ_COUNT_OF(tokens); i++) {
        cz_message *request = cz_site_request(CZ_REQUEST(ASK), session, tokens[i]);
        ck_assert(CZ_ROOM(request, request->request->ask, ids, IDS));
        for (uint64_t id = 1; id <= IDS; id++) {
            CZ_PUT(request->request->ask, ids, id);
        }
        ck_assert_refused(cz_site_ask(socket, request, NULL, &error),
                          i == 2 ? CZ_ERROR_NOT_FOUND : CZ_ERROR_DENIED, answers[i]);
    }
    nng_close(first);
    nng_close(socket);
    cz_site_stop(&site);
}
END_TEST

START_TEST(an_imported_archive_is_decoded_within_the_limit_too)
{
    enum {
        OWNERS = 300 * 1000 /* of one byte each, and eight once decoded */
    };
    static uint64_t owners[OWNERS];
    static uint8_t bytes[2 * OWNERS];
    cz_pb_archive archive = COLLIZONE__V1__ARCHIVE__INIT;
    archive.owners = owners;
    archive.n_owners = OWNERS;
    setenv("COLLIZONE_MAX_DECODED_BYTES", "2000000", 1);
    cz_site site = cz_site_start(false);
    nng_socket socket = cz_site_dial(site.url);
    cz_message *request = cz_site_request(CZ_REQUEST(IMPORT_WORLD), cz_site_greet(socket, site.admin), NULL);
    CZ_SET(request->request->import_world, archive,
           ((ProtobufCBinaryData){protobuf_c_message_pack(&archive.base, bytes), bytes}));
    cz_error error;
    ck_assert_refused(cz_site_ask(socket, request, NULL, &error), CZ_ERROR_LIMIT, "max_decoded_bytes");
    nng_close(socket);
    cz_site_stop(&site);
}
END_TEST

static cz_status greet_as_link(nng_socket socket, uint64_t from, uint64_t to, cz_pb_greeting greeting,
                               cz_error *error)
{
    cz_pb_frame frame = COLLIZONE__V1__FRAME__INIT;
    CZ_SET(&frame, from, from);
    CZ_SET(&frame, to, to);
    CZ_SET(&frame, wants_answer, true);
    CZ_SET(&greeting, version, CZ_LINK_VERSION);
    frame.body_case = CZ_FRAME(GREETING);
    frame.greeting = &greeting;
    return cz_site_send(socket, cz_wire_pack_frame(&frame, NULL, 0, 0), error);
}

START_TEST(only_a_workers_token_joins)
{
    cz_site site = cz_site_start(false);
    const char *cases[][2] = {
        {NULL, "needs a token"}, {CZ_WRONG_TOKEN, "does not know"}, {site.admin, "the role worker"}};
    for (size_t i = 0; i < CZ_COUNT_OF(cases); i++) {
        cz_site_use_token(cases[i][0]);
        ck_assert_exit(CZ_RUN("worker", "--join", site.url), 1, cases[i][1]);
    }
    cz_error error;
    nng_socket socket = cz_site_dial(site.url);
    cz_site_greet(socket, site.admin);
    ck_assert_refused(
        greet_as_link(socket, 2, CZ_COORDINATOR_KEY, (cz_pb_greeting)COLLIZONE__V1__GREETING__INIT, &error),
        CZ_ERROR_DENIED, "the role worker");
    nng_close(socket);
    ck_assert_uint_eq(cz_cluster_census(site.url).workers, 2);
    cz_site_stop(&site);
}
END_TEST

/* Takes the wire, which must hold a greeting and nothing else. */
static void echo_the_proof(nng_socket impostor, nng_msg *wire)
{
    cz_error error;
    cz_message *message = NULL;
    ck_assert_ok(cz_wire_read_greeting((cz_span){nng_msg_body(wire), nng_msg_len(wire)}, &message, &error));
    cz_pb_answer answer = COLLIZONE__V1__ANSWER__INIT;
    CZ_SET(&answer, version, CZ_LINK_VERSION);
    CZ_SET(&answer, proof, ((const cz_pb_frame *)message->root)->greeting->proof);
    ck_assert_int_eq(nng_sendmsg(impostor, cz_test_nng_message(cz_pack_copy(&answer.base)), 0), 0);
    cz_message_release(message);
    nng_msg_free(wire);
}

/* It is told the worker's key, as it must be, and tries that on the real port. */
START_TEST(what_listens_at_an_advertised_address_gets_no_token_and_no_roster)
{
    setenv("COLLIZONE_FAILURE_TIMEOUT", "100", 1);
    cz_site site = cz_site_start(false);
    nng_socket impostor;
    nng_listener listener;
    int port = 0;
    ck_assert(nng_rep0_open(&impostor) == 0 && nng_listen(impostor, CZ_ANY_PORT, &listener, 0) == 0 &&
              nng_listener_get_int(listener, NNG_OPT_TCP_BOUND_PORT, &port) == 0);
    cz_site_use_token(site.worker_token);
    cz_process *misled =
        CZ_START("worker", "--join", site.url, "--advertise", cz_test_format("tcp://127.0.0.1:%d", port));
    nng_msg *wire = NULL;
    ck_assert_int_eq(nng_recvmsg(impostor, &wire, 0), 0);
    ck_assert_ptr_null(memmem(nng_msg_body(wire), nng_msg_len(wire), "czt_", 4));
    cz_error error;
    cz_message *message = NULL;
    ck_assert_ok(cz_wire_read_greeting((cz_span){nng_msg_body(wire), nng_msg_len(wire)}, &message, &error));
    const cz_pb_frame *frame = (const cz_pb_frame *)message->root;

    nng_socket socket = cz_site_dial(cz_cluster_url(misled));
    cz_pb_greeting with_token = COLLIZONE__V1__GREETING__INIT;
    with_token.token = (char *)site.worker_token;
    ck_assert_refused(greet_as_link(socket, frame->from, frame->to, with_token, &error), CZ_ERROR_DENIED,
                      "only the processes");
    ck_assert_refused(greet_as_link(socket, 77, frame->to, *frame->greeting, &error), CZ_ERROR_DENIED,
                      "only the processes");
    nng_close(socket);

    cz_message_release(message);

    /* On a busy machine the coordinator has given up on its first greeting by now, and sends another. */
    ck_assert_int_eq(nng_socket_set_ms(impostor, NNG_OPT_RECVTIMEO, 50), 0);
    for (siginfo_t end = {0}; !end.si_pid;
         waitid(P_PID, (id_t)misled->pid, &end, WEXITED | WNOHANG | WNOWAIT)) {
        if (wire) {
            echo_the_proof(impostor, wire);
        }
        wire = nng_recvmsg(impostor, &wire, 0) == 0 ? wire : NULL;
    }
    if (wire) {
        echo_the_proof(impostor, wire);
    }
    ck_assert_exit(cz_process_wait(misled), 1, "is not the worker process that joined");
    nng_close(impostor);
    cz_site_stop(&site);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("access roles");
    TCase *tests = cz_test_case(suite, "roles");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_test(tests, without_a_good_token_no_request_is_answered_on_any_port);
    tcase_add_loop_test(tests, each_role_does_what_the_manual_says_and_no_more, CZ_RANK_READ,
                        CZ_RANK_ADMIN + 1);
    tcase_add_test(tests, a_token_for_some_worlds_learns_nothing_of_others);
    tcase_add_test(tests, status_and_metrics_show_only_a_tokens_worlds);
    tcase_add_loop_test(tests, metrics_need_a_reader_and_health_tells_nothing, 0, 2);
    tcase_add_test(tests, a_first_request_of_any_size_may_carry_the_token);
    tcase_add_test(tests, an_imported_archive_is_decoded_within_the_limit_too);
    tcase_add_test(tests, only_a_workers_token_joins);
    tcase_add_test(tests, what_listens_at_an_advertised_address_gets_no_token_and_no_roster);
    return suite;
}
