/* A contact between two convex bodies: into one body's frame, to the routine for their cores, and back. */
#include <float.h>

#include "server/collision/classes.h"
#include "server/collision/convex/manifold.h"
#include "server/collision/convex/queries.h"
#include "server/collision/convex/search.h"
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

/* What a distance costs: by a formula, and what a search adds for flat and for curved cores. */
#define FORMULA_EFFORT 8
#define SEARCH_EFFORT 64
#define SMOOTH_SEARCH_EFFORT 160

typedef struct body {
    const cz_convex *shape;
    const cz_pose *pose;
} body;

/* The conjugate of a, times b. Equal quaternions give exactly no rotation. */
CZ_INLINE cz_mat3 relative_rotation(const double *a, const double *b)
{
    double q[4] = {(a[3] * b[0] - a[0] * b[3]) + (a[2] * b[1] - a[1] * b[2]),
                   (a[3] * b[1] - a[1] * b[3]) + (a[0] * b[2] - a[2] * b[0]),
                   (a[3] * b[2] - a[2] * b[3]) + (a[1] * b[0] - a[0] * b[1]),
                   (a[3] * b[3] + a[0] * b[0]) + (a[1] * b[1] + a[2] * b[2])};
    return cz_mat3_of_quaternion(q);
}

CZ_INLINE double largest_coordinate(cz_vec3 v)
{
    return cz_greater(fabs(v.x), cz_greater(fabs(v.y), fabs(v.z)));
}

CZ_INLINE double relative_tolerance(const cz_convex_pair *pair)
{
    return pair->a->curved || pair->b->curved ? CURVED_TOLERANCE : FLAT_TOLERANCE;
}

/* Four ulps of the largest coordinate of a position, or of a hull's place in its own frame. */
CZ_INLINE double position_tolerance(body a, body b)
{
    union {
        double value;
        uint64_t bits;
    } largest = {cz_greater(largest_coordinate(cz_vec3_load(a.pose->position)),
                            largest_coordinate(cz_vec3_load(b.pose->position)))};
    if (a.shape->off_centre | b.shape->off_centre) {
        largest.value = cz_greater(largest.value,
                                   largest_coordinate(a.shape->centre) + largest_coordinate(b.shape->centre));
    }
    largest.bits &= UINT64_C(0x7ff) << 52;
    return 4 * DBL_EPSILON * largest.value;
}

