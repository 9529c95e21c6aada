#include "server/worker/wide.h"

bool cz_wide_place(cz_wide *wide, const cz_body_table *bodies, uint32_t slot)
{
    return cz_array_push(&wide->fresh,
                         (cz_box_node){cz_box_of_dop(&bodies->proxies.items[slot].bounds), slot, 0});
}

static bool is_current(const cz_body *body, const cz_wide_tree *tree)
{
    return body->wide && body->wide_tree == tree->number;
}

static bool push_fresh_tree(cz_wide *wide, cz_body_table *bodies)
{
    if (!cz_array_push(&wide->trees, (cz_wide_tree){.number = ++wide->last_number})) {
        return false;
    }
    for (size_t i = 0; i < wide->fresh.count; i++) {
        bodies->records.items[wide->fresh.items[i].item].wide_tree = wide->last_number;
    }
    return cz_box_tree_build(&wide->trees.items[wide->trees.count - 1].boxes, wide->fresh.items,
                             wide->fresh.count);
}

/* Makes one tree of the newest and of those under it that are not much larger. */
static bool merge_trees(cz_wide *wide, cz_body_table *bodies)
{
    size_t touched = wide->fresh.count;
    size_t first = wide->trees.count - 1;
    for (; first > 0 && wide->trees.items[first - 1].boxes.count <= 4 * wide->fresh.count; first--) {
        const cz_wide_tree *older = &wide->trees.items[first - 1];
        for (size_t i = 0; i < older->boxes.count; i++) {
            cz_box_node node = older->boxes.items[i];
            if (node.item != CZ_NONE && is_current(&bodies->records.items[node.item], older) &&
                !cz_array_push(&wide->fresh, node)) {
                return false;
            }
        }
    }
    cz_wide_tree newest = wide->trees.items[--wide->trees.count];
    while (wide->trees.count > first) {
        cz_array_free(&wide->trees.items[wide->trees.count - 1].boxes);
        wide->trees.count--;
    }
    if (wide->fresh.count == touched) {
        return cz_array_push(&wide->trees, newest);
    }
    cz_array_free(&newest.boxes);
    return push_fresh_tree(wide, bodies);
}

static bool search(cz_wide *wide, const cz_wide_tree *tree, const cz_body_table *bodies, uint32_t slot,
                   cz_quota *quota, cz_overlaps *overlaps)
{
    const cz_body *body = &bodies->records.items[slot];
    const cz_dop *bounds = &bodies->proxies.items[slot].bounds;
    cz_box box = cz_box_of_dop(bounds);
    wide->found.count = 0;
    if (!cz_box_tree_find(&tree->boxes, &box, &wide->found)) {
        return false;
    }
    for (size_t i = 0; i < wide->found.count; i++) {
        uint32_t found = wide->found.items[i];
        const cz_body *other = &bodies->records.items[found];
        /* Two moving wide bodies each find the other; the one with the lower id reports it. */
        bool theirs = body->wide && other->motion != CZ_MOTION_STATIC && other->id <= body->id;
        cz_overlap overlap = {{slot, found}};
        if (is_current(other, tree) && !theirs &&
            cz_quota_take(quota, overlap, cz_dop_overlap(bounds, &bodies->proxies.items[found].bounds)) &&
            !cz_array_push(overlaps, overlap)) {
            return false;
        }
    }
    return true;
}

static bool searches(const cz_body *body, uint32_t rank)
{
    return (body->holder == rank || rank == CZ_NONE) && cz_body_can_pair(body) &&
           body->motion != CZ_MOTION_STATIC;
}

bool cz_wide_sweep(cz_wide *wide, cz_body_table *bodies, uint32_t rank, cz_quota *quota,
                   cz_overlaps *overlaps)
{
    if (wide->fresh.count) {
        if (!push_fresh_tree(wide, bodies)) {
            return false;
        }
        for (uint32_t slot = 0; slot < bodies->records.count && !cz_quota_is_spent(quota, overlaps); slot++) {
            if (!cz_bits_has(&bodies->touched, slot) && searches(&bodies->records.items[slot], rank) &&
                !search(wide, &wide->trees.items[wide->trees.count - 1], bodies, slot, quota, overlaps)) {
                return false;
            }
        }
        if (!merge_trees(wide, bodies)) {
            return false;
        }
        wide->fresh.count = 0;
    }
    for (size_t i = 0; i < wide->trees.count; i++) {
        CZ_EACH_BIT (slot, &bodies->touched) {
            if (!cz_quota_is_spent(quota, overlaps) && searches(&bodies->records.items[slot], rank) &&
                !search(wide, &wide->trees.items[i], bodies, slot, quota, overlaps)) {
                return false;
            }
        }
    }
    return true;
}

bool cz_wide_find_static(cz_wide *wide, const cz_body_table *bodies, cz_vec3 from, cz_vec3 to)
{
    double ends[2][3] = {{from.x, from.y, from.z}, {to.x, to.y, to.z}};
    cz_box box;
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] = nextafterf((float)fmin(ends[0][axis], ends[1][axis]), -INFINITY);
        box.high[axis] = nextafterf((float)fmax(ends[0][axis], ends[1][axis]), INFINITY);
    }
    size_t kept = wide->found.count = 0;
    for (const cz_wide_tree *tree = wide->trees.items; tree && tree < wide->trees.items + wide->trees.count;
         tree++) {
        if (!cz_box_tree_find(&tree->boxes, &box, &wide->found)) {
            return false;
        }
        for (size_t i = kept; i < wide->found.count; i++) {
            const cz_body *body = &bodies->records.items[wide->found.items[i]];
            wide->found.items[kept] = wide->found.items[i];
            kept += is_current(body, tree) && body->motion == CZ_MOTION_STATIC && cz_body_can_pair(body);
        }
        wide->found.count = kept;
    }
    return true;
}

void cz_wide_free(cz_wide *wide)
{
    for (size_t i = 0; i < wide->trees.count; i++) {
        cz_array_free(&wide->trees.items[i].boxes);
    }
    cz_array_free(&wide->trees);
    cz_array_free(&wide->fresh);
    cz_array_free(&wide->found);
}
