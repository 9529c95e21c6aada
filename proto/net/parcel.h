/* Bytes on their way, shared by the connections that carry them. They need not lie in one place, so the long
 * columns of a message are sent from where they are. A parcel does not change once it has been sent. */
#ifndef CZ_PROTO_NET_PARCEL_H
#define CZ_PROTO_NET_PARCEL_H

#include "proto/message.h"

typedef struct cz_span {
    const uint8_t *bytes;
    size_t size;
} cz_span;

typedef struct cz_parcel {
    cz_product as_source; /* of a message; destroying it drops a reference */
    atomic_uint references;
    size_t size; /* of all the spans */
    cz_span *spans;
    size_t span_count;
    uint8_t *bytes; /* its own room */
    /* What else the spans may point into. Both may be NULL. */
    cz_message *message;
    struct cz_parcel *lender;
} cz_parcel;

/* A message that has come, lent for one call. */
typedef struct cz_received {
    uint8_t *bytes;
    size_t size;
    cz_parcel *parcel; /* if it lies in one, which may be retained */
} cz_received;

/* As cz_message_unpack, but only once: it may spoil the bytes. */
cz_status cz_received_unpack(cz_received wire, const ProtobufCMessageDescriptor *type, cz_message **message,
                             cz_error *error);

/* The same, in no more memory than this. */
cz_status cz_received_unpack_within(cz_received wire, const ProtobufCMessageDescriptor *type,
                                    uint64_t max_decoded_bytes, cz_message **message, cz_error *error);

/* These two return one reference, or NULL when memory has run out. */

/* With one span, which is `bytes`, and room for `more_spans`. */
cz_parcel *cz_parcel_create(size_t size, size_t more_spans);

/* `head_size` bytes of its own for the caller to fill, and then a part of `whole`, which it retains. */
cz_parcel *cz_parcel_create_slice(size_t head_size, cz_parcel *whole, size_t offset, size_t size);

cz_parcel *cz_parcel_retain(cz_parcel *parcel);

/* Accepts NULL. */
void cz_parcel_release(cz_parcel *parcel);

/* Lists where the `size` bytes from `offset` are, in at most `room` spans. Returns how many that took.
 * `spans` may be NULL, to count them. */
size_t cz_parcel_locate(const cz_parcel *parcel, size_t offset, size_t size, cz_span *spans, size_t room);

#endif
