#include "tests/sim/field.h"

#include <stdlib.h>

cz_field cz_field_open(uint32_t workers)
{
    cz_field made = {.sim = cz_sim_create(1, workers)};
    made.service = cz_sim_connect(made.sim);
    return made;
}

cz_world *cz_field_create_world(const cz_field *in, const char *name, bool spread, cz_clock clock)
{
    cz_error error;
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.name = name;
    def.spread = spread;
    def.clock = clock;
    cz_world *world = NULL;
    ck_assert_ok(cz_world_create(in->service, &def, &world, &error));
    return world;
}

void cz_field_scatter(cz_field *in, size_t count, double radius, double side)
{
    cz_error error;
    cz_shape_def ball = cz_test_shape(CZ_SHAPE_SPHERE);
    ball.radius = radius;
    cz_id shape = 0;
    ck_assert_ok(cz_shapes_add(in->world, &ball, 1, sizeof ball, &shape, &error));
    cz_body_def *defs = calloc(count, sizeof *defs);
    in->ids = reallocarray(in->ids, in->count + count, sizeof *in->ids);
    in->positions = reallocarray(in->positions, in->count + count, sizeof(double[3]));
    if (!defs || !in->ids || !in->positions) {
        abort();
    }
    cz_random random = {in->count};
    for (size_t i = 0; i < count; i++, in->count++) {
        in->ids[in->count] = in->count + 1;
        defs[i] = cz_test_body(shape, in->count + 1, 0);
        for (size_t axis = 0; axis < 3; axis++) {
            in->positions[3 * in->count + axis] = defs[i].pose.position[axis] =
                cz_random_between(&random, 0, side);
        }
    }
    ck_assert_ok(cz_bodies_add(in->world, defs, count, sizeof *defs, NULL, &error));
    free(defs);
}

cz_field cz_field_open_crowd(uint32_t workers, size_t count)
{
    cz_field made = cz_field_open(workers);
    made.world = cz_field_create_world(&made, "crowd", true, CZ_CLOCK_LOCKSTEP);
    cz_field_scatter(&made, count, 0.5, cbrt((double)count / 0.4));
    return made;
}

void cz_field_close(cz_field *done)
{
    cz_world_close(done->world);
    cz_service_close(done->service);
    cz_sim_free(done->sim);
    free(done->ids);
    free(done->positions);
}

uint64_t cz_field_slide(cz_field *in, size_t count, double way)
{
    cz_error error;
    for (cz_node id = 0; id <= in->sim->worker_count; id++) {
        in->sim->nodes[id].traffic = (cz_sim_traffic){0};
    }
    for (size_t i = 0; i < count; i++) {
        in->positions[3 * i] += way;
    }
    cz_move_def moves;
    cz_move_def_init(&moves, sizeof moves);
    moves.count = count;
    moves.ids = in->ids;
    moves.positions = in->positions;
    ck_assert_ok(cz_bodies_move(in->world, &moves, &error));
    cz_report *report = NULL;
    ck_assert_ok(cz_sim_step(in->sim, in->world, &report, &error));
    uint64_t hash = cz_sim_hash_report(report);
    cz_report_free(report);
    cz_sim_settle(in->sim);
    return hash;
}
