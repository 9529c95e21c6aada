/* Quaternions and rigid motion, with the same bits on every machine. */
#ifndef CZ_BASE_POSE_H
#define CZ_BASE_POSE_H

#include <collizone/types.h>

/* Scales a nonzero quaternion to unit length. One that is unit already, to rounding, keeps its bits. */
void cz_quaternion_normalize(double *quaternion);

/* The rotation `second`, and then `first`. */
void cz_quaternion_multiply(const double *first, const double *second, double *product);

/* Moves a pose for `time` at constant velocities: it turns about its own origin, in the world frame. */
void cz_pose_advance(cz_pose *pose, const double *velocity, const double *angular_velocity, double time);

#endif
