/* Two trees are walked together, as for an overlap, but one box is stretched over its path in the other's
 * frame. Where that would make it much larger than the boxes are, the time is halved instead. */
#include "server/collision/swept/pieces.h"

#include <float.h>

#include "server/base/memory.h"
#include "server/collision/compound/compound.h"
#include "server/collision/mesh/mesh.h"
#include "server/collision/mesh/soft_pieces.h"
#include "server/collision/mesh/tri_shape.h"

/* Time is halved when a box travels more than this many radii of the larger of two. */
#define MOST_TRAVEL 2

/* Of a position, which rounds on the way into the other body's frame. */
#define POSE_ROUNDING (32 * DBL_EPSILON)

/* No span is shorter. A box's own rounding is then more than its travel. */
#define LEAST_SPAN 0x1p-24

enum {
    /* So many are tried sooner than they are sorted out. */
    FEW_PARTS = 8
};

typedef struct party {
    const cz_flight *flight;
    const cz_mesh *mesh; /* NULL for a convex shape */
    cz_vec3 centre;      /* that its boxes are about, in its own frame */
    double extent;       /* from there */
    double padding;      /* around its boxes */
    cz_vec3 pivot, shift;
    double angle;
} party;

typedef struct branch {
    cz_obb box;
    uint32_t node;
    double radius; /* of what turns within the box */
} branch;

typedef struct frame {
    cz_mat3 rotation;
    cz_vec3 centre; /* the party's, in the world */
} frame;

typedef struct instant {
    double time;
    frame frames[2];
} instant;

typedef struct span {
    const instant *from, *to;
    instant middle;
} span;

typedef struct joint_walk {
    cz_piece_walk *walk;
    party parties[2];
    uint32_t parts[2]; /* the features of those that are not meshes */
} joint_walk;

static bool may_work(cz_piece_walk *walk, double from)
{
    if (from > walk->until) {
        return false;
    }
    walk->doubt = walk->work_left > 0 ? walk->doubt : CZ_MIN(walk->doubt, from);
    return walk->work_left-- > 0;
}

static void visit(cz_piece_walk *walk, const cz_flight *a, const cz_flight *b, double from, double to)
{
    if (may_work(walk, from)) {
        cz_duel duel;
        cz_duel_init(&duel, a, b);
        int looks = duel.approach.looks_left;
        walk->visit(walk, &duel, from, CZ_MIN(to, walk->until));
        walk->work_left -= 1 + looks - duel.approach.looks_left;
    }
}

static cz_vec3 vector_of(const float *xyz)
{
    return (cz_vec3){xyz[0], xyz[1], xyz[2]};
}

static cz_vec3 magnitudes(cz_vec3 v)
{
    return (cz_vec3){fabs(v.x), fabs(v.y), fabs(v.z)};
}

static void store_floats(float *xyz, cz_vec3 v)
{
    xyz[0] = (float)v.x;
    xyz[1] = (float)v.y;
    xyz[2] = (float)v.z;
}

static instant instant_at(const party *parties, double time)
{
    instant now = {.time = time};
    for (int i = 0; i < 2; i++) {
        cz_pose pose = cz_path_at(&parties[i].flight->path, time);
        frame *at = &now.frames[i];
        at->rotation = cz_mat3_of_quaternion(pose.orientation);
        at->centre = cz_add(cz_vec3_load(pose.position), cz_rotate(&at->rotation, parties[i].centre));
    }
    return now;
}

static span span_of(const party *parties, const instant *from, const instant *to)
{
    return (span){from, to, instant_at(parties, (from->time + to->time) / 2)};
}

/* A point of one party, about the other's centre and in its frame. */
static cz_vec3 seen_from_other(const instant *now, int one, cz_vec3 point)
{
    const frame *own = &now->frames[one];
    const frame *other = &now->frames[!one];
    return cz_unrotate(&other->rotation,
                       cz_add(cz_sub(own->centre, other->centre), cz_rotate(&own->rotation, point)));
}

/* How far a point of one party strays, in the other's frame, from the line between its first and last place.
 */
