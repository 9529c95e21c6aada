/* How a rigid body turns. */
#ifndef CZ_DYNAMICS_RIGID_TUMBLE_H
#define CZ_DYNAMICS_RIGID_TUMBLE_H

#include "server/base/vec3.h"
#include "server/collision/geometry.h"

static inline bool cz_is_isotropic(const cz_solid *solid)
{
    return solid->moments[0] == solid->moments[1] && solid->moments[1] == solid->moments[2];
}

/* The columns are the principal axes, in the world frame. */
cz_mat3 cz_principal_axes(const cz_solid *solid, const cz_pose *pose);

/* Turns the pose for `time` with a constant angular momentum, the one that `mean_spin` stands for at the
 * start. Returns the spin that has, in the new pose, the angular momentum that `last_spin` had in the old. */
cz_vec3 cz_tumble(const cz_solid *solid, cz_pose *pose, cz_vec3 mean_spin, cz_vec3 last_spin, double time);

#endif
