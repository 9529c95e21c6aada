/* The larger of two boxes is opened, and its eight children are tested against the other in their own frame.
 */
#include "server/collision/mesh/walk.h"

#include "server/collision/mesh/soft_probes.h"

#include <float.h>

/* From this many times their size apart, floats would lose the bodies' shapes in their distance. Boxes are
 * then compared only along the line between the centres. */
#define FAR_APART 1000

typedef struct descent {
    cz_mesh_walk *walk;
    const cz_mesh *meshes[2];
    cz_obb_carrier into[2];
    double room; /* a pair of boxes may be this much nearer than it seems */
    bool far;
    cz_floats3 onwards[2]; /* from each side to the other, if they are far apart */
} descent;

typedef struct branch {
    cz_obb box;
    uint32_t child;
} branch;

CZ_INLINE float size_of(const branch *side)
{
    const float *half = side->box.half;
    return side->child & CZ_LEAF ? -1 : half[0] * half[0] + half[1] * half[1] + half[2] * half[2];
}

static void meet_leaves(cz_mesh_walk *walk, uint32_t ours, uint32_t theirs)
{
    cz_tri tris[2][CZ_LEAF_TRIANGLES];
    uint32_t indices[2][CZ_LEAF_TRIANGLES] = {{0}, {CZ_NO_FEATURE}};
    int our_count = cz_mesh_leaf(walk->ours, ours, tris[0], indices[0]);
    int their_count = walk->theirs ? cz_mesh_leaf(walk->theirs, theirs, tris[1], indices[1]) : 1;
    for (int j = 0; j < their_count; j++) {
        if (walk->theirs) {
            tris[1][j] = cz_tri_moved(&tris[1][j], &walk->rotation, walk->shift);
        }
        for (int i = 0; i < our_count && walk->limit > -INFINITY; i++) {
            walk->effort++;
            walk->visit(walk, (uint32_t[]){indices[0][i], indices[1][j]}, &tris[0][i],
                        walk->theirs ? &tris[1][j] : NULL);
        }
    }
    walk->limit = walk->effort > walk->most_effort ? -INFINITY : walk->limit;
}

CZ_INLINE cz_floats far_gaps(const cz_boxes *boxes, const cz_obb *box, cz_floats3 onwards)
{
    cz_floats gaps = cz_floats3_dot(cz_floats3_sub(cz_floats3_of(box->centre), boxes->centre), onwards);
    for (int i = 0; i < 3; i++) {
        gaps -= cz_floats_abs(cz_floats3_dot(cz_floats3_of(box->axes[i]), onwards)) * box->half[i];
    }
    return gaps - cz_boxes_reach(boxes, onwards);
}

/* NOLINTNEXTLINE(misc-no-recursion): the trees' depths are bounded */
static void descend(const descent *both, const branch *ours, const branch *theirs)
{
    cz_mesh_walk *walk = both->walk;
    int opened = size_of(theirs) > size_of(ours);
    const branch *other = opened ? ours : theirs;
    cz_boxes spare;
    const cz_boxes *boxes = cz_mesh_open(both->meshes[opened], (opened ? theirs : ours)->child, &spare);
    cz_obb box = cz_obb_carried(&both->into[opened], &other->box);
    walk->effort += CZ_BOXES_EFFORT;
    bool in_order = walk->nearest_first || both->far;
    cz_floats gaps = cz_floats_all(0);
    unsigned lanes;
    if (in_order) {
        gaps = both->far ? far_gaps(boxes, &box, both->onwards[opened]) : cz_boxes_distance(boxes, &box);
        lanes = cz_boxes_present(boxes) &
                ~cz_floats_above(gaps, cz_floats_all((float)(walk->limit + both->room)));
    } else {
        lanes = cz_boxes_meet(boxes, &box, (float)(walk->limit + both->room));
    }
    while (lanes) {
        int lane = in_order ? cz_least_lane(&gaps, lanes) : __builtin_ctz(lanes);
        if (gaps[lane] > walk->limit + both->room) {
            return;
        }
        lanes &= ~(1U << lane);
        uint32_t child = boxes->children[lane];
        if (child & other->child & CZ_LEAF) {
            meet_leaves(walk, opened ? other->child : child, opened ? child : other->child);
        } else {
            branch inner = {cz_boxes_get(boxes, lane), child};
            descend(both, opened ? other : &inner, opened ? &inner : other);
        }
    }
}

void CZ_VARIANT(cz_mesh_walk)(cz_mesh_walk *walk)
{
    if (walk->ours->soft) {
        cz_soft_walk(walk);
        return;
    }
    const cz_mesh *other = walk->theirs;
    branch ours = {walk->ours->box, walk->ours->root};
    branch theirs = {{.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                      .half = {(float)walk->half.x, (float)walk->half.y, (float)walk->half.z}},
                     CZ_LEAF};
    cz_vec3 between = cz_sub(walk->shift, walk->ours->centre);
    double coordinates = cz_length(walk->shift) + cz_length(walk->ours->centre);
    if (other) {
        theirs = (branch){other->box, other->root};
        between = cz_add(between, cz_rotate(&walk->rotation, other->centre));
    }
    double size = walk->ours->extent + (other ? other->extent : cz_length(walk->half)) + CZ_MIN_SIZE;
    double apart = cz_length(between);
    descent both = {.walk = walk, .meshes = {walk->ours, other}, .far = apart > FAR_APART * size};
    both.room =
        2 * CZ_BOX_ROUNDING * (size + (both.far ? 0 : apart)) + 16 * DBL_EPSILON * (coordinates + apart);
    if (apart - size - both.room > walk->limit) {
        return;
    }
    if (both.far) {
        cz_vec3 onwards = cz_scale(between, 1 / apart);
        both.onwards[0] = cz_floats3_all(onwards);
        both.onwards[1] = cz_floats3_all(cz_neg(cz_unrotate(&walk->rotation, onwards)));
        both.room -= apart;
        between = (cz_vec3){0, 0, 0};
    }
    cz_obb_carriers_set(both.into, &walk->rotation, between);
    descend(&both, &ours, &theirs);
}
