/* The filter: the conditions of certain.c in doubles, with a bound on their rounding. Over a span of time a
 * polynomial lies between its Bernstein coefficients, so their signs settle nearly every pair. */
#include <float.h>

#include "server/base/memory.h"
#include "server/collision/swept/patch.h"

/* Of the sum of the magnitudes of a polynomial's products. Each factor carries 4 roundings, a coefficient 8
 * more and a value of the cubic another 9: 29 halves of DBL_EPSILON in all. */
#define ROUNDING (24 * DBL_EPSILON)

/* More than a product loses when it underflows, times any later factor. */
#define UNDERFLOW_LOSS 1e-290

enum {
    /* Several roots, or a motion in one plane, are looked at in up to 2^this spans. */
    MOST_HALVINGS = 4,
    /* Newton's method takes about four. */
    MOST_ROOT_STEPS = 24
};

typedef enum verdict {
    MISS,
    HIT,
    UNSURE
} verdict;

typedef struct filter {
    cz_patch ends[2];
    int sides;
    double volume_error;
    cz_vec3 area_errors;
} filter;

/* A bit for each side on which b, c and d are all clear of both a and its partner. */
static inline int clear_along(double a, double partner, double b, double c, double d, double thickness)
{
    return (CZ_MIN(CZ_MIN(b, c), d) - CZ_MAX(a, partner) > thickness) |
           (CZ_MIN(a, partner) - CZ_MAX(CZ_MAX(b, c), d) > thickness) << 1;
}

/* The same for the primitives' boxes. */
static inline int clear_sides(cz_sweep_kind kind, const cz_vec3 *p, double thickness)
{
    const cz_vec3 *partner = kind == CZ_SWEEP_EDGE_EDGE ? &p[1] : &p[0];
    const cz_vec3 *other = partner + 1;
    return clear_along(p[0].x, partner->x, other->x, p[2].x, p[3].x, thickness) |
           clear_along(p[0].y, partner->y, other->y, p[2].y, p[3].y, thickness) << 2 |
           clear_along(p[0].z, partner->z, other->z, p[2].z, p[3].z, thickness) << 4;
}

static inline cz_vec3 magnitudes(cz_vec3 a, cz_vec3 b)
{
    return (cz_vec3){CZ_MAX(fabs(a.x), fabs(b.x)), CZ_MAX(fabs(a.y), fabs(b.y)),
                     CZ_MAX(fabs(a.z), fabs(b.z))};
}

static inline cz_vec3 cross_bound(cz_vec3 a, cz_vec3 b)
{
    return (cz_vec3){a.y * b.z + a.z * b.y, a.z * b.x + a.x * b.z, a.x * b.y + a.y * b.x};
}

static inline void bound_errors(filter *pair)
{
    cz_vec3 e = magnitudes(pair->ends[0].e, pair->ends[1].e);
    cz_vec3 f = magnitudes(pair->ends[0].f, pair->ends[1].f);
    cz_vec3 g = magnitudes(pair->ends[0].g, pair->ends[1].g);
    cz_vec3 face = cross_bound(e, f);
    pair->volume_error = ROUNDING * cz_dot(face, g) + UNDERFLOW_LOSS;
    pair->area_errors = cz_add_scaled((cz_vec3){UNDERFLOW_LOSS, UNDERFLOW_LOSS, UNDERFLOW_LOSS},
                                      cz_add(face, cross_bound(cz_add(e, f), g)), ROUNDING);
}

/* The Bernstein coefficients of a x b, for two vectors that go from a0 to a1 and from b0 to b1. */
static inline void cross_over(cz_vec3 a0, cz_vec3 a1, cz_vec3 b0, cz_vec3 b1, cz_vec3 *terms)
{
    terms[0] = cz_cross(a0, b0);
    terms[1] = cz_scale(cz_add(cz_cross(a0, b1), cz_cross(a1, b0)), 0.5);
    terms[2] = cz_cross(a1, b1);
}

/* A bit for each axis along which all three terms are certainly positive. */
static inline int positive_axes(const cz_vec3 *terms, double sign, cz_vec3 errors)
{
    int axes = 7;
    for (int i = 0; i < 3; i++) {
        axes &= (sign * terms[i].x > errors.x) | (sign * terms[i].y > errors.y) << 1 |
                (sign * terms[i].z > errors.z) << 2;
    }
    return axes;
}

/* MISS if the origin is outside the patch throughout the span, as seen along some axis, and HIT if inside. */
static verdict judge_areas(const filter *pair, const cz_patch *from, const cz_patch *to)
{
    cz_vec3 face[3];
    cz_vec3 areas[4][3];
    cross_over(from->e, to->e, from->f, to->f, face);
    cross_over(from->g, to->g, from->f, to->f, areas[0]);
    cross_over(from->e, to->e, from->g, to->g, areas[1]);
    for (int i = 0; i < 3; i++) {
        areas[2][i] = cz_sub(face[i], areas[0][i]);
        areas[pair->sides - 1][i] = cz_sub(pair->sides == 4 ? face[i] : areas[2][i], areas[1][i]);
    }
    int some[2] = {0, 0};
    int all[2] = {7, 7};
    for (int side = 0; side < pair->sides; side++) {
        for (int negative = 0; negative < 2; negative++) {
            int axes = positive_axes(areas[side], negative ? -1 : 1, pair->area_errors);
            some[negative] |= axes;
            all[negative] &= axes;
        }
    }
    return some[0] & some[1] ? MISS : all[0] | all[1] ? HIT : UNSURE;
}

