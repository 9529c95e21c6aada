/* A message and the memory behind it. It does not change once it has been sent, so threads share it by
 * counting references, and inside one process it is never packed. */
#ifndef CZ_PROTO_MESSAGE_H
#define CZ_PROTO_MESSAGE_H

#include <pthread.h>
#include <stdatomic.h>

#include "proto/schema.h"
#include "server/base/arena.h"
#include "server/base/array.h"
#include "server/base/error.h"

/* The first member of something built from a message once, for all its receivers in a process. */
typedef struct cz_product {
    void (*destroy)(struct cz_product *product);
} cz_product;

typedef struct cz_message {
    union {
        ProtobufCMessage *root;
        cz_pb_request *request;
        cz_pb_reply *reply;
        cz_pb_note *note;
        cz_pb_record *record;
        cz_pb_state *state;
    };
    cz_arena arena;
    CZ_ARRAY(struct cz_message *) lenders;
    atomic_uint references;
    pthread_mutex_t product_lock;
    cz_product *product;
    cz_product *source; /* the bytes that it was decoded from, if it points into them */
} cz_message;

/* With one reference, and a root at its defaults. NULL when memory has run out. */
cz_message *cz_message_create(const ProtobufCMessageDescriptor *type);

cz_message *cz_message_retain(cz_message *message);
void cz_message_release(cz_message *message);

/* Keeps `lender` alive as long as `message`, which may then point into it. False when memory has run out. */
bool cz_message_borrow(cz_message *message, cz_message *lender);

/* A message whose root is a part of `owner`. NULL when memory has run out. */
cz_message *cz_message_view(cz_message *owner, ProtobufCMessage *part);

/* A message of its own with a copy of a part, so that the rest may be freed. NULL when memory has run out. */
cz_message *cz_message_copy(const ProtobufCMessage *part);

/* For jobs: the product, built by the first caller while the others wait. NULL if `build` fails. */
cz_product *cz_message_product(cz_message *message, cz_product *(*build)(const cz_message *message));

/* A submessage at its defaults, or NULL when memory has run out. */
void *cz_message_part(cz_message *message, const ProtobufCMessageDescriptor *type);
#define CZ_PART(message, name) ((cz_pb_##name *)cz_message_part(message, cz_pb_##name##_type))

/* Gives a repeated field room for `count` values and leaves it empty. False when memory has run out. */
#define CZ_ROOM(message, part, field, count)                                                                 \
    ((part)->n_##field = 0,                                                                                  \
     ((part)->field = cz_arena_take(&(message)->arena, count, sizeof *(part)->field)) != NULL)

/* Fills a repeated field with a copy of `count` values. False when memory has run out. */
#define CZ_COPY(message, part, field, values, count)                                                         \
    ((part)->n_##field = (count),                                                                            \
     ((part)->field = cz_arena_copy(&(message)->arena, values, count, sizeof *(part)->field)) != NULL)

/* Appends to a repeated field that has room. */
#define CZ_PUT(part, field, value) ((part)->field[(part)->n_##field++] = (value))
#define CZ_PUT_ALL(part, field, values, count)                                                               \
    (__builtin_memcpy((part)->field + (part)->n_##field, values, (count) * sizeof *(part)->field),           \
     (part)->n_##field += (count))

/* Decodes, with memory bounded by a multiple of `size`. The receiving state machine validates the result.
 * To encode, use proto/net/pack.h, or protobuf_c_message_pack on the root. */
cz_status cz_message_unpack(const ProtobufCMessageDescriptor *type, const void *bytes, size_t size,
                            cz_message **message, cz_error *error);

/* The same, for bytes that nobody else will read, which it may spoil. The message may point into them: then
 * its `source` is the one given, and is destroyed with it. */
cz_status cz_message_unpack_in_place(const ProtobufCMessageDescriptor *type, void *bytes, size_t size,
                                     uint64_t max_decoded_bytes, cz_product *source, cz_message **message,
                                     cz_error *error);

/* Notes whose body the caller makes: one about a world, and one about a batch of queries. */
cz_message *cz_note_create(uint64_t world, uint64_t epoch, uint64_t tick, cz_pb_note_case body);
cz_message *cz_batch_note_create(uint64_t batch, cz_pb_note_case body);

/* NULL when memory has run out. */
cz_pb_error *cz_error_to_part(cz_message *message, const cz_error *error);
cz_message *cz_error_to_reply(uint64_t request_id, const cz_error *error);

cz_status cz_error_from_part(const cz_pb_error *part, cz_error *error);

#endif
