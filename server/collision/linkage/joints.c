#include "server/collision/linkage/joints.h"

/* A right angle in two parts. The first has 33 bits, so its product with a count below 2^20 is exact (Cody
 * and Waite, 1980). */
#define RIGHT_ANGLE_HEAD 0x1.921fb544p0
#define RIGHT_ANGLE_TAIL 0x1.0b4611a626331p-34
#define LARGEST_ANGLE 1e6

/* Adding this, and taking it off again, rounds to a whole number. */
#define ROUNDER 0x1.8p52

/* Taylor series, because libm's last bit differs from one version to the next. Within half a right angle the
 * first term that is left out is under 1e-16. */
static inline void sine_and_cosine(double angle, double *sine, double *cosine)
{
    angle = fabs(angle) <= LARGEST_ANGLE ? angle : fmod(angle, 2 * M_PI);
    double quarters = (angle * M_2_PI + ROUNDER) - ROUNDER;
    double x = (angle - quarters * RIGHT_ANGLE_HEAD) - quarters * RIGHT_ANGLE_TAIL;
    double x2 = x * x;
    double x4 = x2 * x2;
    double x8 = x4 * x4;
    double odd = ((-1.0 / 6 + x2 * (1.0 / 120)) + x4 * (-1.0 / 5040 + x2 * (1.0 / 362880))) +
                 x8 * ((-1.0 / 39916800 + x2 * (1.0 / 6227020800)) + x4 * (-1.0 / 1307674368000));
    double even = ((-1.0 / 2 + x2 * (1.0 / 24)) + x4 * (-1.0 / 720 + x2 * (1.0 / 40320))) +
                  x8 * ((-1.0 / 3628800 + x2 * (1.0 / 479001600)) +
                        x4 * (-1.0 / 87178291200 + x2 * (1.0 / 20922789888000)));
    double s = x + x * (x2 * odd);
    double c = 1 + x2 * even;
    const double cycle[4] = {s, c, -s, -c};
    uint64_t quarter = (uint64_t)(int64_t)quarters;
    *sine = cycle[quarter & 3];
    *cosine = cycle[(quarter + 1) & 3];
}

static inline cz_pose pose_of(const cz_joint *joint, double value)
{
    cz_pose pose = joint->origin;
    if (joint->freedom == CZ_FREEDOM_SLIDES) {
        cz_vec3_store(pose.position, cz_pose_apply(&joint->origin, cz_scale(joint->axis, value)));
    } else if (joint->freedom == CZ_FREEDOM_TURNS) {
        double sine = 0;
        double cosine = 0;
        sine_and_cosine(value / 2, &sine, &cosine);
        cz_vec3 before = cz_vec3_load(joint->origin.orientation);
        cz_vec3 turn = cz_scale(joint->axis, sine);
        double w = joint->origin.orientation[3];
        cz_vec3_store(pose.orientation,
                      cz_add(cz_add_scaled(cz_scale(turn, w), before, cosine), cz_cross(before, turn)));
        pose.orientation[3] = w * cosine - cz_dot(before, turn);
    }
    return pose;
}

cz_pose cz_joint_pose(const cz_joint *joint, double value)
{
    return pose_of(joint, value);
}

void cz_joints_place(const cz_joint *joints, size_t count, const double *values, cz_pose *poses)
{
    for (size_t i = 0; i < count; i++) {
        cz_pose own = pose_of(&joints[i], cz_joint_value(&joints[i], values));
        poses[i] = joints[i].parent == CZ_NONE ? own : cz_pose_compose(&poses[joints[i].parent], &own);
    }
}

uint32_t cz_joints_fork(const cz_joint *joints, uint32_t a, uint32_t b)
{
    while (a != b && a != CZ_NONE && b != CZ_NONE) {
        if (a > b) {
            a = joints[a].parent;
        } else {
            b = joints[b].parent;
        }
    }
    return a == b ? a : CZ_NONE;
}
