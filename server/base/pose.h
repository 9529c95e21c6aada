/* Quaternions and rigid motion, with the same bits on every machine. */
#ifndef CZ_BASE_POSE_H
#define CZ_BASE_POSE_H

#include <collizone/types.h>

#include "server/base/vec3.h"

/* Scales a nonzero quaternion to unit length. One that is unit already, to rounding, keeps its bits. */
void cz_quaternion_normalize(double *quaternion);

/* The rotation `second`, and then `first`. */
void cz_quaternion_multiply(const double *first, const double *second, double *product);

/* Moves a pose for `time` at constant velocities: it turns about its own origin, in the world frame. */
void cz_pose_advance(cz_pose *pose, const double *velocity, const double *angular_velocity, double time);

/* What becomes of a direction, and of a point, that go with a body from one pose to another. */
cz_vec3 cz_pose_turn_with(const cz_pose *from, const cz_pose *to, cz_vec3 vector);
cz_vec3 cz_pose_carry(const cz_pose *from, const cz_pose *to, cz_vec3 point);

#endif
