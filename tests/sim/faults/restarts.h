/* Stops the coordinator at seeded moments, cleanly or not, and starts it again from its store. */
#ifndef CZ_TESTS_SIM_FAULTS_RESTARTS_H
#define CZ_TESTS_SIM_FAULTS_RESTARTS_H

#include "tests/sim/faults/disk.h"
#include "tests/sim/faults/performance.h"
#include "tests/sim/faults/saboteur.h"

typedef struct cz_restarts {
    cz_performance *performance;
    cz_saboteur *saboteur;
    cz_tally *tally;
    void (*staff)(cz_sim *sim); /* sets a new coordinator up, and has workers join it */
    uint32_t left;
    bool crashes; /* otherwise every stop is clean */

    bool under_way, clean;
    double stop_time;
    double fullness; /* the disk's, which has room during a clean stop */
    bool hasty;      /* the next crash comes while the worlds are being restored */
} cz_restarts;

/* At each note and each deposit. */
void cz_restarts_consider(cz_restarts *restarts, bool depositing);

#endif