/* De Casteljau's method. */
static inline double value_at(const double *terms, double share, double *slope)
{
    double rest = 1 - share;
    double middle = rest * terms[1] + share * terms[2];
    double left = rest * (rest * terms[0] + share * terms[1]) + share * middle;
    double right = rest * middle + share * (rest * terms[2] + share * terms[3]);
    *slope = 3 * (right - left);
    return rest * left + share * right;
}

/* Two shares of the span that certainly have the one root of a falling cubic between them. */
static bool bracket_root(const double *terms, double error, double *bracket)
{
    double low = 0;
    double high = 1;
    double share = terms[0] / (terms[0] - terms[3]);
    double slope = 0;
    for (int step = 0; step < MOST_ROOT_STEPS; step++) {
        double value = value_at(terms, share, &slope);
        if (fabs(value) <= error / 2) {
            break;
        }
        low = value > 0 ? share : low;
        high = value > 0 ? high : share;
        share -= value / slope;
        share = share > low && share < high ? share : (low + high) / 2;
    }
    double doubt = 2 * error / fabs(slope);
    bracket[0] = CZ_MAX(share - doubt, 0);
    bracket[1] = CZ_MIN(share + doubt, 1);
    return value_at(terms, bracket[0], &slope) > error && value_at(terms, bracket[1], &slope) < -error;
}

static verdict judge_root(const filter *pair, const double *terms, double from, double to, double *time)
{
    double bracket[2];
    if (!bracket_root(terms, pair->volume_error, bracket)) {
        return UNSURE;
    }
    double early = CZ_MAX(from + bracket[0] * (to - from) - DBL_EPSILON, from);
    double late = CZ_MIN(from + bracket[1] * (to - from) + DBL_EPSILON, to);
    cz_patch around[2] = {cz_patch_at(pair->ends, early), cz_patch_at(pair->ends, late)};
    verdict found = judge_areas(pair, &around[0], &around[1]);
    *time = early;
    return found == HIT && late - early > CZ_STRIKE_TIME_ACCURACY ? UNSURE : found;
}

static verdict judge_span(const filter *pair, const cz_patch *first, const cz_patch *last, double from,
                          double to, double *time)
{
    cz_vec3 face[3];
    cross_over(first->e, last->e, first->f, last->f, face);
    double terms[4] = {
        cz_dot(face[0], first->g), (2 * cz_dot(face[1], first->g) + cz_dot(face[0], last->g)) * (1.0 / 3),
        (2 * cz_dot(face[1], last->g) + cz_dot(face[2], first->g)) * (1.0 / 3), cz_dot(face[2], last->g)};
    double sign = copysign(1, terms[0]);
    for (int i = 0; i < 4; i++) {
        terms[i] *= sign;
    }
    double error = pair->volume_error;
    if (CZ_MIN(CZ_MIN(terms[0], terms[1]), CZ_MIN(terms[2], terms[3])) > error) {
        return MISS;
    }
    /* One change of sign means one root (Descartes). */
    if (terms[0] > error && terms[3] < -error && (terms[1] > error || terms[2] < -error)) {
        return judge_root(pair, terms, from, to, time);
    }
    if (judge_areas(pair, first, last) == MISS) {
        return MISS;
    }
    if (to - from <= 1.0 / (1 << MOST_HALVINGS)) {
        return UNSURE;
    }
    double half = (from + to) / 2;
    cz_patch middle = cz_patch_at(pair->ends, half);
    verdict found = judge_span(pair, first, &middle, from, half, time);
    return found == MISS ? judge_span(pair, &middle, last, half, to, time) : found;
}

bool cz_primitives_hit(cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end, double thickness,
                       cz_strike *strike)
{
    if (clear_sides(kind, start, thickness) & clear_sides(kind, end, thickness)) {
        return false;
    }
    if (thickness > 0) {
        return cz_primitives_hit_thickly(kind, start, end, thickness, strike);
    }
    filter pair = {.ends = {cz_patch_of(kind, start), cz_patch_of(kind, end)},
                   .sides = cz_patch_corners(kind)};
    bound_errors(&pair);
    double time = 0;
    verdict found = judge_span(&pair, &pair.ends[0], &pair.ends[1], 0, 1, &time);
    if (found == HIT) {
        cz_strike_describe(kind, start, end, time, strike);
        strike->converged = true;
    }
    return found == UNSURE ? cz_primitives_hit_exactly(kind, start, end, strike) : found == HIT;
}
