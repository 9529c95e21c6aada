/* Builds top down by the surface area heuristic over bins (Wald, 2007), and fills each node by splitting its
 * largest child again and again (Wald, Benthin and Boulos, 2008). */
#include "server/collision/tree/bvh.h"

#include "server/base/id_map.h"
#include "server/collision/classes.h"
#include "server/collision/tree/bvh_walk.h"

enum {
    BINS = 16,
    /* Below this many levels a range is halved by count, and 2^32 items need only eleven more. */
    HEURISTIC_DEPTH = CZ_BVH_DEPTH - 12
};

/* A tree is worn once its nodes have grown by this much on average. None counts for more than the cap. */
#define WORN_GROWTH 1.2F
#define GROWTH_CAP 16.0F

/* x, y, z and a spare lane. */
typedef float quad __attribute__((vector_size(16)));

typedef struct bounds {
    quad low, high;
} bounds;

typedef struct leaf {
    cz_box box;
    uint32_t item;
} leaf;

typedef struct range {
    leaf *leaves;
    size_t count;
    bounds box;
} range;

static const bounds nothing = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static inline bounds bounds_of(const cz_box *box)
{
    return (bounds){{box->low[0], box->low[1], box->low[2]}, {box->high[0], box->high[1], box->high[2]}};
}

static inline bounds joined(bounds a, bounds b)
{
#if CZ_HAS_AVX2
    return (bounds){_mm_min_ps(a.low, b.low), _mm_max_ps(a.high, b.high)};
#else
    for (int axis = 0; axis < 3; axis++) {
        a.low[axis] = CZ_MIN(a.low[axis], b.low[axis]);
        a.high[axis] = CZ_MAX(a.high[axis], b.high[axis]);
    }
    return a;
#endif
}

static inline float size_of(bounds box)
{
    quad extents = box.high - box.low;
    return extents[0] + extents[1] + extents[2];
}

static inline double area_of(bounds box)
{
    quad extents = box.high - box.low;
    return (double)extents[0] * extents[1] + (double)extents[2] * (extents[0] + extents[1]);
}

static inline bounds lane_bounds(const cz_bvh_node *node, int lane)
{
    return (bounds){{node->sides[0][0][lane], node->sides[0][1][lane], node->sides[0][2][lane]},
                    {node->sides[1][0][lane], node->sides[1][1][lane], node->sides[1][2][lane]}};
}

static inline void set_lane(cz_bvh_node *node, int lane, bounds box)
{
    for (int axis = 0; axis < 3; axis++) {
        node->sides[0][axis][lane] = box.low[axis];
        node->sides[1][axis][lane] = box.high[axis];
    }
}

static bounds node_bounds(const cz_bvh_node *node)
{
    bounds all = nothing;
    for (int lane = 0; lane < CZ_BVH_WIDTH; lane++) {
        all = joined(all, lane_bounds(node, lane));
    }
    return all;
}

static bool add_node(cz_bvh *tree)
{
    cz_bvh_node node = {0};
    for (int lane = 0; lane < CZ_BVH_WIDTH; lane++) {
        set_lane(&node, lane, nothing);
    }
    return cz_array_push(&tree->nodes, node);
}

static void add_tags(cz_bvh_node *node, cz_bvh_tags tags)
{
    node->tags.words[0] |= tags.words[0];
    node->tags.words[1] |= tags.words[1];
}

static void seat(cz_bvh *tree, size_t place, uint32_t item, bounds box)
{
    cz_bvh_node *node = &tree->nodes.items[place / CZ_BVH_WIDTH];
    int lane = (int)(place % CZ_BVH_WIDTH);
    set_lane(node, lane, box);
    node->children[lane] = item | CZ_BVH_ITEM;
    node->used |= 1U << lane;
    add_tags(node, tree->tags.items[item]);
    tree->places.items[item] = (uint32_t)place;
}

static bool add_loose(cz_bvh *tree, uint32_t item, bounds box)
{
    bool has_room = tree->nodes.count > tree->linked &&
                    tree->nodes.items[tree->nodes.count - 1].used != (1U << CZ_BVH_WIDTH) - 1;
    if (!has_room && !add_node(tree)) {
        return false;
    }
    size_t last = tree->nodes.count - 1;
    seat(tree, last * CZ_BVH_WIDTH + (size_t)__builtin_ctz(~tree->nodes.items[last].used), item, box);
    return true;
}

bool cz_bvh_put(cz_bvh *tree, uint32_t item, const cz_box *box, cz_bvh_tags tags)
{
    while (tree->places.count <= item) {
        if (!cz_array_reserve(&tree->tags, tree->places.count + 1) ||
            !cz_array_push(&tree->places, CZ_NONE)) {
            return false;
        }
    }
    tree->tags.count = tree->places.count;
    tree->tags.items[item] = tags;
    tree->changed = true;
    if (tree->places.items[item] != CZ_NONE) {
        seat(tree, tree->places.items[item], item, bounds_of(box));
        return true;
    }
    bool added = add_loose(tree, item, bounds_of(box));
    tree->item_count += added;
    return added;
}

