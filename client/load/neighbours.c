#include "client/load/neighbours.h"

enum {
    LEAF_BODIES = 4,
    DEEPEST = 64
};

static double coordinate(const cz_load_neighbours *tree, size_t rank, size_t axis)
{
    return tree->bodies[tree->order.items[rank]].pose.position[axis];
}

/* Hoare's selection: afterwards no body before `middle` is further along the axis than one after it. */
static void part_at(cz_load_neighbours *tree, ptrdiff_t first, ptrdiff_t last, ptrdiff_t middle, size_t axis)
{
    uint32_t *order = tree->order.items;
    while (first < last) {
        double pivot = coordinate(tree, (size_t)middle, axis);
        ptrdiff_t left = first;
        ptrdiff_t right = last;
        while (left <= right) {
            while (coordinate(tree, (size_t)left, axis) < pivot) {
                left++;
            }
            while (coordinate(tree, (size_t)right, axis) > pivot) {
                right--;
            }
            if (left <= right) {
                uint32_t moved = order[left];
                order[left++] = order[right];
                order[right--] = moved;
            }
        }
        first = right < middle ? left : first;
        last = left > middle ? right : last;
    }
}

static size_t first_of_leaf(const cz_load_neighbours *tree, size_t leaf)
{
    return leaf * tree->count >> tree->depth;
}

static void include(cz_load_box *box, const double *low, const double *high, double reach)
{
    for (size_t axis = 0; axis < 3; axis++) {
        box->low[axis] = CZ_MIN(box->low[axis], low[axis] - reach);
        box->high[axis] = CZ_MAX(box->high[axis], high[axis] + reach);
    }
}

bool cz_load_neighbours_make(cz_load_neighbours *tree, const cz_load_placed *bodies, size_t count)
{
    tree->bodies = bodies;
    tree->count = count;
    tree->depth = 0;
    for (tree->leaves = 1; tree->leaves * LEAF_BODIES < count; tree->leaves *= 2) {
        tree->depth++;
    }
    if (!cz_array_reserve(&tree->order, count) || !cz_array_reserve(&tree->boxes, 2 * tree->leaves)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        tree->order.items[i] = (uint32_t)i;
    }
    for (size_t span = tree->leaves, axis = 0; span > 1; span /= 2, axis = (axis + 1) % 3) {
        for (size_t leaf = 0; leaf < tree->leaves; leaf += span) {
            part_at(tree, (ptrdiff_t)first_of_leaf(tree, leaf),
                    (ptrdiff_t)first_of_leaf(tree, leaf + span) - 1,
                    (ptrdiff_t)first_of_leaf(tree, leaf + span / 2), axis);
        }
    }
    for (size_t node = 2 * tree->leaves - 1; node > 0; node--) {
        cz_load_box *box = tree->boxes.items + node;
        if (node < tree->leaves) {
            *box = tree->boxes.items[2 * node];
            include(box, tree->boxes.items[2 * node + 1].low, tree->boxes.items[2 * node + 1].high, 0);
            continue;
        }
        *box = (cz_load_box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
        size_t leaf = node - tree->leaves;
        for (size_t i = first_of_leaf(tree, leaf); i < first_of_leaf(tree, leaf + 1); i++) {
            const cz_load_placed *body = bodies + tree->order.items[i];
            include(box, body->pose.position, body->pose.position, body->solid->reach);
        }
    }
    return true;
}

static bool is_near(const cz_load_box *box, const double *start, const double *travel, double reach)
{
    double enter = 0;
    double leave = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        double low = box->low[axis] - reach - start[axis];
        double high = box->high[axis] + reach - start[axis];
        if (travel[axis] != 0) {
            enter = fmax(enter, (travel[axis] > 0 ? low : high) / travel[axis]);
            leave = fmin(leave, (travel[axis] > 0 ? high : low) / travel[axis]);
        } else if (low > 0 || high < 0) {
            return false;
        }
    }
    return enter <= leave;
}

bool cz_load_neighbours_find(const cz_load_neighbours *tree, cz_vec3 start, cz_vec3 travel, double reach,
                             cz_indices *found)
{
    const double from[] = {start.x, start.y, start.z};
    const double along[] = {travel.x, travel.y, travel.z};
    size_t waiting[DEEPEST] = {1};
    found->count = 0;
    for (size_t count = 1; count > 0;) {
        size_t node = waiting[--count];
        if (!is_near(tree->boxes.items + node, from, along, reach)) {
            continue;
        }
        if (node < tree->leaves) {
            waiting[count++] = 2 * node;
            waiting[count++] = 2 * node + 1;
            continue;
        }
        size_t leaf = node - tree->leaves;
        for (size_t i = first_of_leaf(tree, leaf); i < first_of_leaf(tree, leaf + 1); i++) {
            if (!cz_array_push(found, tree->order.items[i])) {
                return false;
            }
        }
    }
    return true;
}

void cz_load_neighbours_free(cz_load_neighbours *tree)
{
    cz_array_free(&tree->order);
    cz_array_free(&tree->boxes);
}
