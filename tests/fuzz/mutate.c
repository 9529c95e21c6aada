#include "tests/fuzz/mutate.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "proto/fields.h"
#include "tests/fuzz/target.h"
#include "tests/support/random.h"

enum {
    MOST_VALUES = 512, /* in a column that grows */
    MOST_NEW_DEPTH = 4
};

typedef const ProtobufCFieldDescriptor field_type;

typedef struct mutation {
    cz_message *message;
    cz_random random;
    CZ_ARRAY(ProtobufCMessage *) parts;
    unsigned depth; /* of new parts within one another */
} mutation;

/* A field of a part, as a column; one that is not repeated has no `count`. */
typedef struct column {
    field_type *field;
    char **items;
    size_t *count, width;
} column;

#define DRAW(m, choices) (choices)[below(m, CZ_COUNT_OF(choices))]

static size_t below(mutation *m, size_t limit)
{
    return cz_random_below(&m->random, (uint32_t)limit);
}

static void *place_of(ProtobufCMessage *part, unsigned offset)
{
    return (char *)part + offset;
}

static bool is_repeated(field_type *field)
{
    return field->label == PROTOBUF_C_LABEL_REPEATED;
}

static column column_of(ProtobufCMessage *part, field_type *field)
{
    return (column){field, place_of(part, field->offset), place_of(part, field->quantifier_offset),
                    cz_width_of(field->type)};
}

static size_t count_of(ProtobufCMessage *part, field_type *field)
{
    if (is_repeated(field)) {
        return *column_of(part, field).count;
    }
    if (!field->quantifier_offset) {
        return *(void **)place_of(part, field->offset) != NULL;
    }
    uint32_t given = *(uint32_t *)place_of(part, field->quantifier_offset);
    return field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF ? given == field->id : given != 0;
}

static void list_parts(mutation *m, ProtobufCMessage *part)
{
    CZ_FUZZ_REQUIRE(cz_array_push(&m->parts, part));
    for (unsigned i = 0; i < part->descriptor->n_fields; i++) {
        field_type *field = part->descriptor->fields + i;
        for (size_t k = 0; field->type == PROTOBUF_C_TYPE_MESSAGE && k < count_of(part, field); k++) {
            ProtobufCMessage **first = place_of(part, field->offset);
            list_parts(m, is_repeated(field) ? (*(ProtobufCMessage ***)first)[k] : *first);
        }
    }
}

static double draw_number(mutation *m, double old)
{
    static const double edges[] = {0,    -0.0,  1,   -1,     0.5,  1e-15,   1e-9,     1e-3,      1e3, 1e7,
                                   1e15, -1e15, 2e4, 5e-324, 1e38, DBL_MAX, INFINITY, -INFINITY, NAN};
    static const double factors[] = {-1, 0.5, 2, 1e-3, 1e3};
    switch (below(m, 4)) {
    case 0:
        return DRAW(m, edges);
    case 1:
        return old * DRAW(m, factors);
    case 2:
        return (double)below(m, 9) / 4;
    default:
        return old + cz_random_between(&m->random, -1, 1);
    }
}

static uint64_t draw_whole(mutation *m, uint64_t old)
{
    static const uint64_t edges[] = {0,         64,         255,       1000,      1025,      UINT16_MAX,
                                     INT32_MAX, UINT32_MAX, CZ_ID_MAX, INT64_MAX, UINT64_MAX};
    switch (below(m, 6)) {
    case 0:
        return DRAW(m, edges);
    case 1:
        return old ^ UINT64_C(1) << below(m, 64);
    case 2:
        return old + below(m, 3) - 1;
    case 3:
        return below(m, 256);
    default:
        return below(m, 8);
    }
}

static void change_part(mutation *m, ProtobufCMessage *part);

/* One like another in the message, or a new one with a few fields. */
static ProtobufCMessage *draw_part(mutation *m, const ProtobufCMessageDescriptor *type)
{
    size_t start = below(m, m->parts.count);
    for (size_t i = below(m, 2) ? m->parts.count : 0; i-- > 0;) {
        ProtobufCMessage *other = m->parts.items[(start + i) % m->parts.count];
        if (other->descriptor == type) {
            return other;
        }
    }
    ProtobufCMessage *part = cz_message_part(m->message, type);
    m->depth++;
    for (size_t left = m->depth < MOST_NEW_DEPTH ? below(m, 4) : 0; left > 0; left--) {
        change_part(m, part);
    }
    m->depth--;
    return part;
}

static void change_value(mutation *m, field_type *field, void *value)
{
    static const char *const words[] = {"", "a", "b", "w", "default", "caf\xc3\xa9", "\xff", "%s\n"};
    uint64_t whole = 0;
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        *(ProtobufCMessage **)value = draw_part(m, field->descriptor);
        break;
    case PROTOBUF_C_TYPE_STRING:
        *(const char **)value = DRAW(m, words);
        break;
    case PROTOBUF_C_TYPE_BYTES:
        *(ProtobufCBinaryData *)value = (ProtobufCBinaryData){below(m, 3), (uint8_t *)"\x08\x01"};
        break;
    case PROTOBUF_C_TYPE_DOUBLE:
        *(double *)value = draw_number(m, *(double *)value);
        break;
    case PROTOBUF_C_TYPE_FLOAT:
        *(float *)value = (float)draw_number(m, *(float *)value);
        break;
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)value = (protobuf_c_boolean)below(m, 2);
        break;
    default:
        memcpy(&whole, value, cz_width_of(field->type));
        whole = draw_whole(m, whole);
        memcpy(value, &whole, cz_width_of(field->type));
    }
}

