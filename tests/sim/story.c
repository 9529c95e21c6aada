#include "tests/sim/story.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/error.h"
#include "server/base/memory.h"
#include "server/base/pose.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

enum {
    IDS = 150, /* a body's id is its index; 0 is unused */
    FIRST_BODIES = 25,
    SHAPES = 12,
    BEAM = SHAPES - 2, /* far longer than a zone */
    PLANE = SHAPES - 1,
    HULL_POINTS = 80,
    PARTS = 3
};

#define DT 0.05
#define HALF_WIDTH 3.0

typedef struct expectation {
    bool ignored, reported;
    bool near; /* by their origins, so likely to be reported */
    double distance, tolerance, margin;
} expectation;

struct cz_story {
    cz_random random;
    double margin;
    double centre;       /* on every axis */
    uint32_t liveliness; /* the percentage of bodies that move on a tick */
    bool concave;        /* three of its shapes are a mesh, a compound and a height field */
    size_t ticks;
    cz_shape *shapes[SHAPES];
    cz_id shape_ids[SHAPES];
    cz_body_def bodies[IDS]; /* with the id 0 where there is none */
    uint32_t shape_of[IDS];
    expectation pairs[IDS][IDS];
};

static double between(cz_story *story, double low, double high)
{
    return cz_random_between(&story->random, low, high);
}

static uint32_t below(cz_story *story, uint32_t limit)
{
    return cz_random_below(&story->random, limit);
}

cz_story *cz_story_create(uint64_t seed, cz_world_def *settings)
{
    static const double centres[] = {0, 0, 1e4, -3e6};
    static const uint32_t livelinesses[] = {90, 30, 2};
    cz_story *story = calloc(1, sizeof *story);
    ck_assert_ptr_nonnull(story);
    story->random.state = seed;
    story->margin = settings->margin = seed % 2 ? 0.05 : 0;
    story->centre = centres[seed / 2 % CZ_COUNT_OF(centres)];
    story->liveliness = livelinesses[seed % CZ_COUNT_OF(livelinesses)];
    story->concave = seed % 5 == 1 || seed % 5 == 3;
    settings->dt = DT;
    return story;
}

/* The mesh is an octahedron with its corners pushed about. */
static void make_concave(cz_story *story, cz_shape_def *def, double *points, cz_shape_def *parts,
                         cz_pose *poses)
{
    static const uint32_t faces[] = {0, 2, 4, 2, 1, 4, 1, 3, 4, 3, 0, 4, 2, 0, 5, 1, 2, 5, 3, 1, 5, 0, 3, 5};
    static const cz_shape_type types[PARTS] = {CZ_SHAPE_BOX, CZ_SHAPE_SPHERE, CZ_SHAPE_CAPSULE};
    for (size_t i = 0; i < 18; i++) {
        points[i] = between(story, -0.1, 0.1) + (i % 3 != i / 6 ? 0 : i / 3 % 2 ? -0.6 : 0.6);
    }
    for (size_t i = 0; i < PARTS; i++) {
        parts[i] = (cz_shape_def){sizeof *parts, types[i], 0.2, 0.5, .size = {1, 0.25, 0.25}};
        poses[i] = (cz_pose){.position = {points[3 * i], points[3 * i + 1], points[3 * i + 2]}};
        cz_random_unit(&story->random, poses[i].orientation, 4);
    }
    def->vertex_count = 6;
    def->triangles = faces;
    def->triangle_count = CZ_COUNT_OF(faces) / 3;
    def->parts = parts;
    def->part_poses = poses;
    def->part_count = PARTS;
    def->heights = points;
    def->rows = def->columns = 3;
}

