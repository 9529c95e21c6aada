/* The packer and the quick decoder against protobuf-c's, on messages drawn from the schema. */
#include "proto/net/pack.h"

#include <stdlib.h>
#include <string.h>

#include "proto/decode.h"
#include "proto/net/wire.h"
#include "tests/support/test.h"
#include "tests/unit/net/draw.h"
#include "tests/unit/net/sockets.h"

/* Takes the parcel. */
static void assert_holds(cz_parcel *parcel, const uint8_t *bytes, size_t size)
{
    ck_assert_uint_eq(parcel->size, size);
    nng_msg *joined = cz_test_nng_message(parcel);
    ck_assert(nng_msg_len(joined) == size && memcmp(nng_msg_body(joined), bytes, size) == 0);
    nng_msg_free(joined);
}

START_TEST(the_bytes_are_those_of_protobuf_c)
{
    const ProtobufCMessageDescriptor *types[] = {cz_pb_request_type, cz_pb_reply_type, cz_pb_note_type,
                                                 cz_pb_notice_type};
    cz_random random = {1};
    size_t lenders = 0;
    for (size_t i = 0; i < 600; i++) {
        cz_message *message = cz_message_create(cz_pb_nothing_type);
        message->root = cz_test_draw_part(&random, message, types[i % CZ_COUNT_OF(types)]);
        uint8_t *bytes = malloc(protobuf_c_message_get_packed_size(message->root) + 1);
        size_t size = protobuf_c_message_pack(message->root, bytes);
        assert_holds(cz_pack_copy(message->root), bytes, size);

        cz_parcel *parcel = cz_pack(message);
        lenders += parcel->span_count > 1;
        cz_message_release(message);
        size_t offset = cz_random_below(&random, size + 1);
        size_t length = cz_random_below(&random, size - offset + 1);
        cz_parcel *slice = cz_parcel_create_slice(0, parcel, offset, length);
        assert_holds(parcel, bytes, size);
        assert_holds(slice, bytes + offset, length);
        free(bytes);
    }
    ck_assert_uint_gt(lenders, 20);
}
END_TEST

/* Whether the quick decoder took the bytes. If it did, protobuf-c must make the same of them. */
static bool decodes_alike(const ProtobufCMessageDescriptor *type, const uint8_t *given, size_t size)
{
    uint8_t *bytes = memcpy(malloc(CZ_MAX(size, 1)), given, size); /* so that a sanitizer sees its end */
    cz_arena arena = {0};
    ProtobufCMessage *quick = NULL;
    bool taken = cz_decode_plain(type, bytes, size, &arena, NULL, &quick) == CZ_DECODED;
    if (taken) {
        ProtobufCMessage *reference = protobuf_c_message_unpack(type, NULL, size, bytes);
        ck_assert_ptr_nonnull(reference);
        cz_parcel *expected = cz_pack_copy(reference);
        assert_holds(cz_pack_copy(quick), expected->spans[0].bytes, expected->size);
        cz_parcel_release(expected);
        protobuf_c_message_free_unpacked(reference, NULL);
    }
    cz_arena_free(&arena);
    free(bytes);
    return taken;
}

START_TEST(the_quick_decoder_agrees_with_protobuf_c_on_sound_and_damaged_bytes)
{
    const ProtobufCMessageDescriptor *types[] = {cz_pb_request_type, cz_pb_reply_type, cz_pb_note_type};
    cz_random random = {2};
    size_t verdicts[2] = {0};
    for (size_t i = 0; i < 600; i++) {
        const ProtobufCMessageDescriptor *type = types[i % CZ_COUNT_OF(types)];
        cz_message *message = cz_message_create(cz_pb_nothing_type);
        cz_parcel *parcel = cz_pack_copy(cz_test_draw_part(&random, message, type));
        uint8_t *bytes = (uint8_t *)parcel->spans[0].bytes;
        ck_assert(decodes_alike(type, bytes, parcel->size));
        for (int round = 0; round < 30 && parcel->size > 0 && parcel->size < CZ_TEST_LONG_COLUMN; round++) {
            size_t place = cz_random_below(&random, parcel->size);
            uint8_t flipped =
                (uint8_t)(round % 2 ? cz_random_bits(&random) : 1U << cz_random_below(&random, 8));
            bytes[place] ^= flipped;
            verdicts[decodes_alike(type, bytes, parcel->size)]++;
            bytes[place] ^= flipped;
            verdicts[decodes_alike(type, bytes, place)]++;
        }
        cz_parcel_release(parcel);
        cz_message_release(message);
    }
    ck_assert(verdicts[false] > 1000 && verdicts[true] > 1000);
}
END_TEST

