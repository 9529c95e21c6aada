/* Collizone through its public interface: an embedded service with one worker, and a report for each step. */
#include <collizone/collizone.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/dynamics/engine.h"

struct dynamics_engine {
    const cz_scene *scene;
    cz_service *service;
    cz_world *world;
    cz_report *report;
};

dynamics_engine *dynamics_engine_open(const cz_scene *scene, bool sleep, uint32_t substeps)
{
    dynamics_engine *engine = bench_allocate(1, sizeof *engine);
    engine->scene = scene;
    cz_service_def where;
    cz_service_def_init(&where, sizeof where);
    where.workers = 1;
    bench_check(cz_service_open(&where, &engine->service, &bench_error));
    cz_world_def def = *cz_scene_world(scene);
    def.sleep = sleep;
    def.substeps = substeps;
    bench_check(cz_world_create(engine->service, &def, &engine->world, &bench_error));
    bench_check(cz_scene_add(scene, engine->world, NULL, NULL, &bench_error));
    return engine;
}

void dynamics_engine_step(dynamics_engine *engine)
{
    cz_report_free(engine->report);
    bench_check(cz_world_step(engine->world, &engine->report, &bench_error));
}

void dynamics_engine_read(dynamics_engine *engine, dynamics_body *bodies)
{
    cz_bodies *read = NULL;
    bench_check(cz_bodies_read(engine->world, &read, &bench_error));
    for (size_t row = 0; row < cz_bodies_count(read); row++) {
        dynamics_body *body = bodies + cz_scene_find_id(engine->scene, cz_bodies_ids(read)[row]);
        memcpy(body->pose.position, cz_bodies_positions(read) + 3 * row, sizeof body->pose.position);
        memcpy(body->pose.orientation, cz_bodies_orientations(read) + 4 * row, sizeof body->pose.orientation);
        memcpy(body->velocity, cz_bodies_velocities(read) + 3 * row, sizeof body->velocity);
        body->asleep = cz_bodies_asleep(read)[row];
    }
    cz_bodies_free(read);
}

void dynamics_engine_close(dynamics_engine *engine)
{
    cz_report_free(engine->report);
    cz_world_close(engine->world);
    cz_service_close(engine->service);
    free(engine);
}
