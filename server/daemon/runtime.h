/* What both daemons stand on: a loop with signals and a timer, the process's one listener, and its HTTP port.
 */
#ifndef CZ_DAEMON_RUNTIME_H
#define CZ_DAEMON_RUNTIME_H

#include <uv.h>

#include "server/daemon/guard.h"

#define CZ_TICK_SECONDS 0.1

typedef struct cz_runtime {
    /* Set by the owner. `elapsed` is CZ_TICK_SECONDS from the timer, however late that is, and 0 after
     * `wake`: time that this process did not get is not held against another. */
    void *context;
    void (*review)(void *context, double elapsed);
    /* May be NULL. At the first signal: true if it has work to finish, and will stop the loop itself. */
    bool (*linger)(void *context);
    void (*reloaded)(void *context); /* may be NULL; after SIGHUP has made the guard read its files */

    uv_loop_t loop;
    uv_async_t wake;
    uv_timer_t timer;
    uv_signal_t signals[2], hangup;
    cz_guard guard;
    bool signalled;
    cz_listener *listener;
    cz_http *http;
} cz_runtime;

/* Close it only if this succeeded. */
cz_status cz_runtime_open(cz_runtime *runtime, const cz_config *config, cz_error *error);

/* Adds the guard's TLS and limits to the definition, and says in the log where it listens. */
cz_status cz_runtime_listen(cz_runtime *runtime, const cz_listener_def *def, cz_error *error);

/* Opens the HTTP port, unless the address is empty. `viewer` may have no routes. */
cz_status cz_runtime_serve_http(cz_runtime *runtime, const cz_address *address, cz_http_site own,
                                cz_http_site viewer, cz_error *error);

/* Returns after a signal or uv_stop. */
void cz_runtime_run(cz_runtime *runtime);

/* Lets the loop run out. Close the listener, the links and the host first. */
void cz_runtime_close(cz_runtime *runtime);

#endif
