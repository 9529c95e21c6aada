#include "tests/system/store/durable.h"

#include <stdio.h>
#include <unistd.h>

enum {
    BALLS = 12,
    CYCLE_TICKS = 20,
    POLL_MICROSECONDS = 2000
};

cz_process *cz_durable_serve(const char *data, const char *workers)
{
    cz_process *server = CZ_START("serve", "--listen", CZ_DURABLE_URL, "--workers", workers, "--data", data);
    cz_cluster_url(server);
    return server;
}

cz_process *cz_durable_restart(cz_process *server, int signal_number, const char *workers)
{
    if (signal_number == SIGTERM) {
        ck_assert_exit(cz_process_stop(server, SIGTERM), 0, "the worlds are stored");
    } else {
        ck_assert_exit(cz_process_stop(server, signal_number), 128 + signal_number, "");
    }
    return cz_durable_serve("data", workers);
}

cz_service *cz_durable_dial(void)
{
    cz_error error;
    cz_service *service = NULL;
    cz_service_def def;
    cz_service_def_init(&def, sizeof def);
    def.url = CZ_DURABLE_URL;
    ck_assert_ok(cz_service_open(&def, &service, &error));
    return service;
}

cz_world *cz_durable_create(cz_service *service, const char *name)
{
    cz_error error;
    cz_world *world = NULL;
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.name = name;
    def.keep = true;
    def.gravity[2] = 0;
    def.sleep = false;
    ck_assert_ok(cz_world_create(service, &def, &world, &error));
    cz_shape_def ball;
    cz_shape_def_init(&ball, sizeof ball);
    ball.type = CZ_SHAPE_SPHERE;
    ball.radius = 0.5;
    cz_id id = 0;
    ck_assert_ok(cz_shapes_add(world, &ball, 1, sizeof ball, &id, &error));
    ck_assert_uint_eq(id, 1);
    return world;
}

cz_world *cz_durable_join(cz_service *service, const char *name)
{
    cz_error error;
    cz_world *world = NULL;
    cz_join_def def;
    cz_join_def_init(&def, sizeof def);
    def.name = name;
    def.driver = false;
    ck_assert_ok(cz_world_join(service, &def, &world, &error));
    return world;
}

cz_status cz_durable_add(cz_world *world, cz_motion motion, double x, cz_id *id, cz_error *error)
{
    cz_body_def def;
    cz_body_def_init(&def, sizeof def);
    def.shape = 1;
    def.motion = motion;
    def.pose.position[0] = x;
    return cz_bodies_add(world, &def, 1, sizeof def, id, error);
}

size_t cz_durable_count_bodies(cz_world *world)
{
    cz_error error;
    cz_bodies *bodies = NULL;
    ck_assert_ok(cz_bodies_read(world, &bodies, &error));
    size_t count = cz_bodies_count(bodies);
    cz_bodies_free(bodies);
    return count;
}

static void write_cycle(FILE *file, int tick)
{
    int ball = 10 + tick / CYCLE_TICKS % BALLS;
    int side = tick / CYCLE_TICKS % 2 ? 1 : -1;
    fprintf(file, "{\"tick\": %d, \"id\": 2, \"position\": [%g, 0, 0.2]}\n", tick, 0.4 * side);
    fprintf(file, "{\"tick\": %d, \"id\": %d, \"force\": [%d, 0, 0]}\n", tick + 1, ball, side);
    fprintf(file, "{\"tick\": %d, \"id\": %d, \"motion\": \"kinematic\"}\n", tick + 3, ball);
    fprintf(file, "{\"tick\": %d, \"id\": %d, \"position\": [0, %g, 0.5], \"motion\": \"dynamic\"}\n",
            tick + 12, ball, 0.1 * side);
    for (int later = 13; later < CYCLE_TICKS; later++) {
        fprintf(file, "{\"tick\": %d, \"id\": %d, \"impulse\": [0, %g, -0.5]}\n", tick + later, ball,
                -0.2 * side);
    }
}

void cz_durable_write_play(int ticks)
{
    FILE *file = fopen("play.yaml", "w");
    ck_assert_ptr_nonnull(file);
    fputs("world: {dt: 0.01, margin: 0.02, zone_size: 0.5}\n"
          "bodies:\n"
          "  - {id: 1, motion: static, shape: {type: plane}}\n"
          "  - {id: 2, mass: 5, shape: {type: box, size: [0.1, 1, 0.3]}, position: [-0.4, 0, 0.2]}\n"
          "  - {id: 3, sensor: true, shape: {type: mesh, vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0]],\n"
          "                                  triangles: [[0, 1, 2]]}}\n",
          file);
    for (int i = 0; i < BALLS; i++) {
        int row = i / 3;
        fprintf(
            file,
            "  - {id: %d, motion: dynamic, shape: {type: sphere, radius: 0.1}, position: [%g, %g, 0.11]}\n",
            10 + i, 0.21 * (i % 3 - 1), 0.21 * (row - 1.5));
    }
    ck_assert_int_eq(fclose(file), 0);
    file = fopen("play.jsonl", "w");
    ck_assert_ptr_nonnull(file);
    for (int tick = 0; tick < ticks; tick += CYCLE_TICKS) {
        fprintf(file, "{\"tick\": %d, \"id\": 3, \"vertices\": [[0, 0, 0.1], [1, 0, %d], [0, 1, 0.1]]}\n",
                tick, tick / CYCLE_TICKS % 2);
        write_cycle(file, tick);
    }
    ck_assert_int_eq(fclose(file), 0);
    ck_assert_exit(CZ_RUN(CZ_PLAY("expected"), "--workers", "1"), 0, "");
}

void cz_durable_assert_played(const char *name)
{
    cz_cluster_assert_same("expected.contacts", cz_test_format("%s.contacts", name));
    ck_assert(strcmp(cz_test_read("expected.poses"), cz_test_read(cz_test_format("%s.poses", name))) == 0);
    ck_assert(strcmp(cz_test_read("expected.loads"), cz_test_read(cz_test_format("%s.loads", name))) == 0);
}

uint64_t cz_durable_await_tick(cz_service *service, uint64_t tick)
{
    for (;; usleep(POLL_MICROSECONDS)) {
        cz_error error;
        cz_overview *overview = NULL;
        ck_assert_ok(cz_service_overview(service, &overview, &error));
        uint64_t next = cz_overview_world_count(overview) ? cz_overview_world(overview, 0)->tick : 0;
        cz_overview_free(overview);
        if (next > tick) {
            return next;
        }
    }
}
