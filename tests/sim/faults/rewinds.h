/* What a performance's clients do about a restart, and what it does to their record. */
#ifndef CZ_TESTS_SIM_FAULTS_REWINDS_H
#define CZ_TESTS_SIM_FAULTS_REWINDS_H

#include "tests/sim/faults/performance.h"

/* With the status of a coordinator that has just started. */
void cz_rewinds_take_restart(cz_performance *performance, const cz_pb_overview *overview, bool crashed);

/* As cz_perform. When a lockstep world has been rewound, its drivers first send their motion and steps again.
 */
void cz_perform_through_rewinds(cz_performance *performance, const cz_act *act);

/* The same for every world, after the last act. */
void cz_rewinds_finish(cz_performance *performance);

#endif
