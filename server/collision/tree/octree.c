#include "server/collision/tree/octree.h"

enum {
    LEAF_TRIANGLES = 8,
    /* Where triangles are large beside an octant, splitting it only lists them again, so it stays a leaf. */
    MOST_COPIES = 4
};

int cz_octree_depth_for(size_t triangle_count)
{
    int depth = 0;
    for (size_t left = triangle_count; left > LEAF_TRIANGLES && depth < CZ_OCTREE_MOST_DEPTH; left /= 4) {
        depth++;
    }
    return depth;
}

static cz_vec3 middle_of(const cz_extent *cell)
{
    return cz_scale(cz_add(cell->low, cell->high), 0.5);
}

/* A bit for each axis on which the point is in the upper half. */
static unsigned side_of(cz_vec3 point, cz_vec3 middle)
{
    return (point.x >= middle.x) | (point.y >= middle.y) << 1 | (point.z >= middle.z) << 2;
}

static bool reaches(const cz_extent *extent, cz_vec3 middle, unsigned child)
{
    return !(side_of(extent->low, middle) & ~child) && !(child & ~side_of(extent->high, middle));
}

static cz_extent child_cell(const cz_extent *cell, cz_vec3 middle, unsigned child)
{
    cz_extent part = *cell;
    *(child & 1 ? &part.low.x : &part.high.x) = middle.x;
    *(child & 2 ? &part.low.y : &part.high.y) = middle.y;
    *(child & 4 ? &part.low.z : &part.high.z) = middle.z;
    return part;
}

static bool is_worth_splitting(const cz_octree *tree, const cz_indices *triangles, cz_vec3 middle)
{
    size_t copies = 0;
    for (size_t i = 0; i < triangles->count; i++) {
        const cz_extent *extent = &tree->extents.items[triangles->items[i]];
        copies +=
            (size_t)1 << __builtin_popcount(side_of(extent->low, middle) ^ side_of(extent->high, middle));
    }
    return copies < MOST_COPIES * triangles->count;
}

static bool fill(cz_octree *tree, size_t octant, const cz_extent *cell, const cz_indices *triangles,
                 int depth)
{
    cz_vec3 middle = middle_of(cell);
    bool filled = true;
    if (depth == 0 || !is_worth_splitting(tree, triangles, middle)) {
        tree->octants.items[octant] =
            (cz_octant){0, (uint32_t)tree->listed.count, (uint32_t)triangles->count};
        for (size_t i = 0; filled && i < triangles->count; i++) {
            unsigned inherited = ~side_of(tree->extents.items[triangles->items[i]].low, cell->low) & 7;
            filled = cz_array_push(&tree->listed, (cz_listing){triangles->items[i], inherited});
        }
        return filled;
    }
    size_t children = tree->octants.count;
    if (!cz_array_reserve(&tree->octants, children + 8)) {
        return false;
    }
    tree->octants.count += 8;
    tree->octants.items[octant] = (cz_octant){.children = (uint32_t)children};
    cz_indices inside = {0};
    for (unsigned child = 0; filled && child < 8; child++) {
        inside.count = 0;
        for (size_t i = 0; filled && i < triangles->count; i++) {
            filled = !reaches(&tree->extents.items[triangles->items[i]], middle, child) ||
                     cz_array_push(&inside, triangles->items[i]);
        }
        cz_extent part = child_cell(cell, middle, child);
        filled = filled && fill(tree, children + child, &part, &inside, depth - 1);
    }
    cz_array_free(&inside);
    return filled;
}

bool cz_octree_build(cz_octree *tree, const cz_vec3 *vertices, const uint32_t *corners, size_t triangle_count,
                     int depth)
{
    cz_indices all = {0};
    tree->vertices = vertices;
    tree->corners = corners;
    tree->all = (cz_extent){vertices[corners[0]], vertices[corners[0]]};
    bool built = cz_array_push(&tree->octants, (cz_octant){0});
    for (uint32_t i = 0; built && i < triangle_count; i++) {
        const uint32_t *own = corners + 3 * (size_t)i;
        cz_extent extent = {vertices[own[0]], vertices[own[0]]};
        for (size_t k = 1; k < 3; k++) {
            extent = cz_extent_join(extent, (cz_extent){vertices[own[k]], vertices[own[k]]});
        }
        tree->all = cz_extent_join(tree->all, extent);
        built = cz_array_push(&tree->extents, extent) && cz_array_push(&all, i);
    }
    /* Cubes, or a flat mesh would be split as often across its thickness as along it. */
    cz_vec3 size = cz_sub(tree->all.high, tree->all.low);
    double side = CZ_MAX(CZ_MAX(size.x, size.y), size.z);
    tree->all.high =
        cz_extent_join(tree->all, cz_extent_grow((cz_extent){tree->all.low, tree->all.low}, side)).high;
    built = built && fill(tree, 0, &tree->all, &all, depth);
    cz_array_free(&all);
    return built;
}

typedef struct search {
    const cz_octree *tree;
    const cz_extent *extent;
    cz_indices *found;
} search;

/* A triangle is in several leaves, and is taken from the one with the low corner of its overlap with the
 * extent. `inherited` has a bit for each axis on which the extent starts below the leaf, so that the triangle
 * must start in it. */
static bool visit_leaf(const search *wanted, const cz_octant *leaf, unsigned inherited)
{
    cz_indices *found = wanted->found;
    if (!cz_array_reserve(found, found->count + leaf->count)) {
        return false;
    }
    const cz_listing *listing = wanted->tree->listed.items + leaf->first;
    for (const cz_listing *end = listing + leaf->count; listing < end; listing++) {
        if (!(listing->inherited & inherited)) {
            found->items[found->count] = listing->triangle;
            found->count += cz_extents_meet(&wanted->tree->extents.items[listing->triangle], wanted->extent);
        }
    }
    return true;
}

static bool visit(const search *wanted, const cz_octant *octant, const cz_extent *cell, unsigned inherited)
{
    if (!octant->children) {
        return visit_leaf(wanted, octant, inherited);
    }
    cz_vec3 middle = middle_of(cell);
    unsigned low = side_of(wanted->extent->low, middle);
    unsigned spanned = low ^ side_of(wanted->extent->high, middle);
    for (unsigned upper = spanned;; upper = (upper - 1) & spanned) {
        const cz_octant *child = &wanted->tree->octants.items[octant->children + (low | upper)];
        if (child->children | child->count) {
            cz_extent part = child_cell(cell, middle, low | upper);
            if (!visit(wanted, child, &part, (inherited & ~low) | upper)) {
                return false;
            }
        }
        if (!upper) {
            return true;
        }
    }
}

bool cz_octree_find(const cz_octree *tree, const cz_extent *extent, cz_indices *triangles)
{
    return !cz_extents_meet(&tree->all, extent) ||
           visit(&(search){tree, extent, triangles}, tree->octants.items, &tree->all, 0);
}

void cz_octree_free(cz_octree *tree)
{
    cz_array_free(&tree->extents);
    cz_array_free(&tree->octants);
    cz_array_free(&tree->listed);
}
