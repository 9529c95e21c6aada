#include "tests/sim/robots/workshop.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/frames.h"
#include "tests/support/test.h"

enum {
    HULL_POINTS = 20,
    CONVEX_KINDS = 7,
    COMPOUND = CONVEX_KINDS,
    MESH,
    OBSTACLES = 9
};

static cz_error error;

/* A definition, and what it points to. */
typedef struct specimen {
    cz_shape_def def, parts[3];
    cz_pose poses[3];
    double numbers[3 * HULL_POINTS];
} specimen;

static cz_pose draw_pose(cz_random *random, double least, double most)
{
    cz_pose pose;
    cz_random_unit(random, pose.position, 3);
    cz_random_unit(random, pose.orientation, 4);
    cz_vec3_store(pose.position,
                  cz_scale(cz_vec3_load(pose.position), cz_random_between(random, least, most)));
    return pose;
}

static void draw_convex(cz_random *random, uint32_t kind, double size, double *points, cz_shape_def *def)
{
    static const cz_shape_type types[CONVEX_KINDS] = {CZ_SHAPE_SPHERE,   CZ_SHAPE_BOX,  CZ_SHAPE_CAPSULE,
                                                      CZ_SHAPE_CYLINDER, CZ_SHAPE_CONE, CZ_SHAPE_ELLIPSOID,
                                                      CZ_SHAPE_CONVEX};
    cz_shape_def_init(def, sizeof *def);
    def->type = types[kind];
    def->radius = size * cz_random_between(random, 0.1, 0.5);
    def->length = size * cz_random_between(random, 0.5, 2);
    for (size_t axis = 0; axis < 3; axis++) {
        def->radii[axis] = size * cz_random_between(random, 0.1, 0.7);
        def->size[axis] = size * cz_random_between(random, 0.02, 1.5);
    }
    for (size_t i = 0; i < 3 * HULL_POINTS; i++) {
        points[i] = size * cz_random_between(random, -0.3, 0.7);
    }
    def->vertices = points;
    def->vertex_count = HULL_POINTS;
}

static void draw_shape(cz_random *random, uint32_t kind, double size, specimen *made)
{
    static const uint32_t strip[] = {0, 1, 2, 1, 3, 2, 2, 3, 4, 3, 5, 4};
    draw_convex(random, kind < CONVEX_KINDS ? kind : 0, size, made->numbers, &made->def);
    if (kind == MESH) {
        made->def.type = CZ_SHAPE_MESH;
        made->def.vertex_count = 6;
        made->def.triangles = strip;
        made->def.triangle_count = 4;
    } else if (kind == COMPOUND) {
        for (size_t i = 0; i < 3; i++) {
            draw_convex(random, cz_random_below(random, CONVEX_KINDS), size / 2, made->numbers,
                        &made->parts[i]);
            made->poses[i] = draw_pose(random, 0, size / 2);
        }
        made->def = (cz_shape_def){sizeof made->def, CZ_SHAPE_COMPOUND, .parts = made->parts,
                                   .part_poses = made->poses, .part_count = 1 + cz_random_below(random, 3)};
    }
}

static void note(cz_workshop *shop, cz_id id, const cz_shape_def *def, uint32_t link, cz_pose pose)
{
    cz_fitting *fitting = &shop->fittings[shop->count++];
    *fitting = (cz_fitting){id, NULL, link, pose};
    ck_assert_ok(cz_shape_create(def, &fitting->shape, &error));
}

