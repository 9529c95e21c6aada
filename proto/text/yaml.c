/* libyaml's events to a tree. Its own loader cannot limit depth, and searches a list for each anchor. */
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "proto/text/index.h"
#include "proto/text/input.h"
#include "proto/text/tree.h"
#include "proto/text/words.h"

/* Up to this many keys, comparing all pairs is quicker than hashing. */
enum {
    FEW_KEYS = 16
};

/* The most that the limits can be set to: a level takes room on the stack, and a value takes memory. */
#define MOST_DEPTH 1000
#define MOST_ALIAS_VALUES 1000000000

typedef struct anchor {
    cz_node node;
    bool complete;
} anchor;

typedef struct composer {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    size_t size;
    uint64_t max_depth;
    cz_tree *tree;
    CZ_ARRAY(cz_node) stack; /* the items of the collections that are open */
    CZ_ARRAY(anchor) anchors;
    cz_text_index anchor_names;
    cz_error *error;
} composer;

#define compose_fail(c, line, ...) cz_tree_fail((c)->error, CZ_ERROR_INVALID, (c)->tree, line, __VA_ARGS__)

/* Text pasted from a web page has these. The parser stumbles on their line, or on the next. */
static size_t find_no_break_space(const composer *c, size_t problem_line)
{
    size_t line = 1;
    for (size_t i = 0; i + 1 < c->size && line <= problem_line; i++) {
        if (line + 1 >= problem_line && memcmp(c->text + i, "\xc2\xa0", 2) == 0) {
            return line;
        }
        line += c->text[i] == '\n';
    }
    return 0;
}

static cz_status explain(const composer *c)
{
    const yaml_parser_t *parser = &c->parser;
    if (parser->error == YAML_MEMORY_ERROR) {
        return cz_fail_memory(c->error);
    }
    if (parser->error == YAML_READER_ERROR) {
        size_t line = 1;
        for (size_t i = 0; i < CZ_MIN(parser->problem_offset, c->size); i++) {
            line += c->text[i] == '\n';
        }
        return compose_fail(c, line, "%s; expected UTF-8 text", parser->problem);
    }
    size_t line = parser->problem_mark.line + 1;
    if (parser->buffer.pointer < parser->buffer.last && *parser->buffer.pointer == '\t') {
        return compose_fail(c, line, "not valid YAML: found a tab; indent with spaces");
    }
    size_t hidden = find_no_break_space(c, line);
    if (hidden) {
        return compose_fail(c, hidden, "not valid YAML: found a no-break space (U+00A0); use a plain space");
    }
    if (parser->context) {
        return compose_fail(c, line, "not valid YAML: %s, %s that starts on line %zu", parser->problem,
                            parser->context, parser->context_mark.line + 1);
    }
    return compose_fail(c, line, "not valid YAML: %s", parser->problem);
}

static cz_status advance(composer *c)
{
    yaml_event_delete(&c->event);
    return yaml_parser_parse(&c->parser, &c->event) ? CZ_OK : explain(c);
}

static cz_status compose_scalar(composer *c, cz_node *node)
{
    const char *text = (const char *)c->event.data.scalar.value;
    const char *tag = (const char *)c->event.data.scalar.tag;
    if (strlen(text) != c->event.data.scalar.length) {
        return compose_fail(c, node->line, "text may not hold a NUL character");
    }
    bool plain =
        c->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !(tag && !strcmp(tag, YAML_STR_TAG));
    node->kind = plain ? CZ_NODE_PLAIN : CZ_NODE_QUOTED;
    if (plain && (!text[0] || !strcmp(text, "~") || !strcmp(text, "null") || !strcmp(text, "Null") ||
                  !strcmp(text, "NULL"))) {
        node->kind = CZ_NODE_NULL;
    }
    node->count = (uint32_t)c->event.data.scalar.length;
    node->text = cz_arena_copy_text(&c->tree->arena, text);
    return node->text ? CZ_OK : cz_fail_memory(c->error);
}

