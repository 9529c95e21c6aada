/* What YAML and JSON are both parsed into, and the walk from there to a message. */
#ifndef CZ_PROTO_TEXT_TREE_H
#define CZ_PROTO_TEXT_TREE_H

#include "proto/text/text.h"

typedef enum cz_node_kind {
    CZ_NODE_NULL,
    CZ_NODE_PLAIN, /* text without quotes, which may also be a number, a truth value or a merge key */
    CZ_NODE_QUOTED,
    CZ_NODE_NUMBER,
    CZ_NODE_LIST,
    CZ_NODE_MAP /* items are key, value, key, value */
} cz_node_kind;

typedef struct cz_node {
    cz_node_kind kind;
    bool shared;   /* within an anchor, so the walk may come to it many times */
    uint32_t line; /* from the tree's `lines_before` */
    uint32_t count;
    union {
        const char *text;
        double number;
        const struct cz_node *items;
    };
} cz_node;

typedef struct cz_tree {
    const char *file;
    uint64_t lines_before;
    cz_text_keys keys;
    cz_node root;
    size_t size; /* nodes, as written */
    uint64_t max_alias_values;
    cz_arena arena;
} cz_tree;

#define cz_tree_fail(error, code, tree, line, ...)                                                           \
    cz_text_fail(error, code, (tree)->file, (tree)->lines_before + (line), __VA_ARGS__)

cz_status cz_tree_walk(const cz_tree *tree, const ProtobufCMessageDescriptor *type, cz_message **message,
                       cz_error *error);

/* Stores a node as one value of a field that is not a message. `key` names it in errors. */
cz_status cz_tree_store_scalar(const cz_tree *tree, const cz_node *node, const char *key,
                               const ProtobufCFieldDescriptor *field, cz_arena *arena, void *value,
                               cz_error *error);

/* Fails with: KEY has WHAT THE NODE IS; expected EXPECTED. */
cz_status cz_tree_mismatch(const cz_tree *tree, const cz_node *node, const char *key, const char *expected,
                           cz_error *error);

#endif
