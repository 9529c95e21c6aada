/* A reader of one world's reports. It fails the test if one is missing or comes twice, or if their events do
 * not fit together, and keeps hashes of each. */
#ifndef CZ_TESTS_SIM_FAULTS_FOLLOWER_H
#define CZ_TESTS_SIM_FAULTS_FOLLOWER_H

#include "tests/sim/faults/script.h"

typedef struct cz_digest {
    uint64_t exact;    /* of the report; 0 for the first after an interruption */
    uint64_t contacts; /* of its contacts and loads alone */
    uint64_t gist;     /* of the live pairs and the bodies, as the reader then knows them */
    bool only_changes, first;
} cz_digest;

typedef struct cz_follower {
    cz_clock
        clock; /* on the autonomous one a lost worker marks a report as rewound, and ticks and events go on */
    bool driver;
    bool interrupted; /* since its last report, by a restart or an import. The next may be whole */
    bool may_rewind, must_rewind;
    bool started;
    uint64_t first, next;         /* ticks */
    CZ_ARRAY(cz_digest) digests;  /* by tick, up to the next; zero for one that it has not had */
    uint64_t live[CZ_SCRIPT_IDS]; /* by the lower id: the set of the higher ones */
    uint64_t bodies[CZ_SCRIPT_IDS];
    uint64_t kept_tick;
    uint64_t exact_from; /* the tick that a crash goes back to has the refusals of later ones */
    size_t rewinds, gaps, refusals, sleepers;
} cz_follower;

void cz_follower_take(cz_follower *follower, const cz_pb_report *report);

/* The world goes on from that tick, after a crash or a clean stop. */
void cz_follower_interrupt(cz_follower *follower, uint64_t tick, bool crashed);

/* For a lockstep driver, which is told of a rewind by an error. */
void cz_follower_go_back(cz_follower *follower, uint64_t tick);

bool cz_follower_has_contacts(const cz_follower *follower);

void cz_follower_free(cz_follower *follower);

#endif
