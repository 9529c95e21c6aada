/* The walks of a rigid mesh's tree, for the view of a deformed one. A finder only proposes. What is visited
 * and what that counts as effort go by the triangles' own boxes, so no contact depends on the finder or its
 * history. */
#include "server/collision/mesh/soft_probes.h"

#include <stdlib.h>

#include "server/base/sort.h"
#include "server/collision/mesh/soft.h"

enum {
    WALK_EFFORT = 16,
    VISIT_EFFORT = 8
};

typedef struct aligned_box {
    cz_vec3 low, high;
} aligned_box;

typedef struct probe {
    cz_bvh_walk walk;
    const cz_soft *soft;
    aligned_box box;
    cz_triangle_visitor *visit;
    void *context;
    cz_effort effort;
    bool ended;
    /* Along a ray. */
    const cz_ray *ray;
    double skipped; /* the travel before the walk starts */
    /* Near a convex body. */
    cz_mesh_walk *near;
    cz_indices found;
} probe;

static cz_vec3 sizes_of(cz_vec3 v)
{
    return cz_vec3_greatest(v, cz_neg(v));
}

static aligned_box box_around(cz_vec3 centre, cz_vec3 half, double reach)
{
    half = cz_add(half, (cz_vec3){reach, reach, reach});
    return (aligned_box){cz_sub(centre, half), cz_add(centre, half)};
}

/* Of the aligned box around it. Accepts NULL for a point. */
static cz_vec3 half_of(const cz_obb *box)
{
    cz_vec3 half = {0, 0, 0};
    for (int i = 0; box && i < 3; i++) {
        half = cz_add_scaled(half, sizes_of((cz_vec3){box->axes[i][0], box->axes[i][1], box->axes[i][2]}),
                             box->half[i]);
    }
    return half;
}

static bool meets(aligned_box box, const cz_tri *tri)
{
    cz_vec3 gap =
        cz_vec3_greatest(cz_sub(cz_tri_low_corner(tri), box.high), cz_sub(box.low, cz_tri_high_corner(tri)));
    return gap.x <= 0 && gap.y <= 0 && gap.z <= 0;
}

/* A box of any size is cut down to the mesh, so that floats hold it. */
static void look_in_box(probe *search)
{
    const cz_mesh *view = &search->soft->view;
    aligned_box all =
        box_around(view->centre, view->half, view->extent + CZ_POSITION_SLACK * cz_length(view->centre));
    aligned_box part = {cz_vec3_greatest(search->box.low, all.low),
                        cz_vec3_least(search->box.high, all.high)};
    if (part.low.x <= part.high.x && part.low.y <= part.high.y && part.low.z <= part.high.z) {
        cz_finder_near(&search->soft->finder, cz_soft_span(search->soft, part.low, part.high, 0),
                       &search->walk);
    }
}

/* It counts to the end, since where a visitor stops it is a matter of order. */
static void visit_in_box(cz_bvh_walk *walk, uint32_t index)
{
    probe *search = (probe *)walk;
    cz_tri tri = cz_soft_triangle(search->soft, index);
    if (meets(search->box, &tri)) {
        search->effort += VISIT_EFFORT;
        search->ended = search->ended || !search->visit(search->context, index, &tri);
    }
}

bool cz_soft_near_box(const cz_soft *soft, const cz_obb *box, double reach, cz_triangle_visitor *visit,
                      void *context, cz_effort *effort)
{
    cz_vec3 arm = {box->centre[0], box->centre[1], box->centre[2]};
    cz_vec3 half = half_of(box);
    reach += CZ_BOX_ROUNDING * (cz_length(arm) + cz_length(half) + reach) +
             CZ_POSITION_SLACK * cz_length(soft->centre);
    probe search = {.walk = {.visit = visit_in_box},
                    .soft = soft,
                    .box = box_around(cz_add(soft->centre, arm), half, reach),
                    .visit = visit,
                    .context = context};
    look_in_box(&search);
    *effort += WALK_EFFORT + search.effort;
    return !search.ended;
}

static bool runs_into(const probe *search, const cz_tri *tri)
{
    double ahead[3];
    double behind[3];
    double rates[3];
    cz_vec3_store(ahead, cz_sub(cz_tri_low_corner(tri), search->box.high));
    cz_vec3_store(behind, cz_sub(cz_tri_high_corner(tri), search->box.low));
    cz_vec3_store(rates, search->ray->direction);
    double enter = 0;
    double leave = search->walk.limit;
    for (int axis = 0; axis < 3; axis++) {
        if (rates[axis] != 0) {
            enter = cz_greater((rates[axis] > 0 ? ahead : behind)[axis] / rates[axis], enter);
            leave = cz_lesser((rates[axis] > 0 ? behind : ahead)[axis] / rates[axis], leave);
        } else if (ahead[axis] > 0 || behind[axis] < 0) {
            return false;
        }
    }
    return enter <= leave;
}

