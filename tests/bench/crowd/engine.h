/* What main.c asks of an engine. Each is a program of its own, since the peers' dependencies clash. */
#ifndef CZ_TESTS_BENCH_CROWD_ENGINE_H
#define CZ_TESTS_BENCH_CROWD_ENGINE_H

#include "tests/bench/crowd/scene.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct crowd_engine crowd_engine;

typedef struct crowd_contact {
    uint32_t a, b;  /* by index, in either order */
    cz_event event; /* the peers have none, and say that all persist */
    double depth, normal[3], point[3];
} crowd_contact;

typedef void crowd_visit(void *context, const crowd_contact *contact);

/* The scene outlives the engine. */
crowd_engine *crowd_engine_open(const crowd_scene *scene, const crowd_options *options);

/* All that is timed: takes the poses from the scene, and finds the depth, normal and a point of every pair
 * that touches. */
void crowd_engine_tick(crowd_engine *engine);

/* The last tick's contacts. */
void crowd_engine_contacts(const crowd_engine *engine, crowd_visit *visit, void *context);

void crowd_engine_close(crowd_engine *engine);

#ifdef __cplusplus
}
#endif

#endif
