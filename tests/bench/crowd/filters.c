/* Counts the pairs that each test passes on the scene's last tick, and prints a line of JSON. */
#include <stdio.h>
#include <stdlib.h>

#include "server/collision/dispatch.h"
#include "tests/bench/common/program.h"
#include "tests/bench/crowd/scene.h"

typedef struct bounded_body {
    cz_dop bounds;
    uint32_t index;
} bounded_body;

static int compare_low_x(const void *a, const void *b)
{
    float low_a = ((const bounded_body *)a)->bounds.low[0];
    float low_b = ((const bounded_body *)b)->bounds.low[0];
    return (low_a > low_b) - (low_a < low_b);
}

/* The first three axes of an 18-DOP are the body's tight box. */
static bool boxes_overlap(const cz_dop *a, const cz_dop *b)
{
    int apart = 0;
    for (int axis = 0; axis < 3; axis++) {
        apart |= (a->low[axis] > b->high[axis]) | (b->low[axis] > a->high[axis]);
    }
    return !apart;
}

static bool touch(const crowd_scene *scene, cz_geometry *const *shapes, uint32_t a, uint32_t b)
{
    cz_pose pose_a = crowd_scene_pose(scene, a);
    cz_pose pose_b = crowd_scene_pose(scene, b);
    cz_contact contact;
    return cz_pair_contact(shapes[a % CROWD_SHAPES], &pose_a, shapes[b % CROWD_SHAPES], &pose_b, 0, NULL,
                           &contact);
}

static void count_pairs(const crowd_scene *scene, cz_geometry *const *shapes)
{
    bounded_body *bodies = bench_allocate(scene->count, sizeof *bodies);
    for (uint32_t i = 0; i < scene->count; i++) {
        cz_pose pose = crowd_scene_pose(scene, i);
        cz_bounds_hint hint = {0};
        cz_geometry_bounds(shapes[i % CROWD_SHAPES], &pose, 0, &hint, &bodies[i].bounds);
        bodies[i].index = i;
    }
    qsort(bodies, scene->count, sizeof *bodies, compare_low_x);

    size_t boxes = 0;
    size_t dops = 0;
    size_t exact = 0;
    const bounded_body *end = bodies + scene->count;
    for (const bounded_body *a = bodies; a < end; a++) {
        for (const bounded_body *b = a + 1; b < end && b->bounds.low[0] <= a->bounds.high[0]; b++) {
            if (boxes_overlap(&a->bounds, &b->bounds)) {
                boxes++;
                dops += cz_dop_overlap(&a->bounds, &b->bounds);
                exact += touch(scene, shapes, a->index, b->index);
            }
        }
    }
    printf("{\"boxes\": %zu, \"dops\": %zu, \"exact\": %zu}\n", boxes, dops, exact);
    free(bodies);
}

int main(int argument_count, char **arguments)
{
    crowd_options options = crowd_read_options(argument_count, arguments);
    crowd_scene scene;
    crowd_scene_create(&scene, &options);
    for (size_t tick = 0; tick < CROWD_WARM_UP_TICKS + options.ticks; tick++) {
        crowd_scene_advance(&scene);
    }
    cz_geometry *shapes[CROWD_SHAPES];
    for (size_t i = 0; i < CROWD_SHAPES; i++) {
        bench_check(cz_geometry_build(&scene.shapes[i], &shapes[i], &bench_error));
    }
    count_pairs(&scene, shapes);
    for (size_t i = 0; i < CROWD_SHAPES; i++) {
        cz_geometry_free(shapes[i]);
    }
    crowd_scene_free(&scene);
    return EXIT_SUCCESS;
}
