#include "server/collision/swept/path.h"

#include "server/base/memory.h"
#include "server/base/pose.h"
#include "server/collision/classes.h"
#include "server/collision/mesh/deformed.h"

/* Radians, about. A turn that ends this near an orientation leads to it, for all that a tolerance can tell.
 */
#define SAME_ORIENTATION 1e-12

/* Bounds are taken at poses up to this many radians apart, which leaves 3% of the lever to allow for. */
#define BOUNDS_TURN 0.5

enum {
    /* Past a revolution and a quarter, a body is taken to be at every angle. */
    MOST_BOUNDS_SPANS = 16,
    /* A hull with more vertices is taken as its ball. */
    MOST_LEVER_ELEMENTS = 64,
    /* With a tangent under 0.2, the next term is below 1e-18. */
    ARCTANGENT_TERMS = 12
};

static cz_vec3 turned(const cz_pose *pose, cz_vec3 v)
{
    cz_mat3 rotation = cz_mat3_of_quaternion(pose->orientation);
    return cz_rotate(&rotation, v);
}

cz_vec3 cz_path_pivot(const cz_path *path, const cz_pose *pose)
{
    cz_vec3 origin = cz_vec3_load(pose->position);
    return cz_vec3_is_zero(path->pivot) ? origin : cz_add(origin, turned(pose, path->pivot));
}

static cz_pose after(const cz_path *path, cz_vec3 shift, double time)
{
    cz_pose pose = path->start;
    cz_pose_advance(&pose, (const double *)&shift, (const double *)&path->turn, time);
    if (!cz_vec3_is_zero(path->pivot)) {
        cz_vec3 swing = cz_sub(turned(&path->start, path->pivot), turned(&pose, path->pivot));
        cz_vec3_store(pose.position, cz_add(cz_vec3_load(pose.position), swing));
    }
    return pose;
}

cz_path cz_path_of_motion(const cz_pose *start, cz_vec3 pivot, cz_vec3 shift, cz_vec3 turn)
{
    cz_path path = {.start = *start, .turn = turn, .pivot = pivot};
    path.end = after(&path, shift, 1);
    return path;
}

cz_pose cz_path_at(const cz_path *path, double time)
{
    if (time == 0 || time == 1) {
        return time == 0 ? path->start : path->end;
    }
    return after(path, cz_sub(cz_path_pivot(path, &path->end), cz_path_pivot(path, &path->start)), time);
}

bool cz_path_stands_still(const cz_path *path)
{
    return cz_vec3_is_zero(path->turn) &&
           cz_vec3_is_zero(cz_sub(cz_vec3_load(path->end.position), cz_vec3_load(path->start.position)));
}

bool cz_flight_deforms(const cz_flight *flight)
{
    const cz_geometry *geometry = flight->geometry;
    return geometry->class == CZ_CLASS_DEFORMED && cz_deformed_earlier(geometry) &&
           cz_deformed_sweeps(geometry);
}

bool cz_flight_stands_still(const cz_flight *flight)
{
    return cz_path_stands_still(&flight->path) && !cz_flight_deforms(flight);
}

/* From 0 to a right angle: halved three times, and then a series, since libm's last bit may vary. */
static double angle_of(double sine, double cosine)
{
    double tangent = sine / (cosine + sqrt(sine * sine + cosine * cosine));
    for (int i = 0; i < 2; i++) {
        tangent /= 1 + sqrt(1 + tangent * tangent);
    }
    double sum = 0;
    for (int term = ARCTANGENT_TERMS; term >= 0; term--) {
        sum = 1.0 / (2 * term + 1) - tangent * tangent * sum;
    }
    return 8 * tangent * sum;
}

/* The vector part of the quaternion that takes one orientation to another the short way, and its scalar. */
static cz_vec3 rotation_between(const double *from, const double *to, double *cosine)
{
    double rotation[4];
    cz_quaternion_multiply(to, (double[4]){-from[0], -from[1], -from[2], from[3]}, rotation);
    *cosine = fabs(rotation[3]);
    return cz_scale(cz_vec3_load(rotation), copysign(1, rotation[3]));
}