static cz_status make_shape(cz_story *story, cz_world *world, uint32_t index, cz_error *error)
{
    static const cz_shape_type types[SHAPES] = {CZ_SHAPE_SPHERE,   CZ_SHAPE_BOX,    CZ_SHAPE_CAPSULE,
                                                CZ_SHAPE_CYLINDER, CZ_SHAPE_CONE,   CZ_SHAPE_ELLIPSOID,
                                                CZ_SHAPE_CONVEX,   CZ_SHAPE_CONVEX, CZ_SHAPE_SPHERE,
                                                CZ_SHAPE_BOX,      CZ_SHAPE_BOX,    CZ_SHAPE_PLANE};
    double points[3 * HULL_POINTS];
    cz_shape_def def;
    cz_shape_def_init(&def, sizeof def);
    def.type = types[index];
    def.radius = between(story, 0.2, 0.6);
    def.length = between(story, 0.3, 1);
    for (int axis = 0; axis < 3; axis++) {
        def.size[axis] = index == 1 ? 1 : between(story, 0.2, 1.2);
        def.radii[axis] = between(story, 0.2, 0.6);
    }
    def.size[0] = index == BEAM ? 12 : def.size[0];
    def.vertices = points;
    def.vertex_count = index % 2 ? HULL_POINTS : 9;
    for (size_t i = 0; i < def.vertex_count; i++) {
        cz_random_unit(&story->random, points + 3 * i, 3);
        points[3 * i] = points[3 * i] * 0.5 + 0.7; /* away from its own origin */
        points[3 * i + 1] *= 0.4;
        points[3 * i + 2] *= 0.3;
    }
    cz_shape_def parts[PARTS];
    cz_pose poses[PARTS];
    if (story->concave && index >= BEAM - 3 && index < BEAM) {
        def.type = (cz_shape_type)(CZ_SHAPE_MESH + BEAM - 1 - index);
        make_concave(story, &def, points, parts, poses);
    }
    cz_shape_free(story->shapes[index]);
    CZ_TRY(cz_shape_create(&def, &story->shapes[index], error));
    return cz_shapes_add(world, &def, 1, sizeof def, &story->shape_ids[index], error);
}

/* One in four sits square on a lattice, so that faces touch exactly and lie on the borders of zones. */
static void choose_pose(cz_story *story, cz_pose *pose)
{
    bool square = below(story, 4) == 0;
    for (int axis = 0; axis < 3; axis++) {
        double offset = between(story, -HALF_WIDTH, HALF_WIDTH);
        pose->position[axis] = story->centre + (square ? round(2 * offset) / 2 : offset);
    }
    memcpy(pose->orientation, (double[]){0, 0, 0, 1}, sizeof pose->orientation);
    if (!square) {
        cz_random_unit(&story->random, pose->orientation, 4);
        cz_quaternion_normalize(pose->orientation);
    }
}

static void choose_fields(cz_story *story, cz_id id, uint32_t fields)
{
    cz_body_def *body = &story->bodies[id];
    if (fields & CZ_CHANGE_SHAPE) {
        story->shape_of[id] = below(story, 30) == 0 ? BEAM : below(story, BEAM);
        body->shape = story->shape_ids[story->shape_of[id]];
    }
    if (fields & CZ_CHANGE_MOTION) {
        body->motion = below(story, 5) == 0 ? CZ_MOTION_STATIC : CZ_MOTION_KINEMATIC;
    }
    if (fields & CZ_CHANGE_POSE) {
        choose_pose(story, &body->pose);
    }
    double speed = below(story, 200) < story->liveliness ? 3 : 0;
    for (int axis = 0; fields & CZ_CHANGE_VELOCITIES && axis < 3; axis++) {
        body->velocity[axis] = between(story, -speed, speed);
        body->angular_velocity[axis] = between(story, -speed, speed);
    }
    if (fields & CZ_CHANGE_MARGIN) {
        body->margin = below(story, 6) == 0 ? between(story, 0, 0.5) : 0;
    }
    if (fields & CZ_CHANGE_FILTER) {
        body->layers = below(story, 3) == 0 ? UINT64_C(1) << 63 : CZ_LAYER_DEFAULT;
        body->mask = below(story, 5) == 0 ? below(story, 2) * CZ_LAYER_DEFAULT : CZ_ALL_LAYERS;
    }
}

static void invent_body(cz_story *story, cz_id id)
{
    cz_body_def_init(&story->bodies[id], sizeof story->bodies[id]);
    story->bodies[id].id = id;
    choose_fields(story, id, UINT32_MAX);
}

/* Body 1 is the ground, and is left alone. */
static cz_id any_id(cz_story *story)
{
    return 2 + below(story, IDS - 2);
}

static cz_status begin(cz_story *story, cz_world *world, cz_error *error)
{
    for (uint32_t i = 0; i < SHAPES; i++) {
        CZ_TRY(make_shape(story, world, i, error));
    }
    for (cz_id id = 1; id <= FIRST_BODIES; id++) {
        invent_body(story, id);
    }
    cz_body_def *ground = &story->bodies[1];
    story->shape_of[1] = PLANE;
    ground->shape = story->shape_ids[PLANE];
    ground->motion = CZ_MOTION_STATIC;
    double tilt = below(story, 2) * 0.1;
    ground->pose = (cz_pose){{story->centre, story->centre, story->centre - HALF_WIDTH}, {tilt, 0, 0, 1}};
    cz_quaternion_normalize(ground->pose.orientation);
    return cz_bodies_add(world, ground, FIRST_BODIES, sizeof *ground, NULL, error);
}

static cz_status remove_body(cz_story *story, cz_world *world, cz_id id, cz_error *error)
{
    story->bodies[id].id = 0;
    for (cz_id other = 0; other < IDS; other++) {
        story->pairs[id][other].ignored = story->pairs[other][id].ignored = false;
    }
    return cz_bodies_remove(world, &id, 1, error);
}

