/* Exports in the middle of a performance, of its first world. The reference run knows nothing of them. */
#ifndef CZ_TESTS_SIM_FAULTS_EXPORTS_H
#define CZ_TESTS_SIM_FAULTS_EXPORTS_H

#include "tests/sim/faults/performance.h"

/* Exports the world, deletes it, and goes on with an import. The founder must be its only client. */
void cz_transplant(cz_performance *performance);

void cz_start_recording(cz_performance *performance);
void cz_collect_tape(cz_performance *performance);

/* Replays the recording on a new cluster, and fails the test unless each report is as the founder's was.
 * Returns how many there were. */
size_t cz_replay_recording(const cz_performance *performance, uint64_t seed);

#endif
