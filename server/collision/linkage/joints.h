/* Forward kinematics: trees of frames, each moved by one joint, with the same bits on every machine. */
#ifndef CZ_COLLISION_LINKAGE_JOINTS_H
#define CZ_COLLISION_LINKAGE_JOINTS_H

#include "server/base/frames.h"
#include "server/base/id_map.h"

/* The numbers of Linkage.Joint. */
typedef enum cz_freedom {
    CZ_FREEDOM_NONE,
    CZ_FREEDOM_TURNS,
    CZ_FREEDOM_SLIDES
} cz_freedom;

/* Its pose is its parent's, then its origin, then its joint's. */
typedef struct cz_joint {
    uint32_t parent; /* an earlier joint, or CZ_NONE for the world */
    cz_freedom freedom;
    cz_pose origin;
    cz_vec3 axis;    /* unit */
    uint32_t column; /* the value that it follows, or CZ_NONE */
    double multiplier, offset;
} cz_joint;

/* Its angle or its travel. */
static inline double cz_joint_value(const cz_joint *joint, const double *values)
{
    return joint->column == CZ_NONE ? joint->offset
                                    : joint->offset + joint->multiplier * values[joint->column];
}

/* In its parent's frame. */
cz_pose cz_joint_pose(const cz_joint *joint, double value);

/* Gives each its pose in the world. */
void cz_joints_place(const cz_joint *joints, size_t count, const double *values, cz_pose *poses);

/* The last joint that carries both, or CZ_NONE. Either may be CZ_NONE. */
uint32_t cz_joints_fork(const cz_joint *joints, uint32_t a, uint32_t b);

#endif
