/* A tree of axis-aligned boxes, built once by median splits, so one huge box spoils only its own path. */
#ifndef CZ_COLLISION_TREE_BOX_TREE_H
#define CZ_COLLISION_TREE_BOX_TREE_H

#include "server/base/array.h"
#include "server/collision/dop.h"

typedef struct cz_box {
    float low[3], high[3];
} cz_box;

static inline cz_box cz_box_of_dop(const cz_dop *bounds)
{
    return (cz_box){{bounds->low[0], bounds->low[1], bounds->low[2]},
                    {bounds->high[0], bounds->high[1], bounds->high[2]}};
}

typedef struct cz_box_node {
    cz_box box;
    uint32_t item;  /* CZ_NONE in an inner node, whose first child comes next */
    uint32_t after; /* the node that follows this one's subtree */
} cz_box_node;

/* A zeroed one is empty. */
typedef CZ_ARRAY(cz_box_node) cz_box_tree;

/* Replaces the tree with one over the leaves' boxes and items. False when memory has run out. */
bool cz_box_tree_build(cz_box_tree *tree, const cz_box_node *leaves, size_t count);

/* Appends the items whose boxes meet `box`. False when memory has run out. */
bool cz_box_tree_find(const cz_box_tree *tree, const cz_box *box, cz_indices *items);

#endif
