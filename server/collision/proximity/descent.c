/* As in mesh/walk.c the larger box is opened. Its children must also pass the tests of Johnson and Cohen
 * (2001): the two cones must share a line, and each must share one with the cone of all lines from one box to
 * the other. */
#include "server/collision/proximity/descent.h"

#include <float.h>

/* More than floats lose in a sine or a cosine. */
#define ANGLE_ROUNDING 4e-6F

typedef struct frames {
    cz_descent *descent;
    cz_obb_carrier into[2];
    float room; /* a pair of boxes may be this much nearer than it seems */
} frames;

/* A bit for each lane whose line, along `lines` of these lengths, is farther from `axes` than the sum of two
 * angles. It goes by the sine of the excess, which keeps its digits for narrow cones. */
CZ_INLINE unsigned stray(cz_floats3 axes, cz_floats3 lines, cz_floats lengths, const cz_floats *first,
                         const cz_floats *second)
{
    cz_floats cosines = first[0] * second[0] - first[1] * second[1];
    cz_floats sines = first[1] * second[0] + first[0] * second[1];
    cz_floats3 across = cz_floats3_cross(axes, lines);
    cz_floats excess = cz_floats_sqrt(cz_floats3_dot(across, across)) * cosines -
                       cz_floats_abs(cz_floats3_dot(axes, lines)) * sines;
    return cz_floats_above(excess, lengths * cz_floats_all(ANGLE_ROUNDING));
}

/* A bit for each lane that is too far to one side. A segment of some length within a cone goes only so far
 * along any direction, and the boxes' axes are tried for that. */
CZ_INLINE unsigned sidelong(const cz_boxes *boxes, const cz_cones *cones, const cz_obb *box,
                            const cz_cone *cone, cz_floats lengths, float room)
{
    cz_box_pairs pairs;
    cz_box_pairs_set(&pairs, boxes, box);
    cz_floats excess = cz_floats_all(0);
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        cz_floats own = cz_floats_abs(cz_floats3_dot(cones->axes, boxes->axes[i])) + cones->sines;
        const float *axis = box->axes[i];
        float other =
            fabsf(cone->axis[0] * axis[0] + cone->axis[1] * axis[1] + cone->axis[2] * axis[2]) + cone->sine;
        excess = cz_floats_max(pairs.gaps_eight[i] - lengths * own, excess);
        excess = cz_floats_max(pairs.gaps_one[i] - lengths * cz_floats_all(other), excess);
    }
    return cz_floats_above(excess, cz_floats_all(2 * room));
}

/* A bit for each lane that can have no local minimum with the other box, unless the two touch. */
CZ_INLINE unsigned misaligned(const cz_boxes *boxes, const cz_cones *cones, const cz_obb *box,
                              const cz_cone *cone, float limit, float room)
{
    const cz_floats own[2] = {cones->cosines, cones->sines};
    const cz_floats other[2] = {cz_floats_all(cone->cosine), cz_floats_all(cone->sine)};
    cz_floats3 axis = cz_floats3_of(cone->axis);
    cz_floats one = cz_floats_all(1);
    cz_floats3 between = cz_floats3_sub(boxes->centre, cz_floats3_of(box->centre));
    cz_floats lengths = cz_floats_sqrt(cz_floats3_dot(between, between)) + cz_floats_all(FLT_MIN);
    cz_floats3 half = {boxes->half[0], boxes->half[1], boxes->half[2]};
    float radius =
        sqrtf(box->half[0] * box->half[0] + box->half[1] * box->half[1] + box->half[2] * box->half[2]);
    cz_floats radii = cz_floats_sqrt(cz_floats3_dot(half, half)) + cz_floats_all(radius + room);
    cz_floats sines = radii / cz_floats_max(lengths, radii);
    const cz_floats view[2] = {cz_floats_sqrt(cz_floats_max(one - sines * sines, cz_floats_all(0))), sines};
    return stray(cones->axes, axis, one, own, other) | stray(cones->axes, between, lengths, own, view) |
           stray(axis, between, lengths, other, view) |
           sidelong(boxes, cones, box, cone, -cz_floats_max(-(lengths + radii), cz_floats_all(-limit)), room);
}

