#include "tests/bench/crowd/scene.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/pose.h"
#include "tests/support/random.h"

#define DENSITY 0.45 /* bodies a unit of volume */
#define STEP 0.01    /* units, and radians, a tick */
#define HULL_POINTS 32

void crowd_fail(const char *cause)
{
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, cause);
    exit(EXIT_FAILURE);
}

void *crowd_allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) {
        crowd_fail("out of memory");
    }
    return memory;
}

static uint32_t read_number(const char *text)
{
    char *end;
    long long number = strtoll(text, &end, 10);
    if (*end || number < 1 || number > INT32_MAX) {
        crowd_fail("expected BODIES [TICKS [SEED [CONTACTS_FILE]]], with numbers from 1 to 2147483647");
    }
    return (uint32_t)number;
}

crowd_options crowd_read_options(int count, char **arguments)
{
    return (crowd_options){.bodies = read_number(count > 1 && count <= 5 ? arguments[1] : ""),
                           .ticks = count > 2 ? read_number(arguments[2]) : 16,
                           .seed = count > 3 ? read_number(arguments[3]) : 1,
                           .contacts_path = count > 4 ? arguments[4] : NULL};
}

static const double *draw_hull(cz_random *random)
{
    static const double radii[3] = {0.55, 0.45, 0.35};
    double *points = crowd_allocate(HULL_POINTS, 3 * sizeof *points);
    for (size_t i = 0; i < HULL_POINTS; i++) {
        cz_random_unit(random, &points[3 * i], 3);
        for (size_t axis = 0; axis < 3; axis++) {
            points[3 * i + axis] *= radii[axis];
        }
    }
    return points;
}

void crowd_scene_create(crowd_scene *scene, size_t count, uint64_t seed)
{
    cz_random random = {seed};
    *scene = (crowd_scene){
        .shapes = {{.type = CZ_SHAPE_SPHERE, .radius = 0.4},
                   {.type = CZ_SHAPE_BOX, .size = {0.9, 0.7, 0.5}},
                   {.type = CZ_SHAPE_CAPSULE, .radius = 0.25, .length = 0.6},
                   {.type = CZ_SHAPE_CYLINDER, .radius = 0.3, .length = 0.9},
                   {.type = CZ_SHAPE_CONE, .radius = 0.4, .length = 1},
                   {.type = CZ_SHAPE_CONVEX, .vertices = draw_hull(&random), .vertex_count = HULL_POINTS}},
        .count = count,
        .side = cbrt((double)count / DENSITY),
        .positions = crowd_allocate(count, 3 * sizeof(double)),
        .orientations = crowd_allocate(count, 4 * sizeof(double)),
        .velocities = crowd_allocate(count, 3 * sizeof(double)),
        .spins = crowd_allocate(count, 3 * sizeof(double))};
    for (size_t i = 0; i < CROWD_SHAPES; i++) {
        scene->shapes[i].struct_size = sizeof(cz_shape_def);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            scene->positions[3 * i + axis] = cz_random_between(&random, 0, scene->side);
        }
        cz_random_unit(&random, &scene->orientations[4 * i], 4);
        cz_random_unit(&random, &scene->velocities[3 * i], 3);
        cz_random_unit(&random, &scene->spins[3 * i], 3);
    }
}

cz_pose crowd_scene_pose(const crowd_scene *scene, size_t body)
{
    cz_pose pose;
    memcpy(pose.position, &scene->positions[3 * body], sizeof pose.position);
    memcpy(pose.orientation, &scene->orientations[4 * body], sizeof pose.orientation);
    return pose;
}

/* Bodies turn back at the walls, so that a long run stays as dense as it began. */
void crowd_scene_advance(crowd_scene *scene)
{
    for (size_t i = 0; i < scene->count; i++) {
        cz_pose pose = crowd_scene_pose(scene, i);
        double *velocity = &scene->velocities[3 * i];
        cz_pose_advance(&pose, velocity, &scene->spins[3 * i], STEP);
        for (size_t axis = 0; axis < 3; axis++) {
            if (pose.position[axis] < 0 || pose.position[axis] > scene->side) {
                velocity[axis] = copysign(velocity[axis], -pose.position[axis]);
            }
        }
        memcpy(&scene->positions[3 * i], pose.position, sizeof pose.position);
        memcpy(&scene->orientations[4 * i], pose.orientation, sizeof pose.orientation);
    }
}

void crowd_scene_free(crowd_scene *scene)
{
    for (size_t i = 0; i < CROWD_SHAPES; i++) {
        free((void *)scene->shapes[i].vertices);
    }
    free(scene->positions);
    free(scene->orientations);
    free(scene->velocities);
    free(scene->spins);
}
