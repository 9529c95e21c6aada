#include "server/collision/swept/passage.h"

#include <string.h>

#include "server/base/memory.h"
#include "server/collision/swept/pieces.h"

/* A lasting overlap changes a little all the time, and that is no news. */
#define LASTING_DEPTHS 2

/* Of a diameter: well over any pair's tolerance. */
#define PAST_TOLERANCE 1e-5

enum {
    /* Once two pieces have overlapped, a deeper two are sought with only this much more work. Two meshes that
     * pass through each other have very many. */
    WORK_AFTER_OVERLAP = 2048
};

typedef struct dip_walk {
    cz_piece_walk walk;
    cz_passage *passage;
    double margin;
    const cz_contact *now;
    bool convex;       /* so that the first look gives `start` */
    cz_distance start; /* at an infinite distance, if that is well outside the margin */
} dip_walk;

/* What a dip must be under to be news. */
static double ceiling_of(const dip_walk *search, double tolerance)
{
    const cz_distance *start = &search->start;
    double at_start = start->distance - CZ_MAX(start->tolerance, tolerance);
    double at_end =
        search->now ? search->now->distance - CZ_MAX(search->now->tolerance, tolerance) : INFINITY;
    bool lasting = search->now && search->now->distance < -tolerance && start->distance < -tolerance;
    return CZ_MIN(CZ_MIN(at_start, at_end) * (lasting ? LASTING_DEPTHS : 1), search->margin + tolerance);
}

static void find_dip(cz_piece_walk *walk, cz_duel *duel, double from, double to)
{
    dip_walk *search = (dip_walk *)walk;
    cz_passage *passage = search->passage;
    cz_glance first = cz_duel_look(duel, from);
    const cz_distance *start = &first.at.contact;
    search->start = search->convex ? *start : search->start;
    double ceiling = passage->dipped ? walk->level : ceiling_of(search, start->tolerance);
    if (start->distance + CZ_MIN(first.ahead, 0) * (to - from) >= ceiling) {
        return;
    }
    cz_glance last = cz_duel_look(duel, to);
    cz_moment least = {.contact.distance = ceiling};
    if (from > 0 && start->distance < ceiling) {
        least = first.at;
    }
    if ((to < 1 || !search->now) && last.at.contact.distance < least.contact.distance) {
        least = last.at;
    }
    cz_approach_dip(&duel->approach, &first, &last, least.contact.distance, &least, &passage->converged);
    if (least.contact.distance < ceiling) {
        memcpy(least.contact.features, walk->features, sizeof walk->features);
        passage->least = least;
        passage->dipped = true;
        walk->level = least.contact.distance;
        if (least.contact.distance < -least.contact.tolerance) {
            walk->work_left = CZ_MIN(walk->work_left, WORK_AFTER_OVERLAP);
        }
    }
}

static double finite_diameter(const cz_flight *flight)
{
    double diameter = cz_geometry_diameter(flight->geometry);
    return isinf(diameter) ? 0 : diameter;
}

static void note_start(cz_piece_walk *walk, cz_duel *duel, double from, double to)
{
    (void)to;
    cz_distance contact = cz_duel_look(duel, from).at.contact;
    if (contact.distance < walk->level) {
        walk->level = contact.distance;
        ((dip_walk *)walk)->start = contact;
    }
}

/* Only its pieces have the earlier vertices of a mesh that deforms. */
static cz_distance start_of_pieces(const cz_flight *a, const cz_flight *b, double near)
{
    dip_walk search = {.walk = {.visit = note_start, .level = near}, .start.distance = INFINITY};
    cz_pieces_walk(&search.walk, a, b);
    return search.start;
}

static void find_least(const cz_flight *a, const cz_flight *b, dip_walk *search)
{
    cz_passage *passage = search->passage;
    double near = search->margin + PAST_TOLERANCE * fmax(finite_diameter(a), finite_diameter(b));
    cz_moment whole;
    bool deforms = cz_flight_deforms(a) || cz_flight_deforms(b);
    if (deforms) {
        search->start = start_of_pieces(a, b, near);
    } else if (!search->convex && cz_pair_look(a, b, 0, near, &whole)) {
        search->start = whole.contact;
    }
    search->walk.level = ceiling_of(search, 0);
    cz_pieces_walk(&search->walk, a, b);
    const cz_distance *least = &passage->least.contact;
    if (passage->dipped && least->distance < -least->tolerance) {
        /* Inside a closed mesh, or across several triangles, the whole is deeper than any piece. */
        if (!search->convex && !deforms && cz_pair_look(a, b, passage->least.time, 0, &whole) &&
            whole.contact.distance < least->distance) {
            passage->least = whole;
        }
    } else {
        passage->converged &= isinf(search->walk.doubt);
    }
    if (!passage->dipped && !passage->converged && !search->now) {
        passage->dipped = cz_pair_look(a, b, 0.5, INFINITY, &passage->least);
    }
}

bool cz_pair_passage(const cz_flight *a, const cz_flight *b, double margin, const cz_contact *now,
                     cz_passage *passage)
{
    passage->touched = passage->dipped = false;
    passage->converged = true;
    dip_walk search = {.walk = {.visit = find_dip, .until = 1},
                       .passage = passage,
                       .margin = margin,
                       .now = now,
                       .convex = cz_geometry_is_convex(a->geometry) && cz_geometry_is_convex(b->geometry),
                       .start.distance = INFINITY};
    find_least(a, b, &search);
    cz_distance *least = &passage->least.contact;
    bool met = passage->dipped ? least->distance <= least->tolerance : now && now->distance <= now->tolerance;
    if (met && search.start.distance > search.start.tolerance) {
        /* A least distance that is no depth may be found a little before the touch. */
        double until = passage->dipped && least->distance < 0 ? passage->least.time : 1;
        passage->touched = cz_pair_impact_before(a, b, 0, until, &passage->first);
        passage->converged &= !passage->touched || passage->first.contact.converged;
    }
    if (passage->dipped) {
        least->distance = CZ_MIN(least->distance, margin);
        passage->converged &= least->converged;
    }
    return passage->touched || passage->dipped || !passage->converged;
}
