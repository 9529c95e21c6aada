/* Both kinds of pair as one: the vectors from a point of the first primitive to one of the second are
 * g - u e - v f. For a vertex and a triangle (u, v) ranges over a triangle, and for two edges over a square.
 * The primitives touch when this patch holds the origin. */
#ifndef CZ_COLLISION_SWEPT_PATCH_H
#define CZ_COLLISION_SWEPT_PATCH_H

#include "server/collision/swept/primitives.h"

typedef struct cz_patch {
    cz_vec3 e, f, g;
} cz_patch;

/* Each of e, f and g is one of the four points minus another. */
static inline const int (*cz_patch_recipe(cz_sweep_kind kind))[2]
{
    static const int recipes[2][3][2] = {{{1, 2}, {1, 3}, {1, 0}}, {{1, 0}, {2, 3}, {2, 0}}};
    return recipes[kind == CZ_SWEEP_EDGE_EDGE];
}

static inline int cz_patch_corners(cz_sweep_kind kind)
{
    return kind == CZ_SWEEP_EDGE_EDGE ? 4 : 3;
}

static inline cz_patch cz_patch_of(cz_sweep_kind kind, const cz_vec3 *points)
{
    const int(*from)[2] = cz_patch_recipe(kind);
    return (cz_patch){cz_sub(points[from[0][0]], points[from[0][1]]),
                      cz_sub(points[from[1][0]], points[from[1][1]]),
                      cz_sub(points[from[2][0]], points[from[2][1]])};
}

static inline cz_vec3 cz_blend(cz_vec3 start, cz_vec3 end, double time)
{
    return cz_add_scaled(cz_scale(start, 1 - time), end, time);
}

/* `ends` are those of times 0 and 1. */
static inline cz_patch cz_patch_at(const cz_patch *ends, double time)
{
    return (cz_patch){cz_blend(ends[0].e, ends[1].e, time), cz_blend(ends[0].f, ends[1].f, time),
                      cz_blend(ends[0].g, ends[1].g, time)};
}

static inline cz_vec3 cz_patch_point(const cz_patch *patch, double u, double v)
{
    return cz_add_scaled(cz_add_scaled(patch->g, patch->e, -u), patch->f, -v);
}

/* The least of the patch along a direction. */
static inline double cz_patch_gap(cz_sweep_kind kind, const cz_patch *patch, cz_vec3 direction)
{
    double e = cz_dot(patch->e, direction);
    double f = cz_dot(patch->f, direction);
    e = e > 0 ? e : 0;
    f = f > 0 ? f : 0;
    return cz_dot(patch->g, direction) - (kind == CZ_SWEEP_EDGE_EDGE ? e + f : e > f ? e : f);
}

/* The point of a patch that is nearest the origin. */
typedef struct cz_foot {
    double u, v;
    double distance; /* of that point */
    double gap;      /* along the normal, which bounds the true distance from below */
    cz_vec3 normal;  /* unit */
} cz_foot;

cz_foot cz_patch_foot(cz_sweep_kind kind, const cz_patch *patch);

/* The patches of times 0 and 1, enlarged by a power of two if their products would underflow. Returns how
 * often they were doubled. `size` receives their largest coordinate. */
int cz_patches_enlarged(cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end, cz_patch *ends,
                        double *size);

/* Fills in all but `converged`, for primitives that are no more than rounding apart. */
void cz_strike_describe(cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end, double time,
                        cz_strike *strike);

void cz_strike_weigh(cz_sweep_kind kind, const cz_foot *foot, cz_strike *strike);

/* What stands behind the filter: the exact answer, with the greatest time that is not past the true one. */
bool cz_primitives_hit_exactly(cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end,
                               cz_strike *strike);

bool cz_primitives_hit_thickly(cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end, double thickness,
                               cz_strike *strike);

#endif
