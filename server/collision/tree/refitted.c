/* The tree keeps its shape while its boxes follow the items, from the leaves up (van den Bergen, 1997). */
#include "server/collision/tree/refitted.h"

#include <string.h>

/* It is built again once its looseness has grown by this factor. A build costs as much as some fifty refits,
 * and a walk's cost goes about as the square of the looseness. */
#define DECAYED 1.5

#define NODES_AHEAD 8

/* Turns the x, y and z of four boxes into a row for each axis. */
static inline void store_rows(float rows[3][CZ_BVH_WIDTH], int lane, cz_quad a, cz_quad b, cz_quad c,
                              cz_quad d)
{
    cz_quad xy_of_ab = __builtin_shufflevector(a, b, 0, 4, 1, 5);
    cz_quad xy_of_cd = __builtin_shufflevector(c, d, 0, 4, 1, 5);
    cz_quad z_of_ab = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    cz_quad z_of_cd = __builtin_shufflevector(c, d, 2, 6, 3, 7);
    *(cz_quad *)&rows[0][lane] = __builtin_shufflevector(xy_of_ab, xy_of_cd, 0, 1, 4, 5);
    *(cz_quad *)&rows[1][lane] = __builtin_shufflevector(xy_of_ab, xy_of_cd, 2, 3, 6, 7);
    *(cz_quad *)&rows[2][lane] = __builtin_shufflevector(z_of_ab, z_of_cd, 0, 1, 4, 5);
}

static inline cz_span lane_span(const cz_finder_source *source, const cz_span *inner, const uint32_t *step)
{
    return step[0] == CZ_BVH_ITEM ? inner[step[1]] : cz_source_span(source, step);
}

static inline __attribute__((always_inline)) cz_span refit_lanes(const cz_finder_source *source,
                                                                 const cz_span *inner, const uint32_t *plan,
                                                                 cz_bvh_node *node, int lane)
{
    cz_span a = lane_span(source, inner, plan);
    cz_span b = lane_span(source, inner, plan + 3);
    cz_span c = lane_span(source, inner, plan + 6);
    cz_span d = lane_span(source, inner, plan + 9);
    store_rows(node->sides[0], lane, a.low, b.low, c.low, d.low);
    store_rows(node->sides[1], lane, a.high, b.high, c.high, d.high);
    return cz_span_join(cz_span_join(a, b), cz_span_join(c, d));
}

static inline float first_lane_size(const cz_bvh_node *node)
{
    return (node->sides[1][0][0] - node->sides[0][0][0]) + (node->sides[1][1][0] - node->sides[0][1][0]) +
           (node->sides[1][2][0] - node->sides[0][2][0]);
}

/* Returns its looseness: the squares of the nodes' sizes over those of their first items'. That does not
 * change when all is moved or scaled, and grows when neighbours part. */
static double refit(cz_finder *finder)
{
    cz_finder_source source = finder->source;
    cz_span *spans = finder->spans.items;
    cz_bvh_node *nodes = finder->tree.nodes.items;
    const uint32_t *plan = finder->plan.items;
    double outer = 0;
    double inner = 0;
    for (size_t at = finder->tree.nodes.count; at-- > 0;) {
        cz_bvh_node *node = &nodes[at];
        cz_bvh_fetch(&nodes[at - CZ_MIN(at, NODES_AHEAD)]);
        cz_span span = refit_lanes(&source, spans, plan, node, 0);
        plan += 12;
        if (node->used >> 4) {
            span = cz_span_join(span, refit_lanes(&source, spans, plan, node, 4));
            plan += 12;
        }
        spans[at] = span;
        double size = cz_span_size(span);
        double part = node->children[0] & CZ_BVH_ITEM ? first_lane_size(node) : 0;
        outer += size * size;
        inner += part * part;
    }
    finder->all = spans[0];
    finder->boxes += finder->tree.nodes.count;
    return inner > 0 ? outer / inner : 0;
}

/* So that a refit reads the corners in a row. An unused lane takes the box of the first, which is always
 * used. */
static bool write_plan(cz_finder *finder)
{
    finder->plan.count = 0;
    if (!cz_array_reserve(&finder->plan, finder->tree.nodes.count * 3 * CZ_BVH_WIDTH)) {
        return false;
    }
    for (size_t at = finder->tree.nodes.count; at-- > 0;) {
        const cz_bvh_node *node = &finder->tree.nodes.items[at];
        for (int lane = 0; lane < (node->used >> 4 ? 8 : 4); lane++, finder->plan.count += 3) {
            uint32_t child = node->children[node->used >> lane & 1 ? lane : 0];
            const uint32_t inner[3] = {CZ_BVH_ITEM, child};
            memcpy(finder->plan.items + finder->plan.count,
                   child & CZ_BVH_ITEM ? finder->source.corners + 3 * (size_t)(child & ~CZ_BVH_ITEM) : inner,
                   sizeof inner);
        }
    }
    return true;
}