/* Takes `removed` values out at `at`, and puts `added` in: copies of those from `source`, or zeroes. */
static void splice(mutation *m, column c, size_t at, size_t removed, size_t added, const char *source)
{
    size_t after = *c.count - at - removed;
    char *items = cz_arena_take(&m->message->arena, at + added + after, c.width);
    memset(items, 0, (at + added + after) * c.width);
    if (*c.count) {
        memcpy(items, *c.items, at * c.width);
        memcpy(items + (at + added) * c.width, *c.items + (at + removed) * c.width, after * c.width);
    }
    if (source) {
        memcpy(items + at * c.width, source, added * c.width);
    }
    for (size_t i = at; !source && i < at + added; i++) {
        change_value(m, c.field, items + i * c.width);
    }
    *c.items = items;
    *c.count = at + added + after;
}

/* If the part is a table: the length of its shortest column that is not empty. */
static size_t rows_of(ProtobufCMessage *part)
{
    size_t rows = 0;
    for (unsigned i = 0; i < part->descriptor->n_fields; i++) {
        size_t count =
            is_repeated(part->descriptor->fields + i) ? count_of(part, part->descriptor->fields + i) : 0;
        rows = count && (!rows || count < rows) ? count : rows;
    }
    return rows;
}

/* Drops a row of every column, or adds a copy of one with its first value changed. */
static void change_rows(mutation *m, ProtobufCMessage *part)
{
    size_t rows = rows_of(part);
    size_t row = below(m, rows);
    bool drop = below(m, 3) == 0;
    for (unsigned i = 0; rows && i < part->descriptor->n_fields; i++) {
        column c = column_of(part, part->descriptor->fields + i);
        size_t each = is_repeated(c.field) ? *c.count / rows : 0;
        if (each && drop) {
            splice(m, c, row * each, each, 0, NULL);
        } else if (each && *c.count < MOST_VALUES) {
            splice(m, c, rows * each, 0, each, *c.items + row * each * c.width);
            if (i == 0) {
                change_value(m, c.field, *c.items + rows * each * c.width);
            }
        }
    }
}

static void change_column(mutation *m, ProtobufCMessage *part, column c)
{
    static const size_t values_a_row[] = {0, 1, 1, 1, 2, 3, 3, 4, 6, 7};
    size_t at = below(m, *c.count);
    size_t choice = *c.count ? below(m, 10) : 0;
    size_t rows = CZ_MAX(rows_of(part), 1);
    if (choice == 0) {
        size_t count = rows * DRAW(m, values_a_row);
        splice(m, c, 0, *c.count, CZ_MIN(count, MOST_VALUES), NULL);
    } else if (choice == 1) {
        splice(m, c, at, 1, 0, NULL);
    } else if (choice == 2 && *c.count < MOST_VALUES) {
        splice(m, c, below(m, *c.count + 1), 0, 1, NULL);
    } else if (choice == 3) {
        change_rows(m, part);
    } else if (choice == 4) {
        memmove(*c.items + at * c.width, *c.items + below(m, *c.count) * c.width, c.width);
    } else {
        change_value(m, c.field, *c.items + at * c.width);
    }
}

static void change_single(mutation *m, ProtobufCMessage *part, field_type *field)
{
    void *value = place_of(part, field->offset);
    bool was_given = count_of(part, field);
    bool given = !was_given || below(m, 5) != 0;
    if (!was_given || !given) {
        memset(value, 0, cz_width_of(field->type));
    }
    if (given) {
        change_value(m, field, value);
    }
    if (field->quantifier_offset) {
        uint32_t mark = field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF ? field->id : 1;
        *(uint32_t *)place_of(part, field->quantifier_offset) = given ? mark : 0;
    }
}

static void change_part(mutation *m, ProtobufCMessage *part)
{
    const ProtobufCMessageDescriptor *type = part->descriptor;
    if (type->n_fields == 0) {
        return;
    }
    field_type *field = type->fields + below(m, type->n_fields);
    for (size_t tries = below(m, 4); tries > 0 && !count_of(part, field); tries--) {
        field = type->fields + below(m, type->n_fields);
    }
    if (is_repeated(field)) {
        change_column(m, part, column_of(part, field));
    } else {
        change_single(m, part, field);
    }
}

/* Parts with many values have more to get wrong. */
static ProtobufCMessage *choose_part(mutation *m)
{
    ProtobufCMessage *part = m->parts.items[below(m, m->parts.count)];
    for (size_t tries = below(m, 4); tries > 0 && !rows_of(part); tries--) {
        part = m->parts.items[below(m, m->parts.count)];
    }
    return part;
}

void cz_fuzz_mutate(cz_message *message, uint64_t seed)
{
    mutation m = {.message = message, .random = {seed}};
    list_parts(&m, message->root);
    change_part(&m, choose_part(&m));
    cz_array_free(&m.parts);
}

cz_message *cz_fuzz_copy(const ProtobufCMessage *root)
{
    uint8_t *bytes = malloc(protobuf_c_message_get_packed_size(root) + 1);
    cz_message *copy = NULL;
    CZ_FUZZ_REQUIRE(bytes && cz_message_unpack(root->descriptor, bytes, protobuf_c_message_pack(root, bytes),
                                               &copy, NULL) == CZ_OK);
    free(bytes);
    return copy;
}