/* Gives the bodies of one shape a new one, and removes the old. */
static cz_status replace_shape(cz_story *story, cz_world *world, cz_error *error)
{
    uint32_t index = below(story, BEAM);
    cz_id old = story->shape_ids[index];
    CZ_TRY(make_shape(story, world, index, error));
    for (cz_body_def *body = story->bodies; body < story->bodies + IDS; body++) {
        if (body->id && body->shape == old) {
            body->shape = story->shape_ids[index];
            CZ_TRY(cz_bodies_change(world, body, 1, sizeof *body, CZ_CHANGE_SHAPE, error));
        }
    }
    return cz_shapes_remove(world, &old, 1, error);
}

/* Picks a pair that is near or ignored now, so that the edit shows. */
static cz_status toggle_pair(cz_story *story, cz_world *world, cz_id a, cz_error *error)
{
    for (cz_id b = 1; b < IDS; b++) {
        expectation *pair = &story->pairs[CZ_MIN(a, b)][CZ_MAX(a, b)];
        if (story->bodies[b].id && (pair->ignored || pair->near)) {
            pair->ignored = !pair->ignored;
            return (pair->ignored ? cz_pairs_ignore : cz_pairs_heed)(world, (cz_id[]){a, b}, 1, error);
        }
    }
    return CZ_OK;
}

static cz_status edit_one(cz_story *story, cz_world *world, cz_id id, cz_error *error)
{
    cz_body_def *body = &story->bodies[id];
    uint32_t choice = below(story, 10);
    if (body->id && choice < 2) {
        CZ_TRY(remove_body(story, world, id, error));
    }
    if (!body->id && choice != 0) {
        invent_body(story, id);
        return cz_bodies_add(world, body, 1, sizeof *body, NULL, error);
    }
    if (body->id && choice < 5) {
        return toggle_pair(story, world, id, error);
    }
    if (body->id) {
        uint32_t fields = 1U << below(story, 6);
        fields |= 1U << below(story, 6);
        choose_fields(story, id, fields);
        return cz_bodies_change(world, body, 1, sizeof *body, fields, error);
    }
    return CZ_OK;
}

static cz_status move_some(cz_story *story, cz_world *world, cz_error *error)
{
    cz_id ids[IDS];
    double positions[IDS][3];
    cz_move_def moves;
    cz_move_def_init(&moves, sizeof moves);
    for (cz_body_def *body = story->bodies + IDS - 1; body > story->bodies; body--) {
        if (!body->id || body->motion == CZ_MOTION_STATIC || below(story, 100) >= story->liveliness) {
            continue;
        }
        double stride = below(story, 5) * 0.05; /* none at all for some */
        for (int axis = 0; axis < 3; axis++) {
            double *position = &body->pose.position[axis];
            double homeward = (story->centre - *position) / HALF_WIDTH / 4;
            positions[moves.count][axis] = *position += stride * (between(story, -1, 1) + homeward);
        }
        ids[moves.count++] = body->id;
    }
    moves.ids = ids;
    moves.positions = positions[0];
    return cz_bodies_move(world, &moves, error);
}

cz_status cz_story_edit(cz_story *story, cz_world *world, cz_error *error)
{
    if (!story->shapes[0]) {
        CZ_TRY(begin(story, world, error));
    }
    CZ_TRY(move_some(story, world, error));
    /* A rush of new bodies at first makes the world outgrow its placement. */
    uint32_t edits = story->ticks < 8 ? 25 : below(story, 2 + story->liveliness / 8);
    for (cz_id id = any_id(story); edits > 0; edits--) {
        id = below(story, 4) ? any_id(story) : id; /* some bodies are edited again and again in one tick */
        CZ_TRY(edit_one(story, world, id, error));
    }
    return below(story, 12) == 0 ? replace_shape(story, world, error) : CZ_OK;
}

/* Far quicker than the distance of every pair. */
static cz_contact measure_if_near(const cz_shape *const *shapes, const cz_pose *a, const cz_pose *b,
                                  double margin)
{
    cz_contact contact = {.distance = INFINITY};
    cz_report *report = NULL;
    if (cz_shape_contacts(shapes[0], a, shapes[1], b, margin + 1e-3, &report, NULL) == CZ_OK &&
        cz_report_count(report)) {
        contact.distance = cz_report_distances(report)[0];
        contact.tolerance = cz_report_tolerances(report)[0];
    }
    cz_report_free(report);
    return contact;
}

