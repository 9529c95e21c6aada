/* protobuf-c measures a column once for each message that it lies within, and then copies it. Here a message
 * is written from its end to its start, so that each length is known by the time it is needed. */
#include "proto/net/pack.h"

#include <string.h>

#include "proto/fields.h"

enum {
    /* A shorter column is copied within the cache, and its message can then be freed at once. */
    SHORTEST_LENT_BYTES = 256 * 1024,
    MOST_VARINT_BYTES = 10,
    MOST_PREFIX_BYTES = 5 + MOST_VARINT_BYTES /* a tag and a length */
};

/* Without a parcel it only adds up how much room there must be. */
typedef struct packer {
    bool may_lend;
    size_t own_room, lent_columns;
    cz_parcel *parcel;
    uint8_t *at, *span_end; /* the span that is being written */
    cz_span *first;         /* of the spans that are finished */
    size_t finished;        /* their bytes */
} packer;

/* The values of a field that are to be sent. */
typedef struct values {
    const void *items;
    size_t count;
} values;

static values values_of(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    const void *member = (const char *)message + field->offset;
    const void *quantifier = (const char *)message + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        return (values){*(const void *const *)member, *(const size_t *)quantifier};
    }
    if (field->label != PROTOBUF_C_LABEL_OPTIONAL) {
        return (values){member, 1};
    }
    bool chosen = field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF;
    if (chosen && *(const uint32_t *)quantifier != field->id) {
        return (values){0};
    }
    if (field->type == PROTOBUF_C_TYPE_MESSAGE || field->type == PROTOBUF_C_TYPE_STRING) {
        const void *pointer = *(const void *const *)member;
        return (values){member, pointer && pointer != field->default_value};
    }
    return (values){member, chosen || *(const protobuf_c_boolean *)quantifier};
}

static size_t written(const packer *out)
{
    return out->finished + (size_t)(out->span_end - out->at);
}

static void finish_span(packer *out, const uint8_t *bytes, size_t size)
{
    *--out->first = (cz_span){bytes, size};
    out->finished += size;
}

static void put_bytes(packer *out, const void *bytes, size_t size)
{
    bool lend = out->may_lend && size >= SHORTEST_LENT_BYTES;
    if (!out->parcel) {
        out->own_room += lend ? 0 : size;
        out->lent_columns += lend;
    } else if (lend) {
        finish_span(out, out->at, (size_t)(out->span_end - out->at));
        finish_span(out, bytes, size);
        out->span_end = out->at;
    } else if (size > 0) {
        out->at -= size;
        memcpy(out->at, bytes, size);
    }
}

static inline uint8_t *write_bytes_of(uint8_t *end, uint64_t value, unsigned size)
{
    uint8_t *start = end - size;
    for (unsigned i = 0; i + 1 < size; i++, value >>= 7) {
        start[i] = (uint8_t)(value | 0x80);
    }
    end[-1] = (uint8_t)value;
    return start;
}

/* The value is not 0. */
static inline unsigned varint_size(uint64_t value)
{
    return (70 - (unsigned)__builtin_clzll(value)) / 7;
}

/* Returns where it starts. With branches, the next value need not wait for this one's size. */
static inline uint8_t *write_varint(uint8_t *end, uint64_t value)
{
    if (value < 1 << 7) {
        return write_bytes_of(end, value, 1);
    }
    if (value < 1 << 14) {
        return write_bytes_of(end, value, 2);
    }
    if (value < 1 << 21) {
        return write_bytes_of(end, value, 3);
    }
    return write_bytes_of(end, value, varint_size(value));
}

static inline uint64_t zigzag(int64_t value)
{
    return value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1;
}

static inline uint64_t varint_at(ProtobufCType type, const void *items, size_t index)
{
    switch (type) {
    case PROTOBUF_C_TYPE_UINT32:
        return ((const uint32_t *)items)[index];
    case PROTOBUF_C_TYPE_ENUM:
    case PROTOBUF_C_TYPE_INT32:
        return (uint64_t)(int64_t)((const int32_t *)items)[index];
    case PROTOBUF_C_TYPE_BOOL:
        return ((const protobuf_c_boolean *)items)[index] != 0;
    case PROTOBUF_C_TYPE_SINT32:
        return zigzag(((const int32_t *)items)[index]);
    case PROTOBUF_C_TYPE_SINT64:
        return zigzag(((const int64_t *)items)[index]);
    default:
        return ((const uint64_t *)items)[index];
    }
}

static inline uint8_t *write_varints(uint8_t *at, ProtobufCType type, const void *items, size_t from,
                                     size_t to)
{
    while (to > from) {
        at = write_varint(at, varint_at(type, items, --to));
    }
    return at;
}

