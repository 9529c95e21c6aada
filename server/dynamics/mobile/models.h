/* The models. Each takes a substep in the cavity's frame as if there were no walls: it changes the mobile's
 * velocities, and writes where the vertices would then be. */
#ifndef CZ_DYNAMICS_MOBILE_MODELS_H
#define CZ_DYNAMICS_MOBILE_MODELS_H

#include "server/dynamics/mobile/step.h"

enum {
    CZ_MODEL_SCRATCH = 4 /* vectors for each vertex */
};

typedef struct cz_mobile_substep {
    cz_mobile *mobile;
    const cz_mobile_matter *matter;
    double dt;
    cz_vec3 gravity, steering;
    double feed;
    cz_vec3 *targets;
    cz_vec3 *scratch;
} cz_mobile_substep;

/* Its driven vertices keep their velocities. */
void cz_catheter_substep(const cz_mobile_substep *step);

void cz_matching_substep(const cz_mobile_substep *step);

/* The rotation R for which the sum of x . R y is greatest, given the sum of x y^T. */
cz_mat3 cz_best_rotation(const cz_mat3 *moments);

/* An inserted particle has no mass, and draws its edge's ends by how far it is held out of line. Adds that,
 * times `factor`, to a vector for each vertex. */
static inline void cz_add_bead_pulls(const cz_mobile *mobile, double factor, cz_vec3 *sums)
{
    for (size_t i = 0; i < mobile->beads.count; i++) {
        const cz_bead *bead = &mobile->beads.items[i];
        const uint32_t *ends = mobile->wiring->edges.items + 2 * bead->edge;
        size_t sharing =
            cz_mobile_first_bead(mobile, bead->edge + 1) - cz_mobile_first_bead(mobile, bead->edge);
        cz_vec3 pull =
            cz_scale(cz_sub(bead->mote.berth.position, cz_bead_home(mobile, bead)), factor / (double)sharing);
        sums[ends[0]] = cz_add_scaled(sums[ends[0]], pull, 1 - bead->ratio);
        sums[ends[1]] = cz_add_scaled(sums[ends[1]], pull, bead->ratio);
    }
}

#endif
