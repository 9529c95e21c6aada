#include "proto/net/wire.h"

#include <arpa/inet.h>
#include <string.h>

enum {
    FRAME_MARK = 0, /* no protobuf field has the number 0 */
    PREFIX_BYTES = 1 + sizeof(uint32_t)
};

cz_parcel *cz_wire_pack_frame(const cz_pb_frame *frame, cz_parcel *parcel, size_t offset, size_t size)
{
    size_t frame_size = protobuf_c_message_get_packed_size(&frame->base);
    cz_parcel *wire = parcel ? cz_parcel_create_slice(PREFIX_BYTES + frame_size, parcel, offset, size)
                             : cz_parcel_create(PREFIX_BYTES + frame_size, 0);
    if (!wire) {
        return NULL;
    }
    uint32_t high_first = htonl((uint32_t)frame_size);
    wire->bytes[0] = FRAME_MARK;
    memcpy(wire->bytes + 1, &high_first, sizeof high_first);
    protobuf_c_message_pack(&frame->base, wire->bytes + PREFIX_BYTES);
    return wire;
}

cz_parcel *cz_wire_pack_error(uint64_t request_id, const cz_error *error)
{
    cz_message *reply = cz_error_to_reply(request_id, error);
    cz_parcel *wire = reply ? cz_pack(reply) : NULL;
    cz_message_release(reply);
    return wire;
}

bool cz_wire_starts_frame(cz_span start)
{
    return start.size >= PREFIX_BYTES && start.bytes[0] == FRAME_MARK;
}

bool cz_wire_is_frame(cz_received wire)
{
    return cz_wire_starts_frame((cz_span){wire.bytes, wire.size});
}

cz_status cz_wire_take_frame(cz_received *wire, cz_message **frame, cz_error *error)
{
    uint32_t size = 0;
    if (cz_wire_is_frame(*wire)) {
        memcpy(&size, wire->bytes + 1, sizeof size);
        size = ntohl(size);
    }
    if (size == 0 || size > wire->size - PREFIX_BYTES) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "the message is neither a Request nor a link's Frame");
    }
    CZ_TRY(cz_message_unpack(cz_pb_frame_type, wire->bytes + PREFIX_BYTES, size, frame, error));
    wire->bytes += PREFIX_BYTES + size;
    wire->size -= PREFIX_BYTES + size;
    return CZ_OK;
}

cz_status cz_wire_read_greeting(cz_span start, cz_message **frame, cz_error *error)
{
    CZ_TRY(cz_wire_take_frame(&(cz_received){(uint8_t *)start.bytes, start.size, NULL}, frame, error));
    if (((const cz_pb_frame *)(*frame)->root)->body_case == CZ_FRAME(GREETING)) {
        return CZ_OK;
    }
    cz_message_release(*frame);
    *frame = NULL;
    return cz_fail(error, CZ_ERROR_PROTOCOL, "a link must start with a greeting");
}
