/* The coordinator and each worker in a network namespace of its own, joined by a bridge in the coordinator's.
 * Each namespace is held by a child and has no name, so none outlasts the test. Place 0 is the coordinator's,
 * and place N has the address 10.0.0.(N + 1). */
#ifndef CZ_TESTS_CLUSTER_NETWORK_H
#define CZ_TESTS_CLUSTER_NETWORK_H

#include "tests/system/cluster/cluster.h"

enum {
    CZ_NETWORK_WORKERS = 3
};

#define CZ_NETWORK_URL "tcp://10.0.0.1:7460"

extern struct cz_place {
    const char *holder; /* its process id */
    cz_process *daemon;
} cz_places[1 + CZ_NETWORK_WORKERS];

#define CZ_START_AT(place, ...)                                                                              \
    cz_process_start(                                                                                        \
        (const char *[]){"nsenter", "--net", "--target", cz_places[place].holder, __VA_ARGS__, NULL})

/* Call from cz_test_suite(): ends the program as skipped unless the command works in a new namespace. */
void cz_network_need(const char *command, const char *packages);

void cz_network_lay(void);

/* Both wait until the workers have joined. */
void cz_network_start_service(const char *own_workers);
void cz_network_start_worker(int place);

cz_census cz_network_census(void);

/* Packets between the two are dropped without a word, until the network is mended. */
void cz_network_cut(int place, int other);
void cz_network_mend(void);

/* Delays a worker's link, both ways, by wirefilter's MILLISECONDS+JITTER. Before the service starts. */
void cz_network_delay(int place, const char *delay);

#endif
