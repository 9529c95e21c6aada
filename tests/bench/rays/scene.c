#include "tests/bench/rays/scene.h"

#include <stdlib.h>

#include "server/base/vec3.h"
#include "tests/support/random.h"

enum {
    SCAN_ROWS = 64
};

#define SCANNER_HEIGHT 2.5

static void make_shape(cz_random *random, cz_shape_type type, cz_shape_def *def, double *vertices)
{
    cz_shape_def_init(def, sizeof *def);
    def->type = type;
    def->radius = cz_random_between(random, 0.25, 0.5);
    def->length = cz_random_between(random, 0.4, 0.9);
    for (int i = 0; i < 3; i++) {
        def->size[i] = cz_random_between(random, 0.4, 1);
    }
    def->vertices = vertices;
    def->vertex_count = RAYS_HULL_VERTICES;
    for (int i = 0; i < RAYS_HULL_VERTICES; i++) {
        cz_random_unit(random, vertices + 3 * i, 3);
        for (int axis = 0; axis < 3; axis++) {
            vertices[3 * i + axis] *= 0.6 * def->size[axis];
        }
    }
}

static void make_bodies(cz_random *random, const rays_recipe *recipe, double side, rays_scene *scene)
{
    for (size_t i = 0; i < scene->body_count; i++) {
        cz_body_def *body = &scene->bodies[i];
        cz_body_def_init(body, sizeof *body);
        body->id = i + 1;
        body->shape = 1 + cz_random_below(random, RAYS_SHAPES);
        body->motion = CZ_MOTION_STATIC;
        cz_random_unit(random, body->pose.orientation, 4);
        for (int axis = 0; axis < 3; axis++) {
            body->pose.position[axis] = cz_random_between(random, -side / 2, side / 2);
        }
        body->pose.position[2] = recipe->scan ? 0.5 : body->pose.position[2];
    }
}

static void make_rays(cz_random *random, const rays_recipe *recipe, double side, rays_scene *scene)
{
    size_t columns = scene->ray_count / SCAN_ROWS + 1;
    for (size_t i = 0; i < scene->ray_count; i++) {
        double *origin = scene->origins + 3 * i;
        double *direction = scene->directions + 3 * i;
        if (recipe->scan) {
            size_t row = i / columns;
            double dip = 0.02 + 0.3 * (double)row / SCAN_ROWS;
            double turn = 2 * M_PI * (double)(i % columns) / (double)columns;
            cz_vec3_store(origin, (cz_vec3){0, 0, SCANNER_HEIGHT});
            cz_vec3_store(direction, (cz_vec3){cos(dip) * cos(turn), cos(dip) * sin(turn), -sin(dip)});
            continue;
        }
        cz_random_unit(random, direction, 3);
        for (int axis = 0; axis < 3; axis++) {
            origin[axis] = cz_random_between(random, -side / 2, side / 2);
        }
    }
}

rays_scene *rays_scene_create(const rays_recipe *recipe, size_t rays)
{
    static const cz_shape_type kinds[] = {CZ_SHAPE_SPHERE,   CZ_SHAPE_BOX,  CZ_SHAPE_CAPSULE,
                                          CZ_SHAPE_CYLINDER, CZ_SHAPE_CONE, CZ_SHAPE_CONVEX};
    rays_scene *scene = calloc(1, sizeof *scene);
    if (!scene) {
        return NULL;
    }
    scene->body_count = recipe->bodies;
    scene->ray_count = rays;
    scene->bodies = calloc(recipe->bodies, sizeof *scene->bodies);
    scene->origins = calloc(rays, 3 * sizeof(double));
    scene->directions = calloc(rays, 3 * sizeof(double));
    if (!scene->bodies || !scene->origins || !scene->directions) {
        rays_scene_free(scene);
        return NULL;
    }
    cz_random random = {1};
    for (int i = 0; i < RAYS_SHAPES; i++) {
        make_shape(&random, recipe->only ? recipe->only : kinds[i % 6], &scene->shapes[i],
                   scene->vertices[i]);
    }
    double volume = recipe->room * (double)recipe->bodies;
    double side = recipe->scan ? sqrt(volume) : cbrt(volume);
    scene->length = recipe->length > 0 ? recipe->length : 2 * side;
    make_bodies(&random, recipe, side, scene);
    make_rays(&random, recipe, side, scene);
    return scene;
}

void rays_scene_free(rays_scene *scene)
{
    free(scene->bodies);
    free(scene->origins);
    free(scene->directions);
    free(scene);
}
