/* A store in memory. It writes deposits in order after seeded delays, and is sometimes full. */
#ifndef CZ_TESTS_SIM_FAULTS_DISK_H
#define CZ_TESTS_SIM_FAULTS_DISK_H

#include "tests/sim/cluster.h"

typedef struct cz_disk {
    cz_sim *sim;
    double longest_write; /* seconds */
    double fullness;      /* the chance that it fills up, for each deposit */
    double full_until, busy_until;
    CZ_ARRAY(cz_change) records;  /* in order of key */
    struct cz_open_deposit *open; /* oldest first */
    bool owed;                    /* a client's leaving has failed to be written, and has not been since */
    size_t deposits, failures;
    size_t torn_there, torn_not_there; /* deposits that were under way at a crash */
} cz_disk;

/* For the coordinators that start from now on. */
cz_disk *cz_disk_create(cz_sim *sim, double longest_write, double fullness);

/* Before the coordinator is killed. Of the deposits under way, a seeded few of the first are written. */
void cz_disk_interrupt(cz_disk *disk);

/* Starts a coordinator from what is there. */
void cz_disk_start_coordinator(cz_disk *disk);

/* Once the simulation has settled. Accepts NULL. */
void cz_disk_free(cz_disk *disk);

#endif
