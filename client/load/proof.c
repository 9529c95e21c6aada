/* A signed distance is the greatest gap of any direction. So the gap along the claimed normal bounds it from
 * below. From above it is bounded by two points on the surfaces if the cores are apart, and otherwise by
 * trying every separating axis. */
#include "client/load/proof.h"

#include <float.h>

/* The accuracy that docs/geometry.md promises, as parts of the larger diameter. */
#define FLAT_TOLERANCE 1e-9
#define CURVED_TOLERANCE 1e-6

/* Of a coordinate: the service's four ulps, and as many for each of the verifier's three changes of frame. */
#define ROUNDING (16 * DBL_EPSILON)

/* Of the larger diameter: how far a contact's further points may be off the surfaces (docs/geometry.md). */
#define FURTHER_POINT_TOLERANCE 4e-5

#define UNIT_TOLERANCE 1e-12

/* A ray's normal on a curved surface is good to about a thousandth of a radian, and the plane that it gives
 * then misses a flat side by that part of the size. */
#define RAY_NORMAL_TOLERANCE 1e-3

enum {
    SAMPLED_DIRECTIONS = 128,
    CLIMBING_ROUNDS = 40,
    RAY_SECTIONS = 80 /* each leaves 0.62 of the segment, so they reach its last bit */
};

cz_load_placed cz_load_place(const cz_load_solid *solid, const cz_shape *adviser, cz_pose pose)
{
    return (cz_load_placed){solid, adviser, pose, cz_mat3_of_quaternion(pose.orientation)};
}

static cz_vec3 origin_of(const cz_load_placed *body)
{
    return cz_vec3_load(body->pose.position);
}

static double tolerance_of(const cz_load_placed *a, const cz_load_placed *b)
{
    double part = a->solid->curved || b->solid->curved ? CURVED_TOLERANCE : FLAT_TOLERANCE;
    return part * 2 * fmax(a->solid->reach, b->solid->reach) +
           ROUNDING * fmax(cz_length(origin_of(a)), cz_length(origin_of(b)));
}

static double level_at(const cz_load_placed *body, cz_vec3 point)
{
    return cz_load_solid_level(body->solid, cz_unrotate(&body->rotation, cz_sub(point, origin_of(body))));
}

static double extent_along(const cz_load_placed *body, cz_vec3 unit)
{
    return cz_load_solid_extent(body->solid, cz_unrotate(&body->rotation, unit));
}

static double gap_along(const cz_load_placed *a, const cz_load_placed *b, cz_vec3 direction)
{
    double length = cz_length(direction);
    if (!(length > 0)) {
        return -INFINITY;
    }
    cz_vec3 unit = cz_scale(direction, 1 / length);
    return cz_dot(unit, cz_sub(origin_of(b), origin_of(a))) - extent_along(a, unit) -
           extent_along(b, cz_neg(unit));
}

/* Whether some outward normal of the edge is square to the direction. */
static bool is_on_outline(const cz_load_edge *edge, cz_vec3 direction)
{
    return cz_dot(edge->sides[0], direction) * cz_dot(edge->sides[1], direction) <= UNIT_TOLERANCE;
}

