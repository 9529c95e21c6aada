/* A contact between two convex bodies: into one body's frame, to the routine for their cores, and back. */
#include <float.h>

#include "server/collision/classes.h"
#include "server/collision/convex/axes.h"
#include "server/collision/convex/gjk.h"
#include "server/collision/convex/manifold.h"
#include "server/collision/convex/queries.h"
#include "server/collision/convex/search.h"
#include "server/collision/linkage/judge.h"
#include "server/collision/primitives/closed_forms.h"

/* The promised accuracy, as a share of the larger diameter. */
#define FLAT_TOLERANCE 1e-9
#define CURVED_TOLERANCE 1e-6

/* Searches aim at this share of it, since the errors of several steps add up. */
#define ACCURACY_SHARE 0.2

/* As a share of the distance between the bodies: what rounding leaves of a gap's last bits. */
#define GAP_ROUNDING (4 * DBL_EPSILON)

/* Beyond this many diameters, rounding in the change of frame begins to show in the distance. */
#define FAR_APART 1e4

/* What a distance costs: by a formula, and what a ruling adds, and a search for flat and for curved cores. */
#define FORMULA_EFFORT 8
#define RULING_EFFORT 16
#define SEARCH_EFFORT 64
#define SMOOTH_SEARCH_EFFORT 160

typedef struct body {
    const cz_convex *shape;
    const cz_pose *pose;
} body;

CZ_INLINE cz_lanes orientation_of(body placed)
{
    return *(const cz_lanes *)placed.pose->orientation;
}

CZ_INLINE cz_lanes position_of(body placed)
{
    return cz_lanes_of_vector(cz_vec3_load(placed.pose->position));
}

CZ_INLINE double relative_tolerance(const cz_convex_pair *pair)
{
    static const double tolerances[2] = {FLAT_TOLERANCE, CURVED_TOLERANCE};
    return tolerances[pair->a->curved | pair->b->curved];
}

/* Four ulps of the largest coordinate of a position, or of a hull's place in its own frame. */
CZ_INLINE double position_tolerance(body a, body b)
{
    union {
        double value;
        uint64_t bits;
    } largest = {cz_greater(
        cz_lanes_greatest(cz_lanes_max(cz_lanes_abs(position_of(a)), cz_lanes_abs(position_of(b)))),
        a.shape->centre_extent + b.shape->centre_extent)};
    largest.bits &= UINT64_C(0x7ff) << 52;
    return 4 * DBL_EPSILON * largest.value;
}

CZ_INLINE void set_up(cz_convex_pair *pair, body a, body b, double margin)
{
    pair->a = a.shape;
    pair->b = b.shape;
    cz_axes from_world = cz_axes_of(orientation_of(a), -1);
    cz_lanes offset =
        cz_axes_turn(&from_world, cz_sub(cz_vec3_load(b.pose->position), cz_vec3_load(a.pose->position)));
    cz_axes rows =
        cz_axes_of(b.shape->core == CZ_CORE_POINT ? cz_lanes_of(0, 0, 0, 1)
                                                  : cz_relative_turn(orientation_of(a), orientation_of(b)),
                   -1);
    pair->rotation.row[0] = cz_vector_of_lanes(rows.x);
    pair->rotation.row[1] = cz_vector_of_lanes(rows.y);
    pair->rotation.row[2] = cz_vector_of_lanes(rows.z);
    pair->offset = cz_vector_of_lanes(offset - cz_lanes_of_vector(a.shape->centre));
    if (b.shape->core == CZ_CORE_HULL) {
        pair->offset = cz_add(cz_vector_of_lanes(offset),
                              cz_sub(cz_rotate(&pair->rotation, b.shape->centre), a.shape->centre));
    }
    pair->smooth = cz_core_is_curved(a.shape) | cz_core_is_curved(b.shape);
    pair->size = cz_greater(cz_greater(a.shape->diameter, b.shape->diameter), CZ_MIN_SIZE);
    pair->accuracy = ACCURACY_SHARE * relative_tolerance(pair) * pair->size;
    if (a.shape->core != CZ_CORE_PLANE) {
        pair->accuracy += GAP_ROUNDING * cz_largest_coordinate(pair->offset);
    }
    pair->effort = NULL;
    pair->limit = margin + (a.shape->rounding + b.shape->rounding);
}

/* False if the pair has no formula, or one that does not settle this placing. */
CZ_INLINE bool separate_by_formula(const cz_convex_pair *pair, cz_separation *separation)
{
    cz_core a = pair->a->core;
    if (a == CZ_CORE_PLANE) {
        cz_separate_plane(pair, separation);
        return true;
    }
    if (pair->b->core != CZ_CORE_POINT || a == CZ_CORE_HULL) {
        return cz_are_parallel_revolutions(pair) && cz_separate_parallel(pair, separation);
    }
    if (a == CZ_CORE_ELLIPSOID) {
        return cz_separate_ellipsoid(pair, separation);
    }
    cz_separate_point(pair, separation);
    return true;
}

