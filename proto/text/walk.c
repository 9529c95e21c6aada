/* The walk from a tree to a message. Each part is followed in memory by its line and those of its fields. */
#include <stdio.h>
#include <string.h>

#include "proto/fields.h"
#include "proto/text/index.h"
#include "proto/text/tree.h"
#include "proto/text/words.h"

enum {
    /* Aliases may make the walk this much longer than the text. An alias of a whole part counts once. */
    VISITS_PER_NODE = 32,
    MAX_MERGE_DEPTH = 1000
};

typedef ProtobufCFieldDescriptor field_type;
typedef ProtobufCMessageDescriptor part_type;

typedef struct walk {
    const cz_tree *tree;
    cz_arena *arena;
    size_t visits_left;
    cz_id_map made; /* a shared node's items to its place in `parts` */
    CZ_ARRAY(ProtobufCMessage *) parts;
    cz_error *error;
} walk;

/* A mapping's keys and values, with its merges resolved. */
typedef CZ_ARRAY(const cz_node *) entry_list;

#define walk_fail(w, node, ...)                                                                              \
    cz_tree_fail((w)->error, CZ_ERROR_INVALID, (w)->tree, (node)->line, __VA_ARGS__)

static uint64_t *lines_of(const ProtobufCMessage *part)
{
    return (uint64_t *)((char *)part + part->descriptor->sizeof_message);
}

static uint64_t line_of_key(const ProtobufCMessage *part, const char *key)
{
    const field_type *field = protobuf_c_message_descriptor_get_field_by_name(part->descriptor, key);
    return field ? lines_of(part)[1 + (field - part->descriptor->fields)] : 0;
}

bool cz_text_has(const void *part, const char *key)
{
    return line_of_key(part, key) != 0;
}

uint64_t cz_text_line_of(const void *part, const char *key)
{
    uint64_t line = key ? line_of_key(part, key) : 0;
    return line ? line : lines_of(part)[0];
}

static cz_status visit(walk *w, const cz_node *node, size_t count)
{
    if (count > w->visits_left) {
        return cz_tree_fail(w->error, CZ_ERROR_LIMIT, w->tree, node->line,
                            "aliases expand to more than %d times the size of the file and %" PRIu64
                            " values besides (" CZ_TEXT_ALIAS_VARIABLE ")",
                            VISITS_PER_NODE, w->tree->max_alias_values);
    }
    w->visits_left -= count;
    return CZ_OK;
}

static cz_status new_part(walk *w, const part_type *type, const cz_node *node, ProtobufCMessage **part)
{
    size_t line_bytes = (type->n_fields + 1) * sizeof(uint64_t);
    *part = cz_arena_take(w->arena, 1, type->sizeof_message + line_bytes);
    if (!*part) {
        return cz_fail_memory(w->error);
    }
    protobuf_c_message_init(type, *part);
    memset(lines_of(*part), 0, line_bytes);
    lines_of(*part)[0] = w->tree->lines_before + node->line;
    return CZ_OK;
}

static bool is_merge_key(const cz_node *key)
{
    return key->kind == CZ_NODE_PLAIN && strcmp(key->text, "<<") == 0;
}

/* Lists a mapping's own entries, then those that it merges. Of equal keys, the first counts. */
static cz_status list_entries(walk *w, const cz_node *map, unsigned depth, entry_list *entries)
{
    if (map->kind != CZ_NODE_MAP) {
        return cz_tree_mismatch(w->tree, map, "<<", "a mapping, or a list of them", w->error);
    }
    if (depth > MAX_MERGE_DEPTH) {
        return cz_tree_fail(w->error, CZ_ERROR_LIMIT, w->tree, map->line, "merges nest more than %d deep",
                            MAX_MERGE_DEPTH);
    }
    CZ_TRY(visit(w, map, map->count + 1));
    for (const cz_node *key = map->items; key < map->items + map->count; key += 2) {
        if (!is_merge_key(key) && !cz_array_push(entries, key)) {
            return cz_fail_memory(w->error);
        }
    }
    for (const cz_node *key = map->items; key < map->items + map->count; key += 2) {
        bool many = key[1].kind == CZ_NODE_LIST;
        for (size_t i = 0; is_merge_key(key) && i < (many ? key[1].count : 1); i++) {
            CZ_TRY(list_entries(w, many ? key[1].items + i : key + 1, depth + 1, entries));
        }
    }
    return CZ_OK;
}

static bool is_short_form(const field_type *field)
{
    return strncmp(field->name, "as_", 3) == 0;
}

static bool is_map(const field_type *field)
{
    const part_type *type = field->descriptor;
    return field->type == PROTOBUF_C_TYPE_MESSAGE && type->n_fields == 2 &&
           strcmp(type->fields[0].name, "key") == 0 && strcmp(type->fields[1].name, "value") == 0;
}

