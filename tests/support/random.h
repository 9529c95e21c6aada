/* Seeded random numbers for tests and benchmarks. */
#ifndef CZ_TESTS_SUPPORT_RANDOM_H
#define CZ_TESTS_SUPPORT_RANDOM_H

#include <math.h>

#include "server/base/draw.h"

typedef struct cz_random {
    uint64_t state;
} cz_random;

static inline uint64_t cz_random_bits(cz_random *random)
{
    return cz_draw_bits(&random->state);
}

static inline uint32_t cz_random_below(cz_random *random, uint32_t limit)
{
    return cz_draw_below(&random->state, limit);
}

static inline double cz_random_between(cz_random *random, double low, double high)
{
    return low + (high - low) * ((double)(cz_random_bits(random) >> 11) / 9007199254740992.0);
}

/* A uniform unit vector: 3 dimensions for a direction, 4 for an orientation. */
static inline void cz_random_unit(cz_random *random, double *vector, int dimensions)
{
    double squared;
    do {
        squared = 0;
        for (int i = 0; i < dimensions; i++) {
            vector[i] = cz_random_between(random, -1, 1);
            squared += vector[i] * vector[i];
        }
    } while (squared < 0.01 || squared > 1);
    for (int i = 0; i < dimensions; i++) {
        vector[i] /= sqrt(squared);
    }
}

#endif
