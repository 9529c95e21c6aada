/* The calls that edit a world's bodies. */
#include <string.h>

#include "client/lib/cavity.h"
#include "client/lib/deform.h"
#include "client/lib/monitor.h"
#include "client/lib/thin.h"
#include "client/lib/world.h"

#define ALL_FIELDS                                                                                           \
    (CZ_CHANGE_SHAPE | CZ_CHANGE_MOTION | CZ_CHANGE_POSE | CZ_CHANGE_VELOCITIES | CZ_CHANGE_MARGIN |         \
     CZ_CHANGE_FILTER | CZ_CHANGE_MASS | CZ_CHANGE_SURFACE | CZ_CHANGE_RATE | CZ_CHANGE_SENSOR |             \
     CZ_CHANGE_CONTINUOUS)

typedef struct edit_arguments {
    cz_pb_edit_case action;
    const void *items; /* body definitions, the definition of a motion, or ids */
    size_t count, stride;
    uint32_t fields;
    const cz_world *world;
} edit_arguments;

/* The columns of a table of bodies. */
typedef struct columns {
    uint32_t fields;
    bool names;
} columns;

/* By bits, since a zero with a sign is not the default. */
#define DIFFERS(field)                                                                                       \
    (memcmp((const void *)&def->field, (const void *)&usual->field, sizeof def->field) != 0)

static uint32_t unusual_fields(const cz_body_def *def, const cz_body_def *usual)
{
    return (DIFFERS(velocity) || DIFFERS(angular_velocity) ? CZ_CHANGE_VELOCITIES : 0) |
           (DIFFERS(margin) ? CZ_CHANGE_MARGIN : 0) |
           (DIFFERS(layers) || DIFFERS(mask) ? CZ_CHANGE_FILTER : 0) |
           (DIFFERS(mass) || DIFFERS(density) || DIFFERS(stiffness) ? CZ_CHANGE_MASS : 0) |
           (DIFFERS(friction) || DIFFERS(restitution) ? CZ_CHANGE_SURFACE : 0) |
           (DIFFERS(rate) ? CZ_CHANGE_RATE : 0) | (DIFFERS(sensor) ? CZ_CHANGE_SENSOR : 0) |
           (DIFFERS(continuous) ? CZ_CHANGE_CONTINUOUS : 0);
}

/* New bodies need none that has only the default, which in most worlds is two thirds of their bytes. */
static cz_status choose_columns(const edit_arguments *given, columns *chosen, cz_error *error)
{
    *chosen = (columns){.fields = given->fields};
    cz_body_def usual;
    cz_body_def_init(&usual, sizeof usual);
    for (size_t i = 0; given->action == CZ_EDIT(ADD) && i < given->count; i++) {
        cz_body_def def = usual;
        CZ_TRY(cz_def_read(&def, given->items, i, given->stride, error));
        chosen->fields |= unusual_fields(&def, &usual);
        chosen->names |= def.name != NULL;
    }
    return CZ_OK;
}

static bool make_room(cz_message *request, cz_pb_bodies *table, size_t rows, columns chosen)
{
    uint32_t fields = chosen.fields;
    return CZ_ROOM(request, table, ids, rows) && CZ_ROOM(request, table, names, chosen.names ? rows : 0) &&
           CZ_ROOM(request, table, shapes, fields & CZ_CHANGE_SHAPE ? rows : 0) &&
           CZ_ROOM(request, table, motions, fields & CZ_CHANGE_MOTION ? rows : 0) &&
           CZ_ROOM(request, table, positions, fields & CZ_CHANGE_POSE ? 3 * rows : 0) &&
           CZ_ROOM(request, table, orientations, fields & CZ_CHANGE_POSE ? 4 * rows : 0) &&
           CZ_ROOM(request, table, velocities, fields & CZ_CHANGE_VELOCITIES ? 3 * rows : 0) &&
           CZ_ROOM(request, table, angular_velocities, fields & CZ_CHANGE_VELOCITIES ? 3 * rows : 0) &&
           CZ_ROOM(request, table, margins, fields & CZ_CHANGE_MARGIN ? rows : 0) &&
           CZ_ROOM(request, table, layers, fields & CZ_CHANGE_FILTER ? rows : 0) &&
           CZ_ROOM(request, table, masks, fields & CZ_CHANGE_FILTER ? rows : 0) &&
           CZ_ROOM(request, table, masses, fields & CZ_CHANGE_MASS ? rows : 0) &&
           CZ_ROOM(request, table, densities, fields & CZ_CHANGE_MASS ? rows : 0) &&
           CZ_ROOM(request, table, stiffnesses, fields & CZ_CHANGE_MASS ? rows : 0) &&
           CZ_ROOM(request, table, frictions, fields & CZ_CHANGE_SURFACE ? rows : 0) &&
           CZ_ROOM(request, table, restitutions, fields & CZ_CHANGE_SURFACE ? rows : 0) &&
           CZ_ROOM(request, table, rates, fields & CZ_CHANGE_RATE ? rows : 0) &&
           CZ_ROOM(request, table, sensors, fields & CZ_CHANGE_SENSOR ? rows : 0) &&
           CZ_ROOM(request, table, continuous, fields & CZ_CHANGE_CONTINUOUS ? rows : 0);
}

