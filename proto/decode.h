/* The quick way to decode, for the plain form that encoders write: known fields, in order, each in one place.
 * protobuf-c goes over a column of varints several times, a byte at a time. */
#ifndef CZ_PROTO_DECODE_H
#define CZ_PROTO_DECODE_H

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

#include "server/base/arena.h"

typedef enum cz_decoding {
    CZ_DECODED,
    CZ_DECODE_DECLINED, /* they may yet be a message, in another form */
    CZ_DECODE_NO_MEMORY
} cz_decoding;

/* Gives what protobuf_c_message_unpack would. The arena may have been used even if it does not.
 *
 * With `borrowed`, long columns of doubles stay in `bytes`, and it is set if any did. They are moved down to
 * be aligned, which spoils the bytes, but only once all has been decoded. */
cz_decoding cz_decode_plain(const ProtobufCMessageDescriptor *type, const uint8_t *bytes, size_t size,
                            cz_arena *arena, bool *borrowed, ProtobufCMessage **message);

#endif
