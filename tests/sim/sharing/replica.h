/* What a subscriber makes of its reports, and the check of that against a driver's view of the same tick. */
#ifndef CZ_TESTS_SIM_SHARING_REPLICA_H
#define CZ_TESTS_SIM_SHARING_REPLICA_H

#include <collizone/collizone.h>

enum {
    CZ_REPLICA_IDS = 160
};

/* The report of a driver's step, and the bodies that it read just before. */
typedef struct cz_truth {
    cz_bodies *bodies;
    cz_report *report;
} cz_truth;

/* Start with only `def` set. */
typedef struct cz_replica {
    cz_subscription_def def;
    bool started;
    uint64_t next_tick;
    uint64_t bodies[CZ_REPLICA_IDS]; /* a hash of every column, or 0 */
    bool live[CZ_REPLICA_IDS][CZ_REPLICA_IDS];
    uint64_t hash; /* of all that it was sent */
    size_t reports, gaps, rows, gone;
    size_t crossings; /* events that came of entering or leaving the selection */
} cz_replica;

/* Applies a report, and fails the test unless that leaves exactly the selected part of the truth. */
void cz_replica_take(cz_replica *replica, const cz_report *report, const cz_truth *truth);

#endif
