/* Keeps the carried bodies where their joints and parents have them. */
#include "client/lib/robots/fleet.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/pose.h"
#include "server/base/sort.h"

cz_status cz_fleet_open(cz_world *world, cz_error *error)
{
    CZ_TRY(cz_need_argument(world, "the world", error));
    CZ_NEED(world->fleet || (world->fleet = cz_allocate(1, sizeof *world->fleet)));
    return CZ_OK;
}

void cz_fleet_free(cz_world *world)
{
    cz_fleet *fleet = world->fleet;
    if (!fleet) {
        return;
    }
    for (size_t i = 0; i < fleet->robots.count; i++) {
        cz_robot_free(fleet->robots.items[i]);
    }
    for (size_t i = 0; i < fleet->bonds.count; i++) {
        cz_array_free(&fleet->bonds.items[i].touches);
    }
    cz_array_free(&fleet->robots);
    cz_array_free(&fleet->bonds);
    cz_id_map_free(&fleet->bond_of_body);
    cz_id_map_free(&fleet->strays);
    cz_free(fleet);
}

cz_robot *cz_fleet_find_link(const cz_fleet *fleet, cz_id body, uint32_t *link)
{
    for (size_t i = 0; body && i < fleet->robots.count; i++) {
        cz_robot *robot = fleet->robots.items[i];
        for (uint32_t at = 0; at < robot->model->link_count; at++) {
            if (robot->bodies[at] == body) {
                *link = at;
                return robot;
            }
        }
    }
    return NULL;
}

bool cz_body_is_carried(const cz_world *world, cz_id body)
{
    uint32_t link = 0;
    return world->fleet &&
           (cz_fleet_find_bond(world->fleet, body) || cz_fleet_find_link(world->fleet, body, &link));
}

int64_t cz_fleet_row_of(const cz_bodies *bodies, cz_id id)
{
    const cz_id *ids = cz_bodies_ids(bodies);
    const cz_id *found = ids ? bsearch(&id, ids, cz_bodies_count(bodies), sizeof id, cz_compare_ids) : NULL;
    return found ? found - ids : -1;
}

/* False if the body has gone. */
static bool read_bearing(const cz_bodies *bodies, cz_id id, cz_bearing *bearing)
{
    int64_t row = cz_fleet_row_of(bodies, id);
    if (row >= 0) {
        memcpy(bearing->pose.position, cz_bodies_positions(bodies) + 3 * row, sizeof(double[3]));
        memcpy(bearing->pose.orientation, cz_bodies_orientations(bodies) + 4 * row, sizeof(double[4]));
        bearing->velocity = cz_vec3_load(cz_bodies_velocities(bodies) + 3 * row);
        bearing->spin = cz_vec3_load(cz_bodies_angular_velocities(bodies) + 3 * row);
    }
    return row >= 0;
}

/* The edit that is being put together. */
typedef struct move_table {
    size_t count;
    cz_id *ids;
    double *positions, *orientations, *velocities, *spins;
} move_table;

static void add_move(move_table *edit, cz_id id, const cz_bearing *bearing)
{
    size_t row = edit->count++;
    edit->ids[row] = id;
    memcpy(edit->positions + 3 * row, bearing->pose.position, sizeof(double[3]));
    memcpy(edit->orientations + 4 * row, bearing->pose.orientation, sizeof(double[4]));
    cz_vec3_store(edit->velocities + 3 * row, cz_add(bearing->velocity, (cz_vec3){0})); /* no minus zero */
    cz_vec3_store(edit->spins + 3 * row, cz_add(bearing->spin, (cz_vec3){0}));
}

static void note_stray(cz_fleet *fleet, cz_id body, bool strays)
{
    if (cz_id_map_get(&fleet->strays, body) != CZ_NONE) {
        cz_id_map_put(&fleet->strays, body, strays);
    }
}

static bool hangs_from_stray(const cz_fleet *fleet, const cz_bond *bond)
{
    cz_id body = bond->robot ? bond->robot->bodies[bond->anchor] : 0;
    return body && cz_id_map_get(&fleet->strays, body) == true;
}

/* That of a point that is fixed in the frame. */
static cz_bearing bearing_at(const cz_bearing *frame, cz_pose pose)
{
    cz_vec3 arm = cz_sub(cz_vec3_load(pose.position), cz_vec3_load(frame->pose.position));
    return (cz_bearing){pose, cz_add(frame->velocity, cz_cross(frame->spin, arm)), frame->spin};
}

static bool find_stray_link(const cz_bond *bond, const cz_bodies *bodies, cz_bearing *link)
{
    const cz_robot *robot = bond->robot;
    cz_bearing anchor;
    if (!bodies || !read_bearing(bodies, robot->bodies[bond->anchor], &anchor)) {
        return false;
    }
    cz_pose inverse = cz_pose_invert(&robot->bearings[bond->anchor].pose);
    cz_pose weld = cz_pose_compose(&inverse, &robot->bearings[bond->link].pose);
    *link = bearing_at(&anchor, cz_pose_compose(&anchor.pose, &weld));
    return true;
}

