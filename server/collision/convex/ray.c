/* Rays against convex shapes. A line is inside one for a single span, which each formula finds from the
 * line's point nearest the shape's middle, so that a far origin costs no digits. */
#include <float.h>

#include "server/collision/classes.h"
#include "server/collision/convex/queries.h"
#include "server/collision/swept/slide.h"

/* An origin is on the surface if it is within this share of the diameter, and of the coordinates. A plane
 * counts as a metre across. */
#define SURFACE_SHARE 1e-9
#define POSITION_SHARE (8 * DBL_EPSILON)

#define RAY_EFFORT 6

typedef struct line {
    cz_vec3 point, direction;
} line;

typedef struct span {
    double enter, leave; /* empty unless enter <= leave */
    cz_vec3 normal;      /* where it enters; of any length */
} span;

#define WHOLE_LINE ((span){.enter = -INFINITY, .leave = INFINITY})
#define NO_SPAN ((span){.enter = INFINITY, .leave = -INFINITY})

CZ_INLINE cz_vec3 along(line ray, double travel)
{
    return cz_add_scaled(ray.point, ray.direction, travel);
}

CZ_INLINE cz_vec3 times(cz_vec3 a, cz_vec3 b)
{
    return (cz_vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

/* Narrows the span to where one coordinate, that of `axis`, is within `half` of zero. */
CZ_INLINE void clip_to_slab(span *inside, double start, double rate, double half, cz_vec3 axis)
{
    if (rate == 0) {
        *inside = fabs(start) > half ? NO_SPAN : *inside;
        return;
    }
    double front = copysign(half, rate);
    double enter = (-front - start) / rate;
    if (enter > inside->enter) {
        inside->enter = enter;
        inside->normal = cz_scale(axis, -copysign(1, rate));
    }
    inside->leave = cz_lesser((front - start) / rate, inside->leave);
}

CZ_INLINE span box_span(line ray, cz_vec3 half)
{
    span inside = WHOLE_LINE;
    clip_to_slab(&inside, ray.point.x, ray.direction.x, half.x, (cz_vec3){1, 0, 0});
    clip_to_slab(&inside, ray.point.y, ray.direction.y, half.y, (cz_vec3){0, 1, 0});
    clip_to_slab(&inside, ray.point.z, ray.direction.z, half.z, (cz_vec3){0, 0, 1});
    return inside;
}

/* Where the point, with its coordinates times `scale`, is within `radius` of zero: a ball, an ellipsoid, or
 * with a scale of zero an endless tube. */
CZ_INLINE span round_span(line ray, cz_vec3 scale, double radius)
{
    line scaled = {times(ray.point, scale), times(ray.direction, scale)};
    double speed = cz_dot(scaled.direction, scaled.direction);
    if (speed < CZ_NO_LENGTH) {
        return cz_dot(scaled.point, scaled.point) <= radius * radius ? WHOLE_LINE : NO_SPAN;
    }
    double slowness = 1 / speed;
    double middle = -cz_dot(scaled.point, scaled.direction) * slowness;
    scaled.point = along(scaled, middle);
    double room = radius * radius - cz_dot(scaled.point, scaled.point);
    if (room < 0) {
        return NO_SPAN;
    }
    double half = sqrt(room * slowness);
    return (span){middle - half, middle + half, times(along(scaled, -half), scale)};
}

CZ_INLINE span ball_span(line ray, double height, double radius)
{
    ray.point.z -= height;
    return round_span(ray, (cz_vec3){1, 1, 1}, radius);
}

/* The line meets a capsule's tube at a place along the side, or beyond an end, where it can meet only that
 * end's ball. */
CZ_INLINE span capsule_span(line ray, double radius, double half_length)
{
    span inside = round_span(ray, (cz_vec3){1, 1, 0}, radius);
    if (inside.enter > inside.leave) {
        return inside;
    }
    double first = ray.point.z + ray.direction.z * inside.enter;
    double last = ray.point.z + ray.direction.z * inside.leave;
    if (fabs(last) > half_length) {
        inside.leave = ball_span(ray, copysign(half_length, last), radius).leave;
    }
    if (fabs(first) > half_length) {
        span end = ball_span(ray, copysign(half_length, first), radius);
        inside.enter = end.enter;
        inside.normal = end.normal;
    }
    return inside;
}

/* Where x^2 + y^2 <= z^2 and z >= 0, along a unit direction; a shallow line's span may instead lie wholly
 * below z = 0. The discriminant comes from the line's moment, which keeps its digits near the apex. */
CZ_INLINE span unit_cone_span(line ray)
{
    cz_vec3 mirror = {1, 1, -1};
    cz_vec3 moment = cz_cross(ray.point, ray.direction);
    double a = cz_dot(ray.direction, times(ray.direction, mirror));
    double b = cz_dot(ray.point, times(ray.direction, mirror));
    double c = cz_dot(ray.point, times(ray.point, mirror));
    double discriminant = cz_dot(moment, times(moment, mirror));
    if (a >= 0 && discriminant <= 0) {
        return NO_SPAN;
    }
    double root = copysign(sqrt(cz_greater(discriminant, 0)), b);
    double q = -(b + root);
    double far = q / a;
    double near = fabs(a) > fabs(q) ? (root - b) / a : c / q;
    span inside = {.enter = cz_lesser(near, far), .leave = cz_greater(near, far)};
    if (a >= 0) {
        return inside;
    }
    return ray.direction.z > 0 ? (span){.enter = inside.leave, .leave = INFINITY}
                               : (span){.enter = -INFINITY, .leave = inside.enter};
}

/* Within this share of the radius from the axis, the side of the apex that a ray met is rounding. */
#define APEX_SHARE 1e-12

CZ_INLINE span cone_span(line ray, cz_vec3 half)
{
    cz_vec3 scale = {1 / half.x, 1 / half.x, -0.5 / half.z};
    line scaled = {cz_add(times(ray.point, scale), (cz_vec3){0, 0, 0.5}), times(ray.direction, scale)};
    double slowness = 1 / cz_length(scaled.direction);
    scaled.direction = cz_scale(scaled.direction, slowness);
    double middle = -cz_dot(scaled.point, scaled.direction);
    scaled.point = along(scaled, middle);
    span inside = unit_cone_span(scaled);
    cz_vec3 entry = along(scaled, inside.enter);
    double radial = sqrt(entry.x * entry.x + entry.y * entry.y);
    inside.normal =
        radial > APEX_SHARE ? times((cz_vec3){entry.x, entry.y, -radial}, scale) : (cz_vec3){0, 0, 1};
    inside.enter = (inside.enter + middle) * slowness;
    inside.leave = (inside.leave + middle) * slowness;
    clip_to_slab(&inside, ray.point.z, ray.direction.z, half.z, (cz_vec3){0, 0, 1});
    return inside;
}

/* Cyrus and Beck's clipping (1978), four planes at a time. A plane that the line is parallel to counts as one
 * that it leaves, at either infinity. */
CZ_INLINE span hull_span(line ray, const cz_hull *hull)
{
    cz_lanes3 point = cz_lanes3_all(ray.point);
    cz_lanes3 direction = cz_lanes3_all(ray.direction);
    cz_lanes zero = cz_lanes_all(0);
    cz_lanes enter = cz_lanes_all(-INFINITY);
    cz_lanes leave = cz_lanes_all(INFINITY);
    cz_lanes block = zero;
    cz_lanes entered = zero;
    for (uint32_t i = 0; i < hull->plane_block_count; i++) {
        const cz_plane_block *planes = &hull->planes[i];
        cz_lanes rate = cz_lanes3_dot(planes->normals, direction);
        cz_lanes depth = planes->offsets - cz_lanes3_dot(planes->normals, point);
        cz_lanes travel = depth / cz_lanes_abs(rate);
        cz_lanes entering = cz_lanes_where_above(zero, rate, -travel, cz_lanes_all(-INFINITY));
        entered = cz_lanes_where_above(entering, enter, block, entered);
        enter = cz_lanes_max(entering, enter);
        leave = cz_lanes_min(cz_lanes_where_above(zero, rate, cz_lanes_all(INFINITY), travel), leave);
        block += cz_lanes_all(1);
    }
    span inside = {.enter = cz_lanes_greatest(enter), .leave = cz_lanes_least(leave)};
    if (inside.enter <= inside.leave) {
        int lane = __builtin_ctz(~cz_lanes_above(cz_lanes_all(inside.enter), enter));
        const cz_lanes3 *normals = &hull->planes[(uint32_t)entered[lane]].normals;
        inside.normal = (cz_vec3){normals->x[lane], normals->y[lane], normals->z[lane]};
    }
    return inside;
}

CZ_INLINE span plane_span(line ray)
{
    double rate = ray.direction.z;
    if (fabs(rate) <= CZ_LEAST_CLOSING) {
        return ray.point.z < -SURFACE_SHARE ? WHOLE_LINE : NO_SPAN;
    }
    double travel = -ray.point.z / rate;
    return rate < 0 ? (span){travel, INFINITY, {0, 0, 1}} : (span){.enter = -INFINITY, .leave = travel};
}

CZ_INLINE span span_of(const cz_convex *shape, line ray)
{
    cz_vec3 half = shape->half;
    switch (shape->core) {
    case CZ_CORE_POINT:
        return ball_span(ray, 0, shape->rounding);
    case CZ_CORE_SEGMENT:
        return capsule_span(ray, shape->rounding, half.z);
    case CZ_CORE_ELLIPSOID:
        return round_span(ray, (cz_vec3){1 / half.x, 1 / half.y, 1 / half.z}, 1);
    case CZ_CORE_CONE:
        return cone_span(ray, half);
    case CZ_CORE_CYLINDER: {
        span inside = round_span(ray, (cz_vec3){1, 1, 0}, half.x);
        clip_to_slab(&inside, ray.point.z, ray.direction.z, half.z, (cz_vec3){0, 0, 1});
        return inside;
    }
    case CZ_CORE_BOX:
        return box_span(ray, half);
    case CZ_CORE_HULL:
        return hull_span(ray, &shape->hull);
    default:
        return plane_span(ray);
    }
}

CZ_INLINE double sum_of_sizes(cz_vec3 v)
{
    return fabs(v.x) + fabs(v.y) + fabs(v.z);
}

CZ_INLINE cz_hit hit_inside(const cz_ray *ray)
{
    return (cz_hit){.point = ray->origin,
                    .normal = cz_neg(ray->direction),
                    .feature = CZ_NO_FEATURE,
                    .collides = true,
                    .converged = true};
}

/* For a hull that has no planes. */
static bool slide_point(const cz_geometry *geometry, const cz_pose *pose, const cz_ray *ray, cz_hit *hit,
                        cz_effort *effort)
{
    cz_slide slide = {cz_geometry_point(), {.orientation[3] = 1}, ray->direction, INFINITY, ray->limit};
    cz_vec3_store(slide.start.position, ray->origin);
    if (!cz_slide_hits(&slide, geometry, pose, hit, effort)) {
        return false;
    }
    *hit = hit->collides ? hit_inside(ray) : *hit;
    return true;
}

bool CZ_VARIANT(cz_convex_ray)(const cz_geometry *geometry, const cz_pose *pose, const cz_ray *ray,
                               cz_hit *hit, cz_effort *effort)
{
    const cz_convex *shape = &geometry->convex;
    cz_vec3 position = cz_vec3_load(pose->position);
    line local = {cz_sub(ray->origin, position), ray->direction};
    cz_mat3 rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    if (shape->core != CZ_CORE_POINT) {
        rotation = cz_mat3_of_quaternion(pose->orientation);
        local = (line){cz_sub(cz_unrotate(&rotation, local.point), shape->centre),
                       cz_unrotate(&rotation, local.direction)};
    }
    bool endless = shape->core == CZ_CORE_PLANE;
    double middle = endless ? 0 : -cz_dot(local.point, local.direction);
    local.point = along(local, middle);
    *effort += RAY_EFFORT;
    if (shape->core == CZ_CORE_HULL) {
        if (!shape->hull.planes) {
            return slide_point(geometry, pose, ray, hit, effort);
        }
        *effort += shape->hull.plane_block_count / 2;
    }
    span inside = span_of(shape, local);
    double enter = inside.enter + middle;
    if (!(inside.enter <= inside.leave) || enter > ray->limit) {
        return false;
    }
    double slack = SURFACE_SHARE * (endless ? 1 : shape->diameter) +
                   POSITION_SHARE * (sum_of_sizes(ray->origin) + sum_of_sizes(position));
    if (inside.leave + middle <= slack) {
        return false;
    }
    if (enter < -slack) {
        *hit = hit_inside(ray);
        return true;
    }
    /* Only a tangent, or a line that just clips a cone's apex, can seem to enter from behind. */
    if (cz_dot(inside.normal, local.direction) > 0) {
        return false;
    }
    double squared = cz_dot(inside.normal, inside.normal);
    enter = cz_greater(enter, 0);
    *hit = (cz_hit){.distance = enter,
                    .point = cz_add_scaled(ray->origin, ray->direction, enter),
                    .normal = squared > CZ_NO_LENGTH
                                  ? cz_rotate(&rotation, cz_scale(inside.normal, 1 / sqrt(squared)))
                                  : cz_neg(ray->direction),
                    .feature = CZ_NO_FEATURE,
                    .converged = true};
    return true;
}
