#include "tests/sim/faults/plot.h"

#include <stdio.h>
#include <string.h>

enum {
    GROUND = 1, /* both a shape and a body */
    BRICK = 2,
    FIRST_BODIES = 18,
    PILE_ROW = 6,
    HULL_POINTS = 10,
    FURTHEST_AHEAD = 6 /* ticks */
};

#define BRICK_SIZE 0.4
#define HALF_WIDTH 1.0

static double between(cz_plot *plot, double low, double high)
{
    return cz_random_between(plot->random, low, high);
}

void cz_plot_say(cz_plot *plot, cz_act act, const cz_pb_request *request)
{
    act.world = plot->world;
    act.tick = plot->tick;
    plot->stepping &= !act.patient;
    cz_script_add(plot->script, act, request);
}

void cz_plot_wait(cz_plot *plot)
{
    cz_plot_say(plot, (cz_act){.patient = true},
                CZ_REQUEST_OF(PING, ping, &(cz_pb_nothing)COLLIZONE__V1__NOTHING__INIT));
}

static void say_edit(cz_plot *plot, cz_act act, cz_pb_edit edit)
{
    edit.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(cz_pb_edit_type);
    /* Only a driver learns of a restart in time to keep such edits in order. */
    if (plot->stepping && !plot->drives[act.actor]) {
        cz_plot_wait(plot);
    }
    if (plot->stepping && !edit.has_tick && plot->script->clocks[plot->world] == CZ_CLOCK_LOCKSTEP) {
        CZ_SET(&edit, tick, plot->tick);
    }
    cz_plot_say(plot, act, CZ_REQUEST_OF(EDIT, edit, &edit));
}

static cz_pb_ids list_of(uint64_t *ids, size_t count) /* NOLINT(readability-non-const-parameter) */
{
    return (cz_pb_ids){PROTOBUF_C_MESSAGE_INIT(cz_pb_ids_type), count, ids};
}

/* The ground, where it is no plane: level, but for a dent under the pile's end. */
static void make_terrain(cz_pb_shape *shape)
{
    static double size[] = {8, 8};
    static double heights[] = {0, 0, 0, 0, 0, -0.2, 0, 0, 0};
    static double corners[] = {-4, -4, 0, 4, -4, 0, 4, 4, -0.2, -4, 4, 0, 0, 0, 0};
    static uint32_t triangles[] = {0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4};
    if ((cz_shape_type)shape->type == CZ_SHAPE_MESH) {
        shape->vertices = corners;
        shape->n_vertices = CZ_COUNT_OF(corners);
        shape->triangles = triangles;
        shape->n_triangles = CZ_COUNT_OF(triangles);
    } else if ((cz_shape_type)shape->type == CZ_SHAPE_HEIGHTFIELD) {
        shape->size = size;
        shape->n_size = CZ_COUNT_OF(size);
        shape->heights = heights;
        shape->n_heights = CZ_COUNT_OF(heights);
        CZ_SET(shape, columns, 3);
    }
}