static cz_status read_part(walk *w, const cz_node *node, const char *key, const part_type *type,
                           ProtobufCMessage **part);
static cz_status set_field(walk *w, const cz_node *node, const char *key, uint32_t line,
                           const field_type *field, ProtobufCMessage *part);

static cz_status read_value(walk *w, const cz_node *node, const char *key, const field_type *field,
                            void *value)
{
    bool is_text = node->kind == CZ_NODE_PLAIN || node->kind == CZ_NODE_QUOTED;
    CZ_TRY(visit(w, node, 1 + (is_text ? node->count / sizeof *node : 0)));
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        return read_part(w, node, key, field->descriptor, value);
    }
    return cz_tree_store_scalar(w->tree, node, key, field, w->arena, value, w->error);
}

static cz_status read_list(walk *w, const cz_node *node, const char *key, const field_type *field,
                           void **values, size_t *count)
{
    const cz_node *items = node->kind == CZ_NODE_LIST ? node->items : node;
    *count = node->kind == CZ_NODE_LIST ? node->count : 1;
    *values = cz_arena_take(w->arena, *count, cz_width_of(field->type));
    if (!*values) {
        return cz_fail_memory(w->error);
    }
    for (size_t i = 0; i < *count; i++) {
        CZ_TRY(read_value(w, items + i, key, field, (char *)*values + i * cz_width_of(field->type)));
    }
    return CZ_OK;
}

static cz_status read_map_entries(walk *w, const entry_list *entries, const part_type *type,
                                  cz_text_index *seen, ProtobufCMessage **parts)
{
    for (size_t i = 0; i < entries->count; i++) {
        const cz_node *key = entries->items[i];
        if (cz_text_index_get(seen, key->text, key->count) != CZ_NONE) {
            continue;
        }
        ProtobufCMessage **part = parts + seen->entries.count;
        CZ_TRY(new_part(w, type, key, part));
        CZ_TRY(set_field(w, key, key->text, key->line, &type->fields[0], *part));
        CZ_TRY(set_field(w, key + 1, key->text, key->line, &type->fields[1], *part));
        if (!cz_text_index_put(seen, key->text, key->count, 0)) {
            return cz_fail_memory(w->error);
        }
    }
    return CZ_OK;
}

static cz_status read_map(walk *w, const cz_node *node, const char *key, const field_type *field,
                          void **values, size_t *count)
{
    if (node->kind != CZ_NODE_MAP) {
        return cz_tree_mismatch(w->tree, node, key, "a mapping from names to values", w->error);
    }
    entry_list entries = {0};
    cz_text_index seen = {0};
    cz_status status = list_entries(w, node, 0, &entries);
    if (status == CZ_OK) {
        *values = cz_arena_take(w->arena, entries.count, sizeof(void *));
        status = *values ? read_map_entries(w, &entries, field->descriptor, &seen, *values)
                         : cz_fail_memory(w->error);
    }
    *count = seen.entries.count;
    cz_text_index_free(&seen);
    cz_array_free(&entries);
    return status;
}

static cz_status set_field(walk *w, const cz_node *node, const char *key, uint32_t line,
                           const field_type *field, ProtobufCMessage *part)
{
    void *value = (char *)part + field->offset;
    void *quantifier = (char *)part + field->quantifier_offset;
    lines_of(part)[1 + (field - part->descriptor->fields)] = w->tree->lines_before + line;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        if (node->kind == CZ_NODE_NULL) {
            return CZ_OK;
        }
        return (is_map(field) ? read_map : read_list)(w, node, key, field, value, quantifier);
    }
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        uint32_t *chosen = quantifier;
        if (*chosen) {
            return walk_fail(w, node, "give \"%s\" or \"%s\", not both", field->name,
                             protobuf_c_message_descriptor_get_field(part->descriptor, *chosen)->name);
        }
        *chosen = field->id;
    } else if (field->quantifier_offset) {
        *(protobuf_c_boolean *)quantifier = 1;
    }
    return read_value(w, node, key, field, value);
}

static cz_status refuse_key(walk *w, const cz_node *key, const part_type *type, bool top)
{
    cz_text_guess guess = {.word = key->text};
    char known[256] = "";
    for (const field_type *field = type->fields; field < type->fields + type->n_fields; field++) {
        if (!is_short_form(field)) {
            cz_text_guess_offer(&guess, field->name);
            size_t used = strlen(known);
            snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", field->name);
        }
    }
    bool close = cz_text_guess_is_close(&guess);
    if (w->tree->keys == CZ_TEXT_OTHER_KEYS && (top || !close)) {
        return CZ_OK;
    }
    cz_text_phrase word = cz_text_quote(key->text);
    if (close) {
        return walk_fail(w, key, "unknown key %s%s", word.text, cz_text_suggest(&guess).text);
    }
    if (key[1].kind == CZ_NODE_NULL && key->text[0] >= '0' && key->text[0] <= '9') {
        return walk_fail(w, key, "stray %s after a comma; write decimals with a point, as in 1.5", word.text);
    }
    return walk_fail(w, key, "unknown key %s; the nearest is \"%s\", of: %s", word.text,
                     guess.nearest ? guess.nearest : "", known);
}

