/* Runs a scene in one engine, and prints a JSON array with an entry for each step: either its times, or how
 * the bodies lie after it. The two are separate runs, so that looking does not disturb the timing. */
#include <collizone/shape.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/vec3.h"
#include "tests/bench/dynamics/engine.h"

static void print_times(const cz_scene *scene, dynamics_engine *engine)
{
    for (uint64_t step = 0; step < cz_scene_steps(scene); step++) {
        double cpu = bench_cpu_ms();
        double wall = bench_wall_ms();
        dynamics_engine_step(engine);
        wall = bench_wall_ms() - wall;
        cpu = bench_cpu_ms() - cpu;
        printf("%s{\"wall_ms\": %g, \"cpu_ms\": %g}", step ? ",\n" : "", wall, cpu);
    }
}

static bool are_far_spheres(const cz_shape_def *a, const cz_pose *at_a, const cz_shape_def *b,
                            const cz_pose *at_b)
{
    return a->type == CZ_SHAPE_SPHERE && b->type == CZ_SHAPE_SPHERE &&
           cz_length(cz_sub(cz_vec3_load(at_a->position), cz_vec3_load(at_b->position))) >
               a->radius + b->radius;
}

/* The same judge for every engine: the exact distance of each pair that has a dynamic body. */
static double deepest_overlap(const cz_scene *scene, cz_shape *const *shapes, const dynamics_body *bodies)
{
    double deepest = 0;
    for (size_t i = 0; i < cz_scene_body_count(scene); i++) {
        const cz_body_def *a = cz_scene_body(scene, i);
        const cz_shape_def *shape_a = cz_scene_shape(scene, a->shape - 1);
        for (size_t j = 0; j < i; j++) {
            const cz_body_def *b = cz_scene_body(scene, j);
            if ((a->motion != CZ_MOTION_DYNAMIC && b->motion != CZ_MOTION_DYNAMIC) ||
                are_far_spheres(shape_a, &bodies[i].pose, cz_scene_shape(scene, b->shape - 1),
                                &bodies[j].pose)) {
                continue;
            }
            cz_contact contact;
            bench_check(cz_shape_contact(shapes[a->shape - 1], &bodies[i].pose, shapes[b->shape - 1],
                                         &bodies[j].pose, &contact, &bench_error));
            deepest = fmax(deepest, -contact.distance);
        }
    }
    return deepest;
}

static void print_state(const cz_scene *scene, cz_shape *const *shapes, const dynamics_body *bodies)
{
    size_t awake = 0;
    double fastest = 0;
    double lowest = INFINITY;
    for (size_t i = 0; i < cz_scene_body_count(scene); i++) {
        if (cz_scene_body(scene, i)->motion == CZ_MOTION_DYNAMIC) {
            awake += !bodies[i].asleep;
            fastest = fmax(fastest, cz_length(cz_vec3_load(bodies[i].velocity)));
            lowest = fmin(lowest, bodies[i].pose.position[2]);
        }
    }
    printf("{\"depth\": %g, \"awake\": %zu, \"fastest\": %g, \"lowest\": %g}",
           deepest_overlap(scene, shapes, bodies), awake, fastest, lowest);
}

static void print_states(const cz_scene *scene, dynamics_engine *engine)
{
    dynamics_body *bodies = bench_allocate(cz_scene_body_count(scene), sizeof *bodies);
    cz_shape **shapes = bench_allocate(cz_scene_shape_count(scene), sizeof *shapes);
    for (size_t i = 0; i < cz_scene_shape_count(scene); i++) {
        bench_check(cz_shape_create(cz_scene_shape(scene, i), shapes + i, &bench_error));
    }
    for (uint64_t step = 0; step < cz_scene_steps(scene); step++) {
        dynamics_engine_step(engine);
        dynamics_engine_read(engine, bodies);
        fputs(step ? ",\n" : "", stdout);
        print_state(scene, shapes, bodies);
    }
    for (size_t i = 0; i < cz_scene_shape_count(scene); i++) {
        cz_shape_free(shapes[i]);
    }
    free(shapes);
    free(bodies);
}

static bool is_either(const char *word, const char *one, const char *other)
{
    return strcmp(word, one) == 0 || strcmp(word, other) == 0;
}

int main(int argc, char **argv)
{
    if (argc < 4 || argc > 5 || !is_either(argv[2], "times", "states") ||
        !is_either(argv[3], "sleep", "awake")) {
        fprintf(stderr, "usage: %s SCENE times|states sleep|awake [SUBSTEPS]\n", argv[0]);
        return EXIT_FAILURE;
    }
    cz_scene *scene = NULL;
    bench_check(cz_scene_load(argv[1], &scene, &bench_error));
    uint32_t substeps = argc > 4 ? (uint32_t)strtoul(argv[4], NULL, 10) : 0;
    dynamics_engine *engine = dynamics_engine_open(scene, strcmp(argv[3], "sleep") == 0, substeps);
    printf("{\"version\": \"%s\", \"dt\": %g, \"steps\": [\n", bench_engine_version(),
           cz_scene_world(scene)->dt);
    (strcmp(argv[2], "times") == 0 ? print_times : print_states)(scene, engine);
    puts("]}");
    dynamics_engine_close(engine);
    cz_scene_free(scene);
}
