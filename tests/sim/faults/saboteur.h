/* Strikes at the workers and their links, at seeded moments. It strikes at most twice until every world has
 * got further, since a tick that loses workers three times is rightly stopped. */
#ifndef CZ_TESTS_SIM_FAULTS_SABOTEUR_H
#define CZ_TESTS_SIM_FAULTS_SABOTEUR_H

#include "tests/sim/faults/caller.h"
#include "tests/sim/faults/network.h"
#include "tests/sim/faults/tally.h"
#include "tests/sim/faults/witness.h"

typedef struct cz_saboteur {
    cz_network *network;
    const cz_witness *witness;
    uint32_t worlds;
    cz_tally *tally;
    bool retired, resting;

    uint32_t blows; /* since the worlds last got further */
    struct cz_progress {
        uint64_t tick;  /* of the last step */
        uint32_t steps; /* since the network was last not calm */
        uint64_t epoch; /* the newest, and its workers: */
        cz_message *opening;
        bool recovering; /* that epoch was opened for a lost worker, and has run no new tick */
    } progress[CZ_SCRIPT_WORLDS];

    /* The next blow falls on a note of this moment, after so many others; but after so many notes of any kind
     * it chooses again. */
    cz_count moment;
    uint32_t spared, patience;

    cz_caller operator;
    cz_caller_counts operator_counts;
    cz_process *draining;
} cz_saboteur;

void cz_saboteur_start(cz_saboteur *saboteur, cz_network *network, const cz_witness *witness, uint32_t worlds,
                       cz_tally *tally);

/* As the simulation's hook, after the witness's. */
void cz_saboteur_arriving(cz_saboteur *saboteur, cz_node from, cz_node to, cz_message *note);

bool cz_saboteur_sees_a_recovery(const cz_saboteur *saboteur);

/* The service's status, or NULL if the coordinator is down or going down. */
cz_message *cz_sim_overview(cz_sim *sim);

/* It must stay in memory until the simulation has settled. */
void cz_saboteur_close(cz_saboteur *saboteur);

#endif
