/* Over a short step a rider keeps close to a rigid flight between its two poses, for which the time of impact
 * is known. How close goes with the square of the step. So a flight that clears the other body by that much
 * more proves its step, and one that does not is clear up to its impact, from where a shorter step goes on.
 */
#include "server/collision/linkage/trip.h"

#include "server/base/memory.h"
#include "server/collision/classes.h"
#include "server/collision/mesh/deformed.h"
#include "server/collision/mesh/soft.h"
#include "server/collision/swept/impact.h"

/* Radians. Within such a step, the curvature of the rotations adds less than the share below to how far an
 * orientation strays from the steady turn between its ends. */
#define WIDEST_TURN 1.0
#define CURVATURE_SHARE 0.25

/* In tolerances: a flight that is this close is as good as the path. With the half that an impact may be
 * early, and the fifth that a distance may be off, bodies that only touch still pass. */
#define FAITHFUL 0.2

/* Of a step after an impact, which makes its flight 36 times as faithful. */
#define SHRINKING (1.0 / 6)

enum {
    /* Only a pair that slides along, less than about 1e-8 of its size apart, needs more. */
    MOST_STEPS = 4096,
    CONVEX_STEP_EFFORT = 256,
    CONCAVE_STEP_EFFORT = 2048
};

static double distance_from_axis(cz_vec3 point, cz_vec3 axis)
{
    return cz_length(cz_cross(point, axis));
}

/* The joints are moved one at a time from the fork outwards, so each finds the rider where the poses have it.
 */
double cz_trip_stray(const cz_trip *trip, const cz_pose *poses, const cz_rider *rider, uint32_t fork,
                     double time)
{
    cz_vec3 centre = cz_pose_apply(&poses[rider->joint], rider->ball.centre);
    double stray = 0;
    for (uint32_t at = rider->joint; at != fork; at = trip->joints[at].parent) {
        const cz_joint *joint = &trip->joints[at];
        double travel = fabs(trip->rates[at]) * time;
        if (joint->freedom == CZ_FREEDOM_SLIDES) {
            stray += travel;
        } else if (travel > 0) {
            double lever = distance_from_axis(cz_sub(centre, cz_vec3_load(poses[at].position)),
                                              cz_pose_turn(&poses[at], joint->axis));
            stray += (lever + rider->ball.radius) * CZ_MIN(travel, 2);
        }
    }
    return stray;
}

/* A rider as seen from the fork. */
typedef struct course {
    const cz_trip *trip;
    const cz_rider *rider;
    uint32_t fork;
    cz_vec3 pivot; /* of its flights, in its own frame */
    double spin;   /* a bound on its angular speed */
    double bend;   /* in a step h, no point is farther from its flight than this times h h / 8 */
} course;

static cz_pose joint_pose_at(const cz_trip *trip, uint32_t joint, double time)
{
    return cz_joint_pose(&trip->joints[joint], trip->starts[joint] + trip->rates[joint] * time);
}

static cz_pose pose_at(const course *way, double time)
{
    if (way->rider->joint == CZ_NONE) {
        return *way->rider->pose;
    }
    cz_pose pose = CZ_IDENTITY_POSE;
    for (uint32_t at = way->rider->joint; at != way->fork; at = way->trip->joints[at].parent) {
        cz_pose outer = joint_pose_at(way->trip, at, time);
        pose = cz_pose_compose(&outer, &pose);
    }
    return pose;
}

/* On the axis of the last joint that turns. A flight is then exact if no other does, as for a base that
 * drives over a floor. */
static cz_vec3 choose_pivot(const course *way, double time)
{
    cz_pose pose = CZ_IDENTITY_POSE;
    for (uint32_t at = way->rider->joint; at != way->fork; at = way->trip->joints[at].parent) {
        const cz_joint *joint = &way->trip->joints[at];
        if (joint->freedom == CZ_FREEDOM_TURNS && way->trip->rates[at] != 0) {
            double height = cz_dot(cz_pose_apply(&pose, way->rider->ball.centre), joint->axis);
            cz_pose inverse = cz_pose_invert(&pose);
            return cz_pose_apply(&inverse, cz_scale(joint->axis, height));
        }
        cz_pose outer = joint_pose_at(way->trip, at, time);
        pose = cz_pose_compose(&outer, &pose);
    }
    return way->rider->ball.centre;
}

/* Bounds the pivot's acceleration and the angular one over the stretch, a joint at a time towards the fork.
 */
