/* The pairs of a model's bodies that are never reported: those that were given, those that are fixed to each
 * other, and those on the two sides of a joint. A link with no shape is looked through. */
#include "client/lib/robots/model.h"

typedef struct table {
    const cz_model *model;
    uint32_t *owners; /* for each link: the one that it extends, or itself */
    uint32_t *bares;  /* for a link with no shape: the first of those like it that it is fixed to */
    uint8_t *marks;   /* a bit for each two owners */
} table;

static size_t bit_of(const table *pairs, uint32_t a, uint32_t b)
{
    a = pairs->owners[a];
    b = pairs->owners[b];
    return CZ_MIN(a, b) * pairs->model->link_count + CZ_MAX(a, b);
}

static void mark(const table *pairs, uint32_t a, uint32_t b)
{
    size_t bit = bit_of(pairs, a, b);
    pairs->marks[bit / 8] |= (uint8_t)(1U << bit % 8);
}

static bool is_marked(const table *pairs, uint32_t a, uint32_t b)
{
    size_t bit = bit_of(pairs, a, b);
    return pairs->marks[bit / 8] >> bit % 8 & 1;
}

static bool hangs_from_bare(const table *pairs, uint32_t index)
{
    const cz_model_link_def *links = pairs->model->links;
    uint32_t parent = links[index].parent;
    return links[index].type == CZ_JOINT_FIXED && parent != CZ_NO_LINK && !links[parent].shape;
}

/* Makers often give a link's shape to a child that is fixed to it. False if there is none. */
static bool mark_fixed_children(const table *pairs, uint32_t index, uint32_t bare)
{
    const cz_model *model = pairs->model;
    bool any = false;
    for (uint32_t i = bare + 1; i < model->link_count; i++) {
        if (model->links[i].shape && hangs_from_bare(pairs, i) &&
            pairs->bares[model->links[i].parent] == bare) {
            mark(pairs, index, i);
            any = true;
        }
    }
    return any;
}

static void mark_neighbours_above(const table *pairs, uint32_t index)
{
    const cz_model *model = pairs->model;
    uint32_t at = model->links[index].parent;
    while (at != CZ_NO_LINK && !model->links[at].shape) {
        uint32_t bare = pairs->bares[at];
        bool found = model->welds[bare] != model->welds[index] && mark_fixed_children(pairs, index, bare);
        at = found && model->links[bare].type != CZ_JOINT_FIXED ? CZ_NO_LINK : model->links[bare].parent;
    }
    if (at != CZ_NO_LINK) {
        mark(pairs, index, at);
    }
}

static bool list(cz_model *model, const table *pairs, const uint32_t *given, size_t given_count)
{
    const cz_model_link_def *links = model->links;
    for (uint32_t i = 0; i < model->link_count; i++) {
        pairs->owners[i] = links[i].extends_parent ? pairs->owners[links[i].parent] : i;
        pairs->bares[i] = hangs_from_bare(pairs, i) ? pairs->bares[links[i].parent] : i;
    }
    for (size_t i = 0; i < given_count; i++) {
        mark(pairs, given[2 * i], given[2 * i + 1]);
    }
    for (uint32_t i = 0; i < model->link_count; i++) {
        if (links[i].shape) {
            mark_neighbours_above(pairs, i);
        }
    }
    for (uint32_t a = 0; a < model->link_count; a++) {
        for (uint32_t b = a + 1; links[a].shape && b < model->link_count; b++) {
            if (links[b].shape && (model->welds[a] == model->welds[b] || is_marked(pairs, a, b)) &&
                !(cz_array_push(&model->ignored, a) && cz_array_push(&model->ignored, b))) {
                return false;
            }
        }
    }
    return true;
}

bool cz_model_find_ignored(cz_model *model, const uint32_t *given, size_t given_count)
{
    size_t count = model->link_count;
    table pairs = {model, cz_allocate(count, sizeof(uint32_t)), cz_allocate(count, sizeof(uint32_t)),
                   cz_allocate(count * count / 8 + 1, 1)};
    bool listed = pairs.owners && pairs.bares && pairs.marks && list(model, &pairs, given, given_count);
    cz_free(pairs.owners);
    cz_free(pairs.bares);
    cz_free(pairs.marks);
    return listed;
}
