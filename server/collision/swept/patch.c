#include "server/collision/swept/patch.h"

#include "server/base/memory.h"

/* From this size up, a fourth power is far from underflow. */
#define SMALLEST_SIZE 0x1p-60

/* A motion whose part along a face's normal is under this share of the whole lies in the face's plane. The
 * same share of two edges' lengths makes them parallel. */
#define FLAT_SHARE 1e-9

/* How far back a contact in the plane is taken to find its side, as a share of the size. Rounding then turns
 * the normal by 1e-9. */
#define RETREAT 1e-7

static double clamped(double value, double most)
{
    return value > 0 ? CZ_MIN(value, most) : 0;
}

/* How far along `edge` the point nearest to `to` is. Not a number, as for an edge of no length, gives 0. */
static double along(cz_vec3 edge, cz_vec3 to, double most)
{
    return clamped(cz_dot(edge, to) / cz_dot(edge, edge), most);
}

typedef struct candidate {
    double u, v, squared;
    cz_vec3 offset;
    cz_vec3 edge; /* that the offset is square to, or zero */
} candidate;

static void consider(const cz_patch *patch, double u, double v, cz_vec3 edge, candidate *best)
{
    cz_vec3 offset = cz_patch_point(patch, u, v);
    double squared = cz_dot(offset, offset);
    if (squared < best->squared) {
        *best = (candidate){u, v, squared, offset, edge};
    }
}

static void consider_side(const cz_patch *patch, double u, double v, double du, double dv, candidate *best)
{
    cz_vec3 edge = cz_add_scaled(cz_scale(patch->e, du), patch->f, dv);
    double share = along(edge, cz_patch_point(patch, u, v), 1);
    consider(patch, u + share * du, v + share * dv, share > 0 && share < 1 ? edge : (cz_vec3){0}, best);
}

static void try_normal(cz_sweep_kind kind, const cz_patch *patch, cz_vec3 direction, cz_foot *foot)
{
    double squared = cz_dot(direction, direction);
    if (squared > 0x1p-1000) {
        cz_vec3 normal = cz_scale(direction, 1 / sqrt(squared));
        double gap = cz_patch_gap(kind, patch, normal);
        foot->normal = gap > foot->gap ? normal : foot->normal;
        foot->gap = CZ_MAX(gap, foot->gap);
    }
}

static cz_vec3 longer(cz_vec3 a, cz_vec3 b)
{
    return cz_dot(a, a) >= cz_dot(b, b) ? a : b;
}

static cz_vec3 square_to(cz_vec3 v)
{
    return longer((cz_vec3){-v.y, v.x, 0}, (cz_vec3){0, -v.z, v.y});
}

cz_foot cz_patch_foot(cz_sweep_kind kind, const cz_patch *patch)
{
    bool square = kind == CZ_SWEEP_EDGE_EDGE;
    cz_vec3 face = cz_cross(patch->e, patch->f);
    candidate best = {.squared = INFINITY};
    /* In a sliver u is uncertain, but the v that suits it best still gives the right place. */
    double u = along(face, cz_cross(patch->g, patch->f), 1);
    double most = square ? 1 : 1 - u;
    double v = along(patch->f, cz_patch_point(patch, u, 0), most);
    bool inner = u > 0 && u < 1 && v > 0 && v < most;
    if (inner) {
        consider(patch, u, v, longer(patch->e, patch->f), &best);
    }
    consider_side(patch, 0, 0, 1, 0, &best);
    consider_side(patch, 0, 0, 0, 1, &best);
    consider_side(patch, 1, 0, square ? 0 : -1, 1, &best);
    if (square) {
        consider_side(patch, 0, 1, 1, 0, &best);
    }
    /* A short offset has lost its digits, which the directions of the edges have not. */
    cz_foot foot = {best.u, best.v, sqrt(best.squared), -INFINITY, {0, 0, 1}};
    try_normal(kind, patch,
               cz_vec3_is_zero(best.edge) ? best.offset
                                          : cz_cross(best.edge, cz_cross(best.offset, best.edge)),
               &foot);
    try_normal(kind, patch, cz_dot(face, patch->g) < 0 ? cz_neg(face) : face, &foot);
    if (foot.gap < 0) {
        try_normal(kind, patch, square_to(longer(patch->e, patch->f)), &foot);
    }
    foot.gap = isinf(foot.gap) ? cz_patch_gap(kind, patch, foot.normal) : foot.gap;
    return foot;
}

