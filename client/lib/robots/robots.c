/* Adding robots to a world, and moving their joints. */
#include <stdio.h>
#include <string.h>

#include "client/lib/robots/fleet.h"
#include "proto/validate.h"

void cz_robot_def_init(cz_robot_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_robot_def){.pose.orientation[3] = 1}, sizeof *def);
}

void cz_robot_move_def_init(cz_robot_move_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_robot_move_def){0}, sizeof *def);
}

static cz_robot *find(const cz_world *world, const char *name)
{
    for (size_t i = 0; world && world->fleet && name && i < world->fleet->robots.count; i++) {
        if (strcmp(world->fleet->robots.items[i]->name, name) == 0) {
            return world->fleet->robots.items[i];
        }
    }
    return NULL;
}

cz_status cz_fleet_find_robot(const cz_world *world, const char *name, cz_robot **robot, cz_error *error)
{
    CZ_TRY(cz_need_argument(world && name, "the world or the robot's name", error));
    *robot = find(world, name);
    return *robot ? CZ_OK : cz_fail(error, CZ_ERROR_NOT_FOUND, "this client has no robot \"%.255s\"", name);
}

const cz_model *cz_robot_model(const cz_world *world, const char *robot)
{
    const cz_robot *found = find(world, robot);
    return found ? found->model : NULL;
}

const cz_id *cz_robot_bodies(const cz_world *world, const char *robot)
{
    const cz_robot *found = find(world, robot);
    return found ? found->bodies : NULL;
}

static void find_bearings(cz_robot *robot)
{
    static const cz_bearing world = {.pose.orientation[3] = 1};
    for (size_t i = 0; i < robot->model->link_count; i++) {
        const cz_joint *joint = &robot->joints[i];
        const cz_bearing *parent = joint->parent == CZ_NONE ? &world : &robot->bearings[joint->parent];
        cz_bearing *own = &robot->bearings[i];
        cz_pose local = cz_joint_pose(joint, cz_joint_value(joint, robot->values));
        own->pose = cz_pose_compose(&parent->pose, &local);
        cz_vec3 arm = cz_sub(cz_vec3_load(own->pose.position), cz_vec3_load(parent->pose.position));
        own->velocity = cz_add(parent->velocity, cz_cross(parent->spin, arm));
        own->spin = parent->spin;
        if (joint->column != CZ_NONE) {
            cz_vec3 *driven = joint->freedom == CZ_FREEDOM_TURNS ? &own->spin : &own->velocity;
            *driven = cz_add_scaled(*driven, cz_pose_turn(&own->pose, joint->axis),
                                    joint->multiplier * robot->rates[joint->column]);
        }
    }
}

void cz_robot_advance(cz_robot *robot, uint64_t tick, double dt)
{
    bool moved = false;
    for (size_t i = 0; tick != robot->tick && i < robot->model->joint_count; i++) {
        if (robot->rates[i] != 0) {
            const cz_model_link_def *link = &robot->model->links[robot->model->joint_links[i]];
            double value = robot->values[i] + robot->rates[i] * ((double)tick - (double)robot->tick) * dt;
            robot->values[i] = fmin(fmax(value, link->lower), link->upper);
            robot->rates[i] = value > link->lower && value < link->upper ? robot->rates[i] : 0;
            moved = true;
        }
    }
    robot->tick = tick;
    if (moved) {
        find_bearings(robot);
        robot->unsent = true;
    }
}

void cz_robot_free(cz_robot *robot)
{
    cz_model_free(robot->model);
    cz_arena_free(&robot->arena);
    cz_free(robot);
}

static cz_status fill(cz_robot *robot, const cz_robot_def *def, cz_error *error)
{
    const cz_model *model = robot->model = cz_model_retain(def->model);
    cz_arena *arena = &robot->arena;
    size_t links = model->link_count;
    CZ_NEED((robot->name = cz_arena_copy_text(arena, def->name)) &&
            (robot->joints = cz_arena_take(arena, links, sizeof *robot->joints)) &&
            (robot->bodies = cz_arena_take(arena, links, sizeof *robot->bodies)) &&
            (robot->shapes = cz_arena_take(arena, links, sizeof *robot->shapes)) &&
            (robot->bearings = cz_arena_take(arena, links, sizeof *robot->bearings)) &&
            (robot->rates = cz_arena_take(arena, model->joint_count, sizeof(double))) &&
            (robot->values = cz_arena_copy(arena, def->values ? def->values : model->rest, model->joint_count,
                                           sizeof(double))));
    memset(robot->rates, 0, model->joint_count * sizeof(double));
    for (size_t i = 0; i < links; i++) {
        robot->bodies[i] = def->bodies ? def->bodies[i] : 0;
    }
    robot->adopted = def->bodies;
    cz_model_mount(model, &def->pose, robot->joints);
    find_bearings(robot);
    return CZ_OK;
}

