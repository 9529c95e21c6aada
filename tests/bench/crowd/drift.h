/* Bodies that drift and turn inside a cube. With a hot spot, four in five are in a cube that travels from one
 * corner to the opposite one of a world twice as wide, during the timed ticks. The rest fill that world. */
#ifndef CZ_TESTS_BENCH_CROWD_DRIFT_H
#define CZ_TESTS_BENCH_CROWD_DRIFT_H

#include "tests/bench/crowd/options.h"
#include "tests/support/random.h"

typedef struct crowd_drift crowd_drift;

/* Released with free. */
crowd_drift *crowd_drift_create(const crowd_options *options, cz_random *random);

void crowd_drift_advance(crowd_drift *drift, size_t body);
cz_pose crowd_drift_pose(const crowd_drift *drift, size_t body, size_t tick);

#endif
