/* Jansson's values to a tree, which points into them. */
#include <jansson.h>
#include <string.h>

#include "proto/text/tree.h"

static cz_status convert(cz_tree *tree, json_t *value, unsigned depth, cz_node *node, cz_error *error);

static cz_node text_node(cz_node_kind kind, const char *text)
{
    return (cz_node){.kind = kind, .line = 1, .count = (uint32_t)strlen(text), .text = text};
}

static cz_status convert_collection(cz_tree *tree, json_t *value, unsigned depth, cz_node *node,
                                    cz_error *error)
{
    if (depth >= CZ_TEXT_MAX_DEPTH) {
        return cz_tree_fail(error, CZ_ERROR_LIMIT, tree, 1, "nested more than %d deep", CZ_TEXT_MAX_DEPTH);
    }
    cz_node *items =
        cz_arena_take(&tree->arena, json_array_size(value) + 2 * json_object_size(value), sizeof *items);
    CZ_NEED(items);
    *node = (cz_node){.kind = json_is_array(value) ? CZ_NODE_LIST : CZ_NODE_MAP, .line = 1, .items = items};
    for (size_t i = 0; i < json_array_size(value); i++) {
        CZ_TRY(convert(tree, json_array_get(value, i), depth + 1, items + node->count++, error));
    }
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        /* Tables that are written as JSON give null for what a row lacks. A null parent is none, though. */
        if (!json_is_null(json_object_iter_value(at)) || strcmp(json_object_iter_key(at), "parent") == 0) {
            items[node->count++] = text_node(CZ_NODE_QUOTED, json_object_iter_key(at));
            CZ_TRY(convert(tree, json_object_iter_value(at), depth + 1, items + node->count++, error));
        }
    }
    return CZ_OK;
}

static cz_status convert(cz_tree *tree, json_t *value, unsigned depth, cz_node *node, cz_error *error)
{
    *node = (cz_node){.line = 1};
    if (json_is_array(value) || json_is_object(value)) {
        return convert_collection(tree, value, depth, node, error);
    }
    if (json_is_number(value)) {
        node->kind = CZ_NODE_NUMBER;
        node->number = json_number_value(value);
    } else if (json_is_string(value)) {
        *node = text_node(CZ_NODE_QUOTED, json_string_value(value));
    } else if (json_is_boolean(value)) {
        *node = text_node(CZ_NODE_PLAIN, json_is_true(value) ? "true" : "false");
    }
    return CZ_OK;
}

static cz_status explain(const cz_text_line *line, const json_error_t *problem, cz_error *error)
{
    enum json_error_code code = json_error_code(problem);
    if (code == json_error_out_of_memory) {
        return cz_fail_memory(error);
    }
    if (code == json_error_null_character) {
        return cz_text_fail(error, CZ_ERROR_INVALID, line->file, line->number,
                            "text may not hold a NUL character");
    }
    const char *expected = "one JSON object on each line";
    if (code == json_error_invalid_utf8 || memchr(line->text, '\0', line->size)) {
        expected = "UTF-8 text";
    } else if (memchr(line->text, '\r', line->size)) {
        expected = "lines that end with LF or CRLF, and not with CR alone";
    } else if (code == json_error_duplicate_key) {
        expected = "each key once";
    } else if (code == json_error_numeric_overflow || strstr(problem->text, "'NaN'") ||
               strstr(problem->text, "'Infinity'") || strstr(problem->text, "'-'")) {
        expected = "a finite number";
    }
    return cz_text_fail(error, CZ_ERROR_INVALID, line->file, line->number, "%s, at column %d; expected %s",
                        problem->text, problem->column, expected);
}

cz_status cz_text_read_json(const cz_text_line *line, cz_text_keys keys,
                            const ProtobufCMessageDescriptor *type, cz_message **message, cz_error *error)
{
    /* As reals, "-0" keeps its sign and a long run of digits is not an error. */
    json_error_t problem;
    json_t *value =
        json_loadb(line->text, line->size, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &problem);
    if (!value) {
        return explain(line, &problem, error);
    }
    cz_tree tree = {.file = line->file, .lines_before = line->number - 1, .keys = keys, .size = line->size};
    cz_status status = convert(&tree, value, 0, &tree.root, error);
    if (status == CZ_OK) {
        status = cz_tree_walk(&tree, type, message, error);
    }
    cz_arena_free(&tree.arena);
    json_decref(value);
    return status;
}
