/* Steps a scene file, and prints each contact as it begins, with every digit of its distance.
 * cc step_scene.c $(pkg-config --cflags --libs collizone-scene) */
#include <collizone/collizone.h>
#include <collizone/scene.h>
#include <inttypes.h>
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
    if (argc != 2) {
        fputs("usage: step_scene SCENE\n", stderr);
        return EXIT_FAILURE;
    }
    cz_scene *scene = NULL;
    cz_service *service = NULL;
    cz_world *world = NULL;
    check(cz_scene_load(argv[1], &scene, &error));
    check(cz_service_open(NULL, &service, &error));
    check(cz_world_create(service, cz_scene_world(scene), &world, &error));
    check(cz_scene_add(scene, world, NULL, NULL, &error));

    for (uint64_t tick = 0; tick < cz_scene_steps(scene); tick++) {
        cz_report *report = NULL;
        check(cz_world_step(world, &report, &error));
        for (size_t i = 0; i < cz_report_count(report); i++) {
            if (cz_report_events(report)[i] == CZ_EVENT_BEGIN) {
                printf("tick %" PRIu64 ": %" PRIu64 " and %" PRIu64 " at %.17g\n", tick,
                       cz_report_a(report)[i], cz_report_b(report)[i], cz_report_distances(report)[i]);
            }
        }
        cz_report_free(report);
    }
    cz_world_close(world);
    cz_service_close(service);
    cz_scene_free(scene);
}