static bool build(cz_finder *finder)
{
    cz_bvh *tree = &finder->tree;
    cz_bvh_free(tree);
    bool built = true;
    for (uint32_t item = 0; built && item < finder->count; item++) {
        cz_box box = cz_box_of_span(cz_item_span(&finder->source, item));
        built = cz_bvh_put(tree, item, &box, (cz_bvh_tags){0});
    }
    if (!built || !cz_bvh_build(tree) || !cz_array_reserve(&finder->spans, tree->nodes.count) ||
        !write_plan(finder)) {
        cz_bvh_free(tree);
        return false;
    }
    /* No item will come or go. */
    cz_array_free(&tree->places);
    cz_array_free(&tree->tags);
    finder->built_looseness = refit(finder);
    finder->builds++;
    return true;
}

bool cz_refitted_update(cz_finder *finder)
{
    return (finder->tree.nodes.count && refit(finder) <= DECAYED * finder->built_looseness) || build(finder);
}

/* Always opens the larger box. Without carriers, both trees are in one frame. */
static inline __attribute__((always_inline)) void walk_from(const cz_finder *const finders[2],
                                                            const cz_carrier *carriers, cz_waiting_pair first,
                                                            cz_pair_walk *walk)
{
    cz_waiting_pair stack[2 * CZ_BVH_DEPTH * CZ_BVH_WIDTH];
    cz_waiting_pair *top = stack;
    *top++ = first;
    float most = cz_gap_squared_limit(walk->limit);
    while (top > stack) {
        cz_waiting_pair pair = *--top;
        if (pair.gap > most) {
            continue;
        }
        uint32_t a = pair.children[0];
        uint32_t b = pair.children[1];
        if (a & b & CZ_BVH_ITEM) {
            walk->visit(walk, a & ~CZ_BVH_ITEM, b & ~CZ_BVH_ITEM);
            most = cz_gap_squared_limit(walk->limit);
            continue;
        }
        cz_span spans[2] = {cz_refitted_span(finders[0], a), cz_refitted_span(finders[1], b)};
        int side = a & CZ_BVH_ITEM || (!(b & CZ_BVH_ITEM) && cz_span_size(spans[1]) > cz_span_size(spans[0]));
        const cz_bvh_node *node = &finders[side]->tree.nodes.items[side ? b : a];
        float gaps[CZ_BVH_WIDTH];
        unsigned lanes = cz_refitted_gaps(
            node, carriers ? cz_span_carry(&carriers[side], spans[!side]) : spans[!side], most, gaps);
        walk->steps++;
        for (const cz_waiting_pair *floor = top; lanes; lanes &= lanes - 1) {
            int lane = __builtin_ctz(lanes);
            uint32_t child = node->children[lane];
            top = cz_waiting_push(floor, top,
                                  (cz_waiting_pair){{side ? a : child, side ? child : b}, gaps[lane]},
                                  walk->nearest_first);
        }
    }
}

void cz_refitted_pairs(const cz_finder *a, const cz_finder *b, const cz_carrier carriers[2],
                       cz_pair_walk *walk)
{
    walk_from((const cz_finder *[]){a, b}, carriers, (cz_waiting_pair){0}, walk);
}

/* Any two items part at exactly one node. */
void cz_refitted_own_pairs(const cz_finder *finder, cz_pair_walk *walk)
{
    for (size_t at = 0; at < finder->tree.nodes.count && walk->limit >= 0; at++) {
        const cz_bvh_node *node = &finder->tree.nodes.items[at];
        for (unsigned later = node->used; later & (later - 1);) {
            uint32_t child = node->children[__builtin_ctz(later)];
            later &= later - 1;
            float gaps[CZ_BVH_WIDTH];
            unsigned lanes = later & cz_refitted_gaps(node, cz_refitted_span(finder, child),
                                                      cz_gap_squared_limit(walk->limit), gaps);
            walk->steps++;
            for (; lanes; lanes &= lanes - 1) {
                int lane = __builtin_ctz(lanes);
                walk_from((const cz_finder *[]){finder, finder}, NULL,
                          (cz_waiting_pair){{child, node->children[lane]}, gaps[lane]}, walk);
            }
        }
    }
}
