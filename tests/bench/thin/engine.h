/* What the benchmark of thin bodies asks of an engine. */
#ifndef CZ_TESTS_BENCH_THIN_ENGINE_H
#define CZ_TESTS_BENCH_THIN_ENGINE_H

#include "tests/bench/common/program.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct thin_point {
    double position[3], velocity[3];
    double mass; /* 0 for a pin */
} thin_point;

/* One cable or sheet. Collizone takes the scene, and a peer the rest, which says the same. */
typedef struct thin_stage {
    struct cz_scene *scene;
    size_t body;        /* its index there */
    struct cz_rig *rig; /* is never stepped, but takes an engine's positions to count its crossings */
    double step, gravity;
    double radius, stiffness, damping, drag, friction;
    thin_point *points;
    uint32_t (*links)[2], (*faces)[3];
    double (*obstacle)[3][3]; /* triangles that stand still */
    size_t point_count, link_count, face_count, obstacle_count;
    bool floor; /* at a height of 0 */
} thin_stage;

typedef struct thin_engine thin_engine;

thin_engine *thin_engine_open(thin_stage *stage, const char *way);
void thin_engine_step(thin_engine *engine);

/* Into the stage's points. */
void thin_engine_read_positions(thin_engine *engine);
void thin_engine_close(thin_engine *engine);

#ifdef __cplusplus
}
#endif

#endif