static cz_status add_shapes(cz_world *world, cz_robot *robot, cz_arena *scratch, cz_error *error)
{
    const cz_model *model = robot->model;
    cz_shape_def *defs = cz_arena_take(scratch, model->link_count, sizeof *defs);
    CZ_NEED(defs);
    size_t count = 0;
    for (size_t i = 0; i < model->link_count; i++) {
        if (model->links[i].shape) {
            defs[count++] = *model->links[i].shape;
        }
    }
    CZ_TRY(count ? cz_shapes_add(world, defs, count, sizeof *defs, robot->shapes, error) : CZ_OK);
    robot->shape_count = count;
    return CZ_OK;
}

static cz_status add_bodies(cz_world *world, cz_robot *robot, const cz_body_def *given, cz_arena *scratch,
                            cz_error *error)
{
    const cz_model *model = robot->model;
    cz_body_def pattern;
    cz_body_def_init(&pattern, sizeof pattern);
    CZ_TRY(given ? cz_def_read(&pattern, given, 0, 0, error) : CZ_OK);
    memset(pattern.velocity, 0, sizeof pattern.velocity);
    memset(pattern.angular_velocity, 0, sizeof pattern.angular_velocity);
    cz_body_def *defs = cz_arena_take(scratch, robot->shape_count, sizeof *defs);
    cz_id *ids = cz_arena_take(scratch, robot->shape_count, sizeof *ids);
    CZ_NEED(defs && ids);
    for (size_t link = 0, row = 0; link < model->link_count; link++) {
        if (model->links[link].shape) {
            char name[2 * (CZ_MAX_NAME_BYTES + 1)];
            snprintf(name, sizeof name, "%s/%s", robot->name, model->links[link].name);
            defs[row] = pattern;
            defs[row].id = 0;
            defs[row].shape = robot->shapes[row];
            defs[row].motion = cz_model_link_moves(model, link) ? CZ_MOTION_KINEMATIC : CZ_MOTION_STATIC;
            defs[row].pose = robot->bearings[link].pose;
            CZ_NEED(defs[row++].name = cz_arena_copy_text(scratch, name));
        }
    }
    CZ_TRY(cz_bodies_add(world, defs, robot->shape_count, sizeof *defs, ids, error));
    for (size_t link = 0; link < model->link_count; link++) {
        robot->bodies[link] = model->links[link].shape ? *ids++ : 0;
    }
    return CZ_OK;
}

static cz_status add_all(cz_world *world, cz_robot *robot, const cz_body_def *pattern, cz_arena *scratch,
                         cz_error *error)
{
    const cz_indices *ignored = &robot->model->ignored;
    cz_id *pairs = cz_arena_take(scratch, ignored->count, sizeof *pairs);
    CZ_NEED(pairs);
    CZ_TRY(add_shapes(world, robot, scratch, error));
    CZ_TRY(robot->shape_count ? add_bodies(world, robot, pattern, scratch, error) : CZ_OK);
    for (size_t i = 0; i < ignored->count; i++) {
        pairs[i] = robot->bodies[ignored->items[i]];
    }
    return ignored->count ? cz_pairs_ignore(world, pairs, ignored->count / 2, error) : CZ_OK;
}

/* It leaves the robot's bodies in no order. A shape that another body has been given stays. */
static cz_status remove_all(cz_world *world, cz_robot *robot, cz_error *error)
{
    size_t count = 0;
    for (size_t link = 0; link < robot->model->link_count; link++) {
        robot->bodies[count] = robot->bodies[link];
        count += robot->bodies[link] != 0;
    }
    CZ_TRY(count ? cz_bodies_remove(world, robot->bodies, count, error) : CZ_OK);
    if (robot->shape_count) {
        cz_shapes_remove(world, robot->shapes, robot->shape_count, NULL);
    }
    return CZ_OK;
}

static cz_status check_def(const cz_world *world, const cz_robot_def *def, cz_error *error)
{
    CZ_TRY(cz_need_argument(def->name && def->model, "the robot's name or model", error));
    CZ_TRY(cz_validate_name(def->name, "a robot", error));
    if (find(world, def->name)) {
        return cz_fail(error, CZ_ERROR_EXISTS, "there is already a robot called \"%s\"", def->name);
    }
    CZ_TRY(cz_pose_check(&def->pose, error));
    return def->values ? cz_model_check(def->model, def->values, error) : CZ_OK;
}

cz_status cz_robot_add(cz_world *world, const cz_robot_def *def, cz_error *error)
{
    cz_robot_def own;
    cz_robot_def_init(&own, sizeof own);
    CZ_TRY(cz_need_argument(def, "the robot's definition", error));
    CZ_TRY(cz_def_read(&own, def, 0, 0, error));
    CZ_TRY(cz_fleet_open(world, error));
    CZ_TRY(check_def(world, &own, error));
    cz_fleet *fleet = world->fleet;
    CZ_NEED(cz_array_reserve(&fleet->robots, fleet->robots.count + 1));
    CZ_NEED(cz_id_map_reserve(&fleet->strays, fleet->strays.count + own.model->link_count));
    cz_robot *robot = cz_allocate(1, sizeof *robot);
    CZ_NEED(robot);
    cz_status status = fill(robot, &own, error);
    if (status == CZ_OK && !robot->adopted) {
        cz_arena scratch = {0};
        status = add_all(world, robot, own.body, &scratch, error);
        cz_arena_free(&scratch);
        if (status != CZ_OK) {
            remove_all(world, robot, NULL);
        }
    }
    if (status != CZ_OK) {
        cz_robot_free(robot);
        return status;
    }
    for (size_t link = 0; link < robot->model->link_count; link++) {
        if (robot->bodies[link]) {
            cz_id_map_put(&fleet->strays, robot->bodies[link], false);
        }
    }
    fleet->robots.items[fleet->robots.count++] = robot;
    return CZ_OK;
}