static course plot(const cz_trip *trip, const cz_rider *rider, uint32_t fork, const cz_stretch *stretch)
{
    double middle = (stretch->from + stretch->to) / 2;
    course way = {.trip = trip, .rider = rider, .fork = fork};
    way.pivot = choose_pivot(&way, middle);
    cz_vec3 pivot = way.pivot;
    double stray = 0;
    double speed = 0;
    double angular_acceleration = 0;
    for (uint32_t at = rider->joint; at != fork; at = trip->joints[at].parent) {
        const cz_joint *joint = &trip->joints[at];
        double rate = fabs(trip->rates[at]);
        double travel = rate * (stretch->to - middle);
        if (joint->freedom == CZ_FREEDOM_SLIDES) {
            speed += rate;
            stray += travel;
        } else if (joint->freedom == CZ_FREEDOM_TURNS) {
            double lever = distance_from_axis(pivot, joint->axis);
            way.bend += rate * (rate * (lever + stray) + 2 * speed);
            speed += rate * (lever + stray);
            stray += lever * CZ_MIN(travel, 2);
            angular_acceleration += rate * way.spin;
            way.spin += rate;
        }
        cz_pose outer = joint_pose_at(trip, at, middle);
        pivot = cz_pose_apply(&outer, pivot);
    }
    if (angular_acceleration > 0) {
        double reach = cz_length(cz_sub(rider->ball.centre, way.pivot)) + rider->ball.radius;
        way.bend += (1 + CURVATURE_SHARE) * angular_acceleration * reach;
    }
    return way;
}

static cz_flight flight_of(const course *way, double from, double to)
{
    cz_pose start = pose_at(way, from);
    cz_pose end = pose_at(way, to);
    return (cz_flight){way->rider->geometry, cz_path_between(&start, &end, way->pivot, (cz_vec3){0})};
}

static bool touch(const cz_trip *trip, const cz_rider *a, const cz_rider *b, cz_stretch *stretch,
                  cz_touchdown *first)
{
    uint32_t fork = cz_joints_fork(trip->joints, a->joint, b->joint);
    const course ways[2] = {plot(trip, a, fork, stretch), plot(trip, b, fork, stretch)};
    double longest = WIDEST_TURN / CZ_MAX(CZ_MAX(ways[0].spin, ways[1].spin), WIDEST_TURN);
    double step = longest;
    double time = stretch->from;
    double tolerance = 0; /* until an impact has told */
    bool convex = cz_pair_is_convex(a->geometry, b->geometry);
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        double end = CZ_MIN(time + step, stretch->to);
        step = end - time;
        double error = (ways[0].bend + ways[1].bend) * step * step / 8;
        cz_flight flights[2] = {flight_of(&ways[0], time, end), flight_of(&ways[1], time, end)};
        cz_moment impact;
        stretch->effort += convex ? CONVEX_STEP_EFFORT : CONCAVE_STEP_EFFORT;
        if (cz_pair_impact(&flights[0], &flights[1], stretch->clearance - tolerance + error, &impact)) {
            time = CZ_MIN(time + step * impact.time, end);
            if (error <= FAITHFUL * tolerance && impact.contact.tolerance <= tolerance) {
                *first = (cz_touchdown){time, impact.contact.converged};
                return true;
            }
            tolerance = CZ_MAX(tolerance, impact.contact.tolerance);
            step *= error <= FAITHFUL * tolerance ? 1 : SHRINKING;
        } else if (end == stretch->to) {
            return false;
        } else {
            time = end;
            step = CZ_MIN(2 * step, longest);
        }
        if (time > stretch->deadline) {
            return false;
        }
    }
    *first = (cz_touchdown){time, false};
    return true;
}

/* A flight would replay a mesh's last deformation, so it gets a view of the mesh that has forgotten it. */
bool cz_trip_touch(const cz_trip *trip, const cz_rider *a, const cz_rider *b, cz_stretch *stretch,
                   cz_touchdown *first)
{
    if (b->geometry->class != CZ_CLASS_DEFORMED) {
        return touch(trip, a, b, stretch, first);
    }
    cz_soft soft = *b->geometry->soft;
    cz_geometry settled = *b->geometry;
    settled.soft = &soft;
    cz_deformed_settle(&settled);
    cz_rider standing = *b;
    standing.geometry = &settled;
    return touch(trip, a, &standing, stretch, first);
}