static cz_status compose_alias(composer *c, cz_node *node)
{
    const char *name = (const char *)c->event.data.alias.anchor;
    uint32_t at = cz_text_index_get(&c->anchor_names, name, strlen(name));
    if (at >= c->anchors.count) {
        return compose_fail(c, node->line, "the alias %s has no anchor before it", cz_text_quote(name).text);
    }
    if (!c->anchors.items[at].complete) {
        return compose_fail(c, node->line, "the alias %s is inside its own anchor, which makes a cycle",
                            cz_text_quote(name).text);
    }
    *node = c->anchors.items[at].node;
    return CZ_OK;
}

static cz_status check_key(composer *c, const cz_node *map, uint32_t at, cz_text_index *seen)
{
    const cz_node *key = map->items + at;
    if (key->kind != CZ_NODE_PLAIN && key->kind != CZ_NODE_QUOTED) {
        return compose_fail(c, key->line, "expected a word as the key");
    }
    if (key->kind == CZ_NODE_PLAIN && strcmp(key->text, "<<") == 0) {
        return CZ_OK;
    }
    uint32_t first = CZ_NONE;
    if (map->count > 2 * FEW_KEYS) {
        first = cz_text_index_get(seen, key->text, key->count);
        if (!cz_text_index_put(seen, key->text, key->count, at)) {
            return cz_fail_memory(c->error);
        }
    } else {
        for (uint32_t i = 0; i < at; i += 2) {
            first = strcmp(map->items[i].text, key->text) == 0 ? i : first;
        }
    }
    if (first != CZ_NONE) {
        return compose_fail(c, key->line, "duplicate key %s; it is also on line %" PRIu32,
                            cz_text_quote(key->text).text, map->items[first].line);
    }
    return CZ_OK;
}

static cz_status check_keys(composer *c, const cz_node *map)
{
    cz_text_index seen = {0};
    cz_status status = CZ_OK;
    for (uint32_t at = 0; status == CZ_OK && at < map->count; at += 2) {
        status = check_key(c, map, at, &seen);
    }
    cz_text_index_free(&seen);
    return status;
}

static cz_status compose(composer *c, unsigned depth, bool shared, cz_node *node);

static cz_status compose_collection(composer *c, unsigned depth, cz_node *node)
{
    if (depth >= c->max_depth) {
        return cz_tree_fail(c->error, CZ_ERROR_LIMIT, c->tree, node->line,
                            "nested more than %" PRIu64 " deep (" CZ_TEXT_DEPTH_VARIABLE ")", c->max_depth);
    }
    node->kind = c->event.type == YAML_MAPPING_START_EVENT ? CZ_NODE_MAP : CZ_NODE_LIST;
    size_t start = c->stack.count;
    CZ_TRY(advance(c));
    while (c->event.type != YAML_MAPPING_END_EVENT && c->event.type != YAML_SEQUENCE_END_EVENT) {
        cz_node item;
        CZ_TRY(compose(c, depth + 1, node->shared, &item));
        if (!cz_array_push(&c->stack, item)) {
            return cz_fail_memory(c->error);
        }
        CZ_TRY(advance(c));
    }
    node->count = (uint32_t)(c->stack.count - start);
    node->items = cz_arena_copy(&c->tree->arena, node->count ? c->stack.items + start : NULL, node->count,
                                sizeof *node);
    c->stack.count = start;
    if (!node->items) {
        return cz_fail_memory(c->error);
    }
    return node->kind == CZ_NODE_MAP ? check_keys(c, node) : CZ_OK;
}

static const char *anchor_of(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT) {
        return (const char *)event->data.scalar.anchor;
    }
    return (const char *)(event->type == YAML_MAPPING_START_EVENT ? event->data.mapping_start.anchor
                                                                  : event->data.sequence_start.anchor);
}

