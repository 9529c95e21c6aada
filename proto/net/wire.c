#include "proto/net/wire.h"

#include <arpa/inet.h>
#include <string.h>

enum {
    FRAME_MARK = 0, /* no protobuf field has the number 0 */
    PREFIX_BYTES = 1 + sizeof(uint32_t)
};

nng_msg *cz_wire_pack(const ProtobufCMessage *message)
{
    nng_msg *wire = NULL;
    if (nng_msg_alloc(&wire, protobuf_c_message_get_packed_size(message)) != 0) {
        return NULL;
    }
    protobuf_c_message_pack(message, nng_msg_body(wire));
    return wire;
}

nng_msg *cz_wire_pack_frame(const cz_pb_frame *frame, const void *payload, size_t size)
{
    size_t frame_size = protobuf_c_message_get_packed_size(&frame->base);
    nng_msg *wire = NULL;
    if (nng_msg_alloc(&wire, PREFIX_BYTES + frame_size + size) != 0) {
        return NULL;
    }
    uint8_t *bytes = nng_msg_body(wire);
    uint32_t high_first = htonl((uint32_t)frame_size);
    bytes[0] = FRAME_MARK;
    memcpy(bytes + 1, &high_first, sizeof high_first);
    protobuf_c_message_pack(&frame->base, bytes + PREFIX_BYTES);
    if (size > 0) {
        memcpy(bytes + PREFIX_BYTES + frame_size, payload, size);
    }
    return wire;
}

nng_msg *cz_wire_pack_error(uint64_t request_id, const cz_error *error)
{
    cz_message *reply = cz_error_to_reply(request_id, error);
    nng_msg *wire = reply ? cz_wire_pack(reply->root) : NULL;
    cz_message_release(reply);
    return wire;
}

bool cz_wire_is_frame(nng_msg *wire)
{
    return nng_msg_len(wire) >= PREFIX_BYTES && *(const uint8_t *)nng_msg_body(wire) == FRAME_MARK;
}

cz_status cz_wire_take_frame(nng_msg *wire, cz_message **frame, cz_error *error)
{
    uint32_t size = 0;
    if (nng_msg_trim(wire, 1) != 0 || nng_msg_trim_u32(wire, &size) != 0 || size == 0 ||
        size > nng_msg_len(wire)) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "the message is neither a Request nor a link's Frame");
    }
    CZ_TRY(cz_message_unpack(cz_pb_frame_type, nng_msg_body(wire), size, frame, error));
    nng_msg_trim(wire, size);
    return CZ_OK;
}
