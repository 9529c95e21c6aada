#include "tests/unit/net/draw.h"

#include <string.h>

#include "proto/fields.h"

static void draw_value(cz_random *random, cz_message *message, const ProtobufCFieldDescriptor *field,
                       void *value)
{
    /* Of every length as a varint. */
    uint64_t bits = cz_random_bits(random);
    bits >>= cz_random_below(random, 64);
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        *(ProtobufCMessage **)value = cz_test_draw_part(random, message, field->descriptor);
    } else if (field->type == PROTOBUF_C_TYPE_STRING) {
        *(char **)value = cz_arena_copy_text(&message->arena, bits % 2 ? "" : "caf\xc3\xa9");
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        *(ProtobufCBinaryData *)value = (ProtobufCBinaryData){bits % 4, (uint8_t *)"abc"};
    } else {
        bits = field->type == PROTOBUF_C_TYPE_BOOL ? bits % 2 : bits;
        memcpy(value, &bits, cz_width_of(field->type));
    }
}

static void draw_column(cz_random *random, cz_message *message, const ProtobufCFieldDescriptor *field,
                        char *part)
{
    bool is_long = field->flags & PROTOBUF_C_FIELD_FLAG_PACKED && cz_random_below(random, 20) == 0;
    size_t count = is_long ? CZ_TEST_LONG_COLUMN : cz_random_below(random, 3);
    size_t width = cz_width_of(field->type);
    char *items = cz_arena_take(&message->arena, count, width);
    for (size_t i = 0; i < count; i++) {
        draw_value(random, message, field, items + i * width);
    }
    *(char **)(part + field->offset) = items;
    *(size_t *)(part + field->quantifier_offset) = count;
}

ProtobufCMessage *cz_test_draw_part(cz_random *random, cz_message *message,
                                    const ProtobufCMessageDescriptor *type)
{
    char *part = cz_message_part(message, type);
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields;
         field++) {
        bool chosen = field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            draw_column(random, message, field, part);
        } else if (cz_random_below(random, chosen ? 8 : 2) == 0) {
            draw_value(random, message, field, part + field->offset);
            if (field->quantifier_offset) {
                *(uint32_t *)(part + field->quantifier_offset) = chosen ? field->id : 1;
            }
        }
    }
    return (ProtobufCMessage *)part;
}
