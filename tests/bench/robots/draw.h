/* The configurations of the benchmark of robots. */
#ifndef CZ_TESTS_BENCH_ROBOTS_DRAW_H
#define CZ_TESTS_BENCH_ROBOTS_DRAW_H

#include "tests/bench/robots/engine.h"
#include "tests/support/random.h"

typedef struct robots_case {
    cz_scene *scene;
    size_t robots, count;
    uint64_t seed;
} robots_case;

static inline robots_case robots_read_arguments(int argc, char **argv)
{
    if (argc != 5) {
        bench_fail("usage: %s SCENE ROBOTS COUNT SEED", argv[0]);
    }
    robots_case given = {NULL, bench_read_number("ROBOTS", argv[2]), bench_read_number("COUNT", argv[3]),
                         bench_read_number("SEED", argv[4])};
    bench_check(cz_scene_load(argv[1], &given.scene, &bench_error));
    if (given.robots > cz_scene_robot_count(given.scene)) {
        bench_fail("the scene has fewer robots");
    }
    return given;
}

static inline size_t robots_width(const cz_scene *scene, size_t robots)
{
    size_t width = 0;
    for (size_t robot = 0; robot < robots; robot++) {
        width += cz_model_joint_count(cz_scene_robot(scene, robot)->model);
    }
    return width;
}

/* Uniform within the limits, or within one turn. */
static inline double *robots_draw(const cz_scene *scene, size_t robots, size_t count, uint64_t seed)
{
    cz_random random = {seed};
    double *values = bench_allocate(count * robots_width(scene, robots), sizeof *values);
    double *next = values;
    for (size_t i = 0; i < count * robots; i++) {
        const cz_model *model = cz_scene_robot(scene, i % robots)->model;
        for (size_t joint = 0; joint < cz_model_joint_count(model); joint++) {
            const cz_model_link_def *link = cz_model_link(model, cz_model_joint_links(model)[joint]);
            *next++ = isfinite(link->lower) ? cz_random_between(&random, link->lower, link->upper)
                                            : cz_random_between(&random, -M_PI, M_PI);
        }
    }
    return values;
}

#endif
