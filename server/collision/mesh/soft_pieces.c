/* A deformed mesh's vertices go in straight lines in its own frame. Where a mesh also turns, the time is cut
 * into spans, in each of which its vertices go straight in the world. The pieces are visited in order of span
 * and index, and chosen by boxes that are made here, so that neither the visits nor their cost depend on a
 * finder. */
#include "server/collision/mesh/soft_pieces.h"

#include <stdlib.h>

#include "server/base/sort.h"
#include "server/collision/mesh/survey.h"
#include "server/collision/mesh/tri_shape.h"

/* Radians. A chord is then within 3e-4 of its arc's radius. */
#define SPAN_TURN 0.05

enum {
    MOST_SPANS = 256,
    BOXES_A_UNIT = 16 /* of a walk's work */
};

typedef struct extent {
    cz_vec3 low, high;
} extent;

typedef struct party {
    const cz_flight *flight;
    const cz_soft *soft; /* at most one of these two */
    const cz_mesh *mesh;
    const cz_vec3 *earlier;
    extent box;    /* in its own frame; a convex shape that turns has a cube that does not */
    double angle;  /* that the box turns through */
    double radius; /* of its triangles */
    /* At the ends of the span in hand. */
    cz_mat3 rotations[2];
    cz_vec3 positions[2];
    cz_drifter piece;
    cz_indices found;
} party;

typedef struct sweep {
    cz_bvh_walk lookup;
    cz_piece_walk *walk;
    party parties[2]; /* the first is deformed */
    bool swapped, alone;
    double times[2];
    double slack; /* how far a point may stray in the span, in the other's frame, from the line between its
                     ends */
    uint32_t ours;
    /* Of a lookup. */
    party *searched;
    extent sought;
    uint64_t boxes;
    bool out_of_memory;
} sweep;

static party party_of(const cz_flight *flight)
{
    const cz_geometry *geometry = flight->geometry;
    party made = {.flight = flight, .angle = cz_length(flight->path.turn)};
    cz_dop own;
    cz_geometry_bounds(geometry, &cz_identity_pose, 0, NULL, &own);
    made.box = (extent){{own.low[0], own.low[1], own.low[2]}, {own.high[0], own.high[1], own.high[2]}};
    if (geometry->class == CZ_CLASS_DEFORMED) {
        made.soft = geometry->soft;
        made.earlier = cz_flight_deforms(flight) ? made.soft->earlier : made.soft->vertices;
        made.radius = made.soft->rest->radius;
    } else if (geometry->class == CZ_CLASS_MESH) {
        made.mesh = geometry->mesh;
        made.radius = made.mesh->radius;
    } else {
        made.piece.convex = flight;
        made.radius = geometry->convex.rounding;
    }
    made.piece.radius = made.radius;
    if (made.piece.convex && made.angle > 0) {
        double half = cz_lesser(cz_flight_lever(flight, false) + made.radius, CZ_DOP_UNBOUNDED);
        made.box = (extent){{-half, -half, -half}, {half, half, half}};
        made.piece.lever = cz_flight_lever(flight, true);
        made.angle = 0;
    }
    return made;
}

static void place(party *own, int end, double time)
{
    const cz_path *path = &own->flight->path;
    cz_pose pose = cz_path_at(path, time);
    bool cube = own->piece.convex && !cz_vec3_is_zero(path->turn);
    own->rotations[end] = cz_mat3_of_quaternion((cube ? cz_identity_pose : pose).orientation);
    own->positions[end] = cube ? cz_path_pivot(path, &pose) : cz_vec3_load(pose.position);
}

static cz_tri own_triangle(const party *own, uint32_t index, double time)
{
    if (own->mesh) {
        return cz_mesh_triangle(own->mesh, index);
    }
    cz_tri before = cz_soft_corners(own->soft, own->earlier, index);
    cz_tri now = cz_soft_triangle(own->soft, index);
    return cz_tri_between(&before, &now, time);
}

static void take_triangle(const sweep *both, party *own, uint32_t index)
{
    for (int end = 0; end < 2; end++) {
        cz_tri tri = own_triangle(own, index, both->times[end]);
        own->piece.ends[end] = cz_tri_moved(&tri, &own->rotations[end], own->positions[end]);
    }
}

static const extent no_extent = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static void take_in(extent *box, const party *viewer, int end, cz_vec3 point)
{
    cz_vec3 seen = cz_unrotate(&viewer->rotations[end], cz_sub(point, viewer->positions[end]));
    *box = (extent){cz_vec3_least(box->low, seen), cz_vec3_greatest(box->high, seen)};
}

static extent grown(extent box, double reach)
{
    cz_vec3 room = {reach, reach, reach};
    return (extent){cz_sub(box.low, room), cz_add(box.high, room)};
}

static bool meet(extent a, extent b)
{
    cz_vec3 gap = cz_vec3_greatest(cz_sub(a.low, b.high), cz_sub(b.low, a.high));
    return gap.x <= 0 && gap.y <= 0 && gap.z <= 0;
}