static void add_robot(cz_workshop *shop, cz_random *random, uint32_t kinds)
{
    specimen shapes[CZ_WORKSHOP_LINKS];
    char names[CZ_WORKSHOP_LINKS][2];
    cz_model_link_def links[CZ_WORKSHOP_LINKS];
    for (uint32_t i = 0; i < CZ_WORKSHOP_LINKS; i++) {
        cz_model_link_def *link = &links[i];
        cz_model_link_def_init(link, sizeof *link);
        snprintf(names[i], sizeof names[i], "%c", 'a' + i);
        draw_shape(random, cz_random_below(random, kinds), 0.15, &shapes[i]);
        link->name = link->joint = names[i];
        link->shape = &shapes[i].def;
        link->parent = i == 0 ? CZ_NO_LINK : i == 6 ? 3 : i - 1;
        link->type = i == 0 ? CZ_JOINT_FIXED : i == 1 ? CZ_JOINT_REVOLUTE : 1 + cz_random_below(random, 4);
        link->origin = draw_pose(random, 0.2, 0.3);
        cz_random_unit(random, link->axis, 3);
        link->upper = link->type == CZ_JOINT_PRISMATIC ? 0.3 : 2.5;
        link->lower = -link->upper;
    }
    links[CZ_WORKSHOP_LINKS - 1].mimic = 1;
    links[CZ_WORKSHOP_LINKS - 1].multiplier = -0.1;
    links[CZ_WORKSHOP_LINKS - 1].offset = 0.05;
    cz_model_def def = {sizeof def, links, CZ_WORKSHOP_LINKS, (const uint32_t[]){1, 4}, 1};
    ck_assert_ok(cz_model_create(&def, &shop->model, &error));
    shop->width = cz_model_joint_count(shop->model);
    shop->base = draw_pose(random, 0, 0.1);
    cz_robot_def robot = {sizeof robot, "arm", shop->model, .pose = shop->base};
    ck_assert_ok(cz_robot_add(shop->world, &robot, &error));
    for (uint32_t i = 0; i < CZ_WORKSHOP_LINKS; i++) {
        note(shop, cz_robot_bodies(shop->world, "arm")[i], links[i].shape, i, CZ_IDENTITY_POSE);
    }
    for (size_t i = 0; i < cz_model_ignored_count(shop->model); i++) {
        shop->ignored[cz_model_ignored(shop->model)[2 * i]][cz_model_ignored(shop->model)[2 * i + 1]] = true;
    }
}

static cz_id add_body(const cz_workshop *shop, const cz_shape_def *shape, cz_pose pose, cz_motion motion)
{
    cz_body_def body;
    cz_body_def_init(&body, sizeof body);
    body.pose = pose;
    body.motion = motion;
    ck_assert_ok(cz_shapes_add(shop->world, shape, 1, sizeof *shape, &body.shape, &error));
    ck_assert_ok(cz_bodies_add(shop->world, &body, 1, sizeof body, &body.id, &error));
    return body.id;
}

/* It may touch the links between it and the base, and those that happen to be fixed to its own. */
static void add_tool(cz_workshop *shop, cz_random *random)
{
    specimen tool;
    draw_shape(random, COMPOUND, 0.2, &tool);
    cz_pose grip = draw_pose(random, 0.1, 0.2);
    cz_attach_def def = {sizeof def,      add_body(shop, &tool.def, CZ_IDENTITY_POSE, CZ_MOTION_DYNAMIC),
                         .robot = "arm",  .link = "f",
                         .pose = &grip,   .touches = cz_robot_bodies(shop->world, "arm") + 1,
                         .touch_count = 5};
    ck_assert_ok(cz_bodies_attach(shop->world, &def, 1, sizeof def, &error));
    for (size_t i = 1; i <= 5; i++) {
        shop->ignored[i][shop->count] = true;
    }
    bool welded = true;
    for (size_t i = 4; i <= 7; i++) {
        welded &= cz_model_link(shop->model, i)->type == CZ_JOINT_FIXED;
        shop->ignored[i][shop->count] |= welded;
    }
    note(shop, def.body, &tool.def, 5, grip);
}

static void add_ground(cz_workshop *shop, cz_random *random, bool hilly)
{
    double heights[25];
    for (size_t i = 0; i < CZ_COUNT_OF(heights); i++) {
        heights[i] = cz_random_between(random, -0.1, 0.1);
    }
    cz_shape_def ground = {sizeof ground,  hilly ? CZ_SHAPE_HEIGHTFIELD : CZ_SHAPE_PLANE,
                           .size = {8, 8}, .heights = heights,
                           .rows = 5,      .columns = 5};
    cz_pose pose = {{0, 0, -0.9}, {0, 0, 0, 1}};
    note(shop, add_body(shop, &ground, pose, CZ_MOTION_STATIC), &ground, CZ_NO_LINK, pose);
}

/* In a continuous world, so that the mesh remembers where it came from, which is far off. */
static void add_deformed(cz_workshop *shop, cz_random *random)
{
    specimen before;
    specimen after;
    draw_shape(random, MESH, 3, &before);
    draw_shape(random, MESH, 0.5, &after);
    cz_pose pose = draw_pose(random, 0.6, 0.9);
    cz_id id = add_body(shop, &before.def, pose, CZ_MOTION_KINEMATIC);
    ck_assert_ok(cz_sim_step(shop->sim, shop->world, NULL, &error));
    cz_deform_def def = {sizeof def, 1, &id, &after.def.vertex_count, after.numbers};
    ck_assert_ok(cz_bodies_deform(shop->world, &def, &error));
    note(shop, id, &after.def, CZ_NO_LINK, pose);
}