static cz_id add_shape(cz_plot *plot, cz_shape_type type)
{
    double values[3 * HULL_POINTS];
    for (size_t i = 0; i < CZ_COUNT_OF(values); i++) {
        values[i] = type == CZ_SHAPE_BOX ? BRICK_SIZE : between(plot, -0.3, 0.3);
    }
    cz_pb_shape shape = COLLIZONE__V1__SHAPE__INIT;
    CZ_SET(&shape, type, (Collizone__V1__Shape__Type)type);
    shape.has_length = type == CZ_SHAPE_CAPSULE || type == CZ_SHAPE_CYLINDER;
    shape.has_radius = shape.has_length || type == CZ_SHAPE_SPHERE;
    shape.radius = between(plot, 0.15, 0.3);
    shape.length = between(plot, 0.2, 0.5);
    shape.size = shape.vertices = values;
    shape.n_size = type == CZ_SHAPE_BOX ? 3 : 0;
    shape.n_vertices = type == CZ_SHAPE_CONVEX ? CZ_COUNT_OF(values) : 0;
    make_terrain(&shape);
    cz_pb_part balls[2] = {COLLIZONE__V1__SHAPE__PART__INIT, COLLIZONE__V1__SHAPE__PART__INIT};
    cz_pb_part *parts[2] = {&balls[0], &balls[1]};
    shape.parts = parts;
    for (; type == CZ_SHAPE_COMPOUND && shape.n_parts < CZ_COUNT_OF(parts); shape.n_parts++) {
        cz_pb_part *part = parts[shape.n_parts];
        CZ_SET(part, type, COLLIZONE__V1__SHAPE__TYPE__SPHERE);
        CZ_SET(part, radius, shape.radius);
        part->position = values + 3 * shape.n_parts;
        part->n_position = 3;
    }
    cz_pb_shapes shapes = {PROTOBUF_C_MESSAGE_INIT(cz_pb_shapes_type), 1, &(cz_pb_shape *){&shape}};
    cz_plot_say(plot, (cz_act){0}, CZ_REQUEST_OF(ADD_SHAPES, add_shapes, &shapes));
    plot->has_shape[++plot->last_shape] = true;
    return plot->last_shape;
}

static cz_id any_shape(cz_plot *plot, cz_id last)
{
    cz_id shape = BRICK + cz_plot_below(plot, (uint32_t)last - GROUND);
    return plot->has_shape[shape] ? shape : BRICK;
}

/* One body's columns. */
typedef struct row {
    cz_id id, shape;
    cz_pb_motion motion;
    double position[3], orientation[4], velocity[3], mass, margin;
    protobuf_c_boolean continuous;
    uint64_t layers;
    char text[8], *name;
} row;

static row invent(cz_plot *plot, cz_id id, cz_id last_shape)
{
    uint32_t kind = cz_plot_below(plot, 8);
    cz_motion motion = kind == 0                ? CZ_MOTION_STATIC
                       : plot->pile && kind > 1 ? CZ_MOTION_DYNAMIC
                                                : CZ_MOTION_KINEMATIC;
    row body = {id, any_shape(plot, last_shape), (cz_pb_motion)motion, .layers = 1 + cz_plot_below(plot, 3)};
    double speed = plot->pile ? 0.5 : 1.5 * cz_plot_below(plot, 2);
    for (int axis = 0; axis < 3; axis++) {
        body.position[axis] = between(plot, -HALF_WIDTH, HALF_WIDTH) + (axis == 2) * HALF_WIDTH;
        body.velocity[axis] = between(plot, -speed, speed);
    }
    /* Most land beside the pile, so that it can fall asleep. */
    body.position[1] += plot->pile ? 1.2 * HALF_WIDTH : 0;
    cz_random_unit(plot->random, body.orientation, 4);
    body.mass = plot->pile && motion == CZ_MOTION_KINEMATIC ? 20 : 0;
    body.margin = cz_plot_below(plot, 4) ? 0 : between(plot, 0, 0.2);
    /* Only a few that come later, so that a world has some ticks with one and some without. */
    body.continuous =
        id > FIRST_BODIES + GROUND && id % 4 == 0 && plot->script->clocks[plot->world] != CZ_CLOCK_AUTONOMOUS;
    if (cz_plot_below(plot, 2)) {
        snprintf(body.text, sizeof body.text, "b%d", (int)id);
    }
    return body;
}

