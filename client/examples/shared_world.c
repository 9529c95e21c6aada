/* Two processes share a world, and the tool of one pushes the crates of the other.
 *
 *   collizone serve &
 *   example_shared_world tcp://127.0.0.1:7460 crates &
 *   example_shared_world tcp://127.0.0.1:7460 tool */
#include <collizone/collizone.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cz_error error;

static void check(cz_status status)
{
    if (status != CZ_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

enum {
    CRATES = 3,
    TICKS = 301
};

/* Whoever comes first makes the world. Its first tick waits for both. */
static cz_world *enter(cz_service *service)
{
    cz_world *world = NULL;
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.name = "yard";
    def.drivers = 2;
    cz_status status = cz_world_create(service, &def, &world, &error);
    if (status == CZ_ERROR_EXISTS) {
        cz_join_def join;
        cz_join_def_init(&join, sizeof join);
        join.name = def.name;
        status = cz_world_join(service, &join, &world, &error);
    }
    check(status);
    return world;
}

static cz_body_def box(cz_world *world, cz_motion motion, double x, double y, double z)
{
    cz_shape_def shape;
    cz_shape_def_init(&shape, sizeof shape);
    shape.type = CZ_SHAPE_BOX;
    memcpy(shape.size, (double[]){x, y, z}, sizeof shape.size);
    cz_body_def body;
    cz_body_def_init(&body, sizeof body);
    body.motion = motion;
    check(cz_shapes_add(world, &shape, 1, sizeof shape, &body.shape, &error));
    return body;
}

static void run_crates(cz_world *world)
{
    cz_body_def floor = box(world, CZ_MOTION_STATIC, 10, 10, 1);
    floor.pose.position[2] = -0.5;
    check(cz_bodies_add(world, &floor, 1, sizeof floor, NULL, &error));
    cz_body_def crate = box(world, CZ_MOTION_DYNAMIC, 0.3, 0.3, 0.2);
    crate.mass = 2;
    for (int i = 0; i < CRATES; i++) {
        memcpy(crate.pose.position, (double[]){0.4 * i, 0, 0.1}, sizeof crate.pose.position);
        check(cz_bodies_add(world, &crate, 1, sizeof crate, NULL, &error));
    }
    for (int tick = 0; tick < TICKS; tick++) {
        if (tick % 50 == 0) {
            cz_bodies *bodies = NULL;
            check(cz_bodies_read(world, &bodies, &error));
            printf("tick %d: the crates are at x =", tick);
            for (size_t i = 0; i < cz_bodies_count(bodies); i++) {
                if (cz_bodies_motions(bodies)[i] == CZ_MOTION_DYNAMIC) {
                    printf(" %.3f", cz_bodies_positions(bodies)[3 * i]);
                }
            }
            printf("\n");
            cz_bodies_free(bodies);
        }
        check(cz_world_step(world, NULL, &error));
    }
}

static void run_tool(cz_world *world)
{
    cz_body_def blade = box(world, CZ_MOTION_KINEMATIC, 0.1, 1, 0.15);
    memcpy(blade.pose.position, (double[]){-0.4, 0, 0.1}, sizeof blade.pose.position);
    blade.velocity[0] = 0.4;
    blade.stiffness = 1e5; /* with a stiffness or a mass, it is told its load */
    check(cz_bodies_add(world, &blade, 1, sizeof blade, NULL, &error));
    for (int tick = 0; tick < TICKS; tick++) {
        cz_report *report = NULL;
        check(cz_world_step(world, &report, &error));
        if (tick % 50 == 0 && cz_report_load_count(report) == 1) {
            printf("tick %d: the tool feels %.1f N along x\n", tick, cz_report_load_forces(report)[0]);
        }
        cz_report_free(report);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3 || (strcmp(argv[2], "crates") != 0 && strcmp(argv[2], "tool") != 0)) {
        fprintf(stderr, "usage: %s URL crates|tool\n", argv[0]);
        return EXIT_FAILURE;
    }
    cz_service_def where;
    cz_service_def_init(&where, sizeof where);
    where.url = argv[1];
    cz_service *service = NULL;
    check(cz_service_open(&where, &service, &error));
    cz_world *world = enter(service);
    (strcmp(argv[2], "tool") == 0 ? run_tool : run_crates)(world);
    cz_world_close(world);
    cz_service_close(service);
}
