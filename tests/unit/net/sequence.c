/* Exactly-once delivery, over a simulated medium. */
#include "proto/net/sequence.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/random.h"
#include "tests/support/test.h"

enum {
    NOTES = 60,
    MOST_STEPS = 1000 * 1000
};

typedef struct packet {
    enum {
        PIECE,
        HEARTBEAT,
        ANSWER
    } kind;
    cz_piece piece; /* its bytes are the packet's own */
    uint64_t number;
    bool missing;
} packet;

typedef struct medium {
    cz_random random;
    cz_sender sender;
    cz_receiver receiver;
    CZ_ARRAY(packet) flying;
    cz_parcel *notes[NOTES];
    unsigned arrivals[NOTES];
} medium;

static cz_parcel *make_parcel(cz_random *random, size_t size)
{
    cz_parcel *parcel = cz_parcel_create(size, 0);
    ck_assert_ptr_nonnull(parcel);
    for (size_t at = 0; at < size; at += 1024) {
        memset(parcel->bytes + at, (int)cz_random_below(random, 256), CZ_MIN(1024, size - at));
    }
    return parcel;
}

/* One packet in ten is lost, and one in ten doubled. */
static void launch(medium *net, packet sent)
{
    uint32_t fate = cz_random_below(&net->random, 10);
    for (uint32_t copies = fate == 0 ? 0 : fate == 1 ? 2 : 1; copies > 0; copies--) {
        packet copy = sent;
        if (sent.kind == PIECE) {
            copy.piece.bytes = memcpy(malloc(sent.piece.size + 1),
                                      sent.piece.parcel->bytes + sent.piece.offset, sent.piece.size);
        }
        if (!cz_array_push(&net->flying, copy)) {
            abort();
        }
    }
}

static void take_piece(medium *net, const cz_piece *piece)
{
    cz_error error;
    cz_arrival arrival;
    ck_assert_ok(cz_receiver_take(&net->receiver, piece, &arrival, &error));
    if (arrival.whole || arrival.parcel) {
        const cz_parcel *note = net->notes[piece->route.from];
        ck_assert_uint_eq(arrival.whole ? piece->size : arrival.parcel->size, note->size);
        ck_assert(memcmp(arrival.whole ? piece->bytes : arrival.parcel->bytes, note->bytes, note->size) == 0);
        net->arrivals[piece->route.from]++;
        cz_parcel_release(arrival.parcel);
    }
}

/* Usually the oldest packet, and one time in five any. */
static void land(medium *net)
{
    packet *flying = net->flying.items;
    size_t index = cz_random_below(&net->random, 5) ? 0 : cz_random_below(&net->random, net->flying.count);
    packet got = flying[index];
    memmove(flying + index, flying + index + 1, (--net->flying.count - index) * sizeof got);
    uint64_t received = net->receiver.received;
    if (got.kind == PIECE) {
        take_piece(net, &got.piece);
        free((void *)got.piece.bytes);
    } else if (got.kind == HEARTBEAT) {
        launch(net, (packet){.kind = ANSWER, .number = received, .missing = got.number > received});
    } else {
        cz_sender_acknowledge(&net->sender, got.number);
        if (got.missing) {
            cz_sender_rewind(&net->sender);
        }
    }
}

static void post_note(medium *net, cz_node index)
{
    static const size_t edges[] = {0, 1, CZ_PIECE_BYTES, CZ_PIECE_BYTES + 1, 2 * CZ_PIECE_BYTES, 1000 * 1000};
    uint32_t kind = cz_random_below(&net->random, 3 * CZ_COUNT_OF(edges));
    net->notes[index] =
        make_parcel(&net->random, kind < CZ_COUNT_OF(edges) ? edges[kind] : 100 * (size_t)kind);
    ck_assert(cz_sender_post(&net->sender, &(cz_route){.from = index}, net->notes[index]));
}

