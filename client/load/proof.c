/* A signed distance is the greatest gap of any direction. So the gap along the claimed normal bounds it from
 * below. From above it is bounded by two points on the surfaces if the cores are apart, and otherwise by
 * a proof over all directions. */
#include "client/load/proof.h"

#include <float.h>

#include "client/load/depth.h"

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
    RAY_SECTIONS = 80 /* each leaves 0.62 of the segment, so they reach its last bit */
};

static double tolerance_of(const cz_load_placed *a, const cz_load_placed *b)
{
    double part = a->solid->curved || b->solid->curved ? CURVED_TOLERANCE : FLAT_TOLERANCE;
    return part * 2 * fmax(a->solid->reach, b->solid->reach) +
           ROUNDING * fmax(cz_length(cz_load_origin(a)), cz_length(cz_load_origin(b)));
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
        if (!(cz_load_level(a, on_a) <= slack && cz_load_level(b, on_b) <= slack)) {
            return "a point is off its body";
        }
    }
    return NULL;
}

const char *cz_load_fault_of_contact(const cz_load_placed *a, const cz_load_placed *b,
                                     const cz_load_claim *claim, double margin, bool *undecided)
{
    double tolerance = tolerance_of(a, b);
    *undecided = false;
    if (!(fabs(cz_length(claim->normal) - 1) <= UNIT_TOLERANCE)) {
        return "its normal is not a unit vector";
    }
    double gap = cz_load_gap_along(a, b, claim->normal);
    if (gap > margin + tolerance) {
        return "the two are further apart than the margin";
    }
    if (!(fabs(gap - claim->distance) <= tolerance)) {
        return "its distance is not the gap along its normal";
    }
    if (claim->distance + a->solid->ball + b->solid->ball < -tolerance) {
        cz_load_finding finding = cz_load_prove_depth(a, b, -claim->distance - tolerance);
        *undecided = finding == CZ_LOAD_UNDECIDED;
        if (finding == CZ_LOAD_REFUTED) {
            return "another direction has less depth";
        }
    }
    return fault_of_points(a, b, claim, margin, tolerance);
}

bool cz_load_are_within(const cz_load_placed *a, const cz_load_placed *b, double distance)
{
    double tolerance = tolerance_of(a, b);
    cz_contact advice;
    if (cz_shape_contact(a->adviser, &a->pose, b->adviser, &b->pose, &advice, NULL) != CZ_OK) {
        return false;
    }
    cz_load_claim claim = {advice.distance, cz_vec3_load(advice.normal), advice.points, 1};
    bool undecided = false;
    return !cz_load_fault_of_contact(a, b, &claim, distance + tolerance, &undecided);
}

bool cz_load_are_apart(const cz_load_placed *a, const cz_load_placed *b, double distance)
{
    /* The service's answer may be a tolerance off, and so may the adviser's. */
    double needed = distance - 2 * tolerance_of(a, b);
    if (cz_load_gap_along(a, b, cz_sub(cz_load_origin(b), cz_load_origin(a))) >= needed) {
        return true;
    }
    cz_contact advice;
    return cz_shape_contact(a->adviser, &a->pose, b->adviser, &b->pose, &advice, NULL) == CZ_OK &&
           cz_load_gap_along(a, b, cz_vec3_load(advice.normal)) >= needed;
}

static double tolerance_of_ray(const cz_load_placed *body, cz_vec3 origin)
{
    return tolerance_of(body, body) + ROUNDING * cz_length(origin);
}

/* The level is convex along the segment, so a golden-section search finds its least. */
bool cz_load_ray_enters(const cz_load_placed *body, cz_vec3 origin, cz_vec3 direction, double length)
{
    cz_vec3 to_body = cz_sub(cz_load_origin(body), origin);
    if (cz_length(cz_cross(to_body, direction)) > body->solid->reach) {
        return false;
    }
    double low = fmax(0, cz_dot(to_body, direction) - body->solid->reach);
    double high = fmin(length, cz_dot(to_body, direction) + body->solid->reach);
    double inside = -tolerance_of_ray(body, origin);
    for (int i = 0; i < RAY_SECTIONS && low <= high; i++) {
        double part = (high - low) * (3 - sqrt(5)) / 2;
        double early = cz_load_level(body, cz_add_scaled(origin, direction, low + part));
        double late = cz_load_level(body, cz_add_scaled(origin, direction, high - part));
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
    if (!(cz_load_level(body, point) <= tolerance)) {
        return "its point is off the body";
    }
    if (!(fabs(cz_length(normal) - 1) <= UNIT_TOLERANCE)) {
        return "its normal is not a unit vector";
    }
    double beyond =
        cz_dot(normal, cz_sub(cz_load_support(body, normal), cz_sub(point, cz_load_origin(body))));
    if (distance > 0 && beyond > tolerance + RAY_NORMAL_TOLERANCE * body->solid->reach) {
        return "its normal does not point out of the body";
    }
    return NULL;
}
