/* What each library gives the benchmark of robots. Both take the geometry, the joints and the pairs from one
 * scene. */
#ifndef CZ_TESTS_BENCH_ROBOTS_ENGINE_H
#define CZ_TESTS_BENCH_ROBOTS_ENGINE_H

#include <collizone/scene.h>

#include "tests/bench/common/program.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The names of the ways in which it can go about it, and then NULL. Its quickest counts. */
extern const char *const engine_ways[];

/* The scene's first `robots` move together, and any others stand. */
void engine_prepare(const cz_scene *scene, size_t robots);

/* For each configuration: 1 if it is clear and else 0, or with `measure` its least signed distance. */
void engine_ask(size_t way, bool measure, const double *values, size_t count, double *answers);

/* Untimed, for a library that takes a closed mesh for a surface: a body inside one is not clear. */
void engine_amend(const double *values, size_t count, double *verdicts);

#ifdef __cplusplus
}
#endif

#endif
