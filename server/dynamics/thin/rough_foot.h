/* The nearest points of two edges, for searches that try many pairs and keep few. */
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

CZ_INLINE cz_lanes cz_shares_of(cz_lanes part, cz_lanes whole)
{
    return cz_lanes_min(cz_lanes_max(part / whole, cz_lanes_all(0)), cz_lanes_all(1));
}

/* The same distances, of four patches. */
CZ_INLINE cz_lanes cz_square_distances_roughly(cz_lanes3 e, cz_lanes3 f, cz_lanes3 g)
{
    cz_lanes ee = cz_lanes3_dot(e, e);
    cz_lanes ef = cz_lanes3_dot(e, f);
    cz_lanes ff = cz_lanes3_dot(f, f);
    cz_lanes eg = cz_lanes3_dot(e, g);
    cz_lanes fg = cz_lanes3_dot(f, g);
    cz_lanes u = cz_shares_of(eg * ff - fg * ef, ee * ff - ef * ef);
    cz_lanes v = cz_shares_of(fg - u * ef, ff);
    u = cz_shares_of(eg - v * ef, ee);
    cz_lanes3 apart = {g.x - u * e.x - v * f.x, g.y - u * e.y - v * f.y, g.z - u * e.z - v * f.z};
    return cz_lanes_sqrt(cz_lanes3_dot(apart, apart));
}

#endif
