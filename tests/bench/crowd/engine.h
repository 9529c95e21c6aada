/* What main.c asks of an engine. Each is a program of its own, since the peers' dependencies clash. */
#ifndef CZ_TESTS_BENCH_CROWD_ENGINE_H
#define CZ_TESTS_BENCH_CROWD_ENGINE_H

#include "tests/bench/crowd/scene.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct crowd_engine crowd_engine;

/* Two bodies by index, in either order. */
typedef void crowd_visit(void *context, uint32_t a, uint32_t b, double depth);

const char *crowd_engine_version(void);

/* The scene outlives the engine. */
crowd_engine *crowd_engine_open(const crowd_scene *scene);

/* All that is timed: takes every body's pose from the scene, and finds the depth, normal and a point of
 * every pair that touches. */
void crowd_engine_tick(crowd_engine *engine);

/* The last tick's contacts. */
void crowd_engine_contacts(const crowd_engine *engine, crowd_visit *visit, void *context);

void crowd_engine_close(crowd_engine *engine);

#ifdef __cplusplus
}
#endif

#endif
