/* The shapes of the crowd, the pile and the queries. Each is about a unit across. */
#ifndef CZ_TESTS_BENCH_COMMON_SHAPES_H
#define CZ_TESTS_BENCH_COMMON_SHAPES_H

#include <collizone/types.h>

#include "tests/support/random.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum bench_shape {
    BENCH_SPHERE,
    BENCH_BOX,
    BENCH_CAPSULE,
    BENCH_CYLINDER,
    BENCH_CONE,
    BENCH_HULL32,
    BENCH_HULL256
} bench_shape;

/* A hull's vertices are random points on an ellipsoid. The others take nothing from `random`. */
cz_shape_def bench_shape_draw(bench_shape shape, cz_random *random);
void bench_shape_free(const cz_shape_def *def);

#ifdef __cplusplus
}
#endif

#endif