START_TEST(a_message_decoded_in_place_outlives_its_parcel)
{
    cz_random random = {3};
    size_t borrowers = 0;
    for (size_t i = 0; i < 1000; i++) {
        const ProtobufCMessageDescriptor *type = i % 2 ? cz_pb_contacts_type : cz_pb_state_type;
        cz_message *message = cz_message_create(cz_pb_nothing_type);
        cz_parcel *packed = cz_pack_copy(cz_test_draw_part(&random, message, type));
        cz_message_release(message);
        size_t shift = cz_random_below(&random, sizeof(double));
        cz_parcel *came = cz_parcel_create(shift + packed->size, 0);
        cz_received wire = {memcpy(came->bytes + shift, packed->spans[0].bytes, packed->size), packed->size,
                            came};
        cz_error error;
        ck_assert_ok(cz_received_unpack(wire, type, &message, &error));
        if (message->source) {
            borrowers++;
            ck_assert_uint_ge(message->arena.total, packed->size);
        }
        if (type == cz_pb_contacts_type) {
            ck_assert((uintptr_t)((cz_pb_contacts *)message->root)->points % sizeof(double) == 0);
        }
        ck_assert_uint_eq(came->references, message->source ? 2 : 1);
        cz_parcel_release(came);
        assert_holds(cz_pack(message), packed->spans[0].bytes, packed->size);
        cz_message_release(message);
        cz_parcel_release(packed);
    }
    ck_assert_uint_gt(borrowers, 100);
}
END_TEST

START_TEST(other_forms_are_decoded_too)
{
    /* Ids.ids: one unpacked, then two runs. */
    static const uint8_t bytes[] = {0x08, 5, 0x0a, 1, 6, 0x0a, 2, 7, 8};
    cz_error error;
    cz_message *message = NULL;
    ck_assert_ok(cz_message_unpack(cz_pb_ids_type, bytes, sizeof bytes, &message, &error));
    assert_holds(cz_pack(message), (const uint8_t[]){0x0a, 4, 5, 6, 7, 8}, 6);
    cz_message_release(message);
}
END_TEST

START_TEST(unknown_fields_are_passed_on)
{
    /* An id, and then fields 1000 to 1002: a varint, a text and a fixed32. */
    static const uint8_t bytes[] = {0x08, 7,   0xc0, 0x3e, 0x81, 1, 0xca, 0x3e, 2,
                                    'h',  'i', 0xd5, 0x3e, 1,    2, 3,    4};
    cz_error error;
    cz_message *message = NULL;
    ck_assert_ok(cz_message_unpack(cz_pb_request_type, bytes, sizeof bytes, &message, &error));
    assert_holds(cz_pack(message), bytes, sizeof bytes);
    cz_message_release(message);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("pack");
    TCase *tests = cz_test_case(suite, "pack");
    tcase_add_test(tests, the_bytes_are_those_of_protobuf_c);
    tcase_add_test(tests, the_quick_decoder_agrees_with_protobuf_c_on_sound_and_damaged_bytes);
    tcase_add_test(tests, a_message_decoded_in_place_outlives_its_parcel);
    tcase_add_test(tests, other_forms_are_decoded_too);
    tcase_add_test(tests, unknown_fields_are_passed_on);
    return suite;
}
