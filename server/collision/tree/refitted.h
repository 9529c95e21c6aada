/* A finder's tree. */
#ifndef CZ_COLLISION_TREE_REFITTED_H
#define CZ_COLLISION_TREE_REFITTED_H

#include "server/collision/tree/finder.h"

/* Refits it, or builds it if there is none or it has decayed. False when memory has run out. */
bool cz_refitted_update(cz_finder *finder);

/* `carriers` lead into a's frame, and into b's. */
void cz_refitted_pairs(const cz_finder *a, const cz_finder *b, const cz_carrier carriers[2],
                       cz_pair_walk *walk);
void cz_refitted_own_pairs(const cz_finder *finder, cz_pair_walk *walk);

/* For walks beside other kinds of tree. The root is the child 0. */
static inline cz_span cz_refitted_span(const cz_finder *finder, uint32_t child)
{
    return child & CZ_BVH_ITEM ? cz_item_span(&finder->source, child & ~CZ_BVH_ITEM)
                               : finder->spans.items[child];
}

/* Stores the squares of the gaps between a node's boxes and the span, and gives a bit for each within `most`.
 */
static inline unsigned cz_refitted_gaps(const cz_bvh_node *node, cz_span span, float most,
                                        float gaps[CZ_BVH_WIDTH])
{
    unsigned lanes = 0;
    for (int lane = 0; lane < CZ_BVH_WIDTH; lane += 4) {
        cz_quad sum = {0};
        for (int axis = 0; axis < 3; axis++) {
            cz_quad gap = cz_quad_max(*(const cz_quad *)&node->sides[0][axis][lane] - span.high[axis],
                                      span.low[axis] - *(const cz_quad *)&node->sides[1][axis][lane]);
            gap = cz_quad_max(gap, cz_quad_all(0));
            sum += gap * gap;
        }
        *(cz_quad *)&gaps[lane] = sum;
        lanes |= cz_quad_at_most(sum, cz_quad_all(most)) << lane;
    }
    return lanes & node->used;
}

/* Two children that a walk has yet to look into. */
typedef struct cz_waiting_pair {
    uint32_t children[2];
    float gap; /* squared */
} cz_waiting_pair;

/* With `in_order`, the nearest of those from `floor` on stays on top. Returns the new top. */
static inline cz_waiting_pair *cz_waiting_push(const cz_waiting_pair *floor, cz_waiting_pair *top,
                                               cz_waiting_pair pair, bool in_order)
{
    cz_waiting_pair *at = top;
    for (; in_order && at > floor && at[-1].gap < pair.gap; at--) {
        *at = at[-1];
    }
    *at = pair;
    return top + 1;
}

#endif