/* False if it cannot be told now. */
static bool find_parent(const cz_fleet *fleet, cz_bond *bond, const cz_bodies *bodies, cz_bearing *parent)
{
    if (hangs_from_stray(fleet, bond)) {
        return find_stray_link(bond, bodies, parent);
    }
    const cz_bond *above = cz_fleet_find_bond(fleet, bond->parent);
    if (bond->robot || above) {
        *parent = bond->robot ? bond->robot->bearings[bond->link] : above->bearing;
        return true;
    }
    bond->orphaned |= bodies && !read_bearing(bodies, bond->parent, parent);
    return bodies && !bond->orphaned;
}

static bool same_bits(const void *a, const void *b, size_t size)
{
    return memcmp(a, b, size) == 0;
}

/* One that has velocities has been moved on by them since it was sent. */
static void follow_parent(const cz_fleet *fleet, cz_bond *bond, const cz_bodies *bodies, move_table *edit)
{
    cz_bearing parent;
    cz_bearing now;
    if (!find_parent(fleet, bond, bodies, &parent)) {
        return;
    }
    if (bond->regrips && bodies && read_bearing(bodies, bond->body, &now)) {
        cz_pose inverse = cz_pose_invert(&parent.pose);
        bond->offset = cz_pose_compose(&inverse, &now.pose);
        cz_quaternion_normalize(bond->offset.orientation);
        bond->regrips = bond->sent = false;
    } else {
        now.pose = cz_pose_compose(&parent.pose, &bond->offset);
    }
    now = bearing_at(&parent, now.pose);
    bool stands = bond->sent && same_bits(&now, &bond->bearing, sizeof now) &&
                  cz_vec3_is_zero(now.velocity) && cz_vec3_is_zero(now.spin);
    if (!stands) {
        bond->bearing = now;
        bond->sent = false;
        add_move(edit, bond->body, &now);
    }
}

static cz_status send_moves(cz_world *world, const cz_bodies *bodies, cz_arena *arena, cz_error *error)
{
    cz_fleet *fleet = world->fleet;
    size_t most = fleet->bonds.count;
    for (size_t i = 0; i < fleet->robots.count; i++) {
        most += fleet->robots.items[i]->unsent ? fleet->robots.items[i]->model->link_count : 0;
    }
    move_table edit = {0,
                       cz_arena_take(arena, most, sizeof(cz_id)),
                       cz_arena_take(arena, most, sizeof(double[3])),
                       cz_arena_take(arena, most, sizeof(double[4])),
                       cz_arena_take(arena, most, sizeof(double[3])),
                       cz_arena_take(arena, most, sizeof(double[3]))};
    CZ_NEED(edit.ids && edit.positions && edit.orientations && edit.velocities && edit.spins);
    for (size_t i = 0; i < fleet->robots.count; i++) {
        const cz_robot *robot = fleet->robots.items[i];
        for (size_t link = 0; robot->unsent && link < robot->model->link_count; link++) {
            if (robot->bodies[link] && cz_model_link_moves(robot->model, link)) {
                add_move(&edit, robot->bodies[link], &robot->bearings[link]);
                note_stray(fleet, robot->bodies[link], false);
            }
        }
    }
    for (size_t i = 0; i < fleet->bonds.count; i++) {
        follow_parent(fleet, &fleet->bonds.items[i], bodies, &edit);
    }
    cz_move_def def = {sizeof def,        edit.count,      edit.ids,  edit.positions,
                       edit.orientations, edit.velocities, edit.spins};
    return edit.count ? cz_bodies_move(world, &def, error) : CZ_OK;
}

cz_status cz_fleet_send(cz_world *world, const cz_bodies *bodies, cz_error *error)
{
    cz_fleet *fleet = world->fleet;
    bool was_busy = fleet->busy;
    cz_arena arena = {0};
    fleet->busy = true;
    cz_status status = send_moves(world, bodies, &arena, error);
    fleet->busy = was_busy;
    cz_arena_free(&arena);
    CZ_TRY(status);
    for (size_t i = 0; i < fleet->robots.count; i++) {
        fleet->robots.items[i]->unsent = false;
    }
    for (size_t i = 0; i < fleet->bonds.count; i++) {
        fleet->bonds.items[i].sent = true;
    }
    return CZ_OK;
}

/* Only the service knows where any other body has got to. */
static bool needs_bodies(const cz_fleet *fleet)
{
    for (const cz_bond *bond = fleet->bonds.items; bond && bond < fleet->bonds.items + fleet->bonds.count;
         bond++) {
        if (bond->regrips || hangs_from_stray(fleet, bond) ||
            (!bond->robot && !cz_fleet_find_bond(fleet, bond->parent))) {
            return true;
        }
    }
    return false;
}

