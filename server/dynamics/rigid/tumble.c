/* The energy of a free body is split into that of a ball and two corrections about principal axes, each of
 * which is a plain rotation (McLachlan, 1993). That keeps the angular momentum, does not drift in energy, and
 * is exact for a body with two equal moments. */
#include "server/dynamics/rigid/tumble.h"

#include "server/base/memory.h"
#include "server/base/pose.h"

/* The two corrections do not commute, so each turns at most this many radians at a time. */
#define CORRECTION_ANGLE 0.125

/* The body turns by its mean angular momentum, so some of what it gained since comes to lie along other axes.
 * For a rod that can be a spin with thousands of times the energy. Past this ratio, the gain turns with the
 * body. */
#define MOST_ENERGY_GAIN 1.05

enum {
    MOST_PIECES = 64
};

cz_mat3 cz_principal_axes(const cz_solid *solid, const cz_pose *pose)
{
    double turned[4];
    cz_quaternion_multiply(pose->orientation, solid->axes, turned);
    return cz_mat3_of_quaternion(turned);
}

static void turn(cz_pose *pose, cz_vec3 spin, double time)
{
    cz_pose_advance(pose, (double[3]){0}, (double[3]){spin.x, spin.y, spin.z}, time);
}

static void turn_about_axis(const cz_solid *solid, cz_pose *pose, int axis, cz_vec3 momentum, double factor)
{
    if (factor != 0) {
        cz_mat3 axes = cz_principal_axes(solid, pose);
        cz_vec3 along = cz_rotate(&axes, (cz_vec3){axis == 0, axis == 1, axis == 2});
        turn(pose, cz_scale(along, cz_dot(along, momentum) * factor), 1);
    }
}

/* The matrix with these principal values, times a vector. */
static cz_vec3 along_axes(const cz_mat3 *axes, cz_vec3 values, cz_vec3 vector)
{
    cz_vec3 local = cz_unrotate(axes, vector);
    return cz_rotate(axes, (cz_vec3){local.x * values.x, local.y * values.y, local.z * values.z});
}

static int middle_axis(const double *moments)
{
    for (int axis = 0; axis < 2; axis++) {
        if ((moments[axis] - moments[(axis + 1) % 3]) * (moments[axis] - moments[(axis + 2) % 3]) <= 0) {
            return axis;
        }
    }
    return 2;
}

cz_vec3 cz_tumble(const cz_solid *solid, cz_pose *pose, cz_vec3 mean_spin, cz_vec3 last_spin, double time)
{
    if (cz_is_isotropic(solid)) {
        turn(pose, mean_spin, time);
        return last_spin;
    }
    const double *moments = solid->moments;
    cz_mat3 axes = cz_principal_axes(solid, pose);
    cz_vec3 momentum = along_axes(&axes, cz_vec3_load(moments), mean_spin);
    cz_vec3 last_momentum = along_axes(&axes, cz_vec3_load(moments), last_spin);
    cz_vec3 gained = cz_unrotate(&axes, cz_sub(last_spin, mean_spin));

    int middle = middle_axis(moments);
    int others[2] = {(middle + 1) % 3, (middle + 2) % 3};
    double factors[2];
    for (int i = 0; i < 2; i++) {
        factors[i] = (1 / moments[others[i]] - 1 / moments[middle]) * time;
    }
    double angle = sqrt(fabs(factors[0] * factors[1])) * cz_length(momentum);
    int pieces = 1 + (int)CZ_MIN(angle / CORRECTION_ANGLE, MOST_PIECES - 1);
    for (int piece = 0; piece < pieces; piece++) {
        turn_about_axis(solid, pose, others[0], momentum, factors[0] / (2 * pieces));
        turn_about_axis(solid, pose, others[1], momentum, factors[1] / pieces);
        turn_about_axis(solid, pose, others[0], momentum, factors[0] / (2 * pieces));
    }
    turn(pose, cz_scale(momentum, 1 / moments[middle]), time);

    axes = cz_principal_axes(solid, pose);
    cz_vec3 inverses = {1 / moments[0], 1 / moments[1], 1 / moments[2]};
    cz_vec3 spin = along_axes(&axes, inverses, last_momentum);
    if (cz_dot(spin, last_momentum) <= MOST_ENERGY_GAIN * cz_dot(last_spin, last_momentum)) {
        return spin;
    }
    return cz_add(along_axes(&axes, inverses, momentum), cz_rotate(&axes, gained));
}