static void put_body(cz_pb_bodies *table, const cz_body_def *def, uint32_t fields)
{
    CZ_PUT(table, ids, def->id);
    if (fields & CZ_CHANGE_SHAPE) {
        CZ_PUT(table, shapes, def->shape);
    }
    if (fields & CZ_CHANGE_MOTION) {
        CZ_PUT(table, motions, (cz_pb_motion)def->motion);
    }
    if (fields & CZ_CHANGE_POSE) {
        CZ_PUT_ALL(table, positions, def->pose.position, 3);
        CZ_PUT_ALL(table, orientations, def->pose.orientation, 4);
    }
    if (fields & CZ_CHANGE_VELOCITIES) {
        CZ_PUT_ALL(table, velocities, def->velocity, 3);
        CZ_PUT_ALL(table, angular_velocities, def->angular_velocity, 3);
    }
    if (fields & CZ_CHANGE_MARGIN) {
        CZ_PUT(table, margins, def->margin);
    }
    if (fields & CZ_CHANGE_FILTER) {
        CZ_PUT(table, layers, def->layers);
        CZ_PUT(table, masks, def->mask);
    }
    if (fields & CZ_CHANGE_MASS) {
        CZ_PUT(table, masses, def->mass);
        CZ_PUT(table, densities, def->density);
        CZ_PUT(table, stiffnesses, def->stiffness);
    }
    if (fields & CZ_CHANGE_SURFACE) {
        CZ_PUT(table, frictions, def->friction);
        CZ_PUT(table, restitutions, def->restitution);
    }
    if (fields & CZ_CHANGE_RATE) {
        CZ_PUT(table, rates, def->rate);
    }
    if (fields & CZ_CHANGE_SENSOR) {
        CZ_PUT(table, sensors, def->sensor);
    }
    if (fields & CZ_CHANGE_CONTINUOUS) {
        CZ_PUT(table, continuous, def->continuous);
    }
}

static cz_status write_defs(cz_message *request, cz_pb_bodies *table, const edit_arguments *given,
                            cz_error *error)
{
    CZ_TRY(cz_check_batch(given->items, given->count, error));
    columns chosen;
    CZ_TRY(choose_columns(given, &chosen, error));
    CZ_NEED(make_room(request, table, given->count, chosen));
    for (size_t i = 0; i < given->count; i++) {
        cz_body_def def;
        cz_body_def_init(&def, sizeof def);
        CZ_TRY(cz_def_read(&def, given->items, i, given->stride, error));
        put_body(table, &def, chosen.fields);
        if (chosen.names) {
            char *name = def.name ? cz_arena_copy_text(&request->arena, def.name) : "";
            CZ_NEED(name);
            CZ_PUT(table, names, name);
        }
    }
    return CZ_OK;
}

static cz_status write_moves(cz_message *request, cz_pb_bodies *table, const cz_move_def *given,
                             cz_error *error)
{
    cz_move_def def;
    cz_move_def_init(&def, sizeof def);
    CZ_TRY(cz_need_argument(given, "the move's definition", error));
    CZ_TRY(cz_def_read(&def, given, 0, 0, error));
    CZ_TRY(cz_check_batch(def.ids, def.count, error));
    CZ_NEED(CZ_COPY(request, table, ids, def.ids, def.count) &&
            (!def.positions || CZ_COPY(request, table, positions, def.positions, 3 * def.count)) &&
            (!def.orientations || CZ_COPY(request, table, orientations, def.orientations, 4 * def.count)) &&
            (!def.velocities || CZ_COPY(request, table, velocities, def.velocities, 3 * def.count)) &&
            (!def.angular_velocities ||
             CZ_COPY(request, table, angular_velocities, def.angular_velocities, 3 * def.count)));
    return CZ_OK;
}