/* Overlapping polytopes part along a face's normal, or along the cross product of two edges. */
static double best_gap_of_axes(const cz_load_placed *a, const cz_load_placed *b)
{
    double best = -INFINITY;
    for (size_t i = 0; i < a->solid->faces.count; i++) {
        best = fmax(best, gap_along(a, b, cz_rotate(&a->rotation, a->solid->faces.items[i].normal)));
    }
    for (size_t i = 0; i < b->solid->faces.count; i++) {
        best = fmax(best, gap_along(a, b, cz_neg(cz_rotate(&b->rotation, b->solid->faces.items[i].normal))));
    }
    for (size_t j = 0; j < b->solid->edges.count; j++) {
        cz_load_edge theirs = b->solid->edges.items[j];
        cz_vec3 *vectors[] = {&theirs.direction, &theirs.sides[0], &theirs.sides[1]};
        for (size_t k = 0; k < CZ_COUNT_OF(vectors); k++) {
            *vectors[k] = cz_unrotate(&a->rotation, cz_rotate(&b->rotation, *vectors[k]));
        }
        for (size_t i = 0; i < a->solid->edges.count; i++) {
            const cz_load_edge *ours = a->solid->edges.items + i;
            if (is_on_outline(ours, theirs.direction) && is_on_outline(&theirs, ours->direction)) {
                cz_vec3 axis = cz_rotate(&a->rotation, cz_cross(ours->direction, theirs.direction));
                best = fmax(best, fmax(gap_along(a, b, axis), gap_along(a, b, cz_neg(axis))));
            }
        }
    }
    return best;
}

/* Tries a Fibonacci lattice of directions, and climbs from the best by a compass search. */
static double best_gap_of_samples(const cz_load_placed *a, const cz_load_placed *b)
{
    double best = -INFINITY;
    cz_vec3 summit = {0, 0, 1};
    const double golden_angle = M_PI * (3 - sqrt(5));
    const double turn[] = {cos(golden_angle), sin(golden_angle)};
    cz_vec3 around = {1, 0, 0};
    for (int i = 0; i < SAMPLED_DIRECTIONS; i++) {
        double z = (2 * i + 1.0) / SAMPLED_DIRECTIONS - 1;
        cz_vec3 direction = cz_add_scaled((cz_vec3){0, 0, z}, around, sqrt(1 - z * z));
        around =
            (cz_vec3){around.x * turn[0] - around.y * turn[1], around.x * turn[1] + around.y * turn[0], 0};
        double gap = gap_along(a, b, direction);
        summit = gap > best ? direction : summit;
        best = fmax(best, gap);
    }
    double stride = 2 / sqrt(SAMPLED_DIRECTIONS);
    for (int round = 0; round < CLIMBING_ROUNDS; round++) {
        double before = best;
        for (int i = 0; i < 6; i++) {
            cz_vec3 axis = {i / 2 == 0, i / 2 == 1, i / 2 == 2};
            cz_vec3 direction = cz_add_scaled(summit, axis, i % 2 ? stride : -stride);
            double gap = gap_along(a, b, direction);
            summit = gap > best ? direction : summit;
            best = fmax(best, gap);
        }
        stride /= best > before ? 1 : 2;
    }
    return best;
}

/* Every comparison is written so that a NaN fails it. */
static const char *fault_of_points(const cz_load_placed *a, const cz_load_placed *b,
                                   const cz_load_claim *claim, double margin, double tolerance)
{
    if (claim->point_count < 1 || claim->point_count > CZ_MAX_POINTS) {
        return "it has no points, or too many";
    }
    double further = tolerance + FURTHER_POINT_TOLERANCE * 2 * fmax(a->solid->reach, b->solid->reach);
    for (size_t i = 0; i < claim->point_count; i++) {
        const cz_contact_point *point = claim->points + i;
        cz_vec3 on_a = cz_vec3_load(point->a);
        cz_vec3 on_b = cz_vec3_load(point->b);
        double most = i == 0 ? claim->distance : margin;
        if (!(point->distance >= claim->distance - tolerance && point->distance <= most + tolerance &&
              cz_length(cz_sub(cz_add_scaled(on_a, claim->normal, point->distance), on_b)) <= tolerance)) {
            return "its points do not fit its distance and normal";
        }
        double slack = i == 0 ? tolerance + a->solid->roughness + b->solid->roughness : further;
        if (!(level_at(a, on_a) <= slack && level_at(b, on_b) <= slack)) {
            return "a point is off its body";
        }
    }
    return NULL;
}

