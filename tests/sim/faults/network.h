/* The simulated cluster as processes, which know of each other only by their links. One is evicted when the
 * product's rule says so. One that ends is started again, and joins with new ids. */
#ifndef CZ_TESTS_SIM_FAULTS_NETWORK_H
#define CZ_TESTS_SIM_FAULTS_NETWORK_H

#include "tests/sim/faults/links.h"

#define CZ_SIM_FAILURE_TIMEOUT 2.0

typedef struct cz_process {
    struct cz_network *network;
    cz_node first, last; /* the coordinator's has node 0, and the workers from the simulation's first */
    bool alive;
    bool rebuffs;        /* it has ended on a machine that runs on, and so refuses dials */
    bool member;         /* as the coordinator sees it */
    double forgotten_at; /* once it is evicted: until then the others go on taking its frames */
    cz_message *said;    /* the Notices of its newest standing: as it was sent, */
    cz_message *heard;   /* and as the coordinator has it */
    cz_sim_link *links[CZ_SIM_MOST_WORKERS + 1]; /* by the other's first node */
    struct cz_process *older;
} cz_process;

typedef struct cz_network_def {
    double loss;   /* the share of frames that vanish, */
    double strays; /* and of those of which a copy comes out of order */
    double delays; /* the share of notes that wait long in a mailbox */
} cz_network_def;

typedef struct cz_network_counts {
    size_t lost, strayed, repeated; /* frames */
    size_t evictions, blamed;       /* the second: for a link to another worker */
    size_t stale_notes;             /* from workers that had been evicted */
    size_t rejoins;                 /* by processes that found out */
} cz_network_counts;

typedef struct cz_network {
    cz_sim *sim;
    cz_network_def def;
    cz_process *newest;
    cz_process *process_of[CZ_SIM_MOST_WORKERS + 1];
    double no_joins_until;
    cz_network_counts counts;
} cz_network;

/* For a simulation with no workers yet. */
cz_network *cz_network_create(cz_sim *sim, cz_network_def def);

/* After each start of the coordinator. */
void cz_network_begin(cz_network *network, uint32_t local_workers);

/* Every process ends, and none is started again. */
void cz_network_end(cz_network *network);

/* A new process joins after so many seconds. */
void cz_network_join(cz_network *network, uint32_t workers, double delay);

/* Lists the worker processes that are members, oldest first. */
size_t cz_network_members(const cz_network *network, cz_process **members);

/* Whether nothing that has happened so far can lead to an eviction. */
bool cz_network_is_calm(const cz_network *network);

void cz_process_crash(cz_process *process);

/* It ends, and the coordinator hears so at once. */
void cz_process_quit(cz_process *process);

void cz_process_freeze(cz_process *process, double seconds);

/* One way only. */
void cz_process_cut(cz_process *from, cz_process *to, double seconds);

/* Ends it, and settles. */
void cz_network_free(cz_network *network);

/* ---- For the links. The first two take the message. */

void cz_network_hand_over(cz_network *network, cz_node from, cz_node to, cz_message *note);
void cz_network_take_standing(cz_process *from, cz_message *notice);
bool cz_process_is_forgotten(const cz_process *process);

#endif
