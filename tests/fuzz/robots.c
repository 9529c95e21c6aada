/* A robot's files. Form feeds divide the input into a URDF, an SRDF, a scene and a motion, of which the last
 * may be left out. Whatever loads must have links that can be placed. */
#include <collizone/scene.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/target.h"

static const char triangle[] = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

static void check_model(const cz_robot_def *robot)
{
    size_t count = cz_model_link_count(robot->model);
    cz_pose *poses = cz_allocate(count, sizeof *poses);
    CZ_FUZZ_REQUIRE(poses && cz_model_check(robot->model, robot->values, NULL) == CZ_OK);
    CZ_FUZZ_REQUIRE(cz_model_place(robot->model, &robot->pose, robot->values, 1, poses, NULL) == CZ_OK);
    for (size_t i = 0; i < count; i++) {
        const double *turn = poses[i].orientation;
        CZ_FUZZ_REQUIRE(isfinite(poses[i].position[0] + poses[i].position[1] + poses[i].position[2]));
        CZ_FUZZ_REQUIRE(fabs(hypot(hypot(turn[0], turn[1]), hypot(turn[2], turn[3])) - 1) < 1e-9);
    }
    cz_free(poses);
}

/* Writes the next piece of the input. */
static const char *write_piece(const char *name, const uint8_t **bytes, const uint8_t *end)
{
    const uint8_t *start = *bytes;
    const uint8_t *stop = memchr(start, '\f', (size_t)(end - start));
    *bytes = stop ? stop + 1 : end;
    return cz_fuzz_file(name, start, (size_t)((stop ? stop : end) - start));
}

bool cz_fuzz_run(const uint8_t *bytes, size_t size)
{
    const uint8_t *end = bytes + size;
    if (memmem(bytes, size, "repeat", strlen("repeat"))) {
        return false; /* a few bytes could ask for millions of bodies */
    }
    cz_fuzz_file("a.obj", triangle, strlen(triangle));
    write_piece("r.urdf", &bytes, end);
    write_piece("r.srdf", &bytes, end);
    cz_error error = {0};
    cz_scene *scene = NULL;
    if (!cz_fuzz_took(cz_scene_load(write_piece("s.yaml", &bytes, end), &scene, &error), &error)) {
        return false;
    }
    for (size_t i = 0; i < cz_scene_robot_count(scene); i++) {
        check_model(cz_scene_robot(scene, i));
    }
    cz_playback_def def = {sizeof def, write_piece("m.jsonl", &bytes, end), true};
    cz_playback *playback = NULL;
    bool taken = cz_fuzz_took(cz_playback_open(scene, &def, &playback, &error), &error);
    cz_playback_close(playback);
    cz_scene_free(scene);
    return taken;
}
