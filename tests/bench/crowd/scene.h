/* Many bodies of six shapes in equal parts, with new poses on every tick. They either drift and turn, each in
 * its own way, or follow a recording of a pile. */
#ifndef CZ_TESTS_BENCH_CROWD_SCENE_H
#define CZ_TESTS_BENCH_CROWD_SCENE_H

#include "tests/bench/common/shapes.h"
#include "tests/bench/crowd/options.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CROWD_SHAPES = BENCH_HULL32 + 1
};

/* Body i has shape i % CROWD_SHAPES. */
typedef struct crowd_scene {
    cz_shape_def shapes[CROWD_SHAPES];
    size_t count;
    double *positions;
    double *orientations; /* x y z w */
    size_t *movers;       /* the bodies that move, in order */
    size_t mover_count;
    size_t tick;
    struct crowd_drift *drift; /* one of these two is NULL */
    struct crowd_pile *pile;
} crowd_scene;

void crowd_scene_create(crowd_scene *scene, const crowd_options *options);
cz_pose crowd_scene_pose(const crowd_scene *scene, size_t body);
void crowd_scene_advance(crowd_scene *scene);
void crowd_scene_free(crowd_scene *scene);

#ifdef __cplusplus
}
#endif

#endif
