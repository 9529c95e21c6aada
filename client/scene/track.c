#include "client/scene/track.h"

#include "server/base/pose.h"
#include "server/base/vec3.h"

/* Below this angle, in radians, slerp and a straight line differ by less than rounding. */
#define STRAIGHT_ANGLE 1e-6

/* Along the shorter arc: Shoemake, "Animating Rotation with Quaternion Curves" (1985). */
static void slerp(const double *from, const double *to, double fraction, double *result)
{
    double end[4];
    memcpy(end, to, sizeof end);
    cz_quaternion_normalize(end);
    double sign = from[0] * end[0] + from[1] * end[1] + from[2] * end[2] + from[3] * end[3] < 0 ? -1 : 1;
    double apart = 0;
    double together = 0;
    for (size_t i = 0; i < 4; i++) {
        end[i] *= sign;
        apart += (from[i] - end[i]) * (from[i] - end[i]);
        together += (from[i] + end[i]) * (from[i] + end[i]);
    }
    /* Unlike the arc cosine of the dot product, this is accurate for small angles. */
    double angle = 2 * atan2(sqrt(apart), sqrt(together));
    for (size_t i = 0; i < 4; i++) {
        result[i] =
            angle < STRAIGHT_ANGLE
                ? from[i] + (end[i] - from[i]) * fraction
                : (from[i] * sin((1 - fraction) * angle) + end[i] * sin(fraction * angle)) / sin(angle);
    }
    cz_quaternion_normalize(result);
}

static void copy_fields(cz_body_state *to, const cz_body_state *from, uint32_t fields)
{
    if (fields & CZ_KEY_POSITION) {
        memcpy(to->pose.position, from->pose.position, sizeof to->pose.position);
    }
    if (fields & CZ_KEY_ORIENTATION) {
        memcpy(to->pose.orientation, from->pose.orientation, sizeof to->pose.orientation);
        cz_quaternion_normalize(to->pose.orientation);
    }
    if (fields & CZ_KEY_VELOCITY) {
        memcpy(to->velocity, from->velocity, sizeof to->velocity);
    }
    if (fields & CZ_KEY_ANGULAR_VELOCITY) {
        memcpy(to->angular_velocity, from->angular_velocity, sizeof to->angular_velocity);
    }
}

uint32_t cz_track_take(cz_track *track, const cz_keyframe *frame)
{
    copy_fields(&track->state, &frame->state, frame->fields);
    return frame->fields & CZ_KEY_STATE;
}

static uint32_t velocities_set_by(const cz_keyframe *goal)
{
    uint32_t fields = goal ? goal->fields : 0;
    return (fields & CZ_KEY_POSITION ? CZ_KEY_VELOCITY : 0) |
           (fields & CZ_KEY_ORIENTATION ? CZ_KEY_ANGULAR_VELOCITY : 0);
}

uint32_t cz_track_aim(cz_track *track, const cz_keyframe *goal, uint64_t tick)
{
    uint32_t changed = velocities_set_by(track->goal) | velocities_set_by(goal);
    track->start = track->state.pose;
    track->start_tick = tick;
    track->goal = goal;
    return changed;
}

uint32_t cz_track_glide(cz_track *track, uint64_t tick)
{
    const cz_keyframe *goal = track->goal;
    uint32_t fields = goal->fields & CZ_KEY_POSE;
    if (tick >= goal->tick) {
        copy_fields(&track->state, &goal->state, fields);
        return fields;
    }
    double fraction = (double)(tick - track->start_tick) / (double)(goal->tick - track->start_tick);
    for (size_t axis = 0; (fields & CZ_KEY_POSITION) && axis < 3; axis++) {
        double start = track->start.position[axis];
        track->state.pose.position[axis] = start + (goal->state.pose.position[axis] - start) * fraction;
    }
    if (fields & CZ_KEY_ORIENTATION) {
        slerp(track->start.orientation, goal->state.pose.orientation, fraction,
              track->state.pose.orientation);
    }
    return fields | (tick == track->start_tick ? velocities_set_by(goal) : 0);
}

/* The axis of the shorter turn from one to the other, times its angle. `to` need not be unit. */
static cz_vec3 turn_between(const double *from, const double *to)
{
    cz_vec3 start = cz_vec3_load(from);
    cz_vec3 end = cz_vec3_load(to);
    cz_vec3 axis = cz_add(cz_add_scaled(cz_scale(end, from[3]), start, -to[3]), cz_cross(start, end));
    double cosine = from[3] * to[3] + cz_dot(start, end);
    double sine = cz_length(axis);
    return sine == 0 ? axis : cz_scale(axis, (cosine < 0 ? -2 : 2) * atan2(sine, fabs(cosine)) / sine);
}

cz_body_state cz_track_state(const cz_track *track, double dt)
{
    cz_body_state state = track->state;
    const cz_keyframe *goal = track->goal;
    if (!goal) {
        return state;
    }
    double rate = 1 / ((double)(goal->tick - track->start_tick) * dt);
    if (goal->fields & CZ_KEY_POSITION) {
        cz_vec3 way = cz_sub(cz_vec3_load(goal->state.pose.position), cz_vec3_load(track->start.position));
        cz_vec3_store(state.velocity, cz_scale(way, rate));
    }
    if (goal->fields & CZ_KEY_ORIENTATION) {
        cz_vec3 turn = turn_between(track->start.orientation, goal->state.pose.orientation);
        cz_vec3_store(state.angular_velocity, cz_scale(turn, rate));
    }
    return state;
}
