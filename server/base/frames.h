/* Poses as changes of frame. Their quaternions are unit. */
#ifndef CZ_BASE_FRAMES_H
#define CZ_BASE_FRAMES_H

#include <collizone/types.h>

#include "server/base/vec3.h"

#define CZ_IDENTITY_POSE ((cz_pose){.orientation[3] = 1})

static inline cz_vec3 cz_pose_turn(const cz_pose *pose, cz_vec3 vector)
{
    cz_vec3 axis = cz_vec3_load(pose->orientation);
    cz_vec3 twice = cz_scale(cz_cross(axis, vector), 2);
    return cz_add(cz_add_scaled(vector, twice, pose->orientation[3]), cz_cross(axis, twice));
}

static inline cz_vec3 cz_pose_apply(const cz_pose *pose, cz_vec3 point)
{
    return cz_add(cz_vec3_load(pose->position), cz_pose_turn(pose, point));
}

/* `inner` is given in the frame of `outer`. */
static inline cz_pose cz_pose_compose(const cz_pose *outer, const cz_pose *inner)
{
    cz_vec3 a = cz_vec3_load(outer->orientation);
    cz_vec3 b = cz_vec3_load(inner->orientation);
    double a_w = outer->orientation[3];
    double b_w = inner->orientation[3];
    cz_vec3 turn = cz_add(cz_add_scaled(cz_scale(b, a_w), a, b_w), cz_cross(a, b));
    cz_vec3 place = cz_pose_apply(outer, cz_vec3_load(inner->position));
    return (cz_pose){{place.x, place.y, place.z}, {turn.x, turn.y, turn.z, a_w * b_w - cz_dot(a, b)}};
}

static inline cz_pose cz_pose_invert(const cz_pose *pose)
{
    const double *turn = pose->orientation;
    cz_pose inverse = {.orientation = {-turn[0], -turn[1], -turn[2], turn[3]}};
    cz_vec3_store(inverse.position, cz_neg(cz_pose_turn(&inverse, cz_vec3_load(pose->position))));
    return inverse;
}

#endif
