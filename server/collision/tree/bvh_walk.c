/* Tests a node's eight boxes at once, in single precision, erring towards a visit (Ize, 2013). */
#include "server/collision/tree/bvh_walk.h"

#include <float.h>

#include "server/collision/convex/lanes.h"

/* More than the relative error of the few operations that give a travel or a distance. */
#define ROUNDING (4 * FLT_EPSILON)

#ifdef CZ_BUILD_AVX2
#define GROUP 8
#else
#define GROUP 4
#endif

typedef float floats __attribute__((vector_size(4 * GROUP), aligned(4), may_alias));

/* As cz_greater and cz_lesser, these give `b` where either is not a number. at_most gives a bit a lane. */
#if defined(CZ_BUILD_AVX2)
#define greater _mm256_max_ps
#define lesser _mm256_min_ps
#define roots _mm256_sqrt_ps
#define at_most(a, b) (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LE_OQ))
#elif CZ_HAS_AVX2
#define greater _mm_max_ps
#define lesser _mm_min_ps
#define roots _mm_sqrt_ps
#define at_most(a, b) (unsigned)_mm_movemask_ps(_mm_cmple_ps(a, b))
#else
typedef int32_t float_bits __attribute__((vector_size(4 * GROUP)));

CZ_INLINE floats greater(floats a, floats b)
{
    return (floats)(((a > b) & (float_bits)a) | (~(a > b) & (float_bits)b));
}

CZ_INLINE floats lesser(floats a, floats b)
{
    return (floats)(((a < b) & (float_bits)a) | (~(a < b) & (float_bits)b));
}

CZ_INLINE floats roots(floats a)
{
    return (floats){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
}

CZ_INLINE unsigned at_most(floats a, floats b)
{
    float_bits bits = (a <= b) & (float_bits){1, 2, 4, 8};
    return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]);
}
#endif

CZ_INLINE floats all(float value)
{
    return value - (floats){0};
}

/* For each axis: the side of a node's boxes that is met first, and the sides of the moving box that meet that
 * one and leave the other. A distance uses the low side and only `front` and `back`. */
typedef struct probe {
    floats front[3], back[3];
    floats slowness[3];
    size_t first[3], second[3]; /* offsets into a node's sides */
} probe;

CZ_INLINE floats side_of(const cz_bvh_node *node, size_t offset, int lane)
{
    return *(const floats *)((const char *)node->sides + offset + (size_t)lane * sizeof(float));
}

/* Kay and Kajiya's slabs (1986). Each of these two stores the boxes' keys, and gives a bit for each in range.
 */
CZ_INLINE unsigned travel_keys(const probe *from, const cz_bvh_node *node, int lane, float limit, float *keys)
{
    floats enter = all(0);
    floats leave = all(limit);
    for (int axis = 0; axis < 3; axis++) {
        enter = greater((side_of(node, from->first[axis], lane) - from->front[axis]) * from->slowness[axis],
                        enter);
        leave = lesser((side_of(node, from->second[axis], lane) - from->back[axis]) * from->slowness[axis],
                       leave);
    }
    enter *= 1 - 2 * ROUNDING;
    *(floats *)&keys[lane] = enter;
    return at_most(enter, leave);
}

/* Beyond this a gap's square could overflow. */
#define WIDEST_GAP 1e18F

/* Boxes that overlap are no deeper than along their shallowest axis, and nor is what they hold. */
CZ_INLINE unsigned distance_keys(const probe *from, const cz_bvh_node *node, int lane, float limit,
                                 float *keys)
{
    floats widest = all(-INFINITY);
    floats squared = all(0);
    for (int axis = 0; axis < 3; axis++) {
        floats gap = greater(side_of(node, from->first[axis], lane) - from->front[axis],
                             from->back[axis] - side_of(node, from->second[axis], lane));
        widest = greater(gap, widest);
        gap = lesser(greater(gap, all(0)), all(WIDEST_GAP));
        squared += gap * gap;
    }
    floats key = roots(squared) * (1 - ROUNDING) + lesser(widest, all(0)) * (1 + ROUNDING);
    *(floats *)&keys[lane] = key;
    return at_most(key, all(limit));
}

typedef struct waiting {
    float key;
    uint32_t child;
} waiting;

