#include "server/collision/tree/finder.h"

#include "server/collision/tree/refitted.h"
#include "server/collision/tree/voxels.h"

/* More than the rounding of carrying a box, as a share of the coordinates and the shift. */
#define CARRYING_ROUNDING (6 * FLT_EPSILON)

bool cz_finder_update(cz_finder *finder, cz_finder_source source)
{
    finder->source = source;
    finder->boxes += finder->count;
    bool wants_grid = finder->accelerator == CZ_ACCELERATOR_GRID;
    if (wants_grid && !cz_voxels_update(finder)) {
        return false;
    }
    finder->has_tree = !wants_grid || finder->voxels.crowded;
    return !finder->has_tree || cz_refitted_update(finder);
}

void cz_finder_free(cz_finder *finder)
{
    cz_array_free(&finder->spans);
    cz_bvh_free(&finder->tree);
    cz_array_free(&finder->plan);
    cz_array_free(&finder->voxels.starts);
    cz_array_free(&finder->voxels.entries);
}

void cz_finder_near(const cz_finder *finder, cz_span span, cz_bvh_walk *walk)
{
    if (finder->has_tree) {
        cz_box box = cz_box_of_span(span);
        cz_bvh_near(&finder->tree, &box, walk);
    } else {
        cz_voxels_near(finder, span, walk);
    }
}

void cz_finder_sweep(const cz_finder *finder, cz_span span, cz_vec3 direction, cz_bvh_walk *walk)
{
    if (finder->has_tree) {
        cz_box box = cz_box_of_span(span);
        cz_bvh_sweep(&finder->tree, &box, direction, walk);
    } else {
        cz_voxels_sweep(finder, span, direction, walk);
    }
}

cz_carrier cz_carrier_make(const cz_mat3 *rotation, cz_vec3 shift, cz_span all)
{
    cz_carrier made = {.shift = cz_quad_of(shift)};
    for (int axis = 0; axis < 3; axis++) {
        made.columns[axis] = cz_quad_of(cz_rotate(rotation, (cz_vec3){axis == 0, axis == 1, axis == 2}));
        made.sizes[axis] = cz_quad_max(made.columns[axis], -made.columns[axis]);
    }
    cz_quad farthest = cz_quad_max(all.high, -all.low);
    made.rounding = CARRYING_ROUNDING *
                    (cz_quad_max(made.shift, -made.shift) + (farthest[0] + farthest[1] + farthest[2]));
    return made;
}

/* Where there is a grid, the items of one side are looked up in the other, one by one. */
typedef struct lookup {
    cz_bvh_walk walk;
    cz_pair_walk *pairs;
    uint32_t item;
    bool is_a;  /* the item is of a */
    bool later; /* only later items count */
} lookup;

static void visit_found(cz_bvh_walk *walk, uint32_t found)
{
    const lookup *look = (const lookup *)walk;
    if (!look->later || found > look->item) {
        look->pairs->visit(look->pairs, look->is_a ? look->item : found, look->is_a ? found : look->item);
        walk->limit = look->pairs->limit;
    }
}

static void look_up_all(const cz_finder *from, const cz_finder *in, const cz_carrier *carrier, lookup look)
{
    look.walk = (cz_bvh_walk){.visit = visit_found, .limit = look.pairs->limit};
    for (look.item = 0; look.item < from->count && look.walk.limit >= 0; look.item++) {
        cz_span span = cz_item_span(&from->source, look.item);
        cz_finder_near(in, carrier ? cz_span_carry(carrier, span) : span, &look.walk);
    }
    look.pairs->steps += look.walk.steps + from->count / CZ_BVH_WIDTH;
}

void cz_finder_pairs(const cz_finder *a, const cz_finder *b, const cz_mat3 *rotation, cz_vec3 shift,
                     cz_pair_walk *walk)
{
    cz_mat3 back = cz_mat3_transposed(rotation);
    cz_carrier carriers[2] = {cz_carrier_make(rotation, shift, b->all),
                              cz_carrier_make(&back, cz_neg(cz_rotate(&back, shift)), a->all)};
    if (a->has_tree && b->has_tree) {
        cz_refitted_pairs(a, b, carriers, walk);
    } else if (a->count < b->count) {
        look_up_all(a, b, &carriers[1], (lookup){.pairs = walk, .is_a = true});
    } else {
        look_up_all(b, a, &carriers[0], (lookup){.pairs = walk});
    }
}

void cz_finder_own_pairs(const cz_finder *finder, cz_pair_walk *walk)
{
    if (finder->has_tree) {
        cz_refitted_own_pairs(finder, walk);
    } else {
        look_up_all(finder, finder, NULL, (lookup){.pairs = walk, .is_a = true, .later = true});
    }
}