/* Of two cores that matter. */
static double reach_of(const sweep *both)
{
    return cz_greater(both->walk->level, 0) + both->parties[0].radius +
           (both->parties[1].piece.convex ? 0 : both->parties[1].radius) + both->slack;
}

static cz_vec3 middle_of(const party *own, int end)
{
    if (!own->piece.convex) {
        return cz_tri_middle(&own->piece.ends[end]);
    }
    return cz_add(own->positions[end],
                  cz_rotate(&own->rotations[end], cz_scale(cz_add(own->box.low, own->box.high), 0.5)));
}

/* By a plane square to the way between the pieces in hand where their middles are nearest. */
static bool stay_apart(const sweep *both, double reach)
{
    const party *ours = &both->parties[0];
    const party *theirs = &both->parties[1];
    cz_vec3 middles[2] = {middle_of(theirs, 0), middle_of(theirs, 1)};
    cz_vec3 first = cz_sub(middles[0], middle_of(ours, 0));
    cz_vec3 way = cz_sub(cz_sub(middles[1], middle_of(ours, 1)), first);
    cz_vec3 axis =
        cz_add_scaled(first, way, cz_clamp(-cz_dot(first, way) / (cz_dot(way, way) + CZ_NO_LENGTH), 0, 1));
    reach += theirs->piece.convex ? cz_length(cz_sub(theirs->box.high, theirs->box.low)) / 2 : 0;
    bool apart = true;
    for (int end = 0; end < 2; end++) {
        double low =
            theirs->piece.convex ? cz_dot(middles[end], axis) : cz_tri_low(&theirs->piece.ends[end], axis);
        apart &= low - cz_tri_high(&ours->piece.ends[end], axis) > reach * cz_length(axis);
    }
    return apart;
}

static bool may_work(const sweep *both)
{
    cz_piece_walk *walk = both->walk;
    if (both->times[0] > walk->until) {
        return false;
    }
    bool may = walk->work_left > 0 && !both->out_of_memory;
    walk->doubt = may ? walk->doubt : cz_lesser(walk->doubt, both->times[0]);
    return may;
}

/* Two triangles of one mesh count only once they have closed on each other as self.c has it. */
static bool close_in(const sweep *both, cz_drift *drift, uint32_t theirs)
{
    const party *own = &both->parties[0];
    double gap = cz_soft_closed_gap(own->soft, both->ours, theirs);
    if (stay_apart(both, gap + both->slack)) {
        return false;
    }
    cz_glance start = cz_duel_look(&drift->duel, both->times[0]);
    cz_moment moment;
    return cz_approach_touch(&drift->duel.approach, &start, cz_lesser(both->times[1], both->walk->until),
                             gap - 2 * own->radius - 2 * start.at.contact.tolerance, &moment);
}

static void visit(sweep *both, uint32_t theirs)
{
    cz_piece_walk *walk = both->walk;
    cz_drift drift;
    cz_drift_init(&drift, &both->parties[both->swapped].piece, &both->parties[!both->swapped].piece,
                  both->times[0], both->times[1]);
    int looks = drift.duel.approach.looks_left;
    if (!both->alone || close_in(both, &drift, theirs)) {
        walk->features[both->swapped] = both->ours;
        walk->features[!both->swapped] = theirs;
        walk->visit(walk, &drift.duel, both->times[0], cz_lesser(both->times[1], walk->until));
        walk->work_left--;
    }
    walk->work_left -= looks - drift.duel.approach.looks_left;
}

static bool passes_near(sweep *both, uint32_t theirs)
{
    both->walk->work_left -= ++both->boxes % BOXES_A_UNIT == 0;
    if (both->alone &&
        (theirs <= both->ours || cz_soft_are_joined(both->parties[0].soft, both->ours, theirs))) {
        return false;
    }
    take_triangle(both, &both->parties[1], theirs);
    return !stay_apart(both, reach_of(both));
}

static void visit_found(cz_bvh_walk *lookup, uint32_t index)
{
    sweep *both = (sweep *)lookup;
    party *own = both->searched;
    cz_tri ends[2] = {own_triangle(own, index, both->times[0]), own_triangle(own, index, both->times[1])};
    extent box = {cz_vec3_least(cz_tri_low_corner(&ends[0]), cz_tri_low_corner(&ends[1])),
                  cz_vec3_greatest(cz_tri_high_corner(&ends[0]), cz_tri_high_corner(&ends[1]))};
    if (meet(box, both->sought) && (own == both->parties || passes_near(both, index))) {
        both->out_of_memory |= !cz_array_push(&own->found, index);
    }
}

static void look_up(sweep *both, party *own, extent sought)
{
    both->searched = own;
    both->sought = sought;
    own->found.count = 0;
    cz_finder_near(
        &own->soft->finder,
        cz_soft_span(own->soft, sought.low, sought.high, CZ_POSITION_SLACK * cz_length(own->soft->centre)),
        &both->lookup);
    if (own->found.count > 1) {
        qsort(own->found.items, own->found.count, sizeof *own->found.items, cz_compare_indices);
    }
}

