/* How many substeps a body needs, and which choices cannot be stable. */
#ifndef CZ_PROTO_SUBSTEPS_H
#define CZ_PROTO_SUBSTEPS_H

#include "proto/message.h"

/* Radians of its swing on one contact that a body goes through in one step of its integrator, at the default
 * stiffness. An explicit step allows 2, and a body in a pile swings up to three times as fast. */
#define CZ_SWING_A_STEP 0.4

/* What a body's owner chose. */
typedef struct cz_heft {
    double mass, density, stiffness, rate;
} cz_heft;

/* Whether contacts move the body, or its owner is told their force. */
static inline bool cz_feels_forces(cz_motion motion, double mass, double stiffness)
{
    return motion == CZ_MOTION_DYNAMIC || (motion == CZ_MOTION_KINEMATIC && (mass > 0 || stiffness > 0));
}

/* Zero for a body that feels no forces. `width` is cz_shape_width. A failure's message goes after "body N ".
 */
cz_status cz_substeps_needed(const cz_pb_world_settings *settings, const cz_pb_shape *shape, double width,
                             cz_motion motion, const cz_heft *heft, uint32_t *substeps, cz_error *error);

#endif
