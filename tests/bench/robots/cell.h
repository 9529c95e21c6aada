/* A scene in an embedded service, and the check of its first robots. It lasts as long as the program. */
#ifndef CZ_TESTS_BENCH_ROBOTS_CELL_H
#define CZ_TESTS_BENCH_ROBOTS_CELL_H

#include "tests/bench/robots/engine.h"

static inline cz_world *robots_open(const cz_scene *scene, size_t robots, uint32_t workers,
                                    cz_check_def *check)
{
    cz_service_def embedded;
    cz_service_def_init(&embedded, sizeof embedded);
    embedded.workers = workers;
    cz_world_def settings = *cz_scene_world(scene);
    settings.spread = true;
    cz_service *service = NULL;
    cz_world *world = NULL;
    bench_check(cz_service_open(&embedded, &service, &bench_error));
    bench_check(cz_world_create(service, &settings, &world, &bench_error));
    bench_check(cz_scene_add(scene, world, NULL, NULL, &bench_error));
    const char **names = bench_allocate(robots, sizeof *names);
    for (size_t i = 0; i < robots; i++) {
        names[i] = cz_scene_robot(scene, i)->name;
    }
    cz_check_def_init(check, sizeof *check);
    check->robots = names;
    check->robot_count = robots;
    return world;
}

#endif
