/* A seeded heap of bodies of every shape, about 0.25 m wide, that falls into a pen. */
#ifndef CZ_TESTS_SIM_DYNAMICS_PILE_H
#define CZ_TESTS_SIM_DYNAMICS_PILE_H

#include "tests/sim/dynamics/lab.h"

typedef struct cz_pile {
    cz_random random;
    size_t count; /* the dynamic bodies have the ids from 1 to this */
    double half_width;
    cz_id shapes[7];
} cz_pile;

/* `side` bodies across and deep, and `layers` high. */
cz_status cz_pile_build(cz_pile *pile, cz_world *world, uint64_t seed, int side, int layers, cz_error *error);

/* The definitions of those shapes, by their place in `shapes`. */
cz_shape_def cz_pile_shape(size_t index);

/* Fails unless all the bodies are in the pen, and none is faster than `speed` or more than 2% of its width
 * into another. Returns how many are asleep. */
size_t cz_pile_check_rest(const cz_pile *pile, cz_lab *lab, double speed);

#endif