/* Builds the node that starts at the present event, and stops on its last. */
static cz_status compose(composer *c, unsigned depth, bool shared, cz_node *node)
{
    *node = (cz_node){.line = (uint32_t)c->event.start_mark.line + 1};
    c->tree->size++;
    if (c->event.type == YAML_ALIAS_EVENT) {
        return compose_alias(c, node);
    }
    const char *name = anchor_of(&c->event);
    size_t at = c->anchors.count;
    if (name) {
        name = cz_arena_copy_text(&c->tree->arena, name);
        if (!name || !cz_array_push(&c->anchors, (anchor){.complete = false}) ||
            !cz_text_index_put(&c->anchor_names, name, strlen(name), (uint32_t)at)) {
            return cz_fail_memory(c->error);
        }
    }
    node->shared = shared || name;
    CZ_TRY(c->event.type == YAML_SCALAR_EVENT ? compose_scalar(c, node) : compose_collection(c, depth, node));
    if (name) {
        c->anchors.items[at] = (anchor){*node, true};
    }
    return CZ_OK;
}

static cz_status compose_stream(composer *c)
{
    do {
        CZ_TRY(advance(c));
        if (c->event.type != YAML_DOCUMENT_START_EVENT) {
            continue;
        }
        cz_node root;
        CZ_TRY(advance(c));
        CZ_TRY(compose(c, 0, false, &root));
        if (root.kind != CZ_NODE_NULL && c->tree->root.kind != CZ_NODE_NULL) {
            return compose_fail(c, root.line, "a second document; expected one in a file");
        }
        c->tree->root = root.kind == CZ_NODE_NULL ? c->tree->root : root;
    } while (c->event.type != YAML_STREAM_END_EVENT);
    return CZ_OK;
}

static cz_status read_limit(const char *variable, uint64_t least, uint64_t most, uint64_t *limit,
                            cz_error *error)
{
    const char *text = getenv(variable);
    if (text && text[0] && (!cz_text_to_whole(text, limit) || *limit < least || *limit > most)) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "%s is %s; expected a whole number from %" PRIu64 " to %" PRIu64, variable,
                       cz_text_quote(text).text, least, most);
    }
    return CZ_OK;
}

cz_status cz_text_read_yaml(const char *text, size_t size, const char *file,
                            const ProtobufCMessageDescriptor *type, cz_message **message, cz_error *error)
{
    if (size > CZ_TEXT_MAX_BYTES) {
        return cz_fail(error, CZ_ERROR_LIMIT, "%s: longer than %d bytes", file, CZ_TEXT_MAX_BYTES);
    }
    cz_tree tree = {.file = file,
                    .root.line = 1,
                    .size = size / sizeof(cz_node),
                    .max_alias_values = CZ_TEXT_MAX_ALIAS_VALUES};
    composer c = {.text = text, .size = size, .max_depth = CZ_TEXT_MAX_DEPTH, .tree = &tree, .error = error};
    CZ_TRY(read_limit(CZ_TEXT_DEPTH_VARIABLE, 1, MOST_DEPTH, &c.max_depth, error));
    CZ_TRY(read_limit(CZ_TEXT_ALIAS_VARIABLE, 0, MOST_ALIAS_VALUES, &tree.max_alias_values, error));
    CZ_NEED(yaml_parser_initialize(&c.parser));
    yaml_parser_set_input_string(&c.parser, (const unsigned char *)(size ? text : ""), size);
    cz_status status = compose_stream(&c);
    yaml_event_delete(&c.event);
    yaml_parser_delete(&c.parser);
    cz_array_free(&c.stack);
    cz_array_free(&c.anchors);
    cz_text_index_free(&c.anchor_names);
    if (status == CZ_OK) {
        status = cz_tree_walk(&tree, type, message, error);
    }
    cz_arena_free(&tree.arena);
    return status;
}

cz_status cz_text_read_yaml_file(const char *path, const ProtobufCMessageDescriptor *type,
                                 cz_message **message, cz_error *error)
{
    cz_text_input input;
    CZ_TRY(cz_text_input_open(&input, path, error));
    cz_status status = cz_text_input_read_all(&input, error);
    if (status == CZ_OK) {
        status = cz_text_read_yaml(input.bytes.items, input.bytes.count, input.file, type, message, error);
    }
    cz_text_input_close(&input);
    return status;
}
