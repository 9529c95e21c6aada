#include "server/collision/swept/approach.h"

#include "server/base/memory.h"

/* In tolerances above the gap. A distance is good to a fifth of one, so a step to AIM gets under TOUCHING. */
#define AIM 0.25
#define TOUCHING 0.5

/* Likewise. A span is clear only above this, or rounding would let a point through a body with no thickness.
 */
#define CLEAR 0.125

/* A span is never cut nearer to an end than this share, so that it shrinks whatever the slopes say. */
#define LEAST_CUT (1.0 / 16)

enum {
    /* Halving a span this often leaves no double inside it, except near 0. */
    MOST_DEPTH = 96,
    /* Enough to find a smooth minimum to its tolerance twice over. */
    EXACT_LOOKS = 64
};

static double distance_of(const cz_glance *glance)
{
    return glance->at.contact.distance;
}

/* Where the two lines cross, or the end at which the higher of them is least. */
static double floor_by_lines(const cz_glance *first, const cz_glance *second, double span)
{
    double d0 = distance_of(first);
    double d1 = distance_of(second);
    if (first->ahead >= 0 || second->behind >= 0) {
        return first->ahead >= 0 ? d0 : d1;
    }
    double crossing = (d1 - d0 + second->behind * span) / (first->ahead + second->behind);
    return d0 + first->ahead * CZ_MAX(CZ_MIN(crossing, span), 0);
}

static double floor_by_parabola(const cz_approach *approach, const cz_glance *first, const cz_glance *second)
{
    double sag = approach->bend(approach, first, second) / 2;
    double rise = distance_of(second) - distance_of(first);
    double least = CZ_MIN(distance_of(first), distance_of(second));
    if (sag > fabs(rise)) {
        least -= (sag - fabs(rise)) * (sag - fabs(rise)) / (4 * sag);
    }
    /* The direction is shorter than a unit on the way, which understates a depth. */
    double cores = least + approach->padding;
    if (cores >= 0) {
        return least;
    }
    double shortest = cz_length(cz_add(first->at.contact.normal, second->at.contact.normal)) / 2;
    return cores / CZ_MIN(shortest, 1) - approach->padding;
}

/* A bound on the distance between two glances. It looks no further once it has reached `enough`. */
static double floor_between(const cz_approach *approach, const cz_glance *first, const cz_glance *second,
                            double enough)
{
    double ends = CZ_MIN(distance_of(first), distance_of(second));
    double least = floor_by_lines(first, second, second->at.time - first->at.time);
    if (least < enough && least < ends) {
        double curved = floor_by_parabola(approach, first, second);
        least = curved > least ? curved : least;
    }
    return CZ_MIN(least, ends);
}

static bool is_between(double time, const cz_glance *first, const cz_glance *second)
{
    return time > first->at.time && time < second->at.time;
}

/* Newton's method from either end, which without turning never goes too far; or else the middle. */
static double next_time(const cz_glance *clear, const cz_glance *next, double gap)
{
    const cz_glance *ends[2] = {clear, next};
    for (int end = 0; end < (distance_of(next) < gap ? 2 : 1); end++) {
        double aim = gap + AIM * ends[end]->at.contact.tolerance;
        double time = ends[end]->at.time + (aim - distance_of(ends[end])) / ends[end]->slope;
        if (ends[end]->slope < 0 && is_between(time, clear, next)) {
            return time;
        }
    }
    return (clear->at.time + next->at.time) / 2;
}

static bool touches(const cz_glance *glance, double gap)
{
    return distance_of(glance) <= gap + TOUCHING * glance->at.contact.tolerance;
}

bool cz_approach_touch(cz_approach *approach, const cz_glance *start, double until, double gap,
                       cz_moment *first)
{
    if (touches(start, gap)) {
        *first = start->at;
        return true;
    }
    cz_glance clear = *start;
    cz_glance later[MOST_DEPTH]; /* the latest at the bottom */
    int count = 0;
    double level = gap + CLEAR * start->at.contact.tolerance;
    while (distance_of(&clear) + clear.ahead * (until - clear.at.time) <= level) {
        const cz_glance *next = count ? &later[count - 1] : NULL;
        if (next && floor_between(approach, &clear, next, level) >= level) {
            if (touches(next, gap)) {
                *first = next->at;
                /* Against a body with no thickness, rounding may give the far side's normal. */
                bool turned_round = next->slope > 0 && clear.slope < 0 &&
                                    cz_dot(next->at.contact.normal, clear.at.contact.normal) < 0;
                first->contact.normal = turned_round ? cz_neg(first->contact.normal) : first->contact.normal;
                return true;
            }
            clear = later[--count];
            continue;
        }
        double time = next ? next_time(&clear, next, gap) : until;
        if (count == MOST_DEPTH || approach->looks_left <= 0 || (next && !is_between(time, &clear, next))) {
            *first = clear.at;
            first->contact.converged = false;
            return true;
        }
        approach->looks_left--;
        approach->look(approach, time, &later[count]);
        /* Nothing after a glance that is too close matters. */
        if (distance_of(&later[count]) < level) {
            later[0] = later[count];
            count = 0;
        }
        count++;
    }
    return false;
}

typedef struct dip_search {
    cz_approach *approach;
    double level; /* the ceiling, or the least so far */
    cz_moment *least;
    int looks;
    bool found, proved;
} dip_search;

/* Where the tangents cross, which is exact at a corner of the distance; or else the middle. */
static double cut_between(const cz_glance *first, const cz_glance *second)
{
    double span = second->at.time - first->at.time;
    double share = 0.5;
    if (first->slope < 0 && second->slope > 0) {
        share = (distance_of(first) - distance_of(second) + second->slope * span) /
                ((second->slope - first->slope) * span);
    }
    return first->at.time + span * CZ_MAX(CZ_MIN(share, 1 - LEAST_CUT), LEAST_CUT);
}

static void search_between(dip_search *search, const cz_glance *first, const cz_glance *second, int depth)
{
    cz_approach *approach = search->approach;
    double slack = TOUCHING * first->at.contact.tolerance;
    if (search->looks >= EXACT_LOOKS) {
        slack = CZ_MAX(slack, CZ_DIP_SHARE * fabs(search->level));
    }
    if (floor_between(approach, first, second, search->level - slack) >= search->level - slack) {
        return;
    }
    double time = cut_between(first, second);
    if (depth == MOST_DEPTH || approach->looks_left <= 0 || !is_between(time, first, second)) {
        search->proved = false;
        return;
    }
    cz_glance middle;
    approach->looks_left--;
    search->looks++;
    approach->look(approach, time, &middle);
    if (distance_of(&middle) < search->level) {
        search->level = distance_of(&middle);
        *search->least = middle.at;
        search->found = true;
    }
    /* Downhill first, so that the level falls soon. */
    bool later = middle.slope < 0;
    search_between(search, later ? &middle : first, later ? second : &middle, depth + 1);
    search_between(search, later ? first : &middle, later ? &middle : second, depth + 1);
}

bool cz_approach_dip(cz_approach *approach, const cz_glance *start, const cz_glance *end, double ceiling,
                     cz_moment *least, bool *proved)
{
    dip_search search = {.approach = approach, .level = ceiling, .least = least, .proved = true};
    search_between(&search, start, end, 0);
    *proved &= search.proved;
    return search.found;
}
