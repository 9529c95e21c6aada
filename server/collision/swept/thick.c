/* Primitives that touch at a distance, and their closest approach. */
#include <float.h>

#include "server/base/memory.h"
#include "server/collision/swept/approach.h"
#include "server/collision/swept/patch.h"

/* Of their size, which takes in their motion: the tolerance of flat convex shapes. */
#define TOLERANCE 1e-9

/* Of the same: more than a gap loses to rounding. */
#define ROUNDING (64 * DBL_EPSILON)

enum {
    /* Two edges that turn right round each other, a tolerance outside their thickness, would need more. */
    MOST_LOOKS = 16384
};

typedef struct pair {
    cz_approach approach;
    cz_sweep_kind kind;
    cz_patch ends[2], change;
    double size;
    int doublings;
    cz_foot foot; /* of the last look */
    double foot_time;
} pair;

/* Each corner's gap is linear, so the least of them stays above its chord to either end. */
static void look(cz_approach *approach, double time, cz_glance *glance)
{
    pair *two = (pair *)approach;
    cz_patch patch = cz_patch_at(two->ends, time);
    cz_foot foot = two->foot = cz_patch_foot(two->kind, &patch);
    two->foot_time = time;
    double tolerance = TOLERANCE * two->size;
    glance->at = (cz_moment){time,
                             {.distance = foot.gap - ROUNDING * two->size,
                              .tolerance = tolerance,
                              .normal = foot.normal,
                              .converged = foot.distance - foot.gap <= tolerance}};
    glance->slope = cz_dot(foot.normal, cz_patch_point(&two->change, foot.u, foot.v));
    glance->ahead =
        time < 1 ? (cz_patch_gap(two->kind, &two->ends[1], foot.normal) - foot.gap) / (1 - time) : 0;
    glance->behind = time > 0 ? (cz_patch_gap(two->kind, &two->ends[0], foot.normal) - foot.gap) / time : 0;
}

static double bend(const cz_approach *approach, const cz_glance *first, const cz_glance *second)
{
    const pair *two = (const pair *)approach;
    cz_vec3 back = cz_sub(first->at.contact.normal, second->at.contact.normal);
    return -2 * cz_patch_gap(two->kind, &two->change, back) * (second->at.time - first->at.time);
}

static void set_up(pair *two, cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end)
{
    two->approach = (cz_approach){look, bend, 0, MOST_LOOKS};
    two->kind = kind;
    two->doublings = cz_patches_enlarged(kind, start, end, two->ends, &two->size);
    const cz_patch *ends = two->ends;
    two->change =
        (cz_patch){cz_sub(ends[1].e, ends[0].e), cz_sub(ends[1].f, ends[0].f), cz_sub(ends[1].g, ends[0].g)};
}

static double enlarged(const pair *two, double length)
{
    return two->doublings ? ldexp(length, two->doublings) : length;
}

static void describe(pair *two, const cz_vec3 *start, const cz_vec3 *end, const cz_moment *moment,
                     cz_strike *strike)
{
    strike->converged = moment->contact.converged;
    if (moment->contact.distance <= moment->contact.tolerance) {
        cz_strike_describe(two->kind, start, end, moment->time, strike);
        return;
    }
    if (two->foot_time != moment->time) {
        look(&two->approach, moment->time, &(cz_glance){0});
    }
    strike->time = moment->time;
    strike->normal = moment->contact.normal;
    cz_strike_weigh(two->kind, &two->foot, strike);
}

bool cz_primitives_hit_thickly(cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end, double thickness,
                               cz_strike *strike)
{
    pair two;
    set_up(&two, kind, start, end);
    cz_glance first;
    look(&two.approach, 0, &first);
    cz_moment moment;
    if (!cz_approach_touch(&two.approach, &first, 1, enlarged(&two, thickness), &moment)) {
        return false;
    }
    describe(&two, start, end, &moment, strike);
    return true;
}

bool cz_primitives_dip(cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end, double ceiling,
                       double *distance, cz_strike *strike)
{
    pair two;
    set_up(&two, kind, start, end);
    ceiling = enlarged(&two, ceiling);
    cz_glance ends[2];
    look(&two.approach, 0, &ends[0]);
    if (ends[0].at.contact.distance + CZ_MIN(ends[0].ahead, 0) >= ceiling) {
        return false;
    }
    look(&two.approach, 1, &ends[1]);
    cz_moment least = ends[ends[1].at.contact.distance <= ends[0].at.contact.distance].at;
    bool proved = true;
    cz_approach_dip(&two.approach, &ends[0], &ends[1], CZ_MIN(least.contact.distance, ceiling), &least,
                    &proved);
    if (least.contact.distance >= ceiling && proved) {
        return false;
    }
    least.contact.converged &= proved;
    describe(&two, start, end, &least, strike);
    *distance = ldexp(CZ_MAX(least.contact.distance, 0), -two.doublings);
    return true;
}