/* `fields` has CZ_CHANGE_ bits, and all of them in an add. */
static cz_pb_bodies table_of(row *body, uint32_t fields)
{
    cz_pb_bodies table = COLLIZONE__V1__BODIES__INIT;
#define COLUMN(name, values, width, bit)                                                                     \
    (table.name = (values), table.n_##name = fields & (bit) ? (width) : 0)
    COLUMN(ids, &body->id, 1, UINT32_MAX);
    COLUMN(shapes, &body->shape, 1, CZ_CHANGE_SHAPE);
    COLUMN(motions, &body->motion, 1, CZ_CHANGE_MOTION);
    COLUMN(masses, &body->mass, 1, CZ_CHANGE_MOTION);
    COLUMN(positions, body->position, 3, CZ_CHANGE_POSE);
    COLUMN(orientations, body->orientation, 4, CZ_CHANGE_POSE);
    COLUMN(velocities, body->velocity, 3, CZ_CHANGE_VELOCITIES);
    COLUMN(margins, &body->margin, 1, CZ_CHANGE_MARGIN);
    COLUMN(continuous, &body->continuous, 1, CZ_CHANGE_CONTINUOUS);
    COLUMN(layers, &body->layers, 1, CZ_CHANGE_FILTER);
#undef COLUMN
    body->name = body->text;
    table.names = &body->name;
    table.n_names = fields == UINT32_MAX;
    return table;
}

static void add(cz_plot *plot, cz_actor owner, row body)
{
    cz_pb_bodies table = table_of(&body, UINT32_MAX);
    say_edit(plot, (cz_act){.actor = owner}, (cz_pb_edit){.action_case = CZ_EDIT(ADD), .add = &table});
    plot->bodies[body.id] = (struct cz_plot_body){body.shape, (cz_motion)body.motion, owner};
}

static void change(cz_plot *plot, row body, uint32_t fields)
{
    struct cz_plot_body *known = &plot->bodies[body.id];
    cz_pb_bodies table = table_of(&body, fields);
    say_edit(plot, (cz_act){.actor = known->owner},
             (cz_pb_edit){.action_case = CZ_EDIT(CHANGE), .change = &table});
    known->shape = fields & CZ_CHANGE_SHAPE ? body.shape : known->shape;
    known->motion = fields & CZ_CHANGE_MOTION ? (cz_motion)body.motion : known->motion;
}

static cz_actor any_owner(cz_plot *plot)
{
    return plot->clients[CZ_PARTNER] && cz_plot_below(plot, 3) == 0 ? CZ_PARTNER : CZ_FOUNDER;
}

void cz_plot_furnish(cz_plot *plot)
{
    static const cz_shape_type types[CZ_PLOT_LASTING_SHAPES - 1] = {CZ_SHAPE_BOX, CZ_SHAPE_SPHERE,
                                                                    CZ_SHAPE_CAPSULE, CZ_SHAPE_CONVEX};
    static const cz_shape_type grounds[] = {CZ_SHAPE_PLANE, CZ_SHAPE_PLANE, CZ_SHAPE_MESH,
                                            CZ_SHAPE_HEIGHTFIELD};
    add_shape(plot, grounds[cz_plot_below(plot, CZ_COUNT_OF(grounds))]);
    for (size_t i = 0; i < CZ_COUNT_OF(types); i++) {
        add_shape(plot, types[i]);
    }
    add(plot, CZ_FOUNDER,
        (row){GROUND, GROUND, (cz_pb_motion)CZ_MOTION_STATIC, .orientation[3] = 1, .layers = 1});
    for (uint32_t i = 0; i < (plot->pile ? 2 * PILE_ROW : FIRST_BODIES); i++) {
        uint32_t course = i / PILE_ROW;
        row brick = {GROUND + 1 + i, BRICK, (cz_pb_motion)CZ_MOTION_DYNAMIC, .orientation[3] = 1,
                     .layers = 1};
        brick.position[0] = 1.05 * BRICK_SIZE * (i % PILE_ROW + 0.3 * course) - HALF_WIDTH;
        brick.position[2] = BRICK_SIZE * (course + 0.5);
        add(plot, any_owner(plot), plot->pile ? brick : invent(plot, brick.id, plot->last_shape));
    }
}

/* The first from a seeded place on that is there, or is not. 0 if there is none. */
static cz_id find_id(cz_plot *plot, bool present)
{
    uint32_t count = CZ_FIRST_SCHEDULED_ID - GROUND - 1;
    uint32_t start = cz_plot_below(plot, present ? count / 2 : FIRST_BODIES);
    for (uint32_t i = 0; i < count; i++) {
        cz_id id = GROUND + 1 + (start + i) % count;
        if ((plot->bodies[id].shape != 0) == present) {
            return id;
        }
    }
    return 0;
}

void cz_plot_add_body(cz_plot *plot, cz_actor owner)
{
    cz_id id = find_id(plot, false);
    if (id) {
        add(plot, owner, invent(plot, id, plot->last_shape));
    }
}

void cz_plot_edit_body(cz_plot *plot)
{
    cz_id pair[] = {find_id(plot, true), find_id(plot, true)};
    cz_act act = {.actor = plot->bodies[pair[0]].owner};
    uint32_t choice = cz_plot_below(plot, 8);
    if (choice < 2 || !pair[0]) {
        cz_plot_add_body(plot, any_owner(plot));
    } else if (choice < 4) {
        cz_pb_ids ids = list_of(pair, 1);
        say_edit(plot, act, (cz_pb_edit){.action_case = CZ_EDIT(REMOVE), .remove = &ids});
        plot->bodies[pair[0]].shape = 0;
        if (choice == 3) {
            add(plot, any_owner(plot), invent(plot, pair[0], plot->last_shape));
        }
    } else if (choice == 4) {
        pair[1] = pair[0] == pair[1] || cz_plot_below(plot, 2) ? GROUND : pair[1];
        cz_pb_ids ids = list_of(pair, 2);
        say_edit(plot, act,
                 (cz_pb_edit){.action_case = cz_plot_below(plot, 3) ? CZ_EDIT(IGNORE) : CZ_EDIT(HEED),
                              .ignore = &ids});
    } else {
        uint32_t fields = 1U << cz_plot_below(plot, 6);
        fields |= 1U << cz_plot_below(plot, 6);
        change(plot, invent(plot, pair[0], plot->last_shape), fields);
    }
}

void cz_plot_replace_shape(cz_plot *plot)
{
    static const cz_shape_type types[] = {CZ_SHAPE_SPHERE, CZ_SHAPE_CYLINDER, CZ_SHAPE_CONVEX,
                                          CZ_SHAPE_COMPOUND};
    if (plot->last_shape + 1 == CZ_PLOT_SHAPES) {
        return;
    }
    cz_id old = plot->last_shape > CZ_PLOT_LASTING_SHAPES && cz_plot_below(plot, 4) ? plot->last_shape : 0;
    cz_id shape = add_shape(plot, types[cz_plot_below(plot, CZ_COUNT_OF(types))]);
    cz_id chosen = find_id(plot, true);
    for (cz_id id = GROUND + 1; id < CZ_FIRST_SCHEDULED_ID; id++) {
        if (id == chosen || (old && plot->bodies[id].shape == old)) {
            change(plot, (row){.id = id, .shape = shape}, CZ_CHANGE_SHAPE);
        }
    }
    if (old) {
        cz_pb_ids ids = list_of(&old, 1);
        cz_plot_say(plot, (cz_act){0}, CZ_REQUEST_OF(REMOVE_SHAPES, remove_shapes, &ids));
        plot->has_shape[old] = false;
    }
}

void cz_plot_schedule(cz_plot *plot)
{
    row body = invent(plot, CZ_FIRST_SCHEDULED_ID + cz_plot_below(plot, 4), CZ_PLOT_LASTING_SHAPES);
    cz_pb_edit edit = {.has_tick = true, .tick = plot->tick + 1 + cz_plot_below(plot, FURTHEST_AHEAD)};
    uint32_t choice = cz_plot_below(plot, 4);
    cz_pb_bodies table = table_of(&body, choice < 2 ? UINT32_MAX : CZ_CHANGE_POSE);
    cz_pb_ids ids = list_of(&body.id, 1);
    edit.action_case = choice < 2 ? CZ_EDIT(ADD) : choice == 2 ? CZ_EDIT(CHANGE) : CZ_EDIT(REMOVE);
    if (choice < 3) {
        edit.add = &table;
    } else {
        edit.remove = &ids;
    }
    say_edit(plot, (cz_act){0}, edit);
}

/* Either straight to the other, or by way of having no owner. */
void cz_plot_transfer(cz_plot *plot)
{
    cz_id id = find_id(plot, true);
    struct cz_plot_body *body = &plot->bodies[id];
    if (!id || !plot->clients[CZ_PARTNER]) {
        return;
    }
    cz_actor other = body->owner == CZ_FOUNDER ? CZ_PARTNER : CZ_FOUNDER;
    cz_pb_transfer transfer = COLLIZONE__V1__TRANSFER__INIT;
    transfer.ids = &id;
    transfer.n_ids = 1;
    CZ_SET(&transfer, client, cz_plot_below(plot, 2) * plot->clients[other]);
    cz_plot_say(plot, (cz_act){.actor = body->owner}, CZ_REQUEST_OF(TRANSFER, transfer, &transfer));
    if (!transfer.client) {
        cz_pb_ids ids = list_of(&id, 1);
        cz_plot_say(plot, (cz_act){.actor = other}, CZ_REQUEST_OF(ASK, ask, &ids));
    }
    body->owner = other;
}

/* An id that is taken, or a body that is not there. */
void cz_plot_blunder(cz_plot *plot)
{
    bool adding = cz_plot_below(plot, 2);
    row body = invent(plot, find_id(plot, adding), plot->last_shape);
    cz_pb_bodies table = table_of(&body, adding ? UINT32_MAX : CZ_CHANGE_POSE);
    if (body.id) {
        say_edit(plot, (cz_act){.refused = true},
                 (cz_pb_edit){.action_case = adding ? CZ_EDIT(ADD) : CZ_EDIT(CHANGE), .add = &table});
    }
}

void cz_plot_scatter(cz_plot *plot)
{
    for (cz_id id = GROUND + 1; id < CZ_FIRST_SCHEDULED_ID; id++) {
        row body = {id, .motion = (cz_pb_motion)CZ_MOTION_KINEMATIC, .orientation[3] = 1};
        body.position[2] = 2 * HALF_WIDTH * (double)id;
        if (plot->bodies[id].shape) {
            change(plot, body, CZ_CHANGE_MOTION | CZ_CHANGE_POSE | CZ_CHANGE_VELOCITIES);
        }
    }
}

static void push(cz_plot *plot, cz_actor driver)
{
    cz_id id = find_id(plot, true);
    if (!id || plot->bodies[id].owner != driver || plot->bodies[id].motion != CZ_MOTION_DYNAMIC) {
        return;
    }
    double vector[3];
    for (int axis = 0; axis < 3; axis++) {
        vector[axis] = between(plot, -60, 60);
    }
    protobuf_c_boolean lasting = cz_plot_below(plot, 3) == 0;
    cz_pb_pushes pushes = COLLIZONE__V1__PUSHES__INIT;
    pushes.ids = &id;
    pushes.lasting = &lasting;
    pushes.n_ids = pushes.n_lasting = 1;
    pushes.forces = pushes.impulses = vector;
    *(lasting ? &pushes.n_forces : &pushes.n_impulses) = 3;
    say_edit(plot, (cz_act){.actor = driver}, (cz_pb_edit){.action_case = CZ_EDIT(PUSH), .push = &pushes});
}

void cz_plot_move(cz_plot *plot, cz_actor driver)
{
    cz_id ids[CZ_FIRST_SCHEDULED_ID];
    double positions[3 * CZ_FIRST_SCHEDULED_ID];
    cz_pb_bodies table = COLLIZONE__V1__BODIES__INIT;
    table.ids = ids;
    table.positions = positions;
    for (cz_id id = GROUND + 1; id < CZ_FIRST_SCHEDULED_ID; id++) {
        const struct cz_plot_body *body = &plot->bodies[id];
        if (body->shape && body->owner == driver && body->motion == CZ_MOTION_KINEMATIC &&
            cz_plot_below(plot, 5) == 0) {
            CZ_PUT(&table, ids, id);
            CZ_PUT_ALL(&table, positions, invent(plot, id, BRICK).position, 3);
        }
    }
    if (table.n_ids) {
        say_edit(plot, (cz_act){.actor = driver}, (cz_pb_edit){.action_case = CZ_EDIT(MOVE), .move = &table});
    }
    if (plot->pile && cz_plot_below(plot, 3) == 0) {
        push(plot, driver);
    }
}
