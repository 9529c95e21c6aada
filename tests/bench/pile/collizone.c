/* Collizone through its public interface: an embedded service with one worker, and a report for each step. */
#include <collizone/collizone.h>
#include <string.h>

#include "server/base/memory.h"
#include "tests/bench/pile/engine.h"

struct pile_engine {
    const cz_scene *scene;
    cz_service *service;
    cz_world *world;
    cz_report *report;
};

static cz_error error;

static void check(cz_status status)
{
    if (status != CZ_OK) {
        pile_fail(error.message);
    }
}

const char *pile_engine_version(void)
{
    return cz_version();
}

pile_engine *pile_engine_open(const cz_scene *scene, bool sleep, uint32_t substeps)
{
    pile_engine *engine = cz_allocate(1, sizeof *engine);
    if (!engine) {
        pile_fail("out of memory");
    }
    engine->scene = scene;
    cz_service_def where;
    cz_service_def_init(&where, sizeof where);
    where.workers = 1;
    check(cz_service_open(&where, &engine->service, &error));
    cz_world_def def = *cz_scene_world(scene);
    def.sleep = sleep;
    def.substeps = substeps;
    check(cz_world_create(engine->service, &def, &engine->world, &error));
    check(cz_scene_add(scene, engine->world, NULL, NULL, &error));
    return engine;
}

void pile_engine_step(pile_engine *engine)
{
    cz_report_free(engine->report);
    check(cz_world_step(engine->world, &engine->report, &error));
}

void pile_engine_read(pile_engine *engine, pile_body *bodies)
{
    cz_bodies *read = NULL;
    check(cz_bodies_read(engine->world, &read, &error));
    for (size_t row = 0; row < cz_bodies_count(read); row++) {
        pile_body *body = bodies + cz_scene_find_id(engine->scene, cz_bodies_ids(read)[row]);
        memcpy(body->pose.position, cz_bodies_positions(read) + 3 * row, sizeof body->pose.position);
        memcpy(body->pose.orientation, cz_bodies_orientations(read) + 4 * row, sizeof body->pose.orientation);
        memcpy(body->velocity, cz_bodies_velocities(read) + 3 * row, sizeof body->velocity);
        body->asleep = cz_bodies_asleep(read)[row];
    }
    cz_bodies_free(read);
}

void pile_engine_close(pile_engine *engine)
{
    cz_report_free(engine->report);
    cz_world_close(engine->world);
    cz_service_close(engine->service);
    cz_free(engine);
}
