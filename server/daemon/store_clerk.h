/* Joins a store to the coordinator: gives it the records at the start, and writes its deposits on a thread of
 * their own. The calls are for the loop's thread. */
#ifndef CZ_DAEMON_STORE_CLERK_H
#define CZ_DAEMON_STORE_CLERK_H

#include "proto/net/listener.h"
#include "proto/net/monitor.h"
#include "server/daemon/store.h"
#include "server/host/host.h"

typedef struct cz_clerk_order {
    struct cz_clerk_order *next;
    const cz_deposit *deposit;
    cz_error failure;
} cz_clerk_order;

/* A zeroed one has no store. */
typedef struct cz_clerk {
    cz_host *host;
    uv_async_t *wake;
    cz_store *store;
    uv_thread_t thread;
    bool started;
    bool failing;    /* no record has been written since a deposit failed */
    double deadline; /* of the shutdown, or 0 */
    bool saved;
    cz_monitor monitor;
    bool stopping;
    cz_clerk_order *first, *last, *unwritten; /* those before `unwritten` wait to be reported */
} cz_clerk;

/* Before the host has workers or requests. `wake` is sent when cz_clerk_review has something to do. */
cz_status cz_clerk_open(cz_clerk *clerk, const char *path, cz_host *host, uv_async_t *wake, cz_error *error);

/* Deposits wait for this, so a service that then fails to start leaves its worlds as they were. */
cz_status cz_clerk_start(cz_clerk *clerk, cz_error *error);

/* For the host's `keep`. */
bool cz_clerk_take(cz_clerk *clerk, const cz_deposit *deposit);

/* Tells the coordinator how its deposits went. */
void cz_clerk_review(cz_clerk *clerk);

/* Begins to store every world as it stands. False if there is no store, or no time for it. */
bool cz_clerk_shut_down(cz_clerk *clerk, double seconds);

/* Whether that is over and the last replies have left, or the time is up. */
bool cz_clerk_is_shut(cz_clerk *clerk, cz_listener *listener);

/* Before the host is closed. Waits for the deposit that is being written, and drops the later ones. */
void cz_clerk_stop(cz_clerk *clerk);

#endif