static cz_status read_fields(walk *w, const entry_list *entries, bool top, ProtobufCMessage *part)
{
    const part_type *type = part->descriptor;
    for (size_t i = 0; i < entries->count; i++) {
        const cz_node *key = entries->items[i];
        const field_type *field = protobuf_c_message_descriptor_get_field_by_name(type, key->text);
        if (!field || is_short_form(field)) {
            CZ_TRY(refuse_key(w, key, type, top));
        } else if (!lines_of(part)[1 + (field - type->fields)]) {
            CZ_TRY(set_field(w, key + 1, field->name, key->line, field, part));
        }
    }
    return CZ_OK;
}

static bool has_keys(const part_type *type)
{
    return type->n_fields == 0 || !is_short_form(&type->fields[type->n_fields - 1]) ||
           !is_short_form(&type->fields[0]);
}

static cz_status read_short_form(walk *w, const cz_node *node, const char *key, ProtobufCMessage *part)
{
    const field_type *list = protobuf_c_message_descriptor_get_field_by_name(part->descriptor, "as_list");
    const field_type *number = protobuf_c_message_descriptor_get_field_by_name(part->descriptor, "as_number");
    const field_type *text = protobuf_c_message_descriptor_get_field_by_name(part->descriptor, "as_text");
    const field_type *field = node->kind == CZ_NODE_LIST ? list : NULL;
    if (node->kind == CZ_NODE_NUMBER || node->kind == CZ_NODE_PLAIN || node->kind == CZ_NODE_QUOTED) {
        double value = 0;
        bool numeric = node->kind == CZ_NODE_NUMBER ||
                       (node->kind == CZ_NODE_PLAIN && cz_text_to_number(node->text, &value));
        field = numeric && number ? number : text;
    }
    if (field) {
        return set_field(w, node, key, node->line, field, part);
    }
    const char *expected = list ? "a list of lists" : "a name or a number";
    if (has_keys(part->descriptor)) {
        expected = text ? "a name or a mapping" : "a mapping of keys to values";
    }
    return cz_tree_mismatch(w->tree, node, key, expected, w->error);
}

static cz_status fill_part(walk *w, const cz_node *node, const char *key, ProtobufCMessage *part)
{
    const part_type *type = part->descriptor;
    if (!has_keys(type) || (node->kind != CZ_NODE_MAP && node->kind != CZ_NODE_NULL)) {
        return read_short_form(w, node, key, part);
    }
    entry_list entries = {0};
    cz_status status = node->kind == CZ_NODE_MAP ? list_entries(w, node, 0, &entries) : CZ_OK;
    if (status == CZ_OK) {
        status = read_fields(w, &entries, key == NULL, part);
    }
    cz_array_free(&entries);
    for (unsigned i = 0; status == CZ_OK && i < type->n_fields; i++) {
        if (type->fields[i].label == PROTOBUF_C_LABEL_REQUIRED && !lines_of(part)[1 + i]) {
            return walk_fail(w, node, "\"%s\" is missing", type->fields[i].name);
        }
    }
    return status;
}

static cz_status read_part(walk *w, const cz_node *node, const char *key, const part_type *type,
                           ProtobufCMessage **part)
{
    bool shared = node->shared && (node->kind == CZ_NODE_MAP || node->kind == CZ_NODE_LIST);
    uint32_t made = shared ? cz_id_map_get(&w->made, (uintptr_t)node->items) : CZ_NONE;
    if (made < w->parts.count && w->parts.items[made]->descriptor == type) {
        *part = w->parts.items[made];
        return CZ_OK;
    }
    CZ_TRY(new_part(w, type, node, part));
    CZ_TRY(fill_part(w, node, key, *part));
    if (shared && !(cz_id_map_put(&w->made, (uintptr_t)node->items, (uint32_t)w->parts.count) &&
                    cz_array_push(&w->parts, *part))) {
        return cz_fail_memory(w->error);
    }
    return CZ_OK;
}

cz_status cz_tree_walk(const cz_tree *tree, const ProtobufCMessageDescriptor *type, cz_message **message,
                       cz_error *error)
{
    cz_message *made = cz_message_create(type);
    CZ_NEED(made);
    walk w = {.tree = tree,
              .arena = &made->arena,
              .visits_left = tree->max_alias_values + VISITS_PER_NODE * tree->size,
              .error = error};
    cz_status status = read_part(&w, &tree->root, NULL, type, &made->root);
    cz_id_map_free(&w.made);
    cz_array_free(&w.parts);
    if (status != CZ_OK) {
        cz_message_release(made);
        return status;
    }
    *message = made;
    return CZ_OK;
}
