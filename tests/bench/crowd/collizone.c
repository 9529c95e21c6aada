/* Collizone as a user has it: the public library, embedded, with one worker and default settings. */
#include <collizone/collizone.h>
#include <stdlib.h>

#include "tests/bench/crowd/engine.h"

struct crowd_engine {
    cz_service *service;
    cz_world *world;
    cz_id *ids; /* one more than each body's index */
    cz_move_def moves;
    cz_report *report;
};

static cz_error error;

static void check(cz_status status)
{
    if (status != CZ_OK) {
        crowd_fail(error.message);
    }
}

const char *crowd_engine_version(void)
{
    return cz_version();
}

static void add_bodies(crowd_engine *engine, const crowd_scene *scene)
{
    cz_id shapes[CROWD_SHAPES];
    check(cz_shapes_add(engine->world, scene->shapes, CROWD_SHAPES, sizeof *scene->shapes, shapes, &error));
    cz_body_def *bodies = crowd_allocate(scene->count, sizeof *bodies);
    for (size_t i = 0; i < scene->count; i++) {
        cz_body_def_init(&bodies[i], sizeof *bodies);
        bodies[i].id = i + 1;
        bodies[i].shape = shapes[i % CROWD_SHAPES];
        bodies[i].pose = crowd_scene_pose(scene, i);
    }
    check(cz_bodies_add(engine->world, bodies, scene->count, sizeof *bodies, engine->ids, &error));
    free(bodies);
}

crowd_engine *crowd_engine_open(const crowd_scene *scene)
{
    crowd_engine *engine = crowd_allocate(1, sizeof *engine);
    engine->ids = crowd_allocate(scene->count, sizeof *engine->ids);

    cz_service_def service;
    cz_service_def_init(&service, sizeof service);
    service.workers = 1;
    check(cz_service_open(&service, &engine->service, &error));
    check(cz_world_create(engine->service, NULL, &engine->world, &error));
    add_bodies(engine, scene);

    cz_move_def_init(&engine->moves, sizeof engine->moves);
    engine->moves.count = scene->count;
    engine->moves.ids = engine->ids;
    engine->moves.positions = scene->positions;
    engine->moves.orientations = scene->orientations;
    return engine;
}

void crowd_engine_tick(crowd_engine *engine)
{
    cz_report_free(engine->report);
    check(cz_bodies_move(engine->world, &engine->moves, &error));
    check(cz_world_step(engine->world, &engine->report, &error));
}

void crowd_engine_contacts(const crowd_engine *engine, crowd_visit *visit, void *context)
{
    const cz_id *a = cz_report_a(engine->report);
    const cz_id *b = cz_report_b(engine->report);
    const uint32_t *events = cz_report_events(engine->report);
    const uint32_t *flags = cz_report_flags(engine->report);
    const double *distances = cz_report_distances(engine->report);
    size_t count = cz_report_count(engine->report);
    for (size_t i = 0; i < count; i++) {
        if (flags[i] & CZ_CONTACT_NOT_CONVERGED) {
            crowd_fail("a contact did not converge");
        }
        if (events[i] != CZ_EVENT_END) {
            visit(context, (uint32_t)(a[i] - 1), (uint32_t)(b[i] - 1), -distances[i]);
        }
    }
}

void crowd_engine_close(crowd_engine *engine)
{
    cz_report_free(engine->report);
    cz_world_close(engine->world);
    cz_service_close(engine->service);
    free(engine->ids);
    free(engine);
}
