/* A shape built for queries. It never changes, so any number of threads may read it. */
#ifndef CZ_COLLISION_GEOMETRY_H
#define CZ_COLLISION_GEOMETRY_H

#include <collizone/types.h>

#include "server/collision/dop.h"

typedef struct cz_geometry cz_geometry;

/* Where a body's last search for its bounds ended. Zeroed to start; it travels with the body as plain
 * 32-bit words, and any value is safe. */
typedef struct cz_bounds_hint {
    uint32_t words[CZ_DOP_AXES];
} cz_bounds_hint;

/* The definition has been validated. Fails only when memory runs out. */
cz_status cz_geometry_build(const cz_shape_def *def, cz_geometry **geometry, cz_error *error);

void cz_geometry_free(cz_geometry *geometry);

/* Infinite for a plane. */
double cz_geometry_diameter(const cz_geometry *geometry);

/* Bounds that hold every point within `reach` of the body. The pose's quaternion is unit. */
void cz_geometry_bounds(const cz_geometry *geometry, const cz_pose *pose, double reach, cz_bounds_hint *hint,
                        cz_dop *bounds);

#endif