/* Returns the number of touches, which is zero for cores that are out of range. */
CZ_INLINE int find_touches(const cz_convex_pair *pair, cz_pair_hint *hint, cz_local_answer *answer,
                           cz_touch *touches)
{
    cz_separation *separation = &answer->separation;
    bool boxes = (pair->a->core == CZ_CORE_BOX) & (pair->b->core == CZ_CORE_BOX);
    if (!(boxes ? cz_separate_boxes(pair, separation) : separate_by_formula(pair, separation))) {
        int count = boxes ? cz_manifold(pair, separation, false, touches) : 0;
        if (count) {
            return count;
        }
        cz_search(pair, hint, answer);
    }
    if (separation->gap > pair->limit) {
        return 0;
    }
    if (pair->b->core != CZ_CORE_POINT && cz_may_spread(pair, separation->normal)) {
        return cz_manifold(pair, separation, true, touches);
    }
    /* Number by number, as they were stored: a wider load would wait for the stores to land. */
    touches[0] = (cz_touch){{separation->on_a.x, separation->on_a.y, separation->on_a.z}, separation->gap};
    return 1;
}

/* A rounded rotation stretches the offset by a few ulps. This takes the gap back to the offset's true length.
 */
static double unstretched_gap(const cz_convex_pair *pair, body a, body b, const cz_separation *separation)
{
    cz_mat3 turn_a = cz_mat3_of_quaternion(a.pose->orientation);
    cz_mat3 turn_b = cz_mat3_of_quaternion(b.pose->orientation);
    cz_vec3 between =
        cz_add(cz_sub(cz_vec3_load(b.pose->position), cz_vec3_load(a.pose->position)),
               cz_sub(cz_rotate(&turn_b, b.shape->centre), cz_rotate(&turn_a, a.shape->centre)));
    cz_vec3 normal = separation->normal;
    cz_vec3 towards_a = cz_pair_towards_a(pair, normal);
    cz_vec3 aside = cz_sub(normal, cz_unit(pair->offset));
    uint32_t element;
    double reach = cz_dot(normal, cz_core_support(a.shape, normal, &element)) +
                   cz_dot(towards_a, cz_core_support(b.shape, towards_a, &element));
    double length = cz_length(between);
    return length - (reach + length * cz_dot(aside, aside) / 2);
}

/* From a body's position to the point of its surface that lies over a point of its core. */
CZ_INLINE cz_lanes arm_to(body placed, const cz_axes *to_world, cz_vec3 on_core, cz_lanes normal)
{
    return cz_axes_turn(to_world, cz_add(on_core, placed.shape->centre)) +
           normal * cz_lanes_all(placed.shape->rounding);
}

bool CZ_VARIANT(cz_convex_contact)(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                                   const cz_pose *pose_b, double margin, cz_pair_hint *hint,
                                   cz_contact *contact)
{
    bool swapped = b->convex.core > a->convex.core;
    body bodies[2] = {{&a->convex, pose_a}, {&b->convex, pose_b}};
    body first = bodies[swapped];
    body second = bodies[!swapped];
    cz_convex_pair pair;
    set_up(&pair, first, second, margin);

    cz_local_answer answer;
    cz_separation *separation = &answer.separation;
    separation->converged = true;
    cz_touch touches[CZ_MAX_POINTS];
    int count = find_touches(&pair, hint, &answer, touches);
    if (count == 0) {
        return false;
    }

    if (separation->gap > FAR_APART * pair.size && first.shape->core != CZ_CORE_PLANE) {
        separation->gap = touches[0].gap = unstretched_gap(&pair, first, second, separation);
    }
    double rounding = first.shape->rounding + second.shape->rounding;
    cz_axes to_world = cz_axes_of(orientation_of(first), 1);
    cz_lanes normal = cz_axes_turn(&to_world, separation->normal);
    double distance = cz_lesser(separation->gap - rounding, margin);
    contact->distance = distance;
    cz_store_vector(contact->normal, normal * cz_lanes_all(1 - 2 * swapped));
    contact->tolerance = relative_tolerance(&pair) * pair.size + position_tolerance(first, second);
    contact->point_count = (uint32_t)count;
    contact->converged = separation->converged;
    for (int i = 0; i < count; i++) {
        cz_contact_point *point = &contact->points[i];
        point->distance = cz_clamp(touches[i].gap - rounding, distance, margin);
        cz_lanes arm = arm_to(first, &to_world, touches[i].on_a, normal);
        double *places[2] = {point->a, point->b};
        cz_store_vector(places[swapped], position_of(first) + arm);
        cz_store_vector(places[!swapped],
                        position_of(first) + (arm + normal * cz_lanes_all(point->distance)));
    }
    return true;
}

/* Two boxes' outlines are clipped with no limit, so that the witness does not depend on one. */
CZ_INLINE bool separate_boxes_with_witness(const cz_convex_pair *pair, cz_separation *separation)
{
    if (cz_separate_boxes(pair, separation) || separation->gap > pair->limit) {
        return true;
    }
    cz_convex_pair unlimited = *pair;
    unlimited.limit = INFINITY;
    cz_touch touches[CZ_MAX_POINTS];
    if (!cz_manifold(&unlimited, separation, false, touches)) {
        return false;
    }
    separation->on_a = touches[0].on_a;
    return true;
}

