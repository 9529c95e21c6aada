#include "proto/decode.h"

#include <string.h>

#include "proto/fields.h"

#define TOP_BITS UINT64_C(0x8080808080808080)

enum {
    MOST_PREFIX_BYTES = 5, /* of a tag or a length; protobuf-c refuses more */
    MOST_VARINT_BYTES = 10,
    SHORTEST_BORROWED_BYTES = 32 * 1024
};

typedef struct input {
    const uint8_t *at, *end;
} input;

/* A column that stays where it is. */
typedef struct loan {
    struct loan *next;
    input column;
    void *aligned;
} loan;

typedef struct decoder {
    cz_arena *arena;
    const uint8_t *start; /* NULL if nothing may be borrowed */
    loan *loans, **next_loan;
    bool exhausted;
} decoder;

static size_t left_of(input in)
{
    return (size_t)(in.end - in.at);
}

static void *take(decoder *state, size_t count, size_t size)
{
    void *block = cz_arena_take(state->arena, count, size);
    state->exhausted |= !block;
    return block;
}

static bool read_varint(input *in, unsigned most_bytes, uint64_t *value)
{
    *value = 0;
    for (unsigned i = 0; i < most_bytes && in->at < in->end; i++) {
        *value |= (uint64_t)(*in->at & 0x7f) << (7 * i);
        if (*in->at++ < 0x80) {
            return true;
        }
    }
    return false;
}

static bool read_part(input *in, input *part)
{
    uint64_t size = 0;
    if (!read_varint(in, MOST_PREFIX_BYTES, &size) || size > left_of(*in) || size > INT32_MAX) {
        return false;
    }
    *part = (input){in->at, in->at + size};
    in->at += size;
    return true;
}

/* Moves on only if that tag comes next. */
static bool read_tag(input *in, uint64_t expected)
{
    input ahead = *in;
    uint64_t tag = 0;
    bool found = read_varint(&ahead, MOST_PREFIX_BYTES, &tag) && tag == expected;
    *in = found ? ahead : *in;
    return found;
}

static inline void store_varint(ProtobufCType type, uint64_t value, void *items, size_t index)
{
    if (type == PROTOBUF_C_TYPE_SINT32 || type == PROTOBUF_C_TYPE_SINT64) {
        value = type == PROTOBUF_C_TYPE_SINT32 ? (uint32_t)value : value;
        value = value >> 1 ^ (0 - (value & 1));
    }
    if (cz_width_of(type) == sizeof(uint64_t)) {
        ((uint64_t *)items)[index] = value;
    } else {
        ((uint32_t *)items)[index] = (uint32_t)value;
    }
}

static size_t count_varints(input in)
{
    size_t count = 0;
    for (uint64_t word = 0; left_of(in) >= sizeof word; in.at += sizeof word) {
        memcpy(&word, in.at, sizeof word);
        count += ((~word & TOP_BITS) >> 7) * (TOP_BITS >> 7) >> 56; /* the top byte adds up all eight */
    }
    for (; in.at < in.end; in.at++) {
        count += *in.at < 0x80;
    }
    return count;
}

/* The input has `count` bytes that end a varint, and its last is one, so no varint runs past it. */
__attribute__((always_inline)) static inline bool read_varints(input in, ProtobufCType type, void *items,
                                                               size_t count)
{
    const uint8_t *at = in.at;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = at[0];
        if (value < 0x80) {
            at += 1;
        } else if (at[1] < 0x80) {
            value = (value & 0x7f) | (uint64_t)at[1] << 7;
            at += 2;
        } else if (at[2] < 0x80) {
            value = (value & 0x7f) | (uint64_t)(at[1] & 0x7f) << 7 | (uint64_t)at[2] << 14;
            at += 3;
        } else {
            input rest = {at, in.end};
            uint64_t wide = 0;
            if (!read_varint(&rest, MOST_VARINT_BYTES, &wide)) {
                return false;
            }
            value = wide;
            at = rest.at;
        }
        store_varint(type, value, items, i);
    }
    return true;
}

/* Moving a column by a few bytes, in the cache, costs much less than filling other memory with it. It cannot
 * run into the one before, which then ends at an aligned place too. */
static bool borrow(decoder *state, input column, void **items)
{
    loan *entry = take(state, 1, sizeof *entry);
    if (entry) {
        *items = (void *)(column.at - (uintptr_t)column.at % sizeof(double));
        *entry = (loan){.column = column, .aligned = *items};
        *state->next_loan = entry;
        state->next_loan = &entry->next;
    }
    return entry;
}

static bool read_column(decoder *state, input *in, ProtobufCType type, void **items, size_t *count)
{
    input column;
    if (!read_part(in, &column) || left_of(column) == 0) {
        return false;
    }
    bool fixed = cz_wire_type_of(type) != PROTOBUF_C_WIRE_TYPE_VARINT;
    size_t width = cz_width_of(type);
    *count = fixed ? left_of(column) / width : count_varints(column);
    if (fixed ? left_of(column) % width != 0 : column.end[-1] >= 0x80) {
        return false;
    }
    if (type == PROTOBUF_C_TYPE_DOUBLE && left_of(column) >= SHORTEST_BORROWED_BYTES && state->start &&
        (size_t)(column.at - state->start) >= (uintptr_t)column.at % sizeof(double)) {
        return borrow(state, column, items);
    }
    *items = take(state, *count, width);
    if (!*items) {
        return false;
    }
    if (fixed) {
        memcpy(*items, column.at, left_of(column));
        return true;
    }
    if (type == PROTOBUF_C_TYPE_UINT64) { /* the common types get loops of their own */
        return read_varints(column, PROTOBUF_C_TYPE_UINT64, *items, *count);
    }
    if (type == PROTOBUF_C_TYPE_UINT32 || type == PROTOBUF_C_TYPE_ENUM) {
        return read_varints(column, PROTOBUF_C_TYPE_UINT32, *items, *count);
    }
    for (const uint8_t *at = column.at; type == PROTOBUF_C_TYPE_BOOL && at < column.end; at++) {
        if (*at > 1) {
            return false;
        }
    }
    return read_varints(column, type, *items, *count);
}

