#include "proto/message.h"

#include <inttypes.h>

#include "proto/decode.h"
#include "proto/limits.h"

enum {
    /* A one-byte varint becomes eight bytes, and a two-byte empty name a pointer and an aligned string. */
    DECODED_BYTES_PER_BYTE = 16,
    DECODED_BYTES_AT_LEAST = 1 << 20
};

static cz_message *create_empty(void)
{
    cz_message *message = cz_allocate(1, sizeof *message);
    if (message) {
        atomic_init(&message->references, 1);
        message->product_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    }
    return message;
}

cz_message *cz_message_create(const ProtobufCMessageDescriptor *type)
{
    cz_message *message = create_empty();
    if (!message) {
        return NULL;
    }
    message->root = cz_message_part(message, type);
    if (!message->root) {
        cz_free(message);
        return NULL;
    }
    return message;
}

cz_message *cz_message_retain(cz_message *message)
{
    atomic_fetch_add_explicit(&message->references, 1, memory_order_relaxed);
    return message;
}

void cz_message_release(cz_message *message)
{
    if (!message || atomic_fetch_sub_explicit(&message->references, 1, memory_order_acq_rel) != 1) {
        return;
    }
    if (message->product) {
        message->product->destroy(message->product);
    }
    if (message->source) {
        message->source->destroy(message->source);
    }
    for (size_t i = 0; i < message->lenders.count; i++) {
        cz_message_release(message->lenders.items[i]);
    }
    cz_array_free(&message->lenders);
    cz_arena_free(&message->arena);
    cz_free(message);
}

bool cz_message_borrow(cz_message *message, cz_message *lender)
{
    return cz_array_push(&message->lenders, cz_message_retain(lender));
}

cz_message *cz_message_view(cz_message *owner, ProtobufCMessage *part)
{
    cz_message *view = create_empty();
    if (!view || !cz_message_borrow(view, owner)) {
        cz_message_release(view);
        return NULL;
    }
    view->root = part;
    return view;
}

cz_message *cz_message_copy(const ProtobufCMessage *part)
{
    cz_message *copy = NULL;
    uint8_t *bytes = cz_allocate(protobuf_c_message_get_packed_size(part), 1);
    if (bytes) {
        cz_message_unpack(part->descriptor, bytes, protobuf_c_message_pack(part, bytes), &copy, NULL);
    }
    cz_free(bytes);
    return copy;
}

cz_product *cz_message_product(cz_message *message, cz_product *(*build)(const cz_message *message))
{
    pthread_mutex_lock(&message->product_lock);
    if (!message->product) {
        message->product = build(message);
    }
    cz_product *product = message->product;
    pthread_mutex_unlock(&message->product_lock);
    return product;
}

void *cz_message_part(cz_message *message, const ProtobufCMessageDescriptor *type)
{
    void *part = cz_arena_take(&message->arena, 1, type->sizeof_message);
    if (part) {
        protobuf_c_message_init(type, part);
    }
    return part;
}

typedef struct decoding {
    cz_arena *arena;
    bool exhausted;
} decoding;

static void *decode_take(void *context, size_t size)
{
    decoding *state = context;
    void *block = cz_arena_take(state->arena, 1, size);
    state->exhausted |= !block;
    return block;
}

static void decode_free(void *context, void *block)
{
    (void)context;
    (void)block;
}

static cz_status unpack(const ProtobufCMessageDescriptor *type, const void *bytes, size_t size,
                        uint64_t max_decoded_bytes, cz_product *source, cz_message **message, cz_error *error)
{
    cz_message *decoded = create_empty();
    CZ_NEED(decoded);
    size_t proportionate = DECODED_BYTES_AT_LEAST + size * DECODED_BYTES_PER_BYTE;
    decoded->arena.budget = CZ_MIN(proportionate, max_decoded_bytes);
    bool borrowed = false;
    cz_decoding plain =
        cz_decode_plain(type, bytes, size, &decoded->arena, source ? &borrowed : NULL, &decoded->root);
    decoding state = {&decoded->arena, plain == CZ_DECODE_NO_MEMORY};
    if (plain == CZ_DECODE_DECLINED) {
        cz_arena_free(&decoded->arena);
        ProtobufCAllocator allocator = {decode_take, decode_free, &state};
        decoded->root = protobuf_c_message_unpack(type, &allocator, size, bytes);
    }
    if (decoded->root) {
        decoded->arena.budget = 0;
        decoded->source = borrowed ? source : NULL;
        decoded->arena.total += borrowed ? size : 0; /* for those who limit what they keep */
        *message = decoded;
        return CZ_OK;
    }
    cz_message_release(decoded);
    if (state.exhausted) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "a %s of %zu bytes takes too much memory to decode; the limit is %" PRIu64 " bytes%s",
                       type->short_name, size, CZ_MIN(proportionate, max_decoded_bytes),
                       proportionate < max_decoded_bytes ? " for one of that size"
                                                         : CZ_LIMIT_KEY(max_decoded_bytes));
    }
    return cz_fail(error, CZ_ERROR_PROTOCOL, "%zu bytes are not a %s", size, type->name);
}

cz_status cz_message_unpack(const ProtobufCMessageDescriptor *type, const void *bytes, size_t size,
                            cz_message **message, cz_error *error)
{
    return unpack(type, bytes, size, UINT64_MAX, NULL, message, error);
}

cz_status cz_message_unpack_in_place(const ProtobufCMessageDescriptor *type, void *bytes, size_t size,
                                     uint64_t max_decoded_bytes, cz_product *source, cz_message **message,
                                     cz_error *error)
{
    return unpack(type, bytes, size, max_decoded_bytes, source, message, error);
}

cz_message *cz_note_create(uint64_t world, uint64_t epoch, uint64_t tick, cz_pb_note_case body)
{
    cz_message *message = cz_message_create(cz_pb_note_type);
    if (message) {
        CZ_SET(message->note, world, world);
        CZ_SET(message->note, epoch, epoch);
        CZ_SET(message->note, tick, tick);
        message->note->body_case = body;
    }
    return message;
}

cz_message *cz_batch_note_create(uint64_t batch, cz_pb_note_case body)
{
    cz_message *message = cz_message_create(cz_pb_note_type);
    if (message) {
        CZ_SET(message->note, batch, batch);
        message->note->body_case = body;
    }
    return message;
}

cz_pb_error *cz_error_to_part(cz_message *message, const cz_error *error)
{
    cz_pb_error *part = CZ_PART(message, error);
    if (!part) {
        return NULL;
    }
    CZ_SET(part, code, (Collizone__V1__Error__Code)error->code);
    CZ_SET(part, index, error->index);
    part->message = cz_arena_copy_text(&message->arena, error->message);
    return part->message ? part : NULL;
}

cz_message *cz_error_to_reply(uint64_t request_id, const cz_error *error)
{
    cz_message *message = cz_message_create(cz_pb_reply_type);
    cz_pb_error *part = message ? cz_error_to_part(message, error) : NULL;
    if (!part) {
        cz_message_release(message);
        return NULL;
    }
    CZ_SET(message->reply, id, request_id);
    message->reply->body_case = CZ_REPLY(ERROR);
    message->reply->error = part;
    return message;
}

cz_status cz_error_from_part(const cz_pb_error *part, cz_error *error)
{
    cz_status code = (int)part->code > 0 ? (cz_status)part->code : CZ_ERROR_PROTOCOL;
    return cz_fail_at(error, code, part->index, "%s", part->message ? part->message : "no reason given");
}