START_TEST(each_note_arrives_once_through_loss_duplication_and_reordering)
{
    medium net = {.random = {(uint64_t)_i}};
    cz_node posted = 0;
    for (int step = 0;
         step < MOST_STEPS && (posted < NOTES || !cz_sender_is_idle(&net.sender) || net.flying.count);
         step++) {
        uint32_t action = cz_random_below(&net.random, 100);
        cz_piece piece;
        if (action < 5 && posted < NOTES) {
            post_note(&net, posted++);
        } else if (action < 25 && cz_sender_next(&net.sender, &piece)) {
            launch(&net, (packet){.kind = PIECE, .piece = piece});
        } else if (action >= 25 && action < 32) {
            launch(&net, (packet){.kind = HEARTBEAT, .number = net.sender.next});
        } else if (action == 32) {
            cz_sender_rewind(&net.sender);
        } else if (action > 32 && net.flying.count > 0) {
            land(&net);
        }
    }
    ck_assert(cz_sender_is_idle(&net.sender));
    for (size_t i = 0; i < NOTES; i++) {
        ck_assert_uint_eq(net.arrivals[i], 1);
        ck_assert_uint_eq(net.notes[i]->references, 1);
        cz_parcel_release(net.notes[i]);
    }
    cz_array_free(&net.flying);
    cz_sender_free(&net.sender);
    cz_receiver_free(&net.receiver);
}
END_TEST

START_TEST(a_short_note_waits_for_neither_a_long_one_nor_an_acknowledgement)
{
    cz_random random = {1};
    cz_sender sender = {0};
    cz_parcel *parcels[] = {make_parcel(&random, 20 * CZ_PIECE_BYTES), make_parcel(&random, 10)};
    cz_piece piece;
    ck_assert(cz_sender_post(&sender, &(cz_route){0}, parcels[0]) && cz_sender_next(&sender, &piece));
    ck_assert(cz_sender_post(&sender, &(cz_route){7, (cz_node[]){8, 9}, 2}, parcels[1]));
    ck_assert(cz_sender_next(&sender, &piece));
    ck_assert(piece.size == 10 && piece.route.from == 7 && piece.route.count == 2 && piece.route.to[1] == 9);

    cz_sender_acknowledge(&sender, 1000);
    ck_assert_uint_eq(sender.acknowledged, 0);
    cz_sender_free(&sender);
    for (size_t i = 0; i < CZ_COUNT_OF(parcels); i++) {
        ck_assert_uint_eq(parcels[i]->references, 1);
        cz_parcel_release(parcels[i]);
    }
}
END_TEST

START_TEST(a_piece_that_does_not_fit_is_refused)
{
    cz_error error;
    cz_arrival arrival;
    cz_receiver receiver = {0};
    static const uint8_t bytes[8];
    cz_piece piece = {.total = UINT64_MAX, .bytes = bytes, .size = sizeof bytes};
    ck_assert_refused(cz_receiver_take(&receiver, &piece, &arrival, &error), CZ_ERROR_PROTOCOL, "fit");
    piece.total = 12;
    cz_memory_fail_after(0);
    ck_assert_refused(cz_receiver_take(&receiver, &piece, &arrival, &error), CZ_ERROR_MEMORY, "memory");
    ck_assert_ok(cz_receiver_take(&receiver, &piece, &arrival, &error));
    piece.sequence++;
    ck_assert_refused(cz_receiver_take(&receiver, &piece, &arrival, &error), CZ_ERROR_PROTOCOL, "fit");
    piece.total = 100;
    ck_assert_refused(cz_receiver_take(&receiver, &piece, &arrival, &error), CZ_ERROR_PROTOCOL, "fit");
    cz_receiver_free(&receiver);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("sequence");
    TCase *tests = cz_test_case(suite, "sequence");
    tcase_add_loop_test(tests, each_note_arrives_once_through_loss_duplication_and_reordering, 0, 40);
    tcase_add_test(tests, a_short_note_waits_for_neither_a_long_one_nor_an_acknowledgement);
    tcase_add_test(tests, a_piece_that_does_not_fit_is_refused);
    return suite;
}