static double sagitta_of(const party *own, const party *other, cz_vec3 point, const span *times)
{
    double length = times->to->time - times->from->time;
    double arm = cz_length(cz_sub(cz_add(own->centre, point), own->flight->path.pivot));
    cz_vec3 shift = cz_sub(own->shift, other->shift);
    double speed = cz_length(shift) + own->angle * arm;
    double distance = cz_length(cz_add_scaled(cz_sub(own->pivot, other->pivot), shift, times->middle.time)) +
                      cz_length(shift) * length / 2 + arm;
    double acceleration =
        other->angle * (other->angle * distance + 2 * speed) + own->angle * own->angle * arm;
    return acceleration * length * length / 8;
}

/* A box in the other party's frame that holds the branch throughout the span, to within `slack`. */
typedef struct stretched {
    cz_obb box;
    double travel, slack;
} stretched;

static stretched stretch(const party *parties, int one, const branch *moving, const span *times)
{
    const party *own = &parties[one];
    const party *other = &parties[!one];
    cz_vec3 centre = vector_of(moving->box.centre);
    cz_vec3 first = seen_from_other(times->from, one, centre);
    cz_vec3 way = cz_sub(seen_from_other(times->to, one, centre), first);
    stretched made = {.travel = cz_length(way)};
    store_floats(made.box.centre, cz_add_scaled(first, way, 0.5));
    for (int i = 0; i < 3; i++) {
        cz_vec3 axis =
            cz_unrotate(&times->middle.frames[!one].rotation,
                        cz_rotate(&times->middle.frames[one].rotation, vector_of(moving->box.axes[i])));
        store_floats(made.box.axes[i], axis);
        made.box.half[i] = (float)(moving->box.half[i] + fabs(cz_dot(axis, way)) / 2);
    }
    if (own->angle > 0 || other->angle > 0) {
        double turn = cz_length(cz_sub(own->flight->path.turn, other->flight->path.turn)) *
                      (times->to->time - times->middle.time);
        made.slack = sagitta_of(own, other, centre, times) + CZ_MIN(turn, 2) * moving->radius;
        made.travel += 2 * made.slack;
    }
    made.slack += CZ_BOX_ROUNDING * (own->extent + other->extent + cz_length(first) + made.travel) +
                  POSE_ROUNDING * (cz_length(own->pivot) + cz_length(own->shift) + cz_length(other->shift));
    return made;
}

static void visit_leaves(joint_walk *both, const branch *leaves, const span *times)
{
    cz_tri_shape shapes[2][CZ_LEAF_TRIANGLES];
    cz_flight flights[2][CZ_LEAF_TRIANGLES];
    uint32_t features[2][CZ_LEAF_TRIANGLES] = {{both->parts[0]}, {both->parts[1]}};
    int counts[2];
    for (int side = 0; side < 2; side++) {
        const party *own = &both->parties[side];
        cz_tri tris[CZ_LEAF_TRIANGLES];
        counts[side] = own->mesh ? cz_mesh_leaf(own->mesh, leaves[side].node, tris, features[side]) : 1;
        for (int i = 0; i < counts[side]; i++) {
            flights[side][i].path = own->flight->path;
            flights[side][i].geometry = own->mesh
                                            ? cz_tri_shape_make(&shapes[side][i], &tris[i], own->mesh->radius)
                                            : own->flight->geometry;
        }
    }
    for (int i = 0; i < counts[0]; i++) {
        for (int j = 0; j < counts[1]; j++) {
            both->walk->features[0] = features[0][i];
            both->walk->features[1] = features[1][j];
            visit(both->walk, &flights[0][i], &flights[1][j], times->from->time, times->to->time);
        }
    }
}

static void descend(joint_walk *both, const branch *branches, const span *times)
{
    if (branches[0].node & branches[1].node & CZ_LEAF) {
        visit_leaves(both, branches, times);
        return;
    }
    if (!may_work(both->walk, times->from->time)) {
        return;
    }
    const party *parties = both->parties;
    int opened = (branches[0].node & CZ_LEAF) ||
                 (!(branches[1].node & CZ_LEAF) && branches[1].radius > branches[0].radius);
    stretched moving = stretch(parties, !opened, &branches[!opened], times);
    double reach = CZ_MAX(both->walk->level + parties[0].padding + parties[1].padding, 0) + moving.slack;
    cz_boxes spare;
    const cz_boxes *boxes = cz_mesh_open(parties[opened].mesh, branches[opened].node, &spare);
    unsigned near = cz_boxes_meet(boxes, &moving.box, (float)(reach * (1 + CZ_BOX_ROUNDING)));
    double size = CZ_MAX(branches[opened].radius, cz_length(vector_of(branches[!opened].box.half)));
    if (near && moving.travel > MOST_TRAVEL * (size + CZ_MAX(both->walk->level, 0)) &&
        times->to->time - times->from->time > LEAST_SPAN) {
        span early = span_of(parties, times->from, &times->middle);
        descend(both, branches, &early);
        span late = span_of(parties, &times->middle, times->to);
        descend(both, branches, &late);
        return;
    }
    branch next[2] = {branches[0], branches[1]};
    for (; near; near &= near - 1) {
        int lane = __builtin_ctz(near);
        next[opened] = (branch){cz_boxes_get(boxes, lane), boxes->children[lane], 0};
        next[opened].radius = cz_length(vector_of(next[opened].box.half));
        descend(both, next, times);
    }
}