cz_workshop *cz_workshop_open(uint64_t seed, uint32_t workers)
{
    cz_workshop *shop = cz_sim_make(sizeof *shop);
    cz_random random = {seed};
    bool meshes = shop->has_meshes = seed % 2;
    shop->sim = cz_sim_create(seed, workers);
    shop->service = cz_sim_connect(shop->sim);
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.spread = true;
    def.zone_size = 0.5;
    def.continuous = meshes;
    ck_assert_ok(cz_world_create(shop->service, &def, &shop->world, &error));
    add_robot(shop, &random, meshes ? MESH + 1 : MESH);
    add_tool(shop, &random);
    add_ground(shop, &random, meshes);
    for (uint32_t i = 0; i < OBSTACLES; i++) {
        specimen obstacle;
        draw_shape(&random, i % (meshes ? MESH + 1 : MESH), 0.25, &obstacle);
        cz_pose pose = draw_pose(&random, 0.6, 1.1);
        note(shop, add_body(shop, &obstacle.def, pose, i % 2 ? CZ_MOTION_STATIC : CZ_MOTION_KINEMATIC),
             &obstacle.def, CZ_NO_LINK, pose);
    }
    if (meshes) {
        add_deformed(shop, &random);
    }
    return shop;
}

void cz_workshop_close(cz_workshop *shop)
{
    for (size_t i = 0; i < shop->count; i++) {
        cz_shape_free(shop->fittings[i].shape);
    }
    cz_model_free(shop->model);
    cz_world_close(shop->world);
    cz_service_close(shop->service);
    cz_sim_free(shop->sim);
    free(shop);
}

double *cz_workshop_draw(const cz_workshop *shop, uint64_t seed, size_t count)
{
    cz_random random = {~seed};
    double *values = cz_sim_make(count * shop->width * sizeof *values);
    for (size_t i = 0; i < count * shop->width; i++) {
        const cz_model_link_def *link =
            cz_model_link(shop->model, cz_model_joint_links(shop->model)[i % shop->width]);
        values[i] = cz_random_between(&random, fmax(link->lower, -4), fmin(link->upper, 4));
    }
    return values;
}

static bool is_carried(const cz_workshop *shop, const cz_fitting *fitting)
{
    return fitting->link != CZ_NO_LINK && cz_model_link_moves(shop->model, fitting->link);
}

static bool counts(const cz_workshop *shop, size_t a, size_t b, const cz_id *only)
{
    const cz_fitting *first = &shop->fittings[a];
    const cz_fitting *second = &shop->fittings[b];
    return !shop->ignored[a][b] && (is_carried(shop, first) || is_carried(shop, second)) &&
           (!only || (first->id == CZ_MIN(only[0], only[1]) && second->id == CZ_MAX(only[0], only[1])));
}

cz_least cz_workshop_least(const cz_workshop *shop, const double *values, const cz_id *only)
{
    cz_pose links[CZ_WORKSHOP_LINKS];
    cz_pose poses[CZ_WORKSHOP_BODIES];
    cz_sim_require(cz_model_place(shop->model, &shop->base, values, 1, links, &error), &error);
    cz_least least = {.distance = INFINITY};
    for (size_t b = 0; b < shop->count; b++) {
        const cz_fitting *second = &shop->fittings[b];
        poses[b] =
            second->link == CZ_NO_LINK ? second->pose : cz_pose_compose(&links[second->link], &second->pose);
        for (size_t a = 0; a < b; a++) {
            cz_contact contact = {.distance = INFINITY};
            if (counts(shop, a, b, only)) {
                cz_sim_require(cz_shape_contact(shop->fittings[a].shape, &poses[a], second->shape, &poses[b],
                                                &contact, &error),
                               &error);
            }
            if (contact.distance < least.distance) {
                least = (cz_least){contact.distance, contact.tolerance, {shop->fittings[a].id, second->id}};
            }
        }
    }
    return least;
}

cz_check_def cz_workshop_check(size_t count, const double *values, double clearance)
{
    static const char *const robots[] = {"arm"};
    cz_check_def def;
    cz_check_def_init(&def, sizeof def);
    def.robots = robots;
    def.robot_count = 1;
    def.count = count;
    def.values = values;
    def.clearance = clearance;
    return def;
}
