/* A seeded world of every shape, whose bodies move, change, come and go, with its own copy of the shapes. */
#ifndef CZ_TESTS_SIM_SEARCH_CROWD_H
#define CZ_TESTS_SIM_SEARCH_CROWD_H

#include "server/collision/geometry.h"
#include "tests/sim/cluster.h"

enum {
    CROWD_SHAPES = 24, /* with ids from 1; the last is a plane */
    CROWD_MOST_IDS = 400
};

typedef struct test_crowd {
    cz_random random;
    cz_world *world;
    cz_geometry *shapes[CROWD_SHAPES + 1]; /* by id */
    bool alive[CROWD_MOST_IDS];            /* by id */
    bool ignored[CROWD_MOST_IDS][CROWD_MOST_IDS];
    cz_id last_id;
    double offset; /* along x: some worlds are far from the origin */
} test_crowd;

test_crowd *test_crowd_create(uint64_t seed, cz_service *service);

void test_crowd_edit(test_crowd *crowd);

/* Any body but a plane. */
cz_id test_crowd_pick(test_crowd *crowd);

/* Half of them are on a coarse lattice and not turned, so that there are ties and exact touches. */
cz_pose test_crowd_pose(cz_random *random, double offset);

void test_crowd_free(test_crowd *crowd);

#endif
