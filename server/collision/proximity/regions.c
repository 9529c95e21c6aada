#include "server/collision/proximity/regions.h"

#include <stdlib.h>

#include "server/base/sort.h"

static bool is_within(const cz_branch *branch, float radius)
{
    return cz_branch_size(branch) < radius * radius;
}

/* NOLINTNEXTLINE(misc-no-recursion): a tree's depth is bounded */
static bool cut_under(cz_regions *regions, uint32_t node)
{
    bool cut = true;
    for (unsigned lanes = cz_boxes_present(&regions->atlas->mesh->nodes[node]); cut && lanes;
         lanes &= lanes - 1) {
        cz_branch branch = cz_atlas_branch(regions->atlas, node, __builtin_ctz(lanes));
        cut = is_within(&branch, regions->radius) ? cz_array_push(&regions->branches, branch)
                                                  : cut_under(regions, branch.child);
    }
    return cut;
}

static int compare_branches(const void *a, const void *b)
{
    return cz_compare_indices(&((const cz_branch *)a)->first, &((const cz_branch *)b)->first);
}

bool cz_regions_cut(cz_regions *regions, const cz_atlas *atlas, double radius)
{
    regions->atlas = atlas;
    regions->radius = (float)radius;
    if (!cut_under(regions, atlas->mesh->root) ||
        !cz_array_reserve(&regions->firsts, regions->branches.count)) {
        return false;
    }
    qsort(regions->branches.items, regions->branches.count, sizeof(cz_branch), compare_branches);
    for (size_t i = 0; i < regions->branches.count; i++) {
        regions->firsts.items[regions->firsts.count++] = regions->branches.items[i].first;
    }
    return true;
}

void cz_regions_free(cz_regions *regions)
{
    cz_array_free(&regions->branches);
    cz_array_free(&regions->firsts);
}

typedef struct gathering {
    const cz_atlas *atlas;
    cz_floats3 point;
    float radius, reach;
    cz_branches *found;
} gathering;

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool gather_under(const gathering *near, uint32_t node)
{
    const cz_boxes *boxes = &near->atlas->mesh->nodes[node];
    cz_floats3 arms = cz_floats3_sub(near->point, boxes->centre);
    cz_floats gaps[3];
    for (int axis = 0; axis < 3; axis++) {
        gaps[axis] = cz_floats_abs(cz_floats3_dot(arms, boxes->axes[axis])) - boxes->half[axis];
    }
    unsigned lanes = cz_boxes_present(boxes) & ~near->atlas->cones[node].repeats &
                     ~cz_floats_above(cz_floats_outside2(gaps), cz_floats_all(near->reach * near->reach));
    bool gathered = true;
    for (; gathered && lanes; lanes &= lanes - 1) {
        cz_branch branch = cz_atlas_branch(near->atlas, node, __builtin_ctz(lanes));
        gathered = is_within(&branch, near->radius) ? cz_array_push(near->found, branch)
                                                    : gather_under(near, branch.child);
    }
    return gathered;
}

bool cz_branches_near(const cz_atlas *atlas, cz_vec3 point, double radius, double reach, cz_branches *found)
{
    const cz_mesh *mesh = atlas->mesh;
    gathering near = {atlas, cz_floats3_all(cz_sub(point, mesh->centre)), (float)radius,
                      (float)(reach + 2 * CZ_BOX_ROUNDING * mesh->extent), found};
    found->count = 0;
    return gather_under(&near, mesh->root);
}
