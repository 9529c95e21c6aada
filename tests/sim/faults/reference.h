/* The undisturbed run that a performance is compared with: the deeds that took effect, carried out again on
 * one worker, with no store and no faults. A realtime world gets the lockstep clock, and each edit the tick
 * on which it landed. */
#ifndef CZ_TESTS_SIM_FAULTS_REFERENCE_H
#define CZ_TESTS_SIM_FAULTS_REFERENCE_H

#include "tests/sim/faults/performance.h"
#include "tests/sim/faults/witness.h"

/* How many of each were the same. */
typedef struct cz_comparisons {
    size_t replies, reports, realtime_reports, states;
} cz_comparisons;

/* Fails the test at the first difference. */
cz_comparisons cz_compare_with_undisturbed(const cz_performance *performance, const cz_witness *witness);

#endif
