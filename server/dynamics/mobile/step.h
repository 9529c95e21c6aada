/* One tick of a mobile: a model proposes targets, and the walls have the last word. */
#ifndef CZ_DYNAMICS_MOBILE_STEP_H
#define CZ_DYNAMICS_MOBILE_STEP_H

#include "server/collision/cavity/mobile.h"

/* Stiffness, bending and damping go from 0 to 1, which is the most that a substep can bear. */
typedef struct cz_mobile_matter {
    cz_mobile_model model;
    double stiffness, bending, damping;
    double drag; /* the share of its velocity relative to the cavity that it loses in a second */
    uint32_t substeps;
} cz_mobile_matter;

/* Vectors are in the world frame, as are the mobile's velocities between ticks. */
typedef struct cz_mobile_tick {
    double dt;
    cz_vec3 gravity;
    cz_pose from, to;     /* the cavity's, on the last tick and on this one */
    const cz_vec3 *goals; /* one for each vertex that is driven */
    double feed;          /* how much longer a catheter is than at rest */
    cz_vec3 steering;     /* the way in which its tip is to point; the length, up to 1, is how firmly */
} cz_mobile_tick;

/* Scratch memory. A zeroed one is empty. */
typedef CZ_ARRAY(cz_vec3) cz_mobile_scratch;

static inline size_t cz_mobile_driven_count(cz_mobile_model model, size_t vertex_count)
{
    return model == CZ_MOBILE_DRIVEN     ? vertex_count
           : model == CZ_MOBILE_CATHETER ? CZ_MIN(vertex_count, 2)
                                         : 0;
}

/* Afterwards the bumps, with any from before, are in order of vertex and have the first with each wall. Their
 * times are shares of the tick. False when memory has run out. */
bool cz_mobile_step(cz_walker *walker, cz_mobile *mobile, const cz_mobile_matter *matter,
                    const cz_mobile_tick *tick, cz_mobile_scratch *scratch);

#endif