static cz_status write_pushes(cz_message *request, cz_pb_pushes *table, const cz_push_def *given,
                              cz_error *error)
{
    cz_push_def def;
    cz_push_def_init(&def, sizeof def);
    CZ_TRY(cz_need_argument(given, "the push's definition", error));
    CZ_TRY(cz_def_read(&def, given, 0, 0, error));
    CZ_TRY(cz_check_batch(def.ids, def.count, error));
    size_t values = 3 * def.count;
    CZ_NEED(
        table && CZ_COPY(request, table, ids, def.ids, def.count) &&
        (!def.forces || CZ_COPY(request, table, forces, def.forces, values)) &&
        (!def.torques || CZ_COPY(request, table, torques, def.torques, values)) &&
        (!def.impulses || CZ_COPY(request, table, impulses, def.impulses, values)) &&
        (!def.angular_impulses || CZ_COPY(request, table, angular_impulses, def.angular_impulses, values)) &&
        (!def.points || CZ_COPY(request, table, points, def.points, values)) &&
        CZ_ROOM(request, table, lasting, def.count));
    while (table->n_lasting < def.count) {
        CZ_PUT(table, lasting, def.lasting);
    }
    return CZ_OK;
}

/* The actions with a table of bodies share one pointer, and so do those with ids. */
static cz_status write_edit(cz_message *request, const void *arguments, cz_error *error)
{
    const edit_arguments *given = arguments;
    cz_pb_edit *edit = request->request->edit = CZ_PART(request, edit);
    CZ_NEED(edit);
    edit->has_tick = given->world->scheduled != CZ_NEXT_TICK;
    edit->tick = given->world->scheduled;
    edit->has_fleeting = edit->fleeting = given->world->catch_up.wanted && given->fields == CZ_CHANGE_MOTION;
    edit->action_case = given->action;
    if (given->action == CZ_EDIT(REMOVE) || given->action == CZ_EDIT(IGNORE) ||
        given->action == CZ_EDIT(HEED)) {
        CZ_TRY(cz_check_batch(given->items, given->count, error));
        size_t count = given->action == CZ_EDIT(REMOVE) ? given->count : 2 * given->count;
        return cz_write_ids(request, given->items, count, &edit->remove, error);
    }
    if (given->action == CZ_EDIT(PUSH)) {
        edit->push = CZ_PART(request, pushes);
        return write_pushes(request, edit->push, given->items, error);
    }
    if (given->action == CZ_EDIT(DEFORM)) {
        return cz_write_deformations(request, given->items, &edit->deform, error);
    }
    if (given->action == CZ_EDIT(PIN) || given->action == CZ_EDIT(UNPIN)) {
        return cz_write_pins(request, given->items, edit, error);
    }
    if (given->action == CZ_EDIT(MONITOR)) {
        return cz_write_monitor(request, given->items, &edit->monitor, error);
    }
    if (given->action == CZ_EDIT(UNMONITOR)) {
        return cz_write_ids(request, given->items, given->count, &edit->unmonitor, error);
    }
    if (given->action == CZ_EDIT(ENCLOSE)) {
        return cz_write_enclosure(request, given->items, edit, error);
    }
    if (given->action == CZ_EDIT(CARVE)) {
        return cz_write_carving(request, given->items, edit, error);
    }
    edit->add = CZ_PART(request, bodies);
    CZ_NEED(edit->add);
    return given->action == CZ_EDIT(MOVE) ? write_moves(request, edit->add, given->items, error)
                                          : write_defs(request, edit->add, given, error);
}

static cz_status send_edit(cz_world *world, edit_arguments given, cz_id *ids, cz_error *error)
{
    CZ_TRY(cz_need_argument(world, "the world", error));
    given.world = world;
    cz_message *reply = NULL;
    CZ_TRY(cz_world_call(world, (cz_call_def){0, CZ_REQUEST(EDIT), write_edit, &given, CZ_REPLY(LANDED)},
                         &reply, error));
    const cz_pb_landed *landed = reply->reply->landed;
    world->landed = landed->tick;
    bool adds = given.action == CZ_EDIT(ADD) || given.action == CZ_EDIT(MONITOR);
    return cz_take_ids(reply, landed->ids, landed->n_ids, ids, adds ? given.count : 0, error);
}

