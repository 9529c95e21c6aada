/* Notes between two meshes over real connections, with a host that only counts what it is given. */
#include "server/daemon/mesh.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/random.h"
#include "tests/support/test.h"
#include "tests/unit/net/sockets.h"

enum {
    NOTES = 2000,
    SENDER = 1, /* the receiving process has the two nodes after it */
    NODES = 4
};

static struct side {
    cz_mesh mesh;
    cz_listener *listener;
    cz_peer *peer;
} sides[2];

static uv_loop_t loop;
static uv_async_t wake;
static cz_proxy *proxy;
static atomic_uint arrivals[NOTES][NODES], total, damaged, place_of_first;

bool cz_host_deliver(cz_host *host, cz_node from, cz_node to, cz_message *note)
{
    (void)host;
    const cz_pb_note *body = note->note;
    bool sound = from == SENDER && body->open->n_cuts == body->epoch;
    for (size_t i = 0; sound && i < body->open->n_cuts; i++) {
        sound = body->open->cuts[i] == body->tick + i;
    }
    damaged += !sound;
    place_of_first = body->tick == 0 ? total : place_of_first;
    arrivals[body->tick][to]++;
    total++;
    return true;
}

static void on_received(void *context, cz_connection *connection, cz_call *call, cz_received wire)
{
    cz_mesh_receive(context, connection, call, wire);
}

static void on_closed(void *context, cz_connection *connection)
{
    (void)context;
    (void)connection;
}

static void on_warning(void *context, const char *text)
{
    (void)context;
    ck_abort_msg("%s", text);
}

static void connect_sides(uint64_t seed, size_t bytes_between_cuts)
{
    cz_error error;
    ck_assert(uv_loop_init(&loop) == 0 && uv_async_init(&loop, &wake, NULL) == 0);
    for (int i = 0; i < 2; i++) {
        cz_mesh_init(&sides[i].mesh, &(cz_mesh_def){.wake = &wake}, 1);
        cz_mesh_begin(&sides[i].mesh, 10 + (uint64_t)i, NULL);
        cz_listener_def def = {.address.host = "127.0.0.1",
                               .max_message_bytes = CZ_MAX_FRAME_BYTES,
                               .context = &sides[i].mesh,
                               .received = on_received,
                               .closed = on_closed,
                               .warn = on_warning};
        ck_assert_ok(cz_listener_open(&def, &sides[i].listener, &error));
    }
    proxy = cz_proxy_open(seed, bytes_between_cuts);
    cz_proxy_aim(proxy, cz_listener_address(sides[1].listener));
    cz_peer_def peers[] = {{11, *cz_proxy_address(proxy), SENDER + 1, 2, .join = NULL},
                           {10, *cz_listener_address(sides[0].listener), SENDER, 1, .join = NULL}};
    for (int i = 2; i-- > 0;) {
        ck_assert_ok(cz_mesh_add(&sides[i].mesh, &peers[i], &sides[i].peer, &error));
    }
}

static void disconnect_sides(void)
{
    for (int i = 0; i < 2; i++) {
        cz_mesh_end(&sides[i].mesh);
        cz_listener_close(sides[i].listener);
    }
    cz_proxy_close(proxy);
    uv_close((uv_handle_t *)&wake, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
}

static void send_note(uint64_t number, size_t values)
{
    cz_message *message = cz_message_create(cz_pb_note_type);
    cz_pb_open *open = CZ_PART(message, open);
    ck_assert(open && CZ_ROOM(message, open, cuts, values));
    for (size_t i = 0; i < values; i++) {
        CZ_PUT(open, cuts, number + i);
    }
    CZ_SET(message->note, tick, number);
    CZ_SET(message->note, epoch, values);
    message->note->body_case = CZ_NOTE(OPEN);
    message->note->open = open;
    cz_mesh_forward(&sides[0].mesh, &(cz_route){SENDER, (cz_node[]){SENDER + 1, 99, SENDER + 2}, 3}, message);
    cz_message_release(message);
}

static void review(double elapsed)
{
    uv_sleep(1);
    cz_mesh_review(&sides[0].mesh, elapsed);
    cz_mesh_review(&sides[1].mesh, 0);
}

static void await_notes(unsigned count)
{
    while (total < 2 * count) {
        review(0);
    }
    cz_link_flush(sides[0].peer->link, 10);
    review(0);
    for (unsigned i = 0; i < count; i++) {
        ck_assert(arrivals[i][SENDER + 1] == 1 && arrivals[i][SENDER + 2] == 1);
    }
    ck_assert(total == 2 * count && damaged == 0);
}

START_TEST(each_note_arrives_once_through_cut_connections)
{
    cz_random random = {(uint64_t)_i};
    connect_sides((uint64_t)_i, 8 * CZ_PIECE_BYTES);
    for (uint64_t number = 0; number < NOTES; number++) {
        send_note(number, cz_random_below(&random, number % 50 ? 1000 : 200 * 1000));
    }
    await_notes(NOTES);
    ck_assert_uint_gt(cz_proxy_cuts(proxy), 20);
    disconnect_sides();
}
END_TEST

START_TEST(a_huge_note_goes_in_pieces_and_holds_nothing_up)
{
    const size_t bytes = (size_t)200 * 1000 * 1000;
    connect_sides(0, 0);
    cz_proxy_stall(proxy, true);
    send_note(0, bytes / sizeof(uint64_t));
    send_note(1, 1);
    cz_proxy_stall(proxy, false);
    await_notes(2);
    ck_assert_uint_gt(place_of_first, 1);
    ck_assert_uint_ge(sides[0].peer->health.answers, bytes / CZ_PIECE_BYTES);
    disconnect_sides();
}
END_TEST

START_TEST(silence_counts_only_as_the_reviewer_runs)
{
    connect_sides(0, 0);
    send_note(0, 1);
    await_notes(1);
    cz_proxy_stall(proxy, true);
    uv_sleep(1500);
    review(0);
    ck_assert_int_eq(sides[0].peer->state, CZ_PEER_FINE);
    review(0.6);
    ck_assert_int_eq(sides[0].peer->state, CZ_PEER_TROUBLED);
    review(0.6);
    ck_assert_int_eq(sides[0].peer->state, CZ_PEER_LOST);
    disconnect_sides();
}
END_TEST

START_TEST(a_note_that_cannot_be_sent_loses_the_peer)
{
    connect_sides(0, 0);
    send_note(0, 1);
    await_notes(1);
    cz_message *note = cz_message_create(cz_pb_note_type);
    /* A heartbeat may take the failure first. */
    while (sides[0].peer->state != CZ_PEER_LOST) {
        cz_proxy_stall(proxy, true);
        cz_memory_fail_after(0);
        cz_mesh_forward(&sides[0].mesh, &(cz_route){SENDER, (cz_node[]){SENDER + 1}, 1}, note);
        review(0);
    }
    ck_assert_int_eq(sides[0].peer->health.fault.code, CZ_ERROR_MEMORY);
    cz_message_release(note);
    disconnect_sides();
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("mesh");
    TCase *tests = cz_test_case(suite, "mesh");
    tcase_add_loop_test(tests, each_note_arrives_once_through_cut_connections, 0, 3);
    tcase_add_test(tests, a_huge_note_goes_in_pieces_and_holds_nothing_up);
    tcase_add_test(tests, silence_counts_only_as_the_reviewer_runs);
    tcase_add_test(tests, a_note_that_cannot_be_sent_loses_the_peer);
    return suite;
}
