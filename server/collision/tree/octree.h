/* An octree of one depth over triangles that never move in their frame, as Raghupathi (2006) has for a
 * cable's obstacles. It never changes, so threads may share it. */
#ifndef CZ_COLLISION_TREE_OCTREE_H
#define CZ_COLLISION_TREE_OCTREE_H

#include "server/base/array.h"
#include "server/base/vec3.h"

enum {
    CZ_OCTREE_MOST_DEPTH = 8
};

typedef struct cz_extent {
    cz_vec3 low, high;
} cz_extent;

static inline cz_extent cz_extent_join(cz_extent a, cz_extent b)
{
    return (cz_extent){{CZ_MIN(a.low.x, b.low.x), CZ_MIN(a.low.y, b.low.y), CZ_MIN(a.low.z, b.low.z)},
                       {CZ_MAX(a.high.x, b.high.x), CZ_MAX(a.high.y, b.high.y), CZ_MAX(a.high.z, b.high.z)}};
}

static inline cz_extent cz_extent_around(const cz_vec3 *points, size_t count)
{
    cz_extent extent = {points[0], points[0]};
    for (size_t i = 1; i < count; i++) {
        extent = cz_extent_join(extent, (cz_extent){points[i], points[i]});
    }
    return extent;
}

static inline cz_extent cz_extent_grow(cz_extent extent, double by)
{
    return (cz_extent){cz_sub(extent.low, (cz_vec3){by, by, by}), cz_add(extent.high, (cz_vec3){by, by, by})};
}

static inline bool cz_extents_meet(const cz_extent *a, const cz_extent *b)
{
    return (a->low.x <= b->high.x) & (b->low.x <= a->high.x) & (a->low.y <= b->high.y) &
           (b->low.y <= a->high.y) & (a->low.z <= b->high.z) & (b->low.z <= a->high.z);
}

typedef struct cz_octant {
    uint32_t children;     /* the first of eight, or 0 in a leaf */
    uint32_t first, count; /* a leaf's places in `listed` */
} cz_octant;

typedef struct cz_listing {
    uint32_t triangle;
    uint32_t inherited; /* a bit for each axis on which it starts below the leaf */
} cz_listing;

typedef struct cz_octree {
    const cz_vec3 *vertices;
    const uint32_t *corners; /* 3 for each triangle */
    cz_extent all;
    CZ_ARRAY(cz_extent) extents; /* of the triangles */
    CZ_ARRAY(cz_octant) octants;
    CZ_ARRAY(cz_listing) listed;
} cz_octree;

/* A depth at which a leaf has a few of a surface's triangles. */
int cz_octree_depth_for(size_t triangle_count);

/* Fills a zeroed one from at least one triangle. The arrays must outlast it. False when memory has run out;
 * free it in either case. */
bool cz_octree_build(cz_octree *tree, const cz_vec3 *vertices, const uint32_t *corners, size_t triangle_count,
                     int depth);

/* Appends, once each, the triangles whose extents meet this one. False when memory has run out. */
bool cz_octree_find(const cz_octree *tree, const cz_extent *extent, cz_indices *triangles);

void cz_octree_free(cz_octree *tree);

#endif
