/* A deformed mesh's aligned boxes against a rigid mesh's oriented ones: the mixed trees of Meseure, Hilde and
 * Chaillou. The larger box is always opened. With a grid, only the rigid tree is. */
#include "server/collision/mesh/link.h"
#include "server/collision/mesh/survey.h"
#include "server/collision/tree/refitted.h"

typedef struct mixing {
    cz_bvh_walk lookup; /* of the triangle in hand, in a grid */
    uint32_t triangle;
    const cz_soft *soft;
    const cz_mesh *mesh;
    cz_pair_walk *walk;
    const cz_mat3 *rotation;
    cz_vec3 shift;
    cz_carrier inwards, outwards; /* between the two meshes' frames, each about its centre */
    float room;                   /* the rigid mesh's radius, and the rounding of a test of boxes */
    struct {
        uint32_t child; /* of the deformed tree. The root, 0, stands for none */
        cz_obb box;
    } link; /* the last that was met, in the rigid mesh's frame */
} mixing;

/* One side of a rigid tree, with its box in the deformed mesh's frame. */
typedef struct rigid_side {
    cz_span span;
    uint32_t child; /* a node, or with `is_triangle` an index */
    bool is_triangle;
} rigid_side;

CZ_INLINE cz_quad carried(const cz_quad *columns, const float *xyz)
{
    return columns[0] * xyz[0] + columns[1] * xyz[1] + columns[2] * xyz[2];
}

CZ_INLINE rigid_side node_side(const mixing *mix, const cz_obb *box, uint32_t node)
{
    cz_quad middle = carried(mix->inwards.columns, box->centre) + mix->inwards.shift;
    cz_quad half = cz_quad_all(mix->room);
    for (int i = 0; i < 3; i++) {
        cz_quad axis = carried(mix->inwards.columns, box->axes[i]);
        half += cz_quad_max(axis, -axis) * box->half[i];
    }
    return (rigid_side){{middle - half, middle + half}, node, false};
}

CZ_INLINE cz_obb oriented(const mixing *mix, cz_span span)
{
    const cz_quad *columns = mix->outwards.columns;
    cz_quad middle = (span.high + span.low) * 0.5F;
    cz_quad half = (span.high - span.low) * 0.5F;
    middle = columns[0] * middle[0] + columns[1] * middle[1] + columns[2] * middle[2] + mix->outwards.shift;
    return (cz_obb){{middle[0], middle[1], middle[2]},
                    {{columns[0][0], columns[0][1], columns[0][2]},
                     {columns[1][0], columns[1][1], columns[1][2]},
                     {columns[2][0], columns[2][1], columns[2][2]}},
                    {half[0], half[1], half[2]}};
}

/* A cable's link fills little of its aligned box, and so gets a bare one along itself. False for any other
 * child. */
CZ_INLINE bool take_link(mixing *mix, uint32_t ours)
{
    if (!(ours & CZ_BVH_ITEM) || ours == mix->link.child) {
        return ours & CZ_BVH_ITEM;
    }
    const cz_triangle *triangle = &mix->soft->rest->triangles[ours & ~CZ_BVH_ITEM];
    if (!cz_is_link(triangle)) {
        return false;
    }
    cz_vec3 ends[2];
    for (int k = 0; k < 2; k++) {
        ends[k] = cz_unrotate(mix->rotation, cz_sub(mix->soft->vertices[triangle->corners[k]], mix->shift));
    }
    cz_vec3 half = cz_scale(cz_sub(ends[1], ends[0]), 0.5);
    cz_vec3 middle = cz_sub(cz_add(ends[0], half), mix->mesh->centre);
    cz_vec3 axes[3] = {cz_dot(half, half) > CZ_NO_LENGTH ? cz_unit(half) : (cz_vec3){1, 0, 0}};
    axes[1] = cz_perpendicular(axes[0]);
    axes[2] = cz_cross(axes[0], axes[1]);
    mix->link.child = ours;
    mix->link.box = (cz_obb){.centre = {(float)middle.x, (float)middle.y, (float)middle.z},
                             .half = {(float)cz_length(half)}};
    for (int k = 0; k < 3; k++) {
        mix->link.box.axes[k][0] = (float)axes[k].x;
        mix->link.box.axes[k][1] = (float)axes[k].y;
        mix->link.box.axes[k][2] = (float)axes[k].z;
    }
    return true;
}

static void visit_found(cz_bvh_walk *lookup, uint32_t ours)
{
    const mixing *mix = (const mixing *)lookup;
    mix->walk->visit(mix->walk, ours, mix->triangle);
    lookup->limit = mix->walk->limit;
}

CZ_INLINE void fetch_child(const cz_mesh *mesh, uint32_t child)
{
    if (mesh->nodes && child & CZ_LEAF) {
        __builtin_prefetch(&mesh->order[(child & ~CZ_LEAF) >> 1]);
    }
    for (size_t at = 0; mesh->nodes && !(child & CZ_LEAF) && at < sizeof *mesh->nodes; at += 64) {
        __builtin_prefetch((const char *)&mesh->nodes[child] + at);
    }
}

static void walk_pair(mixing *mix, uint32_t ours, const rigid_side *theirs);

/* NOLINTBEGIN(misc-no-recursion): the trees' depths are bounded */

