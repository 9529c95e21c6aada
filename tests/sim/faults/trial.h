/* One seeded script on a cluster that suffers seeded faults, compared with an undisturbed run. */
#ifndef CZ_TESTS_SIM_FAULTS_TRIAL_H
#define CZ_TESTS_SIM_FAULTS_TRIAL_H

#include <stdbool.h>
#include <stdint.h>

#include "tests/sim/faults/tally.h"

/* Adds to the tally. With `traces` it prints all that happens. */
void cz_trial_run(uint64_t seed, bool traces, cz_tally *tally);

#endif
