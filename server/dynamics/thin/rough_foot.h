/* The nearest points of two primitives, for searches that try many pairs and keep few. */
#ifndef CZ_DYNAMICS_THIN_ROUGH_FOOT_H
#define CZ_DYNAMICS_THIN_ROUGH_FOOT_H

#include "server/collision/convex/lanes.h"
#include "server/collision/swept/patch.h"

/* From 0 to 1, with no branch. Not a number gives 0. */
static inline double cz_share_of(double part, double whole)
{
    return cz_clamp(part / whole, 0, 1);
}

/* For two edges, in a fraction of the time: only the place and the distance, which for edges that are all but
 * parallel may be too long by 1e-8 of their length. */
static inline cz_foot cz_square_foot_roughly(const cz_patch *patch)
{
    double ee = cz_dot(patch->e, patch->e);
    double ef = cz_dot(patch->e, patch->f);
    double ff = cz_dot(patch->f, patch->f);
    double eg = cz_dot(patch->e, patch->g);
    double fg = cz_dot(patch->f, patch->g);
    double u = cz_share_of(eg * ff - fg * ef, ee * ff - ef * ef);
    double v = cz_share_of(fg - u * ef, ff);
    u = cz_share_of(eg - v * ef, ee);
    return (cz_foot){.u = u, .v = v, .distance = cz_length(cz_patch_point(patch, u, v))};
}

/* For either kind. A triangle is half of that square, and if the square's foot is in the other half, its own
 * is on the diagonal. */
static inline cz_foot cz_foot_roughly(cz_sweep_kind kind, const cz_patch *patch)
{
    cz_foot foot = cz_square_foot_roughly(patch);
    if (kind == CZ_SWEEP_EDGE_EDGE || foot.u + foot.v <= 1) {
        return foot;
    }
    cz_vec3 diagonal = cz_sub(patch->f, patch->e);
    double v = cz_share_of(cz_dot(cz_sub(patch->g, patch->e), diagonal), cz_dot(diagonal, diagonal));
    return (cz_foot){.u = 1 - v, .v = v, .distance = cz_length(cz_patch_point(patch, 1 - v, v))};
}

#endif