CZ_INLINE void set_up(cz_convex_pair *pair, body a, body b, const cz_mat3 *to_world, double margin)
{
    pair->a = a.shape;
    pair->b = b.shape;
    pair->offset =
        cz_unrotate(to_world, cz_sub(cz_vec3_load(b.pose->position), cz_vec3_load(a.pose->position)));
    pair->rotation = b.shape->core == CZ_CORE_POINT
                         ? (cz_mat3){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}
                         : relative_rotation(a.pose->orientation, b.pose->orientation);
    if (a.shape->off_centre | b.shape->off_centre) {
        pair->offset =
            cz_add(pair->offset, cz_sub(cz_rotate(&pair->rotation, b.shape->centre), a.shape->centre));
    }
    pair->smooth = cz_core_is_curved(a.shape) || cz_core_is_curved(b.shape);
    pair->size = cz_greater(cz_greater(a.shape->diameter, b.shape->diameter), CZ_MIN_SIZE);
    pair->accuracy = ACCURACY_SHARE * relative_tolerance(pair) * pair->size;
    if (a.shape->core != CZ_CORE_PLANE) {
        pair->accuracy += GAP_ROUNDING * largest_coordinate(pair->offset);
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
CZ_INLINE int find_touches(const cz_convex_pair *pair, cz_pair_hint *hint, cz_separation *separation,
                           cz_touch *touches)
{
    if (pair->a->core == CZ_CORE_BOX && pair->b->core == CZ_CORE_BOX) {
        bool has_witness = cz_separate_boxes(pair, separation);
        if (separation->gap > pair->limit) {
            return 0;
        }
        int count = cz_manifold(pair, separation, has_witness, touches);
        if (count) {
            return count;
        }
    }
    if (!separate_by_formula(pair, separation)) {
        cz_search(pair, hint, separation);
    }
    if (separation->gap > pair->limit) {
        return 0;
    }
    touches[0] = (cz_touch){separation->on_a, separation->gap};
    return pair->b->core == CZ_CORE_POINT ? 1 : cz_manifold(pair, separation, true, touches);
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

bool CZ_VARIANT(cz_convex_contact)(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                                   const cz_pose *pose_b, double margin, cz_pair_hint *hint,
                                   cz_contact *contact)
{
    bool swapped = b->convex.core > a->convex.core;
    body bodies[2] = {{&a->convex, pose_a}, {&b->convex, pose_b}};
    body first = bodies[swapped];
    body second = bodies[!swapped];
    cz_mat3 to_world = cz_mat3_of_quaternion(first.pose->orientation);
    cz_convex_pair pair;
    set_up(&pair, first, second, &to_world, margin);

    cz_separation separation = {.converged = true};
    cz_touch touches[CZ_MAX_POINTS];
    int count = find_touches(&pair, hint, &separation, touches);
    if (count == 0) {
        return false;
    }

    if (separation.gap > FAR_APART * pair.size && first.shape->core != CZ_CORE_PLANE) {
        separation.gap = touches[0].gap = unstretched_gap(&pair, first, second, &separation);
    }
    double rounding = first.shape->rounding + second.shape->rounding;
    cz_vec3 normal = cz_rotate(&to_world, separation.normal);
    contact->distance = cz_lesser(separation.gap - rounding, margin);
    cz_vec3_store(contact->normal, cz_scale(normal, swapped ? -1 : 1));
    contact->tolerance = relative_tolerance(&pair) * pair.size + position_tolerance(first, second);
    contact->point_count = (uint32_t)count;
    contact->converged = separation.converged;
    cz_vec3 position = cz_vec3_load(first.pose->position);
    for (int i = 0; i < count; i++) {
        cz_contact_point *point = &contact->points[i];
        point->distance = cz_clamp(touches[i].gap - rounding, contact->distance, margin);
        cz_vec3 on_first = cz_rotate(&to_world, cz_add(touches[i].on_a, first.shape->centre));
        on_first = cz_add_scaled(on_first, normal, first.shape->rounding);
        cz_vec3_store(swapped ? point->b : point->a, cz_add(position, on_first));
        cz_vec3_store(swapped ? point->a : point->b,
                      cz_add(position, cz_add_scaled(on_first, normal, point->distance)));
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
    cz_mat3 to_world = cz_mat3_of_quaternion(first.pose->orientation);
    cz_convex_pair pair;
    set_up(&pair, first, second, &to_world, margin);
    pair.effort = effort;
    *effort += FORMULA_EFFORT;

    cz_separation separation = {.converged = true};
    bool boxes = pair.a->core == CZ_CORE_BOX && pair.b->core == CZ_CORE_BOX;
    if (!(boxes ? separate_boxes_with_witness(&pair, &separation)
                : separate_by_formula(&pair, &separation))) {
        cz_search(&pair, hint, &separation);
        *effort += pair.smooth ? SMOOTH_SEARCH_EFFORT : SEARCH_EFFORT;
    }
    if (separation.gap > pair.limit) {
        return false;
    }

    if (separation.gap > FAR_APART * pair.size && first.shape->core != CZ_CORE_PLANE) {
        separation.gap = unstretched_gap(&pair, first, second, &separation);
    }
    double distance = separation.gap - (first.shape->rounding + second.shape->rounding);
    cz_vec3 normal = cz_rotate(&to_world, separation.normal);
    cz_vec3 arm = cz_rotate(&to_world, cz_add(separation.on_a, first.shape->centre));
    arm = cz_add_scaled(arm, normal, first.shape->rounding);
    cz_vec3 on_first = cz_add(cz_vec3_load(first.pose->position), arm);
    cz_vec3 on_second = cz_add(cz_vec3_load(first.pose->position), cz_add_scaled(arm, normal, distance));
    *found =
        (cz_distance){.distance = distance,
                      .tolerance = relative_tolerance(&pair) * pair.size + position_tolerance(first, second),
                      .normal = swapped ? cz_neg(normal) : normal,
                      .on_a = swapped ? on_second : on_first,
                      .on_b = swapped ? on_first : on_second,
                      .converged = separation.converged};
    return true;
}