cz_status cz_bodies_add(cz_world *world, const cz_body_def *defs, size_t count, size_t stride, cz_id *ids,
                        cz_error *error)
{
    uint32_t always = CZ_CHANGE_SHAPE | CZ_CHANGE_MOTION | CZ_CHANGE_POSE;
    return send_edit(world, (edit_arguments){CZ_EDIT(ADD), defs, count, stride, always, NULL}, ids, error);
}

cz_status cz_bodies_change(cz_world *world, const cz_body_def *defs, size_t count, size_t stride,
                           uint32_t fields, cz_error *error)
{
    if (fields & ~ALL_FIELDS) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED, "the fields 0x%x are unknown", fields & ~ALL_FIELDS);
    }
    return send_edit(world, (edit_arguments){CZ_EDIT(CHANGE), defs, count, stride, fields, NULL}, NULL,
                     error);
}

cz_status cz_bodies_move(cz_world *world, const cz_move_def *moves, cz_error *error)
{
    return send_edit(world, (edit_arguments){.action = CZ_EDIT(MOVE), .items = moves}, NULL, error);
}

cz_status cz_bodies_push(cz_world *world, const cz_push_def *pushes, cz_error *error)
{
    return send_edit(world, (edit_arguments){.action = CZ_EDIT(PUSH), .items = pushes}, NULL, error);
}

cz_status cz_bodies_deform(cz_world *world, const cz_deform_def *deformations, cz_error *error)
{
    return send_edit(world, (edit_arguments){.action = CZ_EDIT(DEFORM), .items = deformations}, NULL, error);
}

cz_status cz_bodies_pin(cz_world *world, const cz_pin_def *pins, cz_error *error)
{
    return send_edit(world, (edit_arguments){.action = CZ_EDIT(PIN), .items = pins}, NULL, error);
}

cz_status cz_bodies_unpin(cz_world *world, const cz_pin_def *pins, cz_error *error)
{
    return send_edit(world, (edit_arguments){.action = CZ_EDIT(UNPIN), .items = pins}, NULL, error);
}

cz_status cz_monitor_add(cz_world *world, const cz_monitor_def *def, cz_id *id, cz_error *error)
{
    CZ_TRY(cz_need_argument(def, "the definition", error));
    return send_edit(world, (edit_arguments){.action = CZ_EDIT(MONITOR), .items = def, .count = 1}, id,
                     error);
}

cz_status cz_monitor_remove(cz_world *world, cz_id id, cz_error *error)
{
    return send_edit(world, (edit_arguments){.action = CZ_EDIT(UNMONITOR), .items = &id, .count = 1}, NULL,
                     error);
}

cz_status cz_bodies_enclose(cz_world *world, const cz_id *ids, size_t count, const cz_mobile_def *def,
                            cz_error *error)
{
    cz_enclosing given = {ids, count, def};
    return send_edit(world, (edit_arguments){.action = CZ_EDIT(ENCLOSE), .items = &given}, NULL, error);
}

cz_status cz_cavity_carve(cz_world *world, const cz_carving_def *def, cz_error *error)
{
    return send_edit(world, (edit_arguments){.action = CZ_EDIT(CARVE), .items = def}, NULL, error);
}

cz_status cz_bodies_remove(cz_world *world, const cz_id *ids, size_t count, cz_error *error)
{
    return send_edit(world, (edit_arguments){.action = CZ_EDIT(REMOVE), .items = ids, .count = count}, NULL,
                     error);
}

cz_status cz_pairs_ignore(cz_world *world, const cz_id *ids, size_t pair_count, cz_error *error)
{
    return send_edit(world, (edit_arguments){.action = CZ_EDIT(IGNORE), .items = ids, .count = pair_count},
                     NULL, error);
}

cz_status cz_pairs_heed(cz_world *world, const cz_id *ids, size_t pair_count, cz_error *error)
{
    return send_edit(world, (edit_arguments){.action = CZ_EDIT(HEED), .items = ids, .count = pair_count},
                     NULL, error);
}

void cz_world_schedule(cz_world *world, uint64_t tick)
{
    world->scheduled = tick;
}

uint64_t cz_world_landed(const cz_world *world)
{
    return world->landed;
}
