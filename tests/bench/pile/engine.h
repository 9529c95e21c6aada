/* What main.c asks of an engine that lets a scene's bodies fall. Each is a program of its own. */
#ifndef CZ_TESTS_BENCH_PILE_ENGINE_H
#define CZ_TESTS_BENCH_PILE_ENGINE_H

#include <collizone/scene.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pile_engine pile_engine;

typedef struct pile_body {
    cz_pose pose;
    double velocity[3];
    bool asleep;
} pile_body;

__attribute__((noreturn)) void pile_fail(const char *why);

const char *pile_engine_version(void);

/* `substeps` is 0 for the engine's own choice. */
pile_engine *pile_engine_open(const cz_scene *scene, bool sleep, uint32_t substeps);

/* All that is timed: moves the bodies by the scene's dt, and leaves that step's contacts at hand. */
void pile_engine_step(pile_engine *engine);

/* In the scene's order. */
void pile_engine_read(pile_engine *engine, pile_body *bodies);

void pile_engine_close(pile_engine *engine);

#ifdef __cplusplus
}
#endif

#endif
