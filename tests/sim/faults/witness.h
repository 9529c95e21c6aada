/* Hashes the workers' inner state after each tick of a script's worlds, as each worker finishes it. A tick
 * that is run again must end the same. */
#ifndef CZ_TESTS_SIM_FAULTS_WITNESS_H
#define CZ_TESTS_SIM_FAULTS_WITNESS_H

#include "tests/sim/faults/script.h"

typedef struct cz_witness {
    cz_sim *sim;
    struct cz_witness_world {
        uint64_t id;
        uint32_t coordinator;      /* which start of it, as of the last Open */
        CZ_ARRAY(uint64_t) states; /* by tick; 0 where some worker went straight on to its next command */
        CZ_ARRAY(struct cz_partial_state) partial;
        /* By worker: its last command, if that is a step which it has not finished. */
        cz_message *steps[CZ_SIM_MOST_WORKERS + 1];
    } worlds[CZ_SCRIPT_WORLDS];
    size_t repeats;
} cz_witness;

/* As the simulation's hooks, whose context is the witness. */
void cz_witness_arriving(void *context, cz_node from, cz_node to, cz_message *message);
void cz_witness_worked(void *context, cz_node worker);

/* The script's number for a world that has been opened, or CZ_SCRIPT_WORLDS. */
uint32_t cz_witness_number(const cz_witness *witness, uint64_t world);

void cz_witness_free(cz_witness *witness);

#endif
