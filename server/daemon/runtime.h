/* What both daemons stand on: a loop with signals and a timer, and the process's one listener. */
#ifndef CZ_DAEMON_RUNTIME_H
#define CZ_DAEMON_RUNTIME_H

#include <uv.h>

#include "proto/net/listener.h"

#define CZ_TICK_SECONDS 0.1

typedef struct cz_runtime {
    /* Set by the owner. `elapsed` is CZ_TICK_SECONDS from the timer, however late that is, and 0 after
     * `wake`: time that this process did not get is not held against another. */
    void *context;
    void (*review)(void *context, double elapsed);

    uv_loop_t loop;
    uv_async_t wake;
    uv_timer_t timer;
    uv_signal_t signals[2];
    cz_listener *listener;
} cz_runtime;

/* Close it only if this succeeded. */
cz_status cz_runtime_open(cz_runtime *runtime, cz_error *error);

/* Also says in the log where it listens. */
cz_status cz_runtime_listen(cz_runtime *runtime, const cz_listener_def *def, cz_error *error);

/* Returns after a signal or uv_stop. */
void cz_runtime_run(cz_runtime *runtime);

/* Lets the loop run out. Close the listener, the links and the host first. */
void cz_runtime_close(cz_runtime *runtime);

#endif