static void visit_along(cz_bvh_walk *walk, uint32_t index)
{
    probe *search = (probe *)walk;
    cz_tri tri = cz_soft_triangle(search->soft, index);
    if (runs_into(search, &tri)) {
        search->effort += CZ_BOXES_EFFORT;
        search->ended = !search->visit(search->context, index, &tri);
        walk->limit = search->ended ? -INFINITY : cz_greater(search->ray->limit - search->skipped, 0);
    }
}

/* It skips the empty part of the way, so that a far start costs the boxes no digits. */
bool cz_soft_along(const cz_soft *soft, const cz_ray *ray, const cz_obb *carried, double reach,
                   cz_triangle_visitor *visit, void *context, cz_effort *effort)
{
    cz_vec3 half = half_of(carried);
    cz_vec3 between = cz_sub(soft->centre, ray->origin);
    double size = soft->extent + cz_length(half) + reach;
    reach +=
        CZ_DIAMETER_SLACK * 2 * size + CZ_POSITION_SLACK * (cz_length(between) + cz_length(soft->centre));
    double skipped = cz_greater(cz_dot(between, ray->direction) - 2 * (size + reach), 0);
    probe search = {.walk = {.visit = visit_along, .limit = ray->limit - skipped},
                    .soft = soft,
                    .box = box_around(cz_add_scaled(ray->origin, ray->direction, skipped), half, reach),
                    .visit = visit,
                    .context = context,
                    .ray = ray,
                    .skipped = skipped};
    if (search.walk.limit >= 0) {
        cz_finder_sweep(&soft->finder,
                        cz_soft_span(soft, search.box.low, search.box.high, CZ_DIAMETER_SLACK * size),
                        ray->direction, &search.walk);
    }
    *effort += WALK_EFFORT + search.effort;
    return !search.ended;
}

/* Returns false once the walk has ended. */
static bool offer(cz_mesh_walk *near, uint32_t index, const cz_tri *tri)
{
    if (near->limit < 0 || near->effort > near->most_effort) {
        return false;
    }
    cz_tri seen;
    for (int i = 0; i < 3; i++) {
        seen.at[i] = cz_unrotate(&near->rotation, cz_sub(tri->at[i], near->shift));
    }
    near->effort++;
    double rounding =
        CZ_POSITION_SLACK * (cz_length(near->shift) + cz_length(tri->at[0]) + near->ours->extent);
    if (meets(box_around((cz_vec3){0, 0, 0}, near->half, near->limit + rounding), &seen)) {
        near->visit(near, (const uint32_t[]){index, CZ_NO_FEATURE}, tri, NULL);
    }
    return true;
}

static void visit_nearest(cz_bvh_walk *walk, uint32_t index)
{
    const probe *search = (const probe *)walk;
    cz_tri tri = cz_soft_triangle(search->soft, index);
    walk->limit = offer(search->near, index, &tri) ? search->near->limit : -INFINITY;
}

static void list_in_box(cz_bvh_walk *walk, uint32_t index)
{
    probe *search = (probe *)walk;
    search->ended |= !cz_array_push(&search->found, index);
}

/* With no memory for a list, it tries every triangle. */
static void walk_in_order(probe *search)
{
    search->walk.visit = list_in_box;
    look_in_box(search);
    size_t count = search->ended ? search->soft->finder.count : search->found.count;
    if (search->found.count > 1) {
        qsort(search->found.items, search->found.count, sizeof *search->found.items, cz_compare_indices);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = search->ended ? i : search->found.items[i];
        cz_tri tri = cz_soft_triangle(search->soft, index);
        if (meets(search->box, &tri) && !offer(search->near, index, &tri)) {
            break;
        }
    }
    cz_array_free(&search->found);
}

void cz_soft_walk(cz_mesh_walk *near)
{
    const cz_mat3 *turn = &near->rotation;
    cz_vec3 half = {cz_dot(sizes_of(turn->row[0]), near->half), cz_dot(sizes_of(turn->row[1]), near->half),
                    cz_dot(sizes_of(turn->row[2]), near->half)};
    double rounding = CZ_POSITION_SLACK * (cz_length(near->shift) + cz_length(half));
    probe search = {.soft = near->ours->soft, .near = near};
    if (!near->nearest_first) {
        search.box = box_around(near->shift, half, near->limit + rounding);
        walk_in_order(&search);
        return;
    }
    search.box = box_around(near->shift, half, rounding);
    search.walk = (cz_bvh_walk){.visit = visit_nearest, .limit = near->limit};
    cz_finder_near(&search.soft->finder, cz_soft_span(search.soft, search.box.low, search.box.high, 0),
                   &search.walk);
    near->effort += search.walk.steps;
}