cz_status cz_robot_remove(cz_world *world, const char *robot, cz_error *error)
{
    cz_robot *found = NULL;
    CZ_TRY(cz_fleet_find_robot(world, robot, &found, error));
    CZ_TRY(cz_fleet_settle(world, error));
    cz_fleet *fleet = world->fleet;
    for (size_t i = 0; i < fleet->bonds.count; i++) {
        fleet->bonds.items[i].orphaned |= fleet->bonds.items[i].robot == found;
    }
    CZ_TRY(cz_fleet_drop_orphans(world, error));
    size_t index = 0;
    while (fleet->robots.items[index] != found) {
        index++;
    }
    cz_array_remove(&fleet->robots, index);
    cz_status status = found->adopted ? CZ_OK : remove_all(world, found, error);
    cz_robot_free(found);
    return status;
}

cz_status cz_robot_read(cz_world *world, const char *robot, double *values, cz_pose *poses, cz_error *error)
{
    cz_robot *found = NULL;
    CZ_TRY(cz_fleet_find_robot(world, robot, &found, error));
    cz_robot_advance(found, cz_fleet_tick(world), world->settings.dt);
    for (size_t i = 0; values && i < found->model->joint_count; i++) {
        values[i] = found->values[i];
    }
    for (size_t i = 0; poses && i < found->model->link_count; i++) {
        poses[i] = found->bearings[i].pose;
    }
    return CZ_OK;
}

static cz_status check_move(const cz_world *world, const cz_model *model, const cz_robot_move_def *def,
                            cz_error *error)
{
    CZ_TRY(cz_check_batch(def->values, def->joint_count, error));
    for (size_t i = 0; i < def->joint_count; i++) {
        size_t joint = def->joints ? def->joints[i] : i;
        if (joint >= model->joint_count) {
            return cz_fail_at(error, CZ_ERROR_INVALID, i, "there is no joint %zu among its %zu", joint,
                              model->joint_count);
        }
        const cz_model_link_def *link = &model->links[model->joint_links[joint]];
        CZ_TRY(cz_link_allows(link, def->values[i]) ? CZ_OK : cz_link_refuse(link, def->values[i], i, error));
    }
    if (def->velocities && (!world->settings.driver || world->scheduled != CZ_NEXT_TICK)) {
        return cz_fail(error, CZ_ERROR_CONFLICT,
                       "joints move by their velocities only at a driver's steps, from the next one on");
    }
    return def->velocities ? cz_validate_numbers(def->velocities, def->joint_count, "a velocity", error)
                           : CZ_OK;
}

cz_status cz_robot_move(cz_world *world, const cz_robot_move_def *def, cz_error *error)
{
    cz_robot_move_def own;
    cz_robot_move_def_init(&own, sizeof own);
    CZ_TRY(cz_need_argument(def, "the move's definition", error));
    CZ_TRY(cz_def_read(&own, def, 0, 0, error));
    cz_robot *robot = NULL;
    CZ_TRY(cz_fleet_find_robot(world, own.robot, &robot, error));
    size_t count = robot->model->joint_count;
    own.joint_count = own.joints ? own.joint_count : count;
    cz_status status = check_move(world, robot->model, &own, error);
    if (status != CZ_OK) {
        cz_error_prefix(error, "robot \"%s\": ", robot->name);
        return status;
    }
    double *before = cz_allocate(count, sizeof(double[2]));
    CZ_NEED(before);
    for (size_t i = 0; i < world->fleet->robots.count; i++) {
        cz_robot_advance(world->fleet->robots.items[i], cz_fleet_tick(world), world->settings.dt);
    }
    bool was_unsent = robot->unsent;
    memcpy(before, robot->values, count * sizeof *before);
    memcpy(before + count, robot->rates, count * sizeof *before);
    for (size_t i = 0; i < own.joint_count; i++) {
        size_t joint = own.joints ? own.joints[i] : i;
        robot->values[joint] = own.values[i];
        robot->rates[joint] = own.velocities ? own.velocities[i] : 0;
    }
    find_bearings(robot);
    robot->unsent = true;
    status = cz_fleet_send(world, NULL, error);
    if (status != CZ_OK) {
        memcpy(robot->values, before, count * sizeof *before);
        memcpy(robot->rates, before + count, count * sizeof *before);
        find_bearings(robot);
        robot->unsent = was_unsent;
    }
    cz_free(before);
    return status;
}
