/* A hierarchy of boxes, eight to a node, for searches that want the nearest item first. Items may come, move
 * and go between builds: that keeps the answers right, and makes walks slower until the next build. */
#ifndef CZ_COLLISION_TREE_BVH_H
#define CZ_COLLISION_TREE_BVH_H

#include "server/base/vec3.h"
#include "server/collision/tree/box_tree.h"

enum {
    CZ_BVH_WIDTH = 8,
    CZ_BVH_DEPTH = 40 /* no path has more nodes */
};

/* In a child: the rest is an item, and not a node's index. */
#define CZ_BVH_ITEM 0x80000000U

/* Two sets of bits by which a walk may pass over whole subtrees, such as bodies' layers and masks. */
typedef struct cz_bvh_tags {
    uint64_t words[2];
} cz_bvh_tags;

typedef struct cz_bvh_node {
    cz_bvh_tags tags;                /* at least those of every item under it */
    float sides[2][3][CZ_BVH_WIDTH]; /* low and high, by axis; an unused lane's low is above its high */
    uint32_t children[CZ_BVH_WIDTH];
    uint32_t used;    /* a bit for each lane */
    float built_size; /* the sum of its extents when it was built */
} cz_bvh_node;

/* A zeroed one is empty. */
typedef struct cz_bvh {
    /* The first `linked` are one tree, with parents before children. Each of the others holds loose items:
     * those that have come since the build, and those that have no bounds. */
    CZ_ARRAY(cz_bvh_node) nodes;
    size_t linked;
    size_t built;               /* the nodes that there were after the build */
    cz_indices places;          /* of each item: its node times the width plus its lane, or CZ_NONE */
    CZ_ARRAY(cz_bvh_tags) tags; /* of each item */
    size_t item_count;
    bool changed; /* since it was last refitted */
    bool worn;    /* enough has changed that a build would make walks quicker */
} cz_bvh;

/* Adds or moves an item, which is a small number. False when memory has run out. */
bool cz_bvh_put(cz_bvh *tree, uint32_t item, const cz_box *box, cz_bvh_tags tags);

static inline void cz_bvh_fetch(const cz_bvh_node *node)
{
    for (size_t at = 0; at < sizeof *node; at += 64) {
        __builtin_prefetch((const char *)node + at);
    }
}

/* Starts to fetch what putting the item will write to. */
static inline void cz_bvh_expect(const cz_bvh *tree, uint32_t item)
{
    if (item < tree->places.count && tree->places.items[item] != UINT32_MAX) {
        cz_bvh_fetch(&tree->nodes.items[tree->places.items[item] / CZ_BVH_WIDTH]);
    }
}

void cz_bvh_remove(cz_bvh *tree, uint32_t item);

/* Must come between those two and a walk. */
void cz_bvh_refit(cz_bvh *tree);

/* False, with the tree as it was, when memory has run out. */
bool cz_bvh_build(cz_bvh *tree);

void cz_bvh_free(cz_bvh *tree);

/* A walk visits at least the items that are within `limit`, roughly from the nearest on. */
typedef struct cz_bvh_walk {
    void (*visit)(struct cz_bvh_walk *walk, uint32_t item);
    double limit;       /* a visit may lower it; minus infinity ends the walk */
    cz_bvh_tags wanted; /* it may skip an item that has no bit of one of these, unless that one is empty */
    uint64_t steps;     /* rises by one for each node */
} cz_bvh_walk;

/* By the travel along a unit direction at which `box` meets theirs. Boxes that only touch may be left out. */
void cz_bvh_sweep(const cz_bvh *tree, const cz_box *box, cz_vec3 direction, cz_bvh_walk *walk);

/* By the signed distance between `box` and theirs. */
void cz_bvh_near(const cz_bvh *tree, const cz_box *box, cz_bvh_walk *walk);

#endif