static void expect(cz_story *story, cz_id first, cz_id second, bool thorough)
{
    const cz_body_def *a = &story->bodies[first];
    const cz_body_def *b = &story->bodies[second];
    expectation *pair = &story->pairs[first][second];
    bool counts = a->id && b->id && !pair->ignored && (a->layers & b->mask) && (b->layers & a->mask) &&
                  (a->motion != CZ_MOTION_STATIC || b->motion != CZ_MOTION_STATIC);
    double apart = 0;
    for (int axis = 0; axis < 3; axis++) {
        apart += fabs(a->pose.position[axis] - b->pose.position[axis]);
    }
    pair->near = counts && apart < 1.5;
    pair->distance = INFINITY;
    if (counts && thorough) {
        const cz_shape *shapes[2] = {story->shapes[story->shape_of[first]],
                                     story->shapes[story->shape_of[second]]};
        cz_contact contact = {.distance = INFINITY};
        pair->margin = fmax(story->margin, fmax(a->margin, b->margin));
        if (story->concave) {
            contact = measure_if_near(shapes, &a->pose, &b->pose, pair->margin);
        } else {
            cz_shape_contact(shapes[0], &a->pose, shapes[1], &b->pose, &contact, NULL);
        }
        pair->distance = contact.distance;
        pair->tolerance = 2 * contact.tolerance; /* each of the two answers may be off by one */
    }
}

void cz_story_tick(cz_story *story, bool thorough)
{
    for (cz_id a = 1; a < IDS; a++) {
        for (cz_id b = a + 1; b < IDS; b++) {
            expect(story, a, b, thorough);
        }
    }
    for (cz_body_def *body = story->bodies; body < story->bodies + IDS; body++) {
        if (body->id && body->motion == CZ_MOTION_KINEMATIC) {
            cz_pose_advance(&body->pose, body->velocity, body->angular_velocity, DT);
        }
    }
    story->ticks++;
}

static const char *fault_in(const expectation *pair, cz_event event, double distance)
{
    bool live = event == CZ_EVENT_BEGIN || event == CZ_EVENT_PERSIST;
    if (live && !(fabs(distance - pair->distance) <= pair->tolerance && distance <= pair->margin)) {
        return "has the wrong distance";
    }
    if (!live && pair->distance < pair->margin - pair->tolerance) {
        return "is missing";
    }
    cz_event due = live             ? (pair->reported ? CZ_EVENT_PERSIST : CZ_EVENT_BEGIN)
                   : pair->reported ? CZ_EVENT_END
                                    : 0;
    return event != due ? "has the wrong event" : NULL;
}

size_t cz_story_check_report(cz_story *story, const cz_report *report)
{
    size_t count = cz_report_count(report);
    size_t row = 0;
    for (cz_id a = 1; a < IDS; a++) {
        for (cz_id b = a + 1; b < IDS; b++) {
            bool present = row < count && cz_report_a(report)[row] == a && cz_report_b(report)[row] == b;
            cz_event event = present ? cz_report_events(report)[row] : 0;
            const char *fault =
                fault_in(&story->pairs[a][b], event, present ? cz_report_distances(report)[row] : 0);
            if (fault) {
                ck_abort_msg("tick %d: pair %d, %d %s", (int)cz_report_tick(report), (int)a, (int)b, fault);
            }
            story->pairs[a][b].reported = present && event != CZ_EVENT_END;
            row += present;
        }
    }
    ck_assert_uint_eq(row, count);
    return count;
}

void cz_story_check_bodies(const cz_story *story, const cz_bodies *bodies)
{
    size_t row = 0;
    for (const cz_body_def *body = story->bodies; body < story->bodies + IDS; body++) {
        if (!body->id) {
            continue;
        }
        bool same =
            row < cz_bodies_count(bodies) && cz_bodies_ids(bodies)[row] == body->id &&
            cz_bodies_shapes(bodies)[row] == body->shape && cz_bodies_motions(bodies)[row] == body->motion &&
            cz_bodies_margins(bodies)[row] == body->margin && cz_bodies_masks(bodies)[row] == body->mask;
        for (size_t i = 0; same && i < 3; i++) {
            same = cz_bodies_positions(bodies)[3 * row + i] == body->pose.position[i] &&
                   cz_bodies_orientations(bodies)[4 * row + i] == body->pose.orientation[i] &&
                   cz_bodies_velocities(bodies)[3 * row + i] == body->velocity[i];
        }
        if (!same) {
            ck_abort_msg("body %d is not as it was told", (int)body->id);
        }
        row++;
    }
    ck_assert_uint_eq(row, cz_bodies_count(bodies));
}

void cz_story_free(cz_story *story)
{
    for (size_t i = 0; i < SHAPES; i++) {
        cz_shape_free(story->shapes[i]);
    }
    free(story);
}