static ProtobufCMessage *read_message(decoder *state, input in, const ProtobufCMessageDescriptor *type);

static bool read_text(decoder *state, input in, char **text)
{
    *text = take(state, left_of(in) + 1, 1);
    if (*text) {
        memcpy(*text, in.at, left_of(in));
        (*text)[left_of(in)] = '\0';
    }
    return *text;
}

static bool read_bytes(decoder *state, input in, ProtobufCBinaryData *bytes)
{
    *bytes = (ProtobufCBinaryData){left_of(in), take(state, left_of(in), 1)};
    return bytes->data && memcpy(bytes->data, in.at, bytes->len);
}

static bool read_value(decoder *state, input *in, const ProtobufCFieldDescriptor *field, void *member)
{
    input part;
    uint64_t value = 0;
    size_t width = cz_width_of(field->type);
    switch (cz_wire_type_of(field->type)) {
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        if (!read_part(in, &part)) {
            return false;
        }
        if (field->type == PROTOBUF_C_TYPE_BYTES) {
            return read_bytes(state, part, member);
        }
        if (field->type == PROTOBUF_C_TYPE_STRING) {
            return read_text(state, part, member);
        }
        *(ProtobufCMessage **)member = read_message(state, part, field->descriptor);
        return *(ProtobufCMessage **)member;
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        if (!read_varint(in, field->type == PROTOBUF_C_TYPE_BOOL ? 1 : MOST_VARINT_BYTES, &value)) {
            return false;
        }
        store_varint(field->type, value, member, 0);
        return field->type != PROTOBUF_C_TYPE_BOOL || value <= 1;
    default:
        if (left_of(*in) < width) {
            return false;
        }
        memcpy(member, in->at, width);
        in->at += width;
        return true;
    }
}

/* Texts or messages, of which the first tag has been read. */
static bool read_list(decoder *state, input *in, const ProtobufCFieldDescriptor *field, uint64_t tag,
                      void **items, size_t *count)
{
    input ahead = *in;
    do {
        input part;
        if (!read_part(&ahead, &part)) {
            return false;
        }
        ++*count;
    } while (read_tag(&ahead, tag));
    size_t width = cz_width_of(field->type);
    *items = take(state, *count, width);
    bool sound = *items;
    for (size_t i = 0; sound && i < *count; i++) {
        sound = (i == 0 || read_tag(in, tag)) && read_value(state, in, field, (char *)*items + i * width);
    }
    return sound;
}

static bool read_field(decoder *state, input *in, const ProtobufCFieldDescriptor *field, uint64_t tag,
                       char *message)
{
    void *member = message + field->offset;
    void *quantifier = message + field->quantifier_offset;
    ProtobufCWireType own = cz_wire_type_of(field->type);
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        return (tag & 7) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED &&
               (own == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED
                    ? read_list(state, in, field, tag, member, quantifier)
                    : read_column(state, in, field->type, member, quantifier));
    }
    if (field->quantifier_offset) {
        if (*(uint32_t *)quantifier != 0) { /* a second member of a oneof */
            return false;
        }
        *(uint32_t *)quantifier = field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF ? field->id : 1;
    }
    return (tag & 7) == own && read_value(state, in, field, member);
}

/* The schema has no recursive types, so this nests only as deep as it does. */
static ProtobufCMessage *read_message(decoder *state, input in, const ProtobufCMessageDescriptor *type)
{
    ProtobufCMessage *message = take(state, 1, type->sizeof_message);
    if (!message) {
        return NULL;
    }
    protobuf_c_message_init(type, message);
    uint64_t tag = 0; /* read and not yet used */
    for (size_t i = 0; i < type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        if (tag == 0 && in.at < in.end && (!read_varint(&in, MOST_PREFIX_BYTES, &tag) || tag == 0)) {
            return NULL;
        }
        bool present = tag >> 3 == field->id;
        if (present ? !read_field(state, &in, field, tag, (char *)message)
                    : field->label == PROTOBUF_C_LABEL_REQUIRED) {
            return NULL;
        }
        tag = present ? 0 : tag;
    }
    return tag == 0 && in.at == in.end ? message : NULL;
}

cz_decoding cz_decode_plain(const ProtobufCMessageDescriptor *type, const uint8_t *bytes, size_t size,
                            cz_arena *arena, bool *borrowed, ProtobufCMessage **message)
{
    decoder state = {.arena = arena, .start = borrowed ? bytes : NULL, .next_loan = &state.loans};
    *message = read_message(&state, (input){bytes, size ? bytes + size : bytes}, type);
    if (!*message) {
        return state.exhausted ? CZ_DECODE_NO_MEMORY : CZ_DECODE_DECLINED;
    }
    for (const loan *entry = state.loans; borrowed && entry; entry = entry->next) {
        memmove(entry->aligned, entry->column.at, left_of(entry->column));
        *borrowed = true;
    }
    return CZ_DECODED;
}
