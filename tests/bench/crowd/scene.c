#include "tests/bench/crowd/scene.h"

#include <stdlib.h>
#include <string.h>

#include "tests/bench/common/program.h"
#include "tests/bench/crowd/drift.h"
#include "tests/bench/crowd/pile.h"

/* Scattered, since neighbours in memory would be cheaper to move. Selection sampling (Knuth's Algorithm S).
 */
static void choose_movers(crowd_scene *scene, size_t wanted, cz_random *random)
{
    scene->movers = bench_allocate(wanted, sizeof *scene->movers);
    for (size_t i = 0; i < scene->count; i++) {
        if (cz_random_below(random, (uint32_t)(scene->count - i)) < wanted - scene->mover_count) {
            scene->movers[scene->mover_count++] = i;
        }
    }
}

static void place(crowd_scene *scene, size_t body)
{
    cz_pose pose = scene->pile ? crowd_pile_pose(scene->pile, body, scene->tick)
                               : crowd_drift_pose(scene->drift, body, scene->tick);
    memcpy(&scene->positions[3 * body], pose.position, sizeof pose.position);
    memcpy(&scene->orientations[4 * body], pose.orientation, sizeof pose.orientation);
}

void crowd_scene_create(crowd_scene *scene, const crowd_options *options)
{
    *scene = (crowd_scene){.count = options->bodies,
                           .positions = bench_allocate(options->bodies, 3 * sizeof(double)),
                           .orientations = bench_allocate(options->bodies, 4 * sizeof(double))};
    cz_random random = {options->seed};
    for (int i = 0; i < CROWD_SHAPES; i++) {
        scene->shapes[i] = bench_shape_draw(i, &random);
    }
    if (options->pile_path) {
        scene->pile = crowd_pile_load(options);
    } else {
        scene->drift = crowd_drift_create(options, &random);
    }
    choose_movers(scene, options->moving, &random);
    for (size_t i = 0; i < scene->count; i++) {
        place(scene, i);
    }
}

cz_pose crowd_scene_pose(const crowd_scene *scene, size_t body)
{
    cz_pose pose;
    memcpy(pose.position, &scene->positions[3 * body], sizeof pose.position);
    memcpy(pose.orientation, &scene->orientations[4 * body], sizeof pose.orientation);
    return pose;
}

void crowd_scene_advance(crowd_scene *scene)
{
    scene->tick++;
    for (size_t i = 0; i < scene->mover_count; i++) {
        if (scene->drift) {
            crowd_drift_advance(scene->drift, scene->movers[i]);
        }
        place(scene, scene->movers[i]);
    }
}

void crowd_scene_free(crowd_scene *scene)
{
    for (size_t i = 0; i < CROWD_SHAPES; i++) {
        bench_shape_free(&scene->shapes[i]);
    }
    free(scene->positions);
    free(scene->orientations);
    free(scene->movers);
    free(scene->drift);
    free(scene->pile);
}
