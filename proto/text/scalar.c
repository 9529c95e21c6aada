/* One node to one number, truth value, string or enum. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "proto/text/tree.h"
#include "proto/text/words.h"

static const char *text_of(const cz_node *node)
{
    return node->kind == CZ_NODE_PLAIN || node->kind == CZ_NODE_QUOTED ? node->text : NULL;
}

static cz_text_phrase describe(const cz_node *node)
{
    const char *text = text_of(node);
    if (text) {
        bool nan = strcasecmp(text + (text[0] == '.'), "nan") == 0;
        return nan ? (cz_text_phrase){"a NaN"} : cz_text_quote(text);
    }
    cz_text_phrase phrase = {"no value"};
    if (node->kind == CZ_NODE_NUMBER) {
        snprintf(phrase.text, sizeof phrase.text, "%.16g", node->number);
    } else if (node->kind != CZ_NODE_NULL) {
        snprintf(phrase.text, sizeof phrase.text, "a %s", node->kind == CZ_NODE_LIST ? "list" : "mapping");
    }
    return phrase;
}

cz_status cz_tree_mismatch(const cz_tree *tree, const cz_node *node, const char *key, const char *expected,
                           cz_error *error)
{
    return cz_tree_fail(error, CZ_ERROR_INVALID, tree, node->line, "%s has %s; expected %s",
                        key ? cz_text_quote(key).text : "the top level", describe(node).text, expected);
}

static bool to_number(const cz_node *node, double *number)
{
    if (node->kind == CZ_NODE_NUMBER) {
        *number = node->number;
        return true;
    }
    return text_of(node) && cz_text_to_number(node->text, number);
}

/* A negative number comes back in two's complement. */
static bool to_integer(const cz_node *node, uint64_t most, bool is_signed, uint64_t *integer)
{
    bool negative = false;
    if (node->kind == CZ_NODE_NUMBER) {
        if (fabs(node->number) > (double)CZ_ID_MAX || node->number != floor(node->number)) {
            return false;
        }
        negative = node->number < 0;
        *integer = (uint64_t)fabs(node->number);
    } else {
        const char *text = text_of(node);
        negative = text && text[0] == '-';
        if (!text || !cz_text_to_whole(text + negative, integer)) {
            return false;
        }
    }
    bool fits = negative ? is_signed && *integer <= most + 1 : *integer <= most;
    *integer = negative ? 0 - *integer : *integer;
    return fits;
}

static bool to_truth(const cz_node *node, protobuf_c_boolean *truth)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; text_of(node) && i < CZ_COUNT_OF(words); i++) {
        if (strcasecmp(node->text, words[i]) == 0) {
            *truth = i % 2 == 1;
            return true;
        }
    }
    return false;
}

static cz_text_phrase in_lower_case(const char *name)
{
    cz_text_phrase phrase = {""};
    for (size_t i = 0; name[i] && i + 1 < sizeof phrase.text; i++) {
        phrase.text[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
    }
    return phrase;
}

static cz_text_phrase list_choices(const ProtobufCEnumDescriptor *type, cz_text_guess *guess)
{
    cz_text_phrase choices = {""};
    for (unsigned i = 0; i < type->n_values; i++) {
        cz_text_guess_offer(guess, type->values[i].name);
        size_t used = strlen(choices.text);
        const char *joint = i + 1 == type->n_values ? " or " : ", ";
        snprintf(choices.text + used, sizeof choices.text - used, "%s%s", used ? joint : "",
                 type->values[i].name);
    }
    return in_lower_case(choices.text);
}

static cz_status store_enum(const cz_tree *tree, const cz_node *node, const char *key,
                            const ProtobufCEnumDescriptor *type, int *value, cz_error *error)
{
    cz_text_guess guess = {.word = text_of(node) ? node->text : ""};
    for (const ProtobufCEnumValue *known = type->values; known < type->values + type->n_values; known++) {
        if (strcasecmp(guess.word, known->name) == 0) {
            *value = known->value;
            return CZ_OK;
        }
    }
    cz_text_phrase choices = list_choices(type, &guess);
    if (!text_of(node)) {
        return cz_tree_mismatch(tree, node, key, choices.text, error);
    }
    return cz_tree_fail(error, CZ_ERROR_INVALID, tree, node->line, "unknown %s %s; expected %s%s", key,
                        cz_text_quote(node->text).text, choices.text,
                        in_lower_case(cz_text_suggest(&guess).text).text);
}

static cz_status store_integer(const cz_tree *tree, const cz_node *node, const char *key, uint64_t most,
                               void *value, cz_error *error)
{
    bool is_signed = most == INT32_MAX || most == INT64_MAX;
    uint64_t integer = 0;
    if (!to_integer(node, most, is_signed, &integer)) {
        const char *from_zero =
            most == UINT32_MAX ? "a whole number from 0 to 4294967295" : "a whole number from 0 to 2^53 - 1";
        return cz_tree_mismatch(tree, node, key, is_signed ? "a whole number" : from_zero, error);
    }
    if (most <= UINT32_MAX) {
        *(uint32_t *)value = (uint32_t)integer;
    } else {
        *(uint64_t *)value = integer;
    }
    return CZ_OK;
}

static cz_status store_text(const cz_tree *tree, const cz_node *node, const char *key, cz_arena *arena,
                            char **value, cz_error *error)
{
    if (!text_of(node) && node->kind != CZ_NODE_NUMBER) {
        return cz_tree_mismatch(tree, node, key, "text", error);
    }
    *value = cz_arena_copy_text(arena, text_of(node) ? node->text : describe(node).text);
    return *value ? CZ_OK : cz_fail_memory(error);
}

cz_status cz_tree_store_scalar(const cz_tree *tree, const cz_node *node, const char *key,
                               const ProtobufCFieldDescriptor *field, cz_arena *arena, void *value,
                               cz_error *error)
{
    double number = 0;
    switch (field->type) {
    case PROTOBUF_C_TYPE_DOUBLE:
    case PROTOBUF_C_TYPE_FLOAT:
        if (!to_number(node, &number)) {
            return cz_tree_mismatch(tree, node, key, "a number, such as 1.5 or 2e-3, with no unit", error);
        }
        if (field->type == PROTOBUF_C_TYPE_FLOAT) {
            *(float *)value = (float)number;
        } else {
            *(double *)value = number;
        }
        return CZ_OK;
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_SINT32:
    case PROTOBUF_C_TYPE_SFIXED32:
        return store_integer(tree, node, key, INT32_MAX, value, error);
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_FIXED32:
        return store_integer(tree, node, key, UINT32_MAX, value, error);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
        return store_integer(tree, node, key, INT64_MAX, value, error);
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        return store_integer(tree, node, key, UINT64_MAX, value, error);
    case PROTOBUF_C_TYPE_BOOL:
        return to_truth(node, value) ? CZ_OK : cz_tree_mismatch(tree, node, key, "true or false", error);
    case PROTOBUF_C_TYPE_ENUM:
        return store_enum(tree, node, key, field->descriptor, value, error);
    case PROTOBUF_C_TYPE_STRING:
        return store_text(tree, node, key, arena, value, error);
    default:
        return cz_tree_fail(error, CZ_ERROR_UNSUPPORTED, tree, node->line, "\"%s\" has no text form", key);
    }
}