void cz_bvh_remove(cz_bvh *tree, uint32_t item)
{
    uint32_t place = item < tree->places.count ? tree->places.items[item] : CZ_NONE;
    if (place != CZ_NONE) {
        cz_bvh_node *node = &tree->nodes.items[place / CZ_BVH_WIDTH];
        set_lane(node, (int)(place % CZ_BVH_WIDTH), nothing);
        node->used &= ~(1U << place % CZ_BVH_WIDTH);
        tree->places.items[item] = CZ_NONE;
        tree->item_count--;
        tree->changed = true;
    }
}

void cz_bvh_refit(cz_bvh *tree)
{
    if (!tree->changed) {
        return;
    }
    double growth = 0;
    for (size_t at = tree->linked; at-- > 0;) {
        cz_bvh_node *node = &tree->nodes.items[at];
        for (unsigned left = node->used; left; left &= left - 1) {
            int lane = __builtin_ctz(left);
            if (node->children[lane] & CZ_BVH_ITEM) {
                continue;
            }
            const cz_bvh_node *child = &tree->nodes.items[node->children[lane]];
            bounds box = node_bounds(child);
            set_lane(node, lane, box);
            add_tags(node, child->tags);
            node->used &= ~((unsigned)!child->used << lane);
            growth += child->used ? fminf(size_of(box) / child->built_size, GROWTH_CAP) : GROWTH_CAP;
        }
    }
    tree->changed = false;
    tree->worn = tree->nodes.count > tree->built + 1 || growth > WORN_GROWTH * (double)tree->linked;
}

static range range_of(leaf *leaves, size_t count)
{
    range made = {leaves, count, nothing};
    for (size_t i = 0; i < count; i++) {
        made.box = joined(made.box, bounds_of(&leaves[i].box));
    }
    return made;
}

/* Even bins along the axis in which the centres spread most. */
typedef struct binning {
    int axis;
    double low, scale;
} binning;

static binning binning_of(const range *whole)
{
    bounds centres = nothing;
    for (size_t i = 0; i < whole->count; i++) {
        bounds box = bounds_of(&whole->leaves[i].box);
        centres = joined(centres, (bounds){box.low + box.high, box.low + box.high});
    }
    quad spread = centres.high - centres.low;
    int axis = spread[1] > spread[0];
    axis = spread[2] > spread[axis] ? 2 : axis;
    return (binning){axis, centres.low[axis], spread[axis] > 0 ? BINS / (double)spread[axis] : 0};
}

static inline int bin_of(const binning *by, const leaf *one)
{
    float centre = one->box.low[by->axis] + one->box.high[by->axis];
    int bin = (int)((centre - by->low) * by->scale);
    return CZ_MIN(bin, BINS - 1);
}

/* The first bin of the upper half, or 0 if all are in one. Also sets the halves' counts and boxes. */
static int cheapest_cut(const range *whole, const binning *by, range halves[2])
{
    range bins[BINS];
    range above[BINS];
    for (int i = 0; i < BINS; i++) {
        bins[i] = (range){.box = nothing};
    }
    for (size_t i = 0; i < whole->count; i++) {
        range *bin = &bins[bin_of(by, &whole->leaves[i])];
        bin->box = joined(bin->box, bounds_of(&whole->leaves[i].box));
        bin->count++;
    }
    range sum = {.box = nothing};
    for (int i = BINS - 1; i > 0; i--) {
        above[i] = sum = (range){NULL, sum.count + bins[i].count, joined(sum.box, bins[i].box)};
    }
    sum = (range){.box = nothing};
    double least = INFINITY;
    int cut = 0;
    for (int i = 1; i < BINS && above[i].count; i++) {
        sum = (range){NULL, sum.count + bins[i - 1].count, joined(sum.box, bins[i - 1].box)};
        double cost = area_of(sum.box) * (double)sum.count + area_of(above[i].box) * (double)above[i].count;
        if (cost < least) {
            least = cost;
            cut = i;
            halves[0] = sum;
            halves[1] = above[i];
        }
    }
    return cut;
}

static void split(range whole, bool by_count, range *lower, range *upper)
{
    binning by = binning_of(&whole);
    range halves[2];
    int cut = by_count ? 0 : cheapest_cut(&whole, &by, halves);
    if (cut == 0) {
        *lower = range_of(whole.leaves, whole.count / 2);
        *upper = range_of(whole.leaves + lower->count, whole.count - lower->count);
        return;
    }
    size_t below = 0;
    for (size_t i = 0; i < whole.count; i++) {
        leaf one = whole.leaves[i];
        whole.leaves[i] = whole.leaves[below];
        whole.leaves[below] = one;
        below += bin_of(&by, &one) < cut;
    }
    *lower = (range){whole.leaves, below, halves[0].box};
    *upper = (range){whole.leaves + below, whole.count - below, halves[1].box};
}

