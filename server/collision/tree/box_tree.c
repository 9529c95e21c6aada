#include "server/collision/tree/box_tree.h"

#include <math.h>

#include "server/base/id_map.h"
#include "server/base/sort.h"

typedef struct entry {
    uint64_t key;
    const cz_box_node *leaf;
} entry;

static float twice_centre(const cz_box *box, int axis)
{
    return box->low[axis] + box->high[axis];
}

/* Judged by the quartiles of a few entries' centres, so that a far outlier does not choose it. */
static int widest_axis(const entry *entries, size_t count)
{
    enum {
        SAMPLES = 9
    };
    size_t samples = CZ_MIN(count, SAMPLES);
    int widest = 0;
    float widest_spread = -1;
    for (int axis = 0; axis < 3; axis++) {
        float centres[SAMPLES] = {0};
        for (size_t i = 0; i < samples; i++) {
            float centre = twice_centre(&entries[i * count / samples].leaf->box, axis);
            size_t at = i;
            for (; at > 0 && centres[at - 1] > centre; at--) {
                centres[at] = centres[at - 1];
            }
            centres[at] = centre;
        }
        float spread = centres[samples - 1 - samples / 4] - centres[samples / 4];
        if (spread > widest_spread) {
            widest_spread = spread;
            widest = axis;
        }
    }
    return widest;
}

static bool build(cz_box_node *nodes, uint32_t at, entry *entries, size_t count)
{
    cz_box_node *node = &nodes[at];
    if (count == 1) {
        *node = (cz_box_node){entries->leaf->box, entries->leaf->item, at + 1};
        return true;
    }
    int axis = widest_axis(entries, count);
    for (size_t i = 0; i < count; i++) {
        entries[i].key = cz_sort_key_of_float(twice_centre(&entries[i].leaf->box, axis));
    }
    size_t half = count / 2;
    uint32_t second = at + 2 * (uint32_t)half;
    if (!cz_sort(entries, count, sizeof *entries, 1) || !build(nodes, at + 1, entries, half) ||
        !build(nodes, second, entries + half, count - half)) {
        return false;
    }
    for (int i = 0; i < 3; i++) {
        node->box.low[i] = fminf(node[1].box.low[i], nodes[second].box.low[i]);
        node->box.high[i] = fmaxf(node[1].box.high[i], nodes[second].box.high[i]);
    }
    node->item = CZ_NONE;
    node->after = nodes[second].after;
    return true;
}

bool cz_box_tree_build(cz_box_tree *tree, const cz_box_node *leaves, size_t count)
{
    tree->count = 0;
    if (count == 0) {
        return true;
    }
    entry *entries = cz_allocate(count, sizeof *entries);
    bool built = entries && cz_array_reserve(tree, 2 * count - 1);
    for (size_t i = 0; built && i < count; i++) {
        entries[i].leaf = &leaves[i];
    }
    built = built && build(tree->items, 0, entries, count);
    tree->count = built ? 2 * count - 1 : 0;
    cz_free(entries);
    return built;
}

bool cz_box_tree_find(const cz_box_tree *tree, const cz_box *box, cz_indices *items)
{
    for (size_t at = 0; at < tree->count;) {
        const cz_box_node *node = &tree->items[at];
        bool meets = true;
        for (int axis = 0; axis < 3; axis++) {
            meets &= node->box.low[axis] <= box->high[axis];
            meets &= box->low[axis] <= node->box.high[axis];
        }
        if (meets && node->item != CZ_NONE && !cz_array_push(items, node->item)) {
            return false;
        }
        at = meets ? at + 1 : node->after;
    }
    return true;
}
