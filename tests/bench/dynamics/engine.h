/* What main.c asks of an engine that lets a scene's bodies fall. Each is a program of its own. */
#ifndef CZ_TESTS_BENCH_DYNAMICS_ENGINE_H
#define CZ_TESTS_BENCH_DYNAMICS_ENGINE_H

#include <collizone/scene.h>

#include "tests/bench/common/program.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dynamics_engine dynamics_engine;

typedef struct dynamics_body {
    cz_pose pose;
    double velocity[3];
    bool asleep;
} dynamics_body;

/* `substeps` is 0 for the engine's own choice. */
dynamics_engine *dynamics_engine_open(const cz_scene *scene, bool sleep, uint32_t substeps);

/* All that is timed: moves the bodies by the scene's dt, and leaves that step's contacts at hand. */
void dynamics_engine_step(dynamics_engine *engine);

/* In the scene's order. */
void dynamics_engine_read(dynamics_engine *engine, dynamics_body *bodies);

void dynamics_engine_close(dynamics_engine *engine);

#ifdef __cplusplus
}
#endif

#endif