static double largest(cz_vec3 v, double least)
{
    return CZ_MAX(CZ_MAX(fabs(v.x), fabs(v.y)), CZ_MAX(fabs(v.z), least));
}

static cz_vec3 doubled(cz_vec3 v, int times)
{
    return (cz_vec3){ldexp(v.x, times), ldexp(v.y, times), ldexp(v.z, times)};
}

int cz_patches_enlarged(cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end, cz_patch *ends,
                        double *size)
{
    ends[0] = cz_patch_of(kind, start);
    ends[1] = cz_patch_of(kind, end);
    *size = 0;
    for (int i = 0; i < 2; i++) {
        *size = largest(ends[i].e, largest(ends[i].f, largest(ends[i].g, *size)));
    }
    if (*size >= SMALLEST_SIZE || *size == 0) {
        return 0;
    }
    int times = -ilogb(*size);
    for (int i = 0; i < 2; i++) {
        ends[i] = (cz_patch){doubled(ends[i].e, times), doubled(ends[i].f, times), doubled(ends[i].g, times)};
    }
    *size = ldexp(*size, times);
    return times;
}

void cz_strike_weigh(cz_sweep_kind kind, const cz_foot *foot, cz_strike *strike)
{
    bool square = kind == CZ_SWEEP_EDGE_EDGE;
    strike->weights[0] = square ? 1 - foot->u : 1;
    strike->weights[1] = square ? foot->u : clamped(1 - foot->u - foot->v, 1);
    strike->weights[2] = square ? 1 - foot->v : foot->u;
    strike->weights[3] = foot->v;
}

/* The face's normal, against the motion. Without one, or for a motion in its plane, it is the direction in
 * which they were nearest just before. */
void cz_strike_describe(cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end, double time,
                        cz_strike *strike)
{
    cz_patch ends[2];
    double size = 0;
    cz_patches_enlarged(kind, start, end, ends, &size);
    cz_patch patch = cz_patch_at(ends, time);
    cz_foot foot = cz_patch_foot(kind, &patch);
    strike->time = time;
    cz_strike_weigh(kind, &foot, strike);

    cz_vec3 back = cz_sub(cz_patch_point(&ends[0], foot.u, foot.v), cz_patch_point(&ends[1], foot.u, foot.v));
    cz_vec3 face = cz_cross(patch.e, patch.f);
    double area = cz_length(face);
    double speed = cz_length(back);
    double rising = cz_dot(face, back);
    if (area > FLAT_SHARE * cz_length(patch.e) * cz_length(patch.f) &&
        fabs(rising) > FLAT_SHARE * area * speed) {
        strike->normal = cz_scale(face, copysign(1 / area, rising));
        return;
    }
    if (speed > 0) {
        patch.g = cz_add_scaled(patch.g, back, RETREAT * size / speed);
        foot = cz_patch_foot(kind, &patch);
    }
    strike->normal = foot.normal;
}

void cz_strike_places(cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end, const cz_strike *strike,
                      cz_vec3 *places)
{
    places[0] = places[1] = (cz_vec3){0};
    for (int i = 0; i < 4; i++) {
        cz_vec3 *place = &places[i > (kind == CZ_SWEEP_EDGE_EDGE)];
        *place = cz_add_scaled(*place, cz_blend(start[i], end[i], strike->time), strike->weights[i]);
    }
}
