#include "server/collision/swept/impact.h"

#include <string.h>

#include "server/collision/classes.h"
#include "server/collision/mesh/mesh.h"
#include "server/collision/swept/pieces.h"

enum {
    /* Of the time at which a body came in under a height field: to 1e-9. */
    ENTRY_HALVINGS = 30
};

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

static bool is_field(const cz_flight *flight)
{
    return flight->geometry->class == CZ_CLASS_MESH && flight->geometry->mesh->field.heights;
}

static bool is_inside(const cz_flight *a, const cz_flight *b, double time, double gap, cz_moment *moment)
{
    return cz_pair_look(a, b, time, fmax(gap, 0), moment) &&
           moment->contact.distance < gap - moment->contact.tolerance;
}

/* A height field has no walls, so a body may have come into its solid without meeting a triangle. */
static bool find_entry(const cz_flight *a, const cz_flight *b, double gap, double until, cz_moment *first)
{
    cz_moment moment;
    if (!(is_field(a) || is_field(b)) || !is_inside(a, b, until, gap, &moment)) {
        return false;
    }
    *first = moment;
    double outside = 0;
    for (int i = 0; i < ENTRY_HALVINGS; i++) {
        if (is_inside(a, b, (outside + first->time) / 2, gap, &moment)) {
            *first = moment;
        } else {
            outside = moment.time;
        }
    }
    return true;
}

/* The piece that was found may be only a tolerance further off than its neighbour, with its edge's normal. */
static void take_nearest_piece(const cz_flight *a, const cz_flight *b, cz_moment *first)
{
    const cz_distance *piece = &first->contact;
    cz_moment whole;
    if (!cz_pair_is_convex(a->geometry, b->geometry) && piece->converged && piece->distance > 0 &&
        cz_pair_look(a, b, first->time, piece->distance + piece->tolerance, &whole) &&
        whole.contact.distance > 0 && whole.contact.distance < piece->distance &&
        cz_dot(whole.contact.normal, piece->normal) > 0) {
        *first = whole;
    }
}

bool cz_pair_impact_before(const cz_flight *a, const cz_flight *b, double gap, double until, cz_moment *first)
{
    impact_walk search = {{.visit = find_touch, .level = gap, .until = until}, first, false};
    cz_pieces_walk(&search.walk, a, b);
    if (search.walk.doubt < search.walk.until) {
        cz_pair_look(a, b, search.walk.doubt, INFINITY, first);
        first->contact.converged = false;
        return true;
    }
    if (cz_flight_deforms(a) || cz_flight_deforms(b)) {
        return search.found;
    }
    if (find_entry(a, b, gap, search.walk.until, first)) {
        return true;
    }
    if (search.found) {
        take_nearest_piece(a, b, first);
    }
    return search.found;
}

/* The pieces' surfaces do not show that one body starts inside the other. */
bool cz_pair_impact(const cz_flight *a, const cz_flight *b, double gap, cz_moment *first)
{
    bool convex = cz_geometry_is_convex(a->geometry) && cz_geometry_is_convex(b->geometry);
    return (!convex && cz_pair_look(a, b, 0, fmax(gap, 0), first) && first->contact.distance <= gap) ||
           cz_pair_impact_before(a, b, gap, 1, first);
}
