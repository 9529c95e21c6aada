/* Fills a tally from what a trial's parts have seen. */
#ifndef CZ_TESTS_SIM_FAULTS_REACH_H
#define CZ_TESTS_SIM_FAULTS_REACH_H

#include "tests/sim/faults/reference.h"
#include "tests/sim/faults/tally.h"

/* A command of a replay. `removed` is the set of ids that this replay has removed. */
void cz_reach_count_replay(cz_tally *tally, const cz_performance *performance, uint32_t world,
                           const cz_pb_command *command, uint64_t *removed);

/* While the worlds are still there. */
void cz_reach_count_recoveries(cz_tally *tally, const cz_performance *performance);

void cz_reach_count_the_rest(cz_tally *tally, const cz_performance *performance, const cz_witness *witness,
                             cz_comparisons same);

#endif
