/* A ball sinks into a box. Give a URL to run it on a service in place of an embedded one.
 * cc falling_ball.c $(pkg-config --cflags --libs collizone) */
#include <collizone/collizone.h>
#include <stdio.h>
#include <stdlib.h>

static cz_error error;

static void check(cz_status status)
{
    if (status != CZ_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    cz_service_def where;
    cz_service_def_init(&where, sizeof where);
    where.url = argc > 1 ? argv[1] : NULL;
    cz_service *service = NULL;
    cz_world *world = NULL;
    check(cz_service_open(&where, &service, &error));
    check(cz_world_create(service, NULL, &world, &error));

    cz_shape_def shapes[2];
    cz_body_def bodies[2];
    for (int i = 0; i < 2; i++) {
        cz_shape_def_init(&shapes[i], sizeof shapes[i]);
        cz_body_def_init(&bodies[i], sizeof bodies[i]);
    }
    shapes[0].type = CZ_SHAPE_BOX;
    shapes[0].size[0] = shapes[0].size[1] = shapes[0].size[2] = 0.2;
    shapes[1].type = CZ_SHAPE_SPHERE;
    shapes[1].radius = 0.05;
    cz_id shape_ids[2];
    check(cz_shapes_add(world, shapes, 2, sizeof *shapes, shape_ids, &error));
    bodies[0].shape = shape_ids[0];
    bodies[0].motion = CZ_MOTION_STATIC;
    bodies[1].shape = shape_ids[1];
    bodies[1].pose.position[2] = 0.255;
    bodies[1].velocity[2] = -1; /* metres a second; a tick is 0.01 s */
    check(cz_bodies_add(world, bodies, 2, sizeof *bodies, NULL, &error));

    for (int tick = 0; tick < 13; tick++) {
        cz_report *report = NULL;
        check(cz_world_step(world, &report, &error));
        for (size_t i = 0; i < cz_report_count(report); i++) {
            printf("tick %d: %s, %.3f m deep\n", tick,
                   cz_report_events(report)[i] == CZ_EVENT_BEGIN ? "hit" : "still in",
                   -cz_report_distances(report)[i]);
        }
        cz_report_free(report);
    }
    cz_world_close(world);
    cz_service_close(service);
}