/* The room is real memory once its block has been used again, so it should not be several times too much. */
static size_t longest_varint(ProtobufCType type, const void *items, size_t from, size_t to)
{
    uint64_t bits = 1;
    if (type == PROTOBUF_C_TYPE_UINT64) {
        for (size_t i = from; i < to; i++) {
            bits |= varint_at(PROTOBUF_C_TYPE_UINT64, items, i);
        }
    } else if (type == PROTOBUF_C_TYPE_UINT32 || type == PROTOBUF_C_TYPE_ENUM ||
               type == PROTOBUF_C_TYPE_BOOL) {
        for (size_t i = from; i < to; i++) {
            bits |= varint_at(PROTOBUF_C_TYPE_ENUM, items, i);
        }
    } else {
        bits = UINT64_MAX;
    }
    return varint_size(bits);
}

static void put_numbers(packer *out, ProtobufCType type, const void *items, size_t from, size_t to)
{
    if (cz_wire_type_of(type) != PROTOBUF_C_WIRE_TYPE_VARINT) {
        size_t width = cz_width_of(type);
        put_bytes(out, (const char *)items + from * width, (to - from) * width);
    } else if (!out->parcel) {
        out->own_room += (to - from) * longest_varint(type, items, from, to);
    } else if (type == PROTOBUF_C_TYPE_UINT64) { /* the common types get loops of their own */
        out->at = write_varints(out->at, PROTOBUF_C_TYPE_UINT64, items, from, to);
    } else if (type == PROTOBUF_C_TYPE_UINT32) {
        out->at = write_varints(out->at, PROTOBUF_C_TYPE_UINT32, items, from, to);
    } else if (type == PROTOBUF_C_TYPE_ENUM) {
        out->at = write_varints(out->at, PROTOBUF_C_TYPE_ENUM, items, from, to);
    } else {
        out->at = write_varints(out->at, type, items, from, to);
    }
}

static void put_tag(packer *out, uint32_t id, ProtobufCWireType type)
{
    if (out->parcel) {
        out->at = write_varint(out->at, (uint64_t)id << 3 | type);
    } else {
        out->own_room += MOST_PREFIX_BYTES;
    }
}

/* In front of all that was put since `written` gave `mark`. */
static void put_length_and_tag(packer *out, uint32_t id, size_t mark)
{
    if (out->parcel) {
        out->at = write_varint(out->at, written(out) - mark);
    }
    put_tag(out, id, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
}

static void put_message(packer *out, const ProtobufCMessage *message);

static void put_value(packer *out, const ProtobufCFieldDescriptor *field, const void *items, size_t index)
{
    size_t mark = written(out);
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        put_message(out, ((const ProtobufCMessage *const *)items)[index]);
    } else if (field->type == PROTOBUF_C_TYPE_STRING) {
        const char *text = ((const char *const *)items)[index];
        put_bytes(out, text, text ? strlen(text) : 0);
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        const ProtobufCBinaryData *data = (const ProtobufCBinaryData *)items + index;
        put_bytes(out, data->data, data->len);
    } else {
        put_numbers(out, field->type, items, index, index + 1);
        put_tag(out, field->id, cz_wire_type_of(field->type));
        return;
    }
    put_length_and_tag(out, field->id, mark);
}

static void put_message(packer *out, const ProtobufCMessage *message)
{
    for (size_t i = message ? message->n_unknown_fields : 0; i-- > 0;) {
        const ProtobufCMessageUnknownField *unknown = &message->unknown_fields[i];
        put_bytes(out, unknown->data, unknown->len);
        put_tag(out, unknown->tag, unknown->wire_type);
    }
    for (size_t i = message ? message->descriptor->n_fields : 0; i-- > 0;) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        values given = values_of(message, field);
        if (given.count > 0 && field->flags & PROTOBUF_C_FIELD_FLAG_PACKED) {
            size_t mark = written(out);
            put_numbers(out, field->type, given.items, 0, given.count);
            put_length_and_tag(out, field->id, mark);
            continue;
        }
        while (given.count > 0) {
            put_value(out, field, given.items, --given.count);
        }
    }
}

static cz_parcel *pack(const ProtobufCMessage *root, cz_message *lender)
{
    packer out = {.may_lend = lender != NULL};
    put_message(&out, root);
    cz_parcel *parcel = out.parcel = cz_parcel_create(out.own_room, 2 * out.lent_columns);
    if (!parcel) {
        return NULL;
    }
    parcel->span_count += 2 * out.lent_columns;
    out.first = parcel->spans + parcel->span_count;
    out.at = out.span_end = parcel->bytes + out.own_room;
    put_message(&out, root);
    finish_span(&out, out.at, (size_t)(out.span_end - out.at));
    parcel->size = out.finished;
    parcel->message = lender && out.lent_columns ? cz_message_retain(lender) : NULL;
    return parcel;
}

cz_parcel *cz_pack(cz_message *message)
{
    return pack(message->root, message);
}

cz_parcel *cz_pack_copy(const ProtobufCMessage *message)
{
    return pack(message, NULL);
}
