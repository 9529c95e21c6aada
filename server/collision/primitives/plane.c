/* The bounds of a half-space. */
#include "server/base/vec3.h"
#include "server/collision/convex/queries.h"
#include "server/collision/convex/rounding.h"

static const cz_vec3 axes[CZ_DOP_AXES] = {{1, 0, 0}, {0, 1, 0},  {0, 0, 1}, {1, 1, 0}, {1, -1, 0},
                                          {1, 0, 1}, {1, 0, -1}, {0, 1, 1}, {0, 1, -1}};

/* The least tilt lets a plane reach any height, so only an axis that is exactly its normal has a bound. */
void cz_plane_bounds(const cz_geometry *geometry, const cz_pose *pose, double reach, cz_bounds_hint *hint,
                     cz_dop *bounds)
{
    (void)geometry;
    (void)hint;
    cz_mat3 rotation = cz_mat3_of_quaternion(pose->orientation);
    cz_vec3 normal = {rotation.row[0].z, rotation.row[1].z, rotation.row[2].z};
    cz_vec3 position = cz_vec3_load(pose->position);
    double room = CZ_BOUNDS_ROUNDING * (cz_length(position) + reach) + FLT_MIN;
    for (int i = 0; i < CZ_DOP_AXES; i++) {
        bounds->low[i] = -CZ_DOP_UNBOUNDED;
        bounds->high[i] = CZ_DOP_UNBOUNDED;
        cz_vec3 off = cz_cross(normal, axes[i]);
        if (off.x != 0 || off.y != 0 || off.z != 0) {
            continue;
        }
        double side = copysign(1, cz_dot(normal, axes[i]));
        double top = side * cz_dot(position, axes[i]) + reach * cz_length(axes[i]) + room;
        *(side > 0 ? &bounds->high[i] : &bounds->low[i]) =
            (float)(side * (top + fabs(top) * CZ_FLOAT_ROUNDING));
    }
}
