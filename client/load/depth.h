/* Proofs that two overlapping solids cannot be parted by a shorter move than is claimed. */
#ifndef CZ_LOAD_DEPTH_H
#define CZ_LOAD_DEPTH_H

#include "client/load/solid.h"

typedef enum cz_load_finding {
    CZ_LOAD_PROVED,
    CZ_LOAD_REFUTED,
    CZ_LOAD_UNDECIDED /* so many directions nearly tie that the proof was given up; none that was tried is
                         better */
} cz_load_finding;

/* Whether every direction has at least this depth. Their cores must overlap. */
cz_load_finding cz_load_prove_depth(const cz_load_placed *a, const cz_load_placed *b, double depth);

#endif