/* The part to split next, or -1 if each fits a node of its own. */
static int largest_part(const range *parts, int count, bool by_count)
{
    int largest = -1;
    double most = -1;
    for (int i = 0; i < count; i++) {
        double measure = by_count ? (double)parts[i].count : area_of(parts[i].box);
        if (parts[i].count > CZ_BVH_WIDTH && measure > most) {
            most = measure;
            largest = i;
        }
    }
    return largest;
}

/* Returns the number of parts. Lanes that are left over go to the items of parts that fit them. */
static int divide(range whole, bool by_count, range parts[CZ_BVH_WIDTH])
{
    int count = 1;
    parts[0] = whole;
    for (int next; count < CZ_BVH_WIDTH && (next = largest_part(parts, count, by_count)) >= 0; count++) {
        split(parts[next], by_count, &parts[next], &parts[count]);
    }
    for (int i = 0; i < count; i++) {
        if (parts[i].count > 1 && parts[i].count - 1 <= (size_t)(CZ_BVH_WIDTH - count)) {
            for (size_t k = 1; k < parts[i].count; k++) {
                parts[count++] = range_of(parts[i].leaves + k, 1);
            }
            parts[i] = range_of(parts[i].leaves, 1);
        }
    }
    return count;
}

static bool build_node(cz_bvh *tree, range whole, int depth)
{
    size_t at = tree->nodes.count;
    if (!add_node(tree)) {
        return false;
    }
    tree->nodes.items[at].built_size = size_of(whole.box);
    range parts[CZ_BVH_WIDTH];
    int count = divide(whole, depth >= HEURISTIC_DEPTH, parts);
    for (int lane = 0; lane < count; lane++) {
        if (parts[lane].count == 1) {
            seat(tree, at * CZ_BVH_WIDTH + (size_t)lane, parts[lane].leaves->item, parts[lane].box);
            continue;
        }
        cz_bvh_node *node = &tree->nodes.items[at];
        set_lane(node, lane, parts[lane].box);
        size_t child = tree->nodes.count;
        node->children[lane] = (uint32_t)child;
        node->used |= 1U << lane;
        if (!build_node(tree, parts[lane], depth + 1)) {
            return false;
        }
        add_tags(&tree->nodes.items[at], tree->nodes.items[child].tags);
    }
    return true;
}

/* Lists the items, with those that have no bounds at the end. Returns how many have bounds. */
static size_t list_leaves(const cz_bvh *tree, leaf *leaves)
{
    size_t bounded = 0;
    size_t unbounded = tree->item_count;
    for (size_t at = 0; at < tree->nodes.count; at++) {
        const cz_bvh_node *node = &tree->nodes.items[at];
        for (unsigned left = node->used; left; left &= left - 1) {
            int lane = __builtin_ctz(left);
            if (node->children[lane] & CZ_BVH_ITEM) {
                bounds box = lane_bounds(node, lane);
                leaves[size_of(box) < CZ_DOP_UNBOUNDED ? bounded++ : --unbounded] =
                    (leaf){{{box.low[0], box.low[1], box.low[2]}, {box.high[0], box.high[1], box.high[2]}},
                           node->children[lane] & ~CZ_BVH_ITEM};
            }
        }
    }
    return bounded;
}

bool cz_bvh_build(cz_bvh *tree)
{
    cz_bvh made = {.tags = tree->tags, .item_count = tree->item_count};
    leaf *leaves = cz_allocate(tree->item_count, sizeof *leaves);
    bool ok = leaves && cz_array_reserve(&made.places, tree->places.count);
    if (ok) {
        made.places.count = tree->places.count;
        for (size_t i = 0; i < made.places.count; i++) {
            made.places.items[i] = CZ_NONE;
        }
        size_t bounded = list_leaves(tree, leaves);
        ok = bounded == 0 || build_node(&made, range_of(leaves, bounded), 1);
        made.linked = made.nodes.count;
        for (size_t i = bounded; ok && i < made.item_count; i++) {
            ok = add_loose(&made, leaves[i].item, bounds_of(&leaves[i].box));
        }
        made.built = made.nodes.count;
    }
    cz_free(leaves);
    cz_bvh *unwanted = ok ? tree : &made;
    cz_array_free(&unwanted->nodes);
    cz_array_free(&unwanted->places);
    if (ok) {
        *tree = made;
    }
    return ok;
}

void cz_bvh_free(cz_bvh *tree)
{
    cz_array_free(&tree->nodes);
    cz_array_free(&tree->places);
    cz_array_free(&tree->tags);
    *tree = (cz_bvh){0};
}

void cz_bvh_sweep(const cz_bvh *tree, const cz_box *box, cz_vec3 direction, cz_bvh_walk *walk)
{
    static cz_bvh_sweep_routine *const builds[2] = CZ_BOTH_BUILDS(cz_bvh_sweep);
    builds[cz_simd_enabled()](tree, box, &direction, walk);
}

void cz_bvh_near(const cz_bvh *tree, const cz_box *box, cz_bvh_walk *walk)
{
    static cz_bvh_near_routine *const builds[2] = CZ_BOTH_BUILDS(cz_bvh_near);
    builds[cz_simd_enabled()](tree, box, walk);
}