bool CZ_VARIANT(cz_convex_distance)(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                                    const cz_pose *pose_b, double margin, cz_pair_hint *hint,
                                    cz_distance *found, cz_effort *effort)
{
    bool swapped = b->convex.core > a->convex.core;
    body bodies[2] = {{&a->convex, pose_a}, {&b->convex, pose_b}};
    body first = bodies[swapped];
    body second = bodies[!swapped];
    cz_convex_pair pair;
    set_up(&pair, first, second, margin);
    pair.effort = effort;
    *effort += FORMULA_EFFORT;

    cz_local_answer answer;
    cz_separation *separation = &answer.separation;
    separation->converged = true;
    bool boxes = pair.a->core == CZ_CORE_BOX && pair.b->core == CZ_CORE_BOX;
    if (!(boxes ? separate_boxes_with_witness(&pair, separation) : separate_by_formula(&pair, separation))) {
        cz_search(&pair, hint, &answer);
        *effort += pair.smooth ? SMOOTH_SEARCH_EFFORT : SEARCH_EFFORT;
    }
    if (separation->gap > pair.limit) {
        return false;
    }

    if (separation->gap > FAR_APART * pair.size && first.shape->core != CZ_CORE_PLANE) {
        separation->gap = unstretched_gap(&pair, first, second, separation);
    }
    double distance = separation->gap - (first.shape->rounding + second.shape->rounding);
    cz_axes to_world = cz_axes_of(orientation_of(first), 1);
    cz_lanes normal = cz_axes_turn(&to_world, separation->normal);
    cz_lanes arm = arm_to(first, &to_world, separation->on_a, normal);
    cz_vec3 on_first = cz_vector_of_lanes(position_of(first) + arm);
    cz_vec3 on_second = cz_vector_of_lanes(position_of(first) + (arm + normal * cz_lanes_all(distance)));
    *found =
        (cz_distance){.distance = distance,
                      .tolerance = relative_tolerance(&pair) * pair.size + position_tolerance(first, second),
                      .normal = cz_vector_of_lanes(swapped ? -normal : normal),
                      .on_a = swapped ? on_second : on_first,
                      .on_b = swapped ? on_first : on_second,
                      .features = {CZ_NO_FEATURE, CZ_NO_FEATURE},
                      .converged = separation->converged};
    return true;
}

/* Whether the origin is deeper than this in a tetrahedron of the difference, and so in the difference. */
static bool holds_origin_deeper(const cz_simplex *simplex, double depth)
{
    bool deeper = simplex->count == 4;
    for (int i = 0; deeper && i < 4; i++) {
        cz_vec3 corner = simplex->vertices[i].point;
        cz_vec3 normal = cz_cross(cz_sub(simplex->vertices[(i + 1) & 3].point, corner),
                                  cz_sub(simplex->vertices[(i + 2) & 3].point, corner));
        double height = cz_dot(normal, corner);
        deeper = height * cz_dot(normal, cz_sub(corner, simplex->vertices[(i + 3) & 3].point)) > 0 &&
                 height * height > depth * depth * cz_dot(normal, normal);
    }
    return deeper;
}

/* GJK alone, which stops at the first axis that clears the pair, or simplex that holds the origin. */
cz_ruling CZ_VARIANT(cz_convex_judge)(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                                      const cz_pose *pose_b, cz_trial *trial)
{
    bool swapped = b->convex.core > a->convex.core;
    body bodies[2] = {{&a->convex, pose_a}, {&b->convex, pose_b}};
    cz_convex_pair pair;
    set_up(&pair, bodies[swapped], bodies[!swapped], trial->clearance);
    double least_gap = pair.limit;
    pair.limit = cz_greater(least_gap, 0);
    trial->effort += FORMULA_EFFORT;

    cz_local_answer answer;
    cz_separation *separation = &answer.separation;
    separation->converged = true;
    if (!separate_by_formula(&pair, separation)) {
        cz_vec3 axis = cz_dot(pair.offset, pair.offset) > CZ_NO_LENGTH ? pair.offset : (cz_vec3){0, 0, 1};
        answer.simplex.count = 1;
        cz_pair_support(&pair, axis, &answer.simplex.vertices[0]);
        cz_separation_set(separation, cz_unit(axis), &answer.simplex.vertices[0]);
        if (separation->gap > pair.limit) {
            return CZ_RULING_CLEAR;
        }
        trial->effort += pair.smooth ? SEARCH_EFFORT : RULING_EFFORT;
        if (!cz_gjk(&pair, &answer)) {
            double depth = trial->doubt - least_gap;
            return depth < -pair.accuracy || holds_origin_deeper(&answer.simplex, cz_greater(depth, 0))
                       ? CZ_RULING_WITHIN
                       : CZ_RULING_UNPROVED;
        }
    }
    if (separation->gap > least_gap) {
        return CZ_RULING_CLEAR;
    }
    return separation->converged && separation->gap < least_gap - trial->doubt ? CZ_RULING_WITHIN
                                                                               : CZ_RULING_UNPROVED;
}
