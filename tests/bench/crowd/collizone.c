/* Collizone as a user has it: the public library, and a world with the default settings. */
#include <collizone/collizone.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/common/program.h"
#include "tests/bench/crowd/engine.h"

struct crowd_engine {
    const crowd_scene *scene;
    bool only_changes;
    cz_service *service;
    cz_world *world;
    cz_id *ids;                       /* of the movers: one more than their indices */
    double *positions, *orientations; /* of the movers, or NULL if all bodies move */
    cz_move_def moves;
    cz_report *report;
};

static void add_bodies(cz_world *world, const crowd_scene *scene)
{
    cz_id shapes[CROWD_SHAPES];
    bench_check(
        cz_shapes_add(world, scene->shapes, CROWD_SHAPES, sizeof *scene->shapes, shapes, &bench_error));
    cz_body_def *bodies = bench_allocate(scene->count, sizeof *bodies);
    for (size_t i = 0; i < scene->count; i++) {
        cz_body_def_init(&bodies[i], sizeof *bodies);
        bodies[i].id = i + 1;
        bodies[i].shape = shapes[i % CROWD_SHAPES];
        bodies[i].pose = crowd_scene_pose(scene, i);
    }
    bench_check(cz_bodies_add(world, bodies, scene->count, sizeof *bodies, NULL, &bench_error));
    free(bodies);
}

static void prepare_moves(crowd_engine *engine)
{
    const crowd_scene *scene = engine->scene;
    engine->ids = bench_allocate(scene->mover_count, sizeof *engine->ids);
    for (size_t i = 0; i < scene->mover_count; i++) {
        engine->ids[i] = scene->movers[i] + 1;
    }
    cz_move_def_init(&engine->moves, sizeof engine->moves);
    engine->moves.count = scene->mover_count;
    engine->moves.ids = engine->ids;
    engine->moves.positions = scene->positions;
    engine->moves.orientations = scene->orientations;
    if (scene->mover_count < scene->count) {
        engine->moves.positions = engine->positions = bench_allocate(scene->mover_count, 3 * sizeof(double));
        engine->moves.orientations = engine->orientations =
            bench_allocate(scene->mover_count, 4 * sizeof(double));
    }
}

crowd_engine *crowd_engine_open(const crowd_scene *scene, const crowd_options *options)
{
    crowd_engine *engine = bench_allocate(1, sizeof *engine);
    engine->scene = scene;
    engine->only_changes = options->only_changes;
    cz_service_def service;
    cz_service_def_init(&service, sizeof service);
    service.url = options->url;
    service.workers = options->workers;
    bench_check(cz_service_open(&service, &engine->service, &bench_error));
    bench_check(cz_world_create(engine->service, NULL, &engine->world, &bench_error));
    add_bodies(engine->world, scene);
    prepare_moves(engine);
    cz_world_want_only_changes(engine->world, options->only_changes);
    return engine;
}

static void gather_movers(crowd_engine *engine)
{
    const crowd_scene *scene = engine->scene;
    for (size_t i = 0; i < scene->mover_count; i++) {
        memcpy(&engine->positions[3 * i], &scene->positions[3 * scene->movers[i]], 3 * sizeof(double));
        memcpy(&engine->orientations[4 * i], &scene->orientations[4 * scene->movers[i]], 4 * sizeof(double));
    }
}

void crowd_engine_tick(crowd_engine *engine)
{
    cz_report_free(engine->report);
    if (engine->positions) {
        gather_movers(engine);
    }
    bench_check(cz_bodies_move(engine->world, &engine->moves, &bench_error));
    bench_check(cz_world_step(engine->world, &engine->report, &bench_error));
}

void crowd_engine_contacts(const crowd_engine *engine, crowd_visit *visit, void *context)
{
    const cz_report *report = engine->report;
    if (cz_report_has_only_changes(report) != engine->only_changes) {
        bench_fail("the report has other rows than were asked for");
    }
    for (size_t i = 0; i < cz_report_count(report); i++) {
        if (cz_report_flags(report)[i] & CZ_CONTACT_NOT_CONVERGED) {
            bench_fail("a contact did not converge");
        }
        crowd_contact contact = {.a = (uint32_t)(cz_report_a(report)[i] - 1),
                                 .b = (uint32_t)(cz_report_b(report)[i] - 1),
                                 .event = cz_report_events(report)[i]};
        if (contact.event != CZ_EVENT_END) {
            const cz_contact_point *deepest = cz_report_points(report) + cz_report_point_starts(report)[i];
            contact.depth = -cz_report_distances(report)[i];
            memcpy(contact.normal, cz_report_normals(report) + 3 * i, sizeof contact.normal);
            memcpy(contact.point, deepest->a, sizeof contact.point);
        }
        visit(context, &contact);
    }
}

void crowd_engine_close(crowd_engine *engine)
{
    cz_report_free(engine->report);
    cz_world_close(engine->world);
    cz_service_close(engine->service);
    free(engine->ids);
    free(engine->positions);
    free(engine->orientations);
    free(engine);
}
