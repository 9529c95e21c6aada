/* The crowd: six kinds of shape in equal parts, uniform in a cube, each body drifting and turning. */
#ifndef CZ_TESTS_BENCH_CROWD_SCENE_H
#define CZ_TESTS_BENCH_CROWD_SCENE_H

#include <collizone/types.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CROWD_SHAPES = 6,
    CROWD_WARM_UP_TICKS = 4
};

/* Body i has shape i % CROWD_SHAPES. The arrays have a row for each body. */
typedef struct crowd_scene {
    cz_shape_def shapes[CROWD_SHAPES];
    size_t count;
    double side;
    double *positions;
    double *orientations; /* x y z w */
    double *velocities;
    double *spins;
} crowd_scene;

/* What every crowd program takes: BODIES [TICKS [SEED [CONTACTS_FILE]]]. */
typedef struct crowd_options {
    size_t bodies;
    size_t ticks; /* after the warm-up */
    uint64_t seed;
    const char *contacts_path; /* or NULL */
} crowd_options;

/* These programs end at their first failure, with its cause. */
__attribute__((noreturn)) void crowd_fail(const char *cause);
void *crowd_allocate(size_t count, size_t size);

crowd_options crowd_read_options(int count, char **arguments);

void crowd_scene_create(crowd_scene *scene, size_t count, uint64_t seed);
cz_pose crowd_scene_pose(const crowd_scene *scene, size_t body);
void crowd_scene_advance(crowd_scene *scene);
void crowd_scene_free(crowd_scene *scene);

#ifdef __cplusplus
}
#endif

#endif
