#include "server/base/pose.h"

#include <float.h>

#include "server/base/vec3.h"

/* How far from 1 rounding can leave the squared length of a quaternion that has just been normalised. */
#define UNIT_SLACK (4 * DBL_EPSILON)

/* Up to this angle, in radians, the first term that the series below leave out is under 1e-18. */
#define SERIES_REACH 0.25

void cz_quaternion_normalize(double *quaternion)
{
    double *q = quaternion;
    double squared = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3];
    if (fabs(squared - 1) > UNIT_SLACK) {
        double length = sqrt(squared);
        for (int i = 0; i < 4; i++) {
            q[i] /= length;
        }
    }
}

void cz_quaternion_multiply(const double *first, const double *second, double *product)
{
    cz_vec3 a = cz_vec3_load(first);
    cz_vec3 b = cz_vec3_load(second);
    double w = first[3] * second[3] - cz_dot(a, b);
    cz_vec3_store(product, cz_add(cz_add_scaled(cz_scale(b, first[3]), a, second[3]), cz_cross(a, b)));
    product[3] = w;
}

/* Taylor series, because libm's last bit differs from one version to the next. The first is of sin(x) / x. */
static inline void series(double squared, double *sinc, double *cosine)
{
    double s = 1;
    double c = 1;
    for (int power = 12; power > 0; power -= 2) {
        s = 1 - s * (squared * (1.0 / (power * (power + 1))));
        c = 1 - c * (squared * (1.0 / (power * (power - 1))));
    }
    *sinc = s;
    *cosine = c;
}

/* For a larger angle: the series for a part of it, and then doublings. */
static void sine_and_cosine(double angle, double *sine, double *cosine)
{
    if (angle > M_PI) {
        angle = fmod(angle, 2 * M_PI); /* exact, so the same everywhere */
    }
    int doublings = 0;
    while (angle > SERIES_REACH) {
        angle /= 2;
        doublings++;
    }
    double s = 0;
    double c = 0;
    series(angle * angle, &s, &c);
    s *= angle;
    for (; doublings > 0; doublings--) {
        double doubled = 2 * s * c;
        c = (c - s) * (c + s);
        s = doubled;
    }
    *sine = s;
    *cosine = c;
}

void cz_pose_advance(cz_pose *pose, const double *velocity, const double *angular_velocity, double time)
{
    cz_vec3_store(pose->position, cz_add_scaled(cz_vec3_load(pose->position), cz_vec3_load(velocity), time));

    cz_vec3 spin = cz_vec3_load(angular_velocity);
    if (cz_vec3_is_zero(spin)) {
        return;
    }
    cz_vec3 turn = cz_scale(spin, time / 2);
    double squared = cz_dot(turn, turn);
    double sinc = 0;
    double cosine = 0;
    if (squared <= SERIES_REACH * SERIES_REACH) {
        series(squared, &sinc, &cosine);
    } else {
        sine_and_cosine(sqrt(squared), &sinc, &cosine);
        sinc /= sqrt(squared);
    }
    turn = cz_scale(turn, sinc);
    cz_quaternion_multiply((double[4]){turn.x, turn.y, turn.z, cosine}, pose->orientation, pose->orientation);
    cz_quaternion_normalize(pose->orientation);
}

cz_vec3 cz_pose_turn_with(const cz_pose *from, const cz_pose *to, cz_vec3 vector)
{
    cz_mat3 turns[2] = {cz_mat3_of_quaternion(from->orientation), cz_mat3_of_quaternion(to->orientation)};
    return cz_rotate(&turns[1], cz_unrotate(&turns[0], vector));
}

cz_vec3 cz_pose_carry(const cz_pose *from, const cz_pose *to, cz_vec3 point)
{
    return cz_add(cz_vec3_load(to->position),
                  cz_pose_turn_with(from, to, cz_sub(point, cz_vec3_load(from->position))));
}