static void meet_leaves(cz_descent *descent, uint32_t a, uint32_t b)
{
    for (uint32_t i = cz_leaf_first(a); i < cz_leaf_end(a); i++) {
        for (uint32_t j = cz_leaf_first(b); j < cz_leaf_end(b) && descent->limit > -INFINITY; j++) {
            descent->visit(descent, i, j);
        }
    }
}

/* A bit for each of one side's lanes that may have a gap with a branch of the other side. */
CZ_INLINE unsigned sift(const frames *both, int side, const cz_boxes *boxes, const cz_cones *cones,
                        const cz_branch *other, cz_floats *gaps)
{
    cz_descent *descent = both->descent;
    float limit = (float)descent->limit;
    cz_obb box = cz_obb_carried(&both->into[side], &other->box);
    *gaps = cz_boxes_distance(boxes, &box);
    descent->nodes++;
    unsigned lanes = cz_boxes_present(boxes) & ~cones->repeats &
                     ~cz_floats_above(*gaps, cz_floats_all(limit + both->room));
    unsigned apart = lanes & cz_floats_above(*gaps, cz_floats_all(both->room));
    if (apart && !descent->nearest_first) {
        cz_four_floats axis = cz_obb_carrier_turn(&both->into[side], other->cone.axis);
        cz_cone cone = {{axis[0], axis[1], axis[2]}, other->cone.cosine, other->cone.sine};
        lanes &= ~(apart & misaligned(boxes, cones, &box, &cone, limit, both->room));
    }
    return lanes;
}

CZ_INLINE cz_floats3 in_every_lane(const float *vector)
{
    return (cz_floats3){cz_floats_all(vector[0]), cz_floats_all(vector[1]), cz_floats_all(vector[2])};
}

/* For two leaves that no parent has sifted. */
static bool may_have_gap(const frames *both, const cz_branch *a, const cz_branch *b)
{
    cz_boxes boxes = {.centre = in_every_lane(a->box.centre)};
    for (int i = 0; i < 3; i++) {
        boxes.axes[i] = in_every_lane(a->box.axes[i]);
        boxes.half[i] = cz_floats_all(a->box.half[i]);
    }
    cz_cones cones = {.axes = in_every_lane(a->cone.axis),
                      .cosines = cz_floats_all(a->cone.cosine),
                      .sines = cz_floats_all(a->cone.sine)};
    cz_floats gaps;
    return sift(both, 0, &boxes, &cones, b, &gaps);
}

/* NOLINTNEXTLINE(misc-no-recursion): the trees' depths are bounded */
static void descend(const frames *both, const cz_branch *a, const cz_branch *b)
{
    cz_descent *descent = both->descent;
    if (a->child & b->child & CZ_LEAF) {
        meet_leaves(descent, a->child, b->child);
        return;
    }
    int opened = cz_branch_size(b) > cz_branch_size(a);
    const cz_branch *other = opened ? a : b;
    const cz_atlas *atlas = descent->couple->atlases[opened];
    uint32_t node = (opened ? b : a)->child;
    cz_floats gaps;
    unsigned lanes = sift(both, opened, &atlas->mesh->nodes[node], &atlas->cones[node], other, &gaps);
    while (lanes) {
        int lane = descent->nearest_first ? cz_least_lane(&gaps, lanes) : __builtin_ctz(lanes);
        if (gaps[lane] > (float)descent->limit + both->room) {
            return;
        }
        lanes &= ~(1U << lane);
        cz_branch inner = cz_atlas_branch(atlas, node, lane);
        descend(both, opened ? other : &inner, opened ? &inner : other);
    }
}

void CZ_VARIANT(cz_descend)(cz_descent *descent, const cz_branch *a, const cz_branch *b)
{
    const cz_couple *couple = descent->couple;
    const cz_mesh *ours = cz_couple_mesh(couple, 0);
    const cz_mesh *theirs = cz_couple_mesh(couple, 1);
    cz_vec3 between = cz_sub(cz_couple_from(couple, 1, theirs->centre), ours->centre);
    double size = ours->extent + theirs->extent + cz_length(between);
    frames both = {.descent = descent, .room = (float)(2 * CZ_BOX_ROUNDING * size + couple->rounding)};
    cz_obb_carriers_set(both.into, &couple->rotation, between);
    if (!(a->child & b->child & CZ_LEAF) || may_have_gap(&both, a, b)) {
        descend(&both, a, b);
    }
}