static party party_of(const cz_flight *flight)
{
    const cz_path *path = &flight->path;
    party made = {
        .flight = flight, .pivot = cz_path_pivot(path, &path->start), .angle = cz_length(path->turn)};
    made.shift = cz_sub(cz_path_pivot(path, &path->end), made.pivot);
    return made;
}

/* A plane is a block that reaches past all that the other party does. */
static branch root_of(party *own, const party *other)
{
    const cz_geometry *geometry = own->flight->geometry;
    if (geometry->class == CZ_CLASS_MESH) {
        own->mesh = geometry->mesh;
        own->centre = own->mesh->centre;
        own->extent = own->mesh->extent;
        own->padding = own->mesh->radius;
        return (branch){own->mesh->box, own->mesh->root, cz_length(vector_of(own->mesh->box.half))};
    }
    cz_vec3 half = geometry->convex.half;
    own->centre = geometry->convex.centre;
    own->padding = geometry->convex.core == CZ_CORE_ELLIPSOID ? 0 : geometry->convex.rounding;
    if (geometry->convex.core <= CZ_CORE_SEGMENT) {
        half.x = half.y = 0;
    }
    if (!cz_geometry_is_convex(geometry)) {
        cz_dop box;
        cz_geometry_bounds(geometry, &(cz_pose){.orientation[3] = 1}, 0, &(cz_bounds_hint){0}, &box);
        cz_vec3 low = vector_of(box.low);
        cz_vec3 high = vector_of(box.high);
        own->centre = geometry->class == CZ_CLASS_COMPOUND ? geometry->compound->centre
                                                           : cz_scale(cz_add(low, high), 0.5);
        half = cz_add(cz_scale(cz_sub(high, low), 0.5),
                      magnitudes(cz_sub(cz_scale(cz_add(low, high), 0.5), own->centre)));
    }
    if (geometry->class == CZ_CLASS_PLANE) {
        double far = cz_length(cz_sub(other->pivot, own->pivot)) +
                     cz_length(cz_sub(other->shift, own->shift)) + cz_length(own->flight->path.pivot) +
                     cz_flight_lever(other->flight, false);
        half = (cz_vec3){far, far, far};
        own->centre.z = -far;
    }
    own->extent = cz_length(half) + own->padding;
    branch root = {{.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, CZ_LEAF, cz_length(half)};
    store_floats(root.box.half, half);
    return root;
}

static void walk_whole(cz_piece_walk *walk, const cz_flight *const *flights, const uint32_t *parts,
                       double from, double to);

/* The parts of one party, a compound, that the other passes near. */
typedef struct part_walk {
    cz_bvh_walk tree;
    const joint_walk *both;
    int opened;
    const span *times;
    bool any;
} part_walk;

static void note_part(cz_bvh_walk *tree, uint32_t index)
{
    (void)index;
    ((part_walk *)tree)->any = true;
    tree->limit = -INFINITY;
}

/* A part turns about the body's own pivot. */
static void visit_part(cz_bvh_walk *tree, uint32_t index)
{
    const part_walk *among = (const part_walk *)tree;
    const joint_walk *both = among->both;
    const cz_flight *whole = both->parties[among->opened].flight;
    if (!may_work(both->walk, among->times->from->time)) {
        tree->limit = -INFINITY;
        return;
    }
    cz_flight part = *whole;
    part.geometry = cz_geometry_part(whole->geometry, index, &whole->path.start, &part.path.start);
    cz_geometry_part(whole->geometry, index, &whole->path.end, &part.path.end);
    const cz_pose *placed = &whole->geometry->compound->parts.items[index].pose;
    cz_mat3 rotation = cz_mat3_of_quaternion(placed->orientation);
    part.path.pivot = cz_unrotate(&rotation, cz_sub(whole->path.pivot, cz_vec3_load(placed->position)));
    const cz_flight *flights[2] = {both->parties[0].flight, both->parties[1].flight};
    uint32_t parts[2] = {both->parts[0], both->parts[1]};
    flights[among->opened] = &part;
    parts[among->opened] = index;
    walk_whole(both->walk, flights, parts, among->times->from->time, among->times->to->time);
}

static cz_box aligned_box_of(const stretched *moving)
{
    cz_box box;
    for (int axis = 0; axis < 3; axis++) {
        double half = 2 * moving->slack;
        for (int i = 0; i < 3; i++) {
            half += fabs((double)moving->box.axes[i][axis]) * moving->box.half[i];
        }
        box.low[axis] = (float)(moving->box.centre[axis] - half);
        box.high[axis] = (float)(moving->box.centre[axis] + half);
    }
    return box;
}

/* Time is halved only for a convex shape, since a tree does that for itself. */
static void open_compound(const joint_walk *both, int opened, const branch *other, const span *times)
{
    const party *parties = both->parties;
    const cz_compound *compound = parties[opened].flight->geometry->compound;
    if (!may_work(both->walk, times->from->time)) {
        return;
    }
    stretched moving = stretch(parties, !opened, other, times);
    cz_box box = aligned_box_of(&moving);
    double level = CZ_MAX(both->walk->level, 0);
    double part_size = compound->diameter / sqrt((double)compound->parts.count);
    bool halves = cz_geometry_is_convex(parties[!opened].flight->geometry) &&
                  compound->parts.count > FEW_PARTS &&
                  moving.travel > MOST_TRAVEL * (cz_length(vector_of(other->box.half)) + part_size + level) &&
                  times->to->time - times->from->time > LEAST_SPAN;
    part_walk among = {{.visit = halves ? note_part : visit_part,
                        .limit = (level + parties[!opened].padding) * (1 + CZ_BOX_ROUNDING)},
                       both,
                       opened,
                       times,
                       false};
    cz_bvh_near(&compound->tree, &box, &among.tree);
    if (among.any) {
        span early = span_of(parties, times->from, &times->middle);
        open_compound(both, opened, other, &early);
        span late = span_of(parties, &times->middle, times->to);
        open_compound(both, opened, other, &late);
    }
}

static void walk_whole(cz_piece_walk *walk, const cz_flight *const *flights, const uint32_t *parts,
                       double from, double to)
{
    const cz_geometry *a = flights[0]->geometry;
    const cz_geometry *b = flights[1]->geometry;
    if (cz_pair_is_convex(a, b)) {
        walk->features[0] = parts[0];
        walk->features[1] = parts[1];
        visit(walk, flights[0], flights[1], from, to);
        return;
    }
    bool has_parts = cz_geometry_part_count(a) || cz_geometry_part_count(b);
    if (!has_parts && (a->class == CZ_CLASS_DEFORMED || b->class == CZ_CLASS_DEFORMED)) {
        cz_soft_pieces_walk(walk, flights, parts);
        return;
    }
    joint_walk both = {walk, {party_of(flights[0]), party_of(flights[1])}, {parts[0], parts[1]}};
    branch roots[2] = {root_of(&both.parties[0], &both.parties[1]),
                       root_of(&both.parties[1], &both.parties[0])};
    instant ends[2] = {instant_at(both.parties, from), instant_at(both.parties, to)};
    span all = span_of(both.parties, &ends[0], &ends[1]);
    if (has_parts) {
        int opened = cz_geometry_part_count(a) == 0;
        open_compound(&both, opened, &roots[!opened], &all);
    } else {
        descend(&both, roots, &all);
    }
}

void cz_pieces_walk(cz_piece_walk *walk, const cz_flight *a, const cz_flight *b)
{
    walk->work_left = CZ_MOST_PIECE_WORK;
    walk->doubt = INFINITY;
    walk_whole(walk, (const cz_flight *[]){a, b}, (uint32_t[]){CZ_NO_FEATURE, CZ_NO_FEATURE}, 0, 1);
}
