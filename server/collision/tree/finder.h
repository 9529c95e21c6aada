/* Finds the triangles of a deforming mesh, its *items*, by their boxes. The two accelerators are those of
 * Meseure, Hilde and Chaillou: a tree of aligned boxes that is refitted, and a grid of voxels. Each walk
 * visits an item or a pair at most once, in no set order, and may visit more than it must. */
#ifndef CZ_COLLISION_TREE_FINDER_H
#define CZ_COLLISION_TREE_FINDER_H

#include <collizone/types.h>
#include <float.h>

#include "server/collision/tree/bvh.h"
#include "server/collision/tree/span.h"

typedef struct cz_voxel_entry {
    uint32_t cell, item;
} cz_voxel_entry;

typedef struct cz_voxels {
    float side;        /* of a cell */
    cz_indices starts; /* of each bucket of the hash table, and the end of the last */
    CZ_ARRAY(cz_voxel_entry) entries;
    int bucket_bits;
    bool crowded; /* an item shares its cells with too many others, and the table has not been filled */
} cz_voxels;

/* What the items' boxes are made from. */
typedef struct cz_finder_source {
    const uint32_t *corners;         /* 3 indices of points for each */
    const cz_quad *points, *earlier; /* the second is NULL, or has points that the boxes cover too */
    float room;                      /* by which they grow */
} cz_finder_source;

static inline cz_span cz_span_of_corners(const cz_quad *points, const uint32_t *corners)
{
    cz_quad a = points[corners[0]];
    cz_quad b = points[corners[1]];
    cz_quad c = points[corners[2]];
    return (cz_span){cz_quad_min(cz_quad_min(a, b), c), cz_quad_max(cz_quad_max(a, b), c)};
}

static inline cz_span cz_source_span(const cz_finder_source *source, const uint32_t *corners)
{
    cz_span span = cz_span_of_corners(source->points, corners);
    span = source->earlier ? cz_span_join(span, cz_span_of_corners(source->earlier, corners)) : span;
    return (cz_span){span.low - source->room, span.high + source->room};
}

static inline cz_span cz_item_span(const cz_finder_source *source, uint32_t item)
{
    return cz_source_span(source, source->corners + 3 * (size_t)item);
}

typedef struct cz_finder {
    cz_accelerator accelerator;
    bool has_tree; /* by choice, or because these items would crowd a grid */
    uint32_t count;
    cz_finder_source source;
    CZ_ARRAY(cz_span) spans; /* of the tree's nodes, or of the grid's items */
    cz_span all;
    cz_bvh tree;
    cz_indices
        plan; /* 3 for each lane that a refit fills, in its order: corners, or CZ_BVH_ITEM and a node */
    double built_looseness;
    cz_voxels voxels;
    uint64_t boxes, builds; /* totals: boxes made or entries listed, and builds of the tree */
} cz_finder;

/* A finder starts zeroed but for its accelerator and a count of at least one. The source's arrays must last
 * as they are until the next update. False when memory has run out, and nothing may then be found until it
 * has succeeded. */
bool cz_finder_update(cz_finder *finder, cz_finder_source source);

void cz_finder_free(cz_finder *finder);

/* As cz_bvh_near and cz_bvh_sweep. The first one's limit is at least zero, or ends the walk. */
void cz_finder_near(const cz_finder *finder, cz_span span, cz_bvh_walk *walk);
void cz_finder_sweep(const cz_finder *finder, cz_span span, cz_vec3 direction, cz_bvh_walk *walk);

static inline cz_mat3 cz_mat3_transposed(const cz_mat3 *rotation)
{
    return (cz_mat3){{cz_rotate(rotation, (cz_vec3){1, 0, 0}), cz_rotate(rotation, (cz_vec3){0, 1, 0}),
                      cz_rotate(rotation, (cz_vec3){0, 0, 1})}};
}

/* Carries boxes into another frame, where they are made aligned again. */
typedef struct cz_carrier {
    cz_quad columns[3], sizes[3]; /* of the rotation, and without their signs */
    cz_quad shift, rounding;
} cz_carrier;

/* For x -> rotation x + shift, and boxes within `all`. */
cz_carrier cz_carrier_make(const cz_mat3 *rotation, cz_vec3 shift, cz_span all);

static inline cz_span cz_span_carry(const cz_carrier *by, cz_span span)
{
    cz_quad middle = (span.high + span.low) * 0.5F;
    cz_quad half = (span.high - span.low) * 0.5F;
    middle =
        (by->columns[0] * middle[0] + by->shift) + (by->columns[1] * middle[1] + by->columns[2] * middle[2]);
    half = (by->sizes[0] * half[0] + by->rounding) + (by->sizes[1] * half[1] + by->sizes[2] * half[2]);
    return (cz_span){middle - half, middle + half};
}

typedef struct cz_pair_walk {
    void (*visit)(struct cz_pair_walk *walk, uint32_t a, uint32_t b);
    double limit;       /* at least zero. A visit may lower it; minus infinity ends the walk */
    bool nearest_first; /* worth its cost where the limit will fall */
    uint64_t steps;
} cz_pair_walk;

/* What the square of a gap in floats may come to, if the gap is within the limit. Negative once the walk
 * ends. */
static inline float cz_gap_squared_limit(double limit)
{
    double roomy = limit * limit * (1 + 8 * FLT_EPSILON) + FLT_MIN;
    return limit < 0 ? -1 : roomy < FLT_MAX ? (float)roomy : FLT_MAX;
}

/* The pairs of an item of each, where a point x of b's frame is at rotation x + shift in a's. */
void cz_finder_pairs(const cz_finder *a, const cz_finder *b, const cz_mat3 *rotation, cz_vec3 shift,
                     cz_pair_walk *walk);

/* The pairs of two different items, either way round. */
void cz_finder_own_pairs(const cz_finder *finder, cz_pair_walk *walk);

#endif
