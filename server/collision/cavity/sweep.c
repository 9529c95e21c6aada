#include "server/collision/cavity/sweep.h"

/* For a face, and for an edge whose exhaustive search found nothing but a touch: the time is then good to
 * 1e-9. */
enum {
    FULL_BISECTIONS = 30
};

size_t cz_mobile_first_bead(const cz_mobile *mobile, uint32_t edge)
{
    size_t low = 0;
    for (size_t high = mobile->beads.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (mobile->beads.items[middle].edge < edge) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

size_t cz_runner_partner_count(const cz_runner *runner)
{
    const uint32_t *starts = runner->mobile->wiring->edges_at.starts.items;
    return runner->mobile->rules.tracking < CZ_TRACKING_EDGES ? 0
           : runner->vertex != CZ_NONE ? starts[runner->vertex + 1] - starts[runner->vertex]
           : runner->bead != CZ_NONE   ? 2
                                       : 0;
}

cz_partner cz_runner_partner(const cz_runner *runner, size_t index)
{
    const cz_mobile *mobile = runner->mobile;
    const cz_wiring *wiring = mobile->wiring;
    cz_partner partner;
    size_t towards; /* which end of the edge */
    if (runner->vertex == CZ_NONE) {
        const cz_bead *own = &mobile->beads.items[runner->bead];
        towards = index;
        partner = (cz_partner){.edge = own->edge, .own_ratio = own->ratio, .gap = runner->bead + towards};
    } else {
        uint32_t edge = wiring->edges_at.items.items[wiring->edges_at.starts.items[runner->vertex] + index];
        towards = wiring->edges.items[2 * edge] == runner->vertex;
        partner = (cz_partner){
            .edge = edge, .own_ratio = !towards, .gap = cz_mobile_first_bead(mobile, edge + !towards)};
    }
    size_t next = partner.gap + towards - 1;
    bool is_bead = next < mobile->beads.count && mobile->beads.items[next].edge == partner.edge;
    partner.mote = is_bead ? &mobile->beads.items[next].mote
                           : &mobile->motes.items[wiring->edges.items[2 * partner.edge + towards]];
    partner.ratio = is_bead ? mobile->beads.items[next].ratio : (double)towards;
    return partner;
}

static cz_vec3 between(cz_vec3 from, cz_vec3 to, double share)
{
    return cz_add_scaled(from, cz_sub(to, from), share);
}

/* Square to both directions and against the motion. Where that says nothing, the wall's own. */
static cz_vec3 normal_between(const cz_runner *runner, cz_vec3 first, cz_vec3 second, cz_vec3 goal,
                              cz_dart wall)
{
    cz_vec3 normal = cz_direction_of(cz_cross(first, second));
    double along = cz_dot(normal, cz_sub(goal, runner->mote->berth.position));
    return along < 0 ? normal : along > 0 ? cz_neg(normal) : cz_dart_normal(runner->walker->cavity, wall);
}

static cz_vec3 edge_of(const cz_cavity *cavity, cz_dart dart)
{
    return cz_sub(*cz_dart_origin(cavity, cz_dart_next(dart)), *cz_dart_origin(cavity, dart));
}

/* A clone that is only just blocked meets the wall beside the ridge that is the real blocker. */
static cz_dart nearest_edge(const cz_cavity *cavity, cz_dart wall, cz_vec3 point)
{
    cz_dart nearest = wall;
    double least = INFINITY;
    for (cz_dart dart = wall; dart < wall + 3; dart++) {
        double distance = cz_length(
            cz_cross(cz_direction_of(edge_of(cavity, dart)), cz_sub(point, *cz_dart_origin(cavity, dart))));
        nearest = distance < least ? dart : nearest;
        least = fmin(least, distance);
    }
    return nearest;
}

/* A point on a cut, or where obstacles meet at an edge, is on one side of it, which its cell tells. A walk
 * that runs in a cut may take the other side, so either way will do. */
bool cz_edge_is_clear(cz_walker *walker, const cz_berth *from, const cz_berth *to, cz_piercing *found)
{
    cz_berth there = *from;
    cz_outcome outcome = cz_walk(walker, &there, to->position, &found->wall);
    if (outcome == CZ_WALK_FREE || (outcome == CZ_WALK_CONTACT && there.cell == to->cell)) {
        return true;
    }
    cz_berth back = *to;
    cz_dart wall;
    if (cz_walk(walker, &back, from->position, &wall) != CZ_WALK_COLLISION && back.cell == from->cell) {
        return true;
    }
    found->point = outcome == CZ_WALK_CONTACT
                       ? to->position
                       : between(from->position, to->position,
                                 cz_walk_time(walker->cavity, from->position, to->position, found->wall));
    found->wall = nearest_edge(walker->cavity, found->wall, found->point);
    return false;
}

/* Whether an edge to `pivot`, or with `third` a face, is in a wall when the runner is at `end`. */
static bool is_fouled(cz_walker *walker, const cz_berth *end, const cz_berth *pivot, const cz_vec3 *third,
                      cz_piercing *found)
{
    return third ? cz_flood(walker, end, *third, pivot->position, found)
                 : !cz_edge_is_clear(walker, end, pivot, found);
}

/* `found` is what is in the way at the goal. It gets the last time that was seen to be clear. */
static void bisect(const cz_runner *runner, cz_vec3 goal, const cz_berth *pivot, const cz_vec3 *third,
                   uint32_t rounds, cz_piercing *found)
{
    double clear = 0;
    double fouled = 1;
    for (uint32_t round = 0; round < rounds; round++) {
        double middle = (clear + fouled) / 2;
        cz_berth berth = runner->mote->berth;
        cz_piercing nearer = *found;
        cz_dart wall;
        /* Rounding can put a point of a move that grazes a wall beyond it. */
        if (cz_walk(runner->walker, &berth, between(berth.position, goal, middle), &wall) ==
                CZ_WALK_COLLISION ||
            is_fouled(runner->walker, &berth, pivot, third, &nearer)) {
            fouled = middle;
            *found = nearer;
        } else {
            clear = middle;
        }
    }
    found->time = clear;
}

/* What is in a wall already goes untested, or it could never leave. */
static bool was_fouled(const cz_runner *runner, const cz_berth *pivot, const cz_vec3 *third)
{
    cz_piercing found;
    bool fouled = is_fouled(runner->walker, &runner->mote->berth, pivot, third, &found);
    runner->mobile->snagged |= fouled;
    return fouled;
}

static bool sweep_edge(const cz_runner *runner, const cz_berth *end, const cz_berth *pivot,
                       cz_piercing *found)
{
    const cz_mobile_rules *rules = &runner->mobile->rules;
    const cz_berth *start = &runner->mote->berth;
    bool fouled = is_fouled(runner->walker, end, pivot, NULL, found);
    cz_piercing first;
    bool pierced = (rules->tracking >= CZ_TRACKING_SWEEPS || (fouled && rules->bisections == 0)) &&
                   cz_flood(runner->walker, start, end->position, pivot->position, &first);
    if ((!fouled && !pierced) || was_fouled(runner, pivot, NULL)) {
        return false;
    }
    if (pierced && (first.time < 1 || !fouled)) {
        *found = first;
    } else {
        bisect(runner, end->position, pivot, NULL, rules->bisections ? rules->bisections : FULL_BISECTIONS,
               found);
    }
    return true;
}

static bool share_a_chamber(const cz_cavity *cavity, const cz_berth *a, const cz_berth *b)
{
    return a->cell == b->cell &&
           (!cz_dart_tile(cavity, a->dart)->warped || a->dart / CZ_DARTS_A_TILE == b->dart / CZ_DARTS_A_TILE);
}

/* The triangle's other two vertices, in its order. */
static void find_others(const cz_runner *runner, uint32_t triangle, const cz_berth **others)
{
    const uint32_t *corners = runner->mobile->wiring->triangles.items + 3 * triangle;
    uint32_t own = corners[0] == runner->vertex ? 0 : corners[1] == runner->vertex ? 1 : 2;
    for (uint32_t k = 0; k < 2; k++) {
        others[k] = &runner->mobile->motes.items[corners[(own + 1 + k) % 3]].berth;
    }
}

static bool moves_inwards(const cz_runner *runner, cz_vec3 goal)
{
    const cz_wiring *wiring = runner->mobile->wiring;
    if (!(runner->mobile->rules.culling & CZ_CULLING_BACK) || !wiring->outward ||
        runner->mobile->beads.count) {
        return false;
    }
    cz_vec3 from = runner->mote->berth.position;
    const uint32_t *starts = wiring->triangles_at.starts.items + runner->vertex;
    for (uint32_t i = starts[0]; i < starts[1]; i++) {
        const cz_berth *others[2];
        find_others(runner, wiring->triangles_at.items.items[i], others);
        cz_vec3 normal = cz_cross(cz_sub(others[0]->position, from), cz_sub(others[1]->position, from));
        if (wiring->outward * cz_dot(normal, cz_sub(goal, from)) >= 0) {
            return false;
        }
    }
    return true;
}

/* A vertex's moves may be culled in several ways, of which the cheapest is tried first. */
typedef struct culls {
    bool stays;  /* in one chamber, and the rules let that count */
    int inwards; /* -1 until it has been worked out */
} culls;

static bool is_culled(const cz_runner *runner, const cz_berth *end, const cz_berth *const *others,
                      size_t count, culls *known)
{
    bool together = known->stays;
    for (size_t k = 0; k < count; k++) {
        if (others[k]->state == CZ_BURIED) {
            return true;
        }
        together = together && share_a_chamber(runner->walker->cavity, end, others[k]);
    }
    if (!together && known->inwards < 0) {
        known->inwards = moves_inwards(runner, end->position);
    }
    return together || known->inwards;
}

static bool sweep_edges(const cz_runner *runner, const cz_berth *end, culls *known, cz_block *block)
{
    bool blocked = false;
    size_t count = cz_runner_partner_count(runner);
    runner->mobile->edges_moved += count;
    for (size_t i = 0; i < count; i++) {
        cz_partner partner = cz_runner_partner(runner, i);
        const cz_berth *pivot = &partner.mote->berth;
        cz_piercing found;
        if (is_culled(runner, end, &pivot, 1, known)) {
            runner->mobile->edges_culled++;
        } else if (sweep_edge(runner, end, pivot, &found) && (!blocked || found.time < block->time)) {
            cz_vec3 edge =
                cz_sub(between(runner->mote->berth.position, end->position, found.time), pivot->position);
            cz_vec3 normal = normal_between(runner, edge_of(runner->walker->cavity, found.wall), edge,
                                            end->position, found.wall);
            *block = (cz_block){CZ_BUMP_EDGE, found.time, found.wall, found.point, normal, partner, CZ_NONE};
            blocked = true;
        }
    }
    return blocked;
}

static bool sweep_faces(const cz_runner *runner, const cz_berth *end, culls *known, cz_block *block)
{
    const cz_incidence *at = &runner->mobile->wiring->triangles_at;
    bool blocked = false;
    for (uint32_t i = at->starts.items[runner->vertex]; i < at->starts.items[runner->vertex + 1]; i++) {
        const cz_berth *others[2];
        find_others(runner, at->items.items[i], others);
        cz_vec3 pivot = others[0]->position;
        cz_vec3 third = others[1]->position;
        cz_piercing found;
        if (is_culled(runner, end, others, 2, known) ||
            !is_fouled(runner->walker, end, others[0], &third, &found) ||
            was_fouled(runner, others[0], &third)) {
            continue;
        }
        bisect(runner, end->position, others[0], &third, FULL_BISECTIONS, &found);
        if (!blocked || found.time < block->time) {
            cz_vec3 edge = cz_sub(between(runner->mote->berth.position, end->position, found.time), pivot);
            cz_vec3 normal = normal_between(runner, cz_sub(third, pivot), edge, end->position, found.wall);
            *block = (cz_block){CZ_BUMP_FACE, found.time, found.wall,        found.point,
                                normal,       {0},        at->items.items[i]};
            blocked = true;
        }
    }
    return blocked;
}

cz_outcome cz_runner_sweep(const cz_runner *runner, cz_vec3 goal, cz_berth *end, cz_block *block)
{
    const cz_cavity *cavity = runner->walker->cavity;
    const cz_mobile_rules *rules = &runner->mobile->rules;
    const cz_berth *start = &runner->mote->berth;
    cz_dart wall;
    *end = *start;
    cz_outcome outcome = cz_walk(runner->walker, end, goal, &wall);
    if (outcome != CZ_WALK_FREE) {
        double time = outcome == CZ_WALK_CONTACT ? 1 : cz_walk_time(cavity, start->position, goal, wall);
        *block = (cz_block){.kind = CZ_BUMP_VERTEX,
                            .time = time,
                            .wall = wall,
                            .point = outcome == CZ_WALK_CONTACT ? goal : between(start->position, goal, time),
                            .normal = cz_dart_normal(cavity, wall)};
    }
    if (outcome == CZ_WALK_COLLISION || cz_runner_partner_count(runner) == 0) {
        return outcome;
    }
    culls known = {(rules->culling & CZ_CULLING_SAME_CELL) && share_a_chamber(cavity, start, end), -1};
    bool blocked = sweep_edges(runner, end, &known, block) ||
                   (rules->tracking == CZ_TRACKING_FACES && runner->vertex != CZ_NONE &&
                    sweep_faces(runner, end, &known, block));
    return blocked ? CZ_WALK_COLLISION : outcome;
}