const char *cz_load_fault_of_contact(const cz_load_placed *a, const cz_load_placed *b,
                                     const cz_load_claim *claim, double margin, bool *sampled)
{
    double tolerance = tolerance_of(a, b);
    *sampled = false;
    if (!(fabs(cz_length(claim->normal) - 1) <= UNIT_TOLERANCE)) {
        return "its normal is not a unit vector";
    }
    double gap = gap_along(a, b, claim->normal);
    if (gap > margin + tolerance) {
        return "the two are further apart than the margin";
    }
    if (!(fabs(gap - claim->distance) <= tolerance)) {
        return "its distance is not the gap along its normal";
    }
    if (claim->distance + a->solid->ball + b->solid->ball < 0) {
        *sampled = a->solid->curved || b->solid->curved;
        double best = *sampled ? best_gap_of_samples(a, b) : best_gap_of_axes(a, b);
        if (best > claim->distance + tolerance) {
            return "another direction has less depth";
        }
    }
    return fault_of_points(a, b, claim, margin, tolerance);
}

bool cz_load_are_apart(const cz_load_placed *a, const cz_load_placed *b, double distance)
{
    /* The service's answer may be a tolerance off, and so may the adviser's. */
    double needed = distance - 2 * tolerance_of(a, b);
    if (gap_along(a, b, cz_sub(origin_of(b), origin_of(a))) >= needed) {
        return true;
    }
    cz_contact advice;
    return cz_shape_contact(a->adviser, &a->pose, b->adviser, &b->pose, &advice, NULL) == CZ_OK &&
           gap_along(a, b, cz_vec3_load(advice.normal)) >= needed;
}

static double tolerance_of_ray(const cz_load_placed *body, cz_vec3 origin)
{
    return tolerance_of(body, body) + ROUNDING * cz_length(origin);
}

/* The level is convex along the segment, so a golden-section search finds its least. */
bool cz_load_ray_enters(const cz_load_placed *body, cz_vec3 origin, cz_vec3 direction, double length)
{
    cz_vec3 to_body = cz_sub(origin_of(body), origin);
    if (cz_length(cz_cross(to_body, direction)) > body->solid->reach) {
        return false;
    }
    double low = fmax(0, cz_dot(to_body, direction) - body->solid->reach);
    double high = fmin(length, cz_dot(to_body, direction) + body->solid->reach);
    double inside = -tolerance_of_ray(body, origin);
    for (int i = 0; i < RAY_SECTIONS && low <= high; i++) {
        double part = (high - low) * (3 - sqrt(5)) / 2;
        double early = level_at(body, cz_add_scaled(origin, direction, low + part));
        double late = level_at(body, cz_add_scaled(origin, direction, high - part));
        if (fmin(early, late) < inside) {
            return true;
        }
        if (fmin(early, late) > high - low) {
            return false; /* the level changes no faster than the distance */
        }
        low += early < late ? 0 : part;
        high -= early < late ? part : 0;
    }
    return false;
}

const char *cz_load_fault_of_ray(const cz_load_placed *body, cz_vec3 origin, cz_vec3 direction,
                                 double distance, cz_vec3 point, cz_vec3 normal)
{
    double tolerance = tolerance_of_ray(body, origin) + body->solid->roughness;
    if (!(distance >= 0 &&
          cz_length(cz_sub(cz_add_scaled(origin, direction, distance), point)) <= tolerance)) {
        return "its point does not fit its distance";
    }
    if (!(level_at(body, point) <= tolerance)) {
        return "its point is off the body";
    }
    if (!(fabs(cz_length(normal) - 1) <= UNIT_TOLERANCE)) {
        return "its normal is not a unit vector";
    }
    double beyond = extent_along(body, normal) - cz_dot(normal, cz_sub(point, origin_of(body)));
    if (distance > 0 && beyond > tolerance + RAY_NORMAL_TOLERANCE * body->solid->reach) {
        return "its normal does not point out of the body";
    }
    return NULL;
}