static bool visit_rigid(void *context, uint32_t theirs, const cz_tri *tri)
{
    (void)tri;
    if (passes_near(context, theirs)) {
        visit(context, theirs);
    }
    return may_work(context);
}

static void sweep_triangle(sweep *both, uint32_t part)
{
    party *theirs = &both->parties[1];
    take_triangle(both, &both->parties[0], both->ours);
    extent box = no_extent;
    for (int i = 0; i < 6; i++) {
        take_in(&box, theirs, i / 3, both->parties[0].piece.ends[i / 3].at[i % 3]);
    }
    box = grown(box, reach_of(both));
    if (theirs->mesh) {
        cz_mesh_near(theirs->mesh, box.low, box.high, visit_rigid, both, &(cz_effort){0});
    } else if (theirs->soft) {
        look_up(both, theirs, box);
        for (size_t i = 0; i < theirs->found.count && may_work(both); i++) {
            take_triangle(both, theirs, theirs->found.items[i]);
            visit(both, theirs->found.items[i]);
        }
    } else if (meet(box, theirs->box) && !stay_apart(both, reach_of(both))) {
        visit(both, part);
    }
}

static double farthest_of(const party *own)
{
    return cz_length(cz_vec3_greatest(own->box.high, cz_neg(own->box.low))) +
           cz_length(own->flight->path.pivot);
}

/* A plane's size is left out: it strays no more than the points near the mesh do. */
static void set_slack(sweep *both, double span)
{
    party *ours = &both->parties[0];
    party *theirs = &both->parties[1];
    bool is_plane = theirs->flight->geometry->class == CZ_CLASS_PLANE;
    cz_vec3 between[2] = {cz_sub(theirs->positions[0], ours->positions[0]),
                          cz_sub(theirs->positions[1], ours->positions[1])};
    double sizes = farthest_of(ours) + (is_plane ? 0 : farthest_of(theirs));
    double far = cz_length(between[0]) + cz_length(between[1]) + sizes;
    double travel = cz_length(cz_sub(between[1], between[0])) + 2 * sizes * span;
    double angle = both->alone ? 0 : (ours->angle + theirs->angle) * span;
    double diameters = cz_length(cz_sub(ours->box.high, ours->box.low)) +
                       (is_plane ? 0 : cz_length(cz_sub(theirs->box.high, theirs->box.low)));
    both->slack = angle * (angle * far + travel) / 2 + CZ_DIAMETER_SLACK * diameters +
                  CZ_POSITION_SLACK * (far + cz_length(ours->positions[0]));
    theirs->piece.lever = is_plane ? 2 * far : theirs->piece.lever;
}

static void sweep_span(sweep *both, uint32_t part)
{
    party *ours = &both->parties[0];
    const party *theirs = &both->parties[1];
    for (int i = 0; i < 4; i++) {
        place(&both->parties[i / 2], i % 2, both->times[i % 2]);
    }
    set_slack(both, both->times[1] - both->times[0]);
    extent box = no_extent;
    for (int i = 0; i < 16; i++) {
        const extent *own = &theirs->box;
        cz_vec3 corner = {(i & 1 ? own->high : own->low).x, (i & 2 ? own->high : own->low).y,
                          (i & 4 ? own->high : own->low).z};
        take_in(&box, ours, i / 8,
                cz_add(cz_rotate(&theirs->rotations[i / 8], corner), theirs->positions[i / 8]));
    }
    look_up(both, ours, grown(box, reach_of(both)));
    for (size_t i = 0; may_work(both) && i < ours->found.count; i++) {
        both->ours = ours->found.items[i];
        sweep_triangle(both, part);
    }
}

void cz_soft_pieces_walk(cz_piece_walk *walk, const cz_flight *const *flights, const uint32_t *parts)
{
    bool swapped = flights[0]->geometry->class != CZ_CLASS_DEFORMED;
    sweep both = {.lookup.visit = visit_found,
                  .walk = walk,
                  .parties = {party_of(flights[swapped]), party_of(flights[!swapped])},
                  .swapped = swapped,
                  .alone = flights[0]->geometry == flights[1]->geometry};
    if (both.alone && !cz_flight_deforms(flights[0])) {
        return;
    }
    double angle = both.parties[0].angle + both.parties[1].angle;
    int spans = (int)cz_clamp(ceil(angle / SPAN_TURN), 1, MOST_SPANS);
    for (int i = 0; i < spans; i++) {
        both.times[0] = (double)i / spans;
        both.times[1] = (double)(i + 1) / spans;
        if (may_work(&both)) {
            sweep_span(&both, parts[!swapped]);
        }
    }
    cz_array_free(&both.parties[0].found);
    cz_array_free(&both.parties[1].found);
}
