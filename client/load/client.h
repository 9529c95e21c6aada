/* One simulated client: a thread, a connection, and a share of the bodies. */
#ifndef CZ_LOAD_CLIENT_H
#define CZ_LOAD_CLIENT_H

#include "client/load/team.h"

typedef struct cz_load_client {
    cz_load_team *team;
    uint64_t index;
    pthread_t thread;
    cz_load_tally tally;
    double last_arrival;
} cz_load_client;

/* The thread. It meets the leader after joining, after the warm-up and after the last step. */
void *cz_load_client_run(void *client);

#endif
