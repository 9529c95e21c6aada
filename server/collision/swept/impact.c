#include "server/collision/swept/impact.h"

#include <string.h>

#include "server/collision/swept/pieces.h"

typedef struct impact_walk {
    cz_piece_walk walk;
    cz_moment *first;
    bool found;
} impact_walk;

static void find_touch(cz_piece_walk *walk, cz_duel *duel, double from, double to)
{
    impact_walk *search = (impact_walk *)walk;
    cz_glance start = cz_duel_look(duel, from);
    cz_moment moment;
    if (cz_approach_touch(&duel->approach, &start, to, walk->level, &moment) &&
        (!search->found || moment.time < walk->until)) {
        memcpy(moment.contact.features, walk->features, sizeof walk->features);
        *search->first = moment;
        search->found = true;
        walk->until = moment.time;
    }
}

bool cz_pair_look(const cz_flight *a, const cz_flight *b, double time, double margin, cz_moment *moment)
{
    cz_pose poses[2] = {cz_path_at(&a->path, time), cz_path_at(&b->path, time)};
    moment->time = time;
    return cz_pair_distance(a->geometry, &poses[0], b->geometry, &poses[1], margin, &(cz_pair_hint){0},
                            &moment->contact, &(cz_effort){0});
}

bool cz_pair_impact_before(const cz_flight *a, const cz_flight *b, double gap, double until, cz_moment *first)
{
    impact_walk search = {{.visit = find_touch, .level = gap, .until = until}, first, false};
    cz_pieces_walk(&search.walk, a, b);
    if (search.walk.doubt >= search.walk.until) {
        return search.found;
    }
    cz_pair_look(a, b, search.walk.doubt, INFINITY, first);
    first->contact.converged = false;
    return true;
}

/* The pieces' surfaces do not show that one body starts inside the other. */
bool cz_pair_impact(const cz_flight *a, const cz_flight *b, double gap, cz_moment *first)
{
    bool convex = cz_geometry_is_convex(a->geometry) && cz_geometry_is_convex(b->geometry);
    return (!convex && cz_pair_look(a, b, 0, fmax(gap, 0), first) && first->contact.distance <= gap) ||
           cz_pair_impact_before(a, b, gap, 1, first);
}
