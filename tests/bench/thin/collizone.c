/* Collizone through its public interface: an embedded service with one worker, and a report for each step.
 * The scene says which detector and response it has. */
#include <collizone/collizone.h>
#include <collizone/scene.h>
#include <stdlib.h>

#include "tests/bench/thin/stages.h"

struct thin_engine {
    thin_stage *stage;
    cz_service *service;
    cz_world *world;
    cz_id *ids;
};

thin_engine *thin_engine_open(thin_stage *stage, const char *way)
{
    (void)way;
    thin_engine *engine = bench_allocate(1, sizeof *engine);
    engine->stage = stage;
    engine->ids = bench_allocate(cz_scene_body_count(stage->scene), sizeof *engine->ids);
    cz_service_def where;
    cz_service_def_init(&where, sizeof where);
    where.workers = 1;
    bench_check(cz_service_open(&where, &engine->service, &bench_error));
    bench_check(cz_world_create(engine->service, cz_scene_world(stage->scene), &engine->world, &bench_error));
    bench_check(cz_scene_add(stage->scene, engine->world, NULL, engine->ids, &bench_error));
    /* Tick 0 moves nothing. */
    thin_engine_step(engine);
    return engine;
}

void thin_engine_step(thin_engine *engine)
{
    cz_report *report = NULL;
    bench_check(cz_world_step(engine->world, &report, &bench_error));
    for (size_t i = 0; i < cz_report_notice_count(report); i++) {
        if (cz_report_notice_flags(report)[i] & (CZ_NOTICE_UNRESOLVED | CZ_NOTICE_CROSSED)) {
            bench_fail("a step is unresolved at vertex %u", cz_report_notice_vertices(report)[i]);
        }
    }
    cz_report_free(report);
}

void thin_engine_read_positions(thin_engine *engine)
{
    cz_bodies *bodies = NULL;
    bench_check(cz_bodies_read(engine->world, &bodies, &bench_error));
    size_t row = 0;
    while (cz_bodies_ids(bodies)[row] != engine->ids[engine->stage->body]) {
        row++;
    }
    size_t count = 0;
    thin_stage_read_vertices(engine->stage, cz_bodies_vertices(bodies, row, &count));
    cz_bodies_free(bodies);
}

void thin_engine_close(thin_engine *engine)
{
    cz_world_close(engine->world);
    cz_service_close(engine->service);
    free(engine->ids);
    free(engine);
}