static cz_status settle(cz_world *world, cz_error *error)
{
    cz_fleet *fleet = world->fleet;
    for (size_t i = 0; i < fleet->robots.count; i++) {
        cz_robot_advance(fleet->robots.items[i], world->tick, world->settings.dt);
    }
    cz_bodies *bodies = NULL;
    CZ_TRY(needs_bodies(fleet) ? cz_bodies_read(world, &bodies, error) : CZ_OK);
    cz_status status = cz_fleet_send(world, bodies, error);
    cz_bodies_free(bodies);
    CZ_TRY(status);
    return cz_fleet_drop_orphans(world, error);
}

static bool listens(const cz_world *world)
{
    return world && world->fleet && !world->fleet->busy;
}

/* While a step is open, an edit would land on a later tick than a read shows. */
cz_status cz_fleet_settle(cz_world *world, cz_error *error)
{
    if (!listens(world) || world->stepping) {
        return CZ_OK;
    }
    uint64_t scheduled = world->scheduled;
    uint64_t landed = world->landed;
    world->scheduled = CZ_NEXT_TICK;
    world->fleet->busy = true;
    cz_status status = settle(world, error);
    world->fleet->busy = false;
    world->scheduled = scheduled;
    world->landed = landed;
    return status;
}

/* A client that is no driver has no steps at which its attached bodies could follow. */
static cz_status hear_poses(cz_world *world, const cz_pb_bodies *table, cz_error *error)
{
    bool due = !world->settings.driver;
    for (size_t i = 0; (table->n_positions || table->n_orientations) && i < table->n_ids; i++) {
        cz_bond *bond = cz_fleet_find_bond(world->fleet, table->ids[i]);
        if (bond) {
            due = bond->regrips = true;
        }
    }
    return due ? cz_fleet_settle(world, error) : CZ_OK;
}

static void forget_removed(cz_fleet *fleet, const cz_id_map *removed)
{
    for (size_t i = 0; i < fleet->bonds.count; i++) {
        cz_bond *bond = &fleet->bonds.items[i];
        cz_id parent = bond->robot ? bond->robot->bodies[bond->link] : bond->parent;
        bool gone = cz_id_map_get(removed, bond->body) != CZ_NONE;
        bond->orphaned |= gone || (parent && cz_id_map_get(removed, parent) != CZ_NONE);
        bond->body = gone ? 0 : bond->body;
    }
    for (size_t i = 0; i < fleet->robots.count; i++) {
        cz_robot *robot = fleet->robots.items[i];
        for (cz_id *body = robot->bodies; body < robot->bodies + robot->model->link_count; body++) {
            *body = *body && cz_id_map_get(removed, *body) == CZ_NONE ? *body : 0;
        }
    }
}

static cz_status hear_removal(cz_world *world, const cz_id *ids, size_t count, cz_error *error)
{
    cz_id_map removed = {0};
    CZ_NEED(cz_id_map_reserve(&removed, count + 1));
    for (size_t i = 0; i < count; i++) {
        cz_id_map_put(&removed, ids[i], 0);
        cz_id_map_remove(&world->fleet->bond_of_body, ids[i]);
        cz_id_map_remove(&world->fleet->strays, ids[i]);
    }
    forget_removed(world->fleet, &removed);
    cz_id_map_free(&removed);
    return cz_fleet_drop_orphans(world, error);
}

static void hear_strays(cz_fleet *fleet, const cz_pb_bodies *table)
{
    bool moves =
        table->n_positions || table->n_orientations || table->n_velocities || table->n_angular_velocities;
    for (size_t i = 0; moves && i < table->n_ids; i++) {
        note_stray(fleet, table->ids[i], true);
    }
}

/* Only a kinematic body can follow a parent. */
static cz_status hear_motions(cz_world *world, const cz_pb_bodies *table, cz_error *error)
{
    for (size_t i = 0; i < table->n_motions; i++) {
        cz_bond *bond = cz_fleet_find_bond(world->fleet, table->ids[i]);
        if (bond && (cz_motion)table->motions[i] != CZ_MOTION_KINEMATIC) {
            bond->orphaned = bond->retyped = true;
        }
    }
    return table->n_motions ? cz_fleet_drop_orphans(world, error) : CZ_OK;
}

cz_status cz_fleet_hear(cz_world *world, const cz_pb_edit *edit, cz_error *error)
{
    if (!listens(world)) {
        return CZ_OK;
    }
    if (edit->action_case == CZ_EDIT(REMOVE)) {
        return hear_removal(world, edit->remove->ids, edit->remove->n_ids, error);
    }
    if (edit->action_case != CZ_EDIT(MOVE) && edit->action_case != CZ_EDIT(CHANGE)) {
        return CZ_OK;
    }
    hear_strays(world->fleet, edit->move);
    CZ_TRY(hear_motions(world, edit->move, error));
    return !edit->has_tick && world->fleet->bonds.count ? hear_poses(world, edit->move, error) : CZ_OK;
}