static void open_leaf(mixing *mix, uint32_t ours, uint32_t leaf)
{
    cz_tri tris[CZ_LEAF_TRIANGLES];
    uint32_t indices[CZ_LEAF_TRIANGLES];
    for (int i = cz_mesh_leaf(mix->mesh, leaf, tris, indices); i-- > 0;) {
        if (take_link(mix, ours)) {
            mix->walk->visit(mix->walk, ours & ~CZ_BVH_ITEM, indices[i]);
            continue;
        }
        cz_tri tri = cz_tri_moved(&tris[i], mix->rotation, mix->shift);
        cz_span span =
            cz_soft_span(mix->soft, cz_tri_low_corner(&tri), cz_tri_high_corner(&tri), mix->mesh->radius);
        if (!mix->soft->finder.has_tree) {
            mix->triangle = indices[i];
            mix->lookup.limit = mix->walk->limit;
            cz_finder_near(&mix->soft->finder, span, &mix->lookup);
        } else if (cz_span_gap_squared(cz_refitted_span(&mix->soft->finder, ours), span) <=
                   cz_gap_squared_limit(mix->walk->limit)) {
            walk_pair(mix, ours, &(rigid_side){span, indices[i], true});
        }
    }
}

static void open_theirs(mixing *mix, uint32_t ours, cz_span span, uint32_t node)
{
    cz_pair_walk *walk = mix->walk;
    cz_boxes spare;
    const cz_boxes *boxes = cz_mesh_open(mix->mesh, node, &spare);
    bool link = take_link(mix, ours);
    cz_obb box = link ? mix->link.box : oriented(mix, span);
    float room = mix->room + (link ? (float)mix->soft->rest->radius : 0);
    float reach = (float)(walk->limit * (1 + CZ_BOX_ROUNDING)) + room;
    bool measured = link || walk->nearest_first;
    cz_floats gaps = measured ? cz_boxes_distance(boxes, &box) : cz_floats_all(0);
    unsigned lanes = measured ? cz_boxes_present(boxes) & ~cz_floats_above(gaps, cz_floats_all(reach))
                              : cz_boxes_meet(boxes, &box, reach);
    walk->steps += CZ_BOXES_EFFORT;
    for (unsigned coming = walk->nearest_first ? 0 : lanes; coming; coming &= coming - 1) {
        fetch_child(mix->mesh, boxes->children[__builtin_ctz(coming)]);
    }
    while (lanes) {
        int lane = walk->nearest_first ? cz_least_lane(&gaps, lanes) : __builtin_ctz(lanes);
        lanes &= ~(1U << lane);
        if (gaps[lane] > walk->limit + room) {
            continue;
        }
        uint32_t child = boxes->children[lane];
        if (child & CZ_LEAF) {
            open_leaf(mix, ours, child);
        } else {
            cz_obb inner = cz_boxes_get(boxes, lane);
            rigid_side side = node_side(mix, &inner, child);
            walk_pair(mix, ours, &side);
        }
    }
}

static void open_ours(mixing *mix, uint32_t ours, const rigid_side *theirs)
{
    cz_pair_walk *walk = mix->walk;
    const cz_bvh_node *node = &mix->soft->finder.tree.nodes.items[ours];
    cz_floats gaps;
    unsigned lanes = cz_refitted_gaps(node, theirs->span, cz_gap_squared_limit(walk->limit), (float *)&gaps);
    walk->steps++;
    while (lanes) {
        int lane = walk->nearest_first ? cz_least_lane(&gaps, lanes) : __builtin_ctz(lanes);
        lanes &= ~(1U << lane);
        if (gaps[lane] <= cz_gap_squared_limit(walk->limit)) {
            walk_pair(mix, node->children[lane], theirs);
        }
    }
}

static void walk_pair(mixing *mix, uint32_t ours, const rigid_side *theirs)
{
    const cz_finder *finder = &mix->soft->finder;
    if (!finder->has_tree) {
        open_theirs(mix, ours, finder->all, theirs->child);
    } else if (theirs->is_triangle && ours & CZ_BVH_ITEM) {
        mix->walk->visit(mix->walk, ours & ~CZ_BVH_ITEM, theirs->child);
    } else if (!theirs->is_triangle &&
               (ours & CZ_BVH_ITEM ||
                cz_span_size(theirs->span) > cz_span_size(cz_refitted_span(finder, ours)))) {
        open_theirs(mix, ours, cz_refitted_span(finder, ours), theirs->child);
    } else {
        open_ours(mix, ours, theirs);
    }
}

/* NOLINTEND(misc-no-recursion) */

void CZ_VARIANT(cz_mixed_pairs)(const cz_soft *soft, const cz_mesh *mesh, const cz_mat3 *rotation,
                                const cz_vec3 *shift, cz_pair_walk *walk)
{
    cz_vec3 between = cz_sub(cz_add(cz_rotate(rotation, mesh->centre), *shift), soft->centre);
    cz_mat3 back = cz_mat3_transposed(rotation);
    double lengths = cz_length(between) + mesh->diameter + 2 * (soft->swept_extent + soft->rest->radius);
    cz_span origin = {cz_quad_all(0), cz_quad_all(0)}; /* the room has all the rounding */
    mixing mix = {.lookup = {.visit = visit_found},
                  .soft = soft,
                  .mesh = mesh,
                  .walk = walk,
                  .rotation = rotation,
                  .shift = *shift,
                  .inwards = cz_carrier_make(rotation, between, origin),
                  .outwards = cz_carrier_make(&back, cz_neg(cz_rotate(&back, between)), origin),
                  .room = (float)(mesh->radius + 2 * CZ_BOX_ROUNDING * lengths)};
    rigid_side root = node_side(&mix, &mesh->box, mesh->root);
    if (cz_span_gap_squared(soft->finder.all, root.span) <= cz_gap_squared_limit(walk->limit)) {
        walk_pair(&mix, 0, &root);
    }
    walk->steps += mix.lookup.steps;
}