cz_path cz_path_between(const cz_pose *start, const cz_pose *end, cz_vec3 pivot, cz_vec3 likely_turn)
{
    cz_path path = {*start, likely_turn, pivot, *end};
    double cosine = 0;
    cz_pose likely = after(&path, (cz_vec3){0}, 1);
    if (cz_length(rotation_between(likely.orientation, end->orientation, &cosine)) <= SAME_ORIENTATION) {
        return path;
    }
    cz_vec3 axis = rotation_between(start->orientation, end->orientation, &cosine);
    double sine = cz_length(axis);
    if (sine <= SAME_ORIENTATION) {
        path.turn = (cz_vec3){0};
        return path;
    }
    axis = cz_scale(axis, 1 / sine);
    double angle = 2 * angle_of(sine, cosine);
    double revolutions = (cz_dot(likely_turn, axis) - angle) / (2 * M_PI);
    path.turn = cz_scale(axis, angle + (fabs(revolutions) > 0.5 ? 2 * M_PI * round(revolutions) : 0));
    return path;
}

/* `axis` is unit, or zero for the distance from the pivot. */
static double off_axis(cz_vec3 point, cz_vec3 pivot, cz_vec3 axis)
{
    cz_vec3 arm = cz_sub(point, pivot);
    return cz_length(cz_add_scaled(arm, axis, -cz_dot(arm, axis)));
}

static double convex_lever(const cz_geometry *geometry, cz_vec3 pivot, cz_vec3 axis)
{
    const cz_convex *shape = &geometry->convex;
    if (shape->core == CZ_CORE_ELLIPSOID) {
        return off_axis(shape->centre, pivot, axis) + shape->diameter / 2 - shape->rounding;
    }
    if (shape->element_count > MOST_LEVER_ELEMENTS) {
        return off_axis(cz_vec3_load(geometry->solid.centre), pivot, axis) + geometry->solid.radius;
    }
    double lever = 0;
    for (uint32_t i = 0; i < shape->element_count; i++) {
        double reach = off_axis(cz_add(shape->centre, cz_element_centre(shape, i)), pivot, axis) +
                       cz_rim_radius(shape, i);
        lever = CZ_MAX(lever, reach);
    }
    return lever;
}

double cz_flight_lever(const cz_flight *flight, bool from_axis)
{
    const cz_path *path = &flight->path;
    cz_vec3 axis = {0};
    double angle = cz_length(path->turn);
    if (from_axis && angle > 0) {
        cz_mat3 rotation = cz_mat3_of_quaternion(path->start.orientation);
        axis = cz_scale(cz_unrotate(&rotation, path->turn), 1 / angle);
    }
    if (flight->geometry->class == CZ_CLASS_PLANE) {
        return INFINITY;
    }
    if (flight->geometry->class == CZ_CLASS_CONVEX) {
        return convex_lever(flight->geometry, path->pivot, axis);
    }
    cz_dop box;
    cz_geometry_bounds(flight->geometry, &(cz_pose){.orientation[3] = 1}, 0, &(cz_bounds_hint){0}, &box);
    double lever = 0;
    for (int i = 0; i < 8; i++) {
        cz_vec3 corner = {(i & 1 ? box.high : box.low)[0], (i & 2 ? box.high : box.low)[1],
                          (i & 4 ? box.high : box.low)[2]};
        lever = fmax(lever, off_axis(corner, path->pivot, axis));
    }
    return lever;
}

/* Between two poses a point keeps within the sagitta of its arc from the line that joins its two places. */
void cz_flight_cover(const cz_flight *flight, double reach, cz_dop *bounds)
{
    double angle = cz_length(flight->path.turn);
    double lever = angle > 0 ? cz_flight_lever(flight, true) : 0;
    int spans = lever > 0 && angle <= MOST_BOUNDS_SPANS * BOUNDS_TURN ? (int)ceil(angle / BOUNDS_TURN) : 1;
    double sagitta = lever * CZ_MIN(angle * angle / (8 * spans * spans), 2);
    cz_bounds_hint hint = {0};
    for (int i = 0; i < spans + (sagitta > 0); i++) {
        cz_pose pose = cz_path_at(&flight->path, (double)i / spans);
        cz_dop there;
        cz_geometry_bounds(flight->geometry, &pose, isinf(lever) ? 0 : reach + sagitta, &hint, &there);
        for (int axis = 0; axis < CZ_DOP_AXES; axis++) {
            bounds->low[axis] = isinf(lever) ? -CZ_DOP_UNBOUNDED : CZ_MIN(bounds->low[axis], there.low[axis]);
            bounds->high[axis] =
                isinf(lever) ? CZ_DOP_UNBOUNDED : CZ_MAX(bounds->high[axis], there.high[axis]);
        }
    }
}
