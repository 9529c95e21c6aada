/* The scene of Meseure, Hilde and Chaillou under its three ways of finding triangles. A service plays the
 * motion, and the ways are timed on each tick's poses and vertices. Prints a JSON array. */
#include <collizone/scene.h>
#include <stdlib.h>
#include <string.h>

#include "server/collision/mesh/deformed.h"
#include "server/collision/sites.h"
#include "tests/bench/common/program.h"
#include "tests/bench/deforming/every_pair.h"

enum {
    MOST_BODIES = 16,
    TIMINGS = 5,
    /* Testing every pair is slow, so it has only every so many ticks, and is timed once. */
    SAMPLE_TICKS = 10
};

typedef enum way {
    EVERY_PAIR,
    GRID,
    TREES,
    WAYS
} way;

/* As in the method, the grid has all the bodies, and a rigid one is entered once. */
typedef struct actor {
    cz_geometry *rigid[WAYS], *soft[WAYS];
    const double *vertices; /* this tick's, if it deforms */
    cz_pose pose;
    bool moves;
} actor;

typedef struct theatre {
    actor actors[MOST_BODIES];
    size_t count;
    double margin;
    cz_sites sites;
    struct {
        double ms;
        size_t steps, sampled_pairs;
    } totals[WAYS];
} theatre;

static void need(bool done)
{
    if (!done) {
        bench_fail("out of memory, or too many bodies");
    }
}

static void deform(actor *one, way how, const double *vertices)
{
    need((one->soft[how] || (one->soft[how] = cz_deformed_create(one->rigid[how]))) &&
         cz_deformed_set(one->soft[how], vertices, NULL, false));
}

static void cast(theatre *stage, const cz_scene *scene)
{
    stage->count = cz_scene_body_count(scene);
    stage->margin = cz_scene_world(scene)->margin;
    need(stage->count <= MOST_BODIES);
    for (size_t i = 0; i < stage->count; i++) {
        const cz_body_def *body = cz_scene_body(scene, i);
        cz_shape_def shape = *cz_scene_shape(scene, body->shape - 1);
        actor *one = &stage->actors[i];
        *one = (actor){.moves = body->motion != CZ_MOTION_STATIC};
        for (way how = 0; how < WAYS; how++) {
            shape.accelerator = how == GRID ? CZ_ACCELERATOR_GRID : CZ_ACCELERATOR_TREE;
            bench_check(cz_geometry_build(&shape, &one->rigid[how], &bench_error));
            if (how != TREES) {
                deform(one, how, shape.vertices);
            }
        }
    }
}

static size_t count_pairs(theatre *stage, const actor *a, const actor *b, way how)
{
    const cz_geometry *first = a->soft[how] ? a->soft[how] : a->rigid[how];
    const cz_geometry *second = b->soft[how] ? b->soft[how] : b->rigid[how];
    if (how == EVERY_PAIR) {
        return deforming_test_every_pair(first, &a->pose, second, &b->pose, stage->margin);
    }
    need(cz_pair_sites(first, &a->pose, second, &b->pose, stage->margin, NULL, &stage->sites));
    return stage->sites.list.count;
}

/* Returns how many pairs of triangles are within the margin. */
static size_t step(theatre *stage, way how)
{
    size_t pairs = 0;
    for (actor *a = stage->actors; a < stage->actors + stage->count; a++) {
        if (a->vertices) {
            deform(a, how, a->vertices);
        }
        for (const actor *b = stage->actors; b < a; b++) {
            pairs += a->moves || b->moves ? count_pairs(stage, b, a, how) : 0;
        }
    }
    return pairs;
}

static void time_tick(theatre *stage, const cz_bodies *bodies, bool sampled)
{
    for (size_t i = 0; i < stage->count; i++) {
        actor *one = &stage->actors[i];
        one->vertices = cz_bodies_vertices(bodies, i, NULL);
        memcpy(one->pose.position, cz_bodies_positions(bodies) + 3 * i, sizeof one->pose.position);
        memcpy(one->pose.orientation, cz_bodies_orientations(bodies) + 4 * i, sizeof one->pose.orientation);
    }
    for (way how = sampled ? EVERY_PAIR : GRID; how < WAYS; how++) {
        double least = INFINITY;
        size_t pairs = 0;
        for (int timing = 0; timing < (how == EVERY_PAIR ? 1 : TIMINGS); timing++) {
            double start = bench_cpu_ms();
            pairs = step(stage, how);
            least = fmin(least, bench_cpu_ms() - start);
        }
        stage->totals[how].ms += least;
        stage->totals[how].steps++;
        stage->totals[how].sampled_pairs += sampled ? pairs : 0;
    }
}

static void play(theatre *stage, const cz_scene *scene, const char *motion)
{
    cz_service *service = NULL;
    cz_world *world = NULL;
    cz_playback *playback = NULL;
    cz_playback_def def;
    cz_playback_def_init(&def, sizeof def);
    def.path = motion;
    def.interpolate = true;
    bench_check(cz_playback_open(scene, &def, &playback, &bench_error));
    bench_check(cz_service_open(NULL, &service, &bench_error));
    bench_check(cz_world_create(service, cz_scene_world(scene), &world, &bench_error));
    bench_check(cz_scene_add(scene, world, NULL, NULL, &bench_error));
    for (uint64_t tick = 0; tick < cz_playback_ticks(playback); tick++) {
        cz_bodies *bodies = NULL;
        cz_report *report = NULL;
        bench_check(cz_playback_apply(playback, world, NULL, &bench_error));
        bench_check(cz_bodies_read(world, &bodies, &bench_error));
        time_tick(stage, bodies, tick % SAMPLE_TICKS == 0);
        bench_check(cz_world_step(world, &report, &bench_error));
        cz_report_free(report);
        cz_bodies_free(bodies);
    }
    cz_world_close(world);
    cz_service_close(service);
    cz_playback_close(playback);
}

int main(int count, char **arguments)
{
    static const char *const names[WAYS] = {"Every pair", "Voxel grid", "Mixed trees"};
    static theatre stage;
    if (count != 3) {
        bench_fail("expected SCENE MOTION, where the scene's bodies are meshes in order of id");
    }
    cz_scene *scene = NULL;
    bench_check(cz_scene_load(arguments[1], &scene, &bench_error));
    cast(&stage, scene);
    play(&stage, scene, arguments[2]);
    for (way how = 0; how < WAYS; how++) {
        printf("%s{\"way\": \"%s\", \"steps_a_second\": %g, \"sampled_pairs\": %zu}", how ? ",\n" : "[",
               names[how], 1e3 * (double)stage.totals[how].steps / stage.totals[how].ms,
               stage.totals[how].sampled_pairs);
    }
    puts("]");
    cz_scene_free(scene);
    return EXIT_SUCCESS;
}