/* Keeps the nearest on top. */
CZ_INLINE waiting *push_in_order(waiting *top, const cz_bvh *tree, const cz_bvh_node *node, unsigned lanes,
                                 const float *keys)
{
    const waiting *floor = top;
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        if (!(node->children[lane] & CZ_BVH_ITEM)) {
            cz_bvh_fetch(&tree->nodes.items[node->children[lane]]);
        }
        waiting *at = top++;
        for (; at > floor && at[-1].key < keys[lane]; at--) {
            *at = at[-1];
        }
        *at = (waiting){keys[lane], node->children[lane]};
    }
    return top;
}

/* The keys' own room for rounding covers that of the limit. */
CZ_INLINE float limit_of(const cz_bvh_walk *walk)
{
    return (float)cz_lesser(walk->limit, FLT_MAX);
}

CZ_INLINE bool is_wanted(const cz_bvh_walk *walk, const cz_bvh_node *node)
{
    const uint64_t *wanted = walk->wanted.words;
    return (!wanted[0] || (node->tags.words[0] & wanted[0])) &&
           (!wanted[1] || (node->tags.words[1] & wanted[1]));
}

CZ_INLINE void walk_from(const cz_bvh *tree, uint32_t root, const probe *from, bool moving, cz_bvh_walk *walk)
{
    waiting stack[CZ_BVH_DEPTH * CZ_BVH_WIDTH];
    waiting *top = stack;
    float limit = limit_of(walk);
    for (uint32_t child = root;;) {
        if (child & CZ_BVH_ITEM) {
            walk->visit(walk, child & ~CZ_BVH_ITEM);
            limit = limit_of(walk);
        } else {
            const cz_bvh_node *node = &tree->nodes.items[child];
            float keys[CZ_BVH_WIDTH];
            unsigned lanes = 0;
            for (int lane = 0; lane < CZ_BVH_WIDTH; lane += GROUP) {
                lanes |= (moving ? travel_keys(from, node, lane, limit, keys)
                                 : distance_keys(from, node, lane, limit, keys))
                         << lane;
            }
            lanes &= is_wanted(walk, node) ? node->used : 0;
            walk->steps++;
            if (lanes && !(lanes & (lanes - 1))) {
                child = node->children[__builtin_ctz(lanes)];
                continue;
            }
            top = push_in_order(top, tree, node, lanes, keys);
        }
        do {
            if (top == stack) {
                return;
            }
        } while ((--top)->key > limit);
        child = top->child;
    }
}

/* The loose items come first, since a floor is among them and cuts most walks short. */
CZ_INLINE void walk_all(const cz_bvh *tree, const probe *from, bool moving, cz_bvh_walk *walk)
{
    size_t end = tree->nodes.count + (tree->linked > 0);
    for (size_t root = tree->linked; root < end; root++) {
        walk_from(tree, root < tree->nodes.count ? (uint32_t)root : 0, from, moving, walk);
    }
}

CZ_INLINE void aim(probe *from, const cz_box *box, int axis, bool backwards)
{
    size_t row = CZ_BVH_WIDTH * sizeof(float);
    from->first[axis] = (size_t)(axis + 3 * backwards) * row;
    from->second[axis] = (size_t)(axis + 3 * !backwards) * row;
    const float *sides[2] = {box->high, box->low};
    from->front[axis] = all(sides[backwards][axis]);
    from->back[axis] = all(sides[!backwards][axis]);
}

void CZ_VARIANT(cz_bvh_sweep)(const cz_bvh *tree, const cz_box *box, const cz_vec3 *direction,
                              cz_bvh_walk *walk)
{
    float rates[3] = {(float)direction->x, (float)direction->y, (float)direction->z};
    probe from;
    for (int axis = 0; axis < 3; axis++) {
        aim(&from, box, axis, signbit(rates[axis]) != 0);
        from.slowness[axis] = all(1 / rates[axis]);
    }
    walk_all(tree, &from, true, walk);
}

void CZ_VARIANT(cz_bvh_near)(const cz_bvh *tree, const cz_box *box, cz_bvh_walk *walk)
{
    probe from;
    for (int axis = 0; axis < 3; axis++) {
        aim(&from, box, axis, false);
    }
    walk_all(tree, &from, false, walk);
}
