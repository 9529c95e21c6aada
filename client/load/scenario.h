/* What a load test does. proto/load.proto has the meaning of each field. */
#ifndef CZ_LOAD_SCENARIO_H
#define CZ_LOAD_SCENARIO_H

#include <collizone/types.h>

#include "proto/limits.h"
#include "server/base/arena.h"

enum {
    CZ_LOAD_MAX_CLIENTS = CZ_MAX_SESSIONS - 1, /* one more connection owns the world */
    CZ_LOAD_MAX_STEPS = 10 * 1000 * 1000,
    CZ_LOAD_MAX_SAMPLES = 100 * 1000 * 1000 /* clients times steps, since every latency is kept */
};

#define CZ_LOAD_MIN_RATE 1e-3
#define CZ_LOAD_MAX_RATE 1e6

typedef struct cz_load_scenario {
    const char *name;
    uint64_t clients, bodies, steps, warmup, seed;
    double rate;

    double dt, margin, zone_size;
    bool spread, only_changes;

    const cz_shape_def *shapes;
    size_t shape_count;
    double density, speed, spin, moving;
    uint64_t lifetime;
    struct {
        uint64_t count; /* 0 if there are none */
        double share, density, speed;
    } clusters;
    struct {
        uint64_t rays, overlaps, nearest;
        double reach;
    } searches;
} cz_load_scenario;

/* A NULL path gives the defaults. The name and the shapes are in `arena`. */
cz_status cz_load_scenario_read(const char *path, cz_arena *arena, cz_load_scenario *scenario,
                                cz_error *error);

/* Whether the numbers that flags may have changed go together. */
cz_status cz_load_scenario_check(const cz_load_scenario *scenario, cz_error *error);

static inline uint64_t cz_load_questions_per_step(const cz_load_scenario *scenario)
{
    return scenario->searches.rays + scenario->searches.overlaps + scenario->searches.nearest;
}

#endif
