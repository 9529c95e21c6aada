/* One packed message: the project's decoder and packer against protobuf-c's, and the message's validator. The
 * first byte chooses the type. */
#include <stdlib.h>
#include <string.h>

#include "proto/net/wire.h"
#include "proto/validate.h"
#include "tests/fuzz/target.h"

/* Takes the parcel. */
static void require_bytes(cz_parcel *parcel, const uint8_t *expected, size_t size)
{
    CZ_FUZZ_REQUIRE(parcel && parcel->size == size);
    for (size_t i = 0; i < parcel->span_count; expected += parcel->spans[i++].size) {
        CZ_FUZZ_REQUIRE(memcmp(parcel->spans[i].bytes, expected, parcel->spans[i].size) == 0);
    }
    cz_parcel_release(parcel);
}

static cz_status validate(const cz_message *message, cz_error *error)
{
    const ProtobufCMessageDescriptor *type = message->root->descriptor;
    return type == cz_pb_request_type ? cz_validate_request(message->request, &cz_default_limits, error)
           : type == cz_pb_reply_type ? cz_validate_reply(message->reply, error)
           : type == cz_pb_note_type  ? cz_validate_note(message->note, error)
                                      : CZ_OK;
}

static bool compare(const ProtobufCMessageDescriptor *type, const uint8_t *bytes, size_t size)
{
    ProtobufCMessage *reference = protobuf_c_message_unpack(type, NULL, size, bytes);
    cz_parcel *came = cz_parcel_create(size, 0);
    cz_message *message = NULL;
    cz_error error = {0};
    cz_status status = cz_received_unpack((cz_received){memcpy(came->bytes, bytes, size), size, came}, type,
                                          &message, &error);
    cz_parcel_release(came);
    bool taken = cz_fuzz_took(status, &error);
    CZ_FUZZ_REQUIRE(taken == (reference != NULL) || status == CZ_ERROR_LIMIT);
    if (taken) {
        uint8_t *expected = malloc(protobuf_c_message_get_packed_size(reference) + 1);
        require_bytes(cz_pack(message), expected, protobuf_c_message_pack(reference, expected));
        free(expected);
        taken = cz_fuzz_took(validate(message, &error), &error);
    }
    cz_message_release(message);
    protobuf_c_message_free_unpacked(reference, NULL);
    return taken;
}

/* Only long columns are decoded and packed in place. The first two bytes are its tag and where it goes. */
static bool compare_with_long_column(const uint8_t *bytes, size_t size)
{
    static const uint8_t length[] = {0x80, 0x80, 0x04};
    enum {
        LENGTH = 1 << 16
    };
    if (size < 2 || bytes[1] > size - 2) {
        return false;
    }
    size_t before = bytes[1];
    size_t total = size - 1 + sizeof length + LENGTH;
    uint8_t *whole = malloc(total);
    uint8_t *at = mempcpy(mempcpy(mempcpy(whole, bytes + 2, before), bytes, 1), length, sizeof length);
    memcpy((uint8_t *)memset(at, 1, LENGTH) + LENGTH, bytes + 2 + before, size - 2 - before);
    bool taken = compare(cz_pb_shape_type, whole, total);
    free(whole);
    return taken;
}

bool cz_fuzz_run(const uint8_t *bytes, size_t size)
{
    /* In the order that makes '0' the first. */
    const ProtobufCMessageDescriptor *types[] = {cz_pb_request_type, cz_pb_reply_type,  cz_pb_note_type,
                                                 cz_pb_record_type,  cz_pb_notice_type, cz_pb_answer_type};
    if (size == 0) {
        return false;
    }
    return bytes[0] == 'L' ? compare_with_long_column(bytes + 1, size - 1)
                           : compare(types[bytes[0] % CZ_COUNT_OF(types)], bytes + 1, size - 1);
}
