/* Notices a thread that has work and gets none of it done. Heartbeats come from other threads, so its process
 * would look well to the rest of the service, and hold a world up for ever. */
#ifndef CZ_HOST_WATCHDOG_H
#define CZ_HOST_WATCHDOG_H

#include <stdatomic.h>
#include <uv.h>

#include "server/base/error.h"

/* Counts of a thread's tasks. It has work while they differ. */
typedef struct cz_progress {
    atomic_uint_fast64_t given, done;
} cz_progress;

typedef struct cz_watchdog_def {
    double seconds; /* that one task may take. 0: there is no watchdog */
    /* On the watchdog's thread, with the cause. A thread cannot be stopped, so this ends the process. */
    void (*stalled)(const char *text);
} cz_watchdog_def;

typedef struct cz_watchdog cz_watchdog;

/* `doorbell` is sent several times a second, for a loop to show that it turns. Gives NULL, which the other
 * calls accept, if there is to be none. */
cz_status cz_watchdog_start(const cz_watchdog_def *def, uv_async_t *doorbell, cz_watchdog **watchdog,
                            cz_error *error);

/* `progress` must last until the watchdog has stopped. False when memory has run out. */
bool cz_watchdog_watch(cz_watchdog *watchdog, const cz_progress *progress, const char *thread_name);

void cz_watchdog_stop(cz_watchdog *watchdog);

#endif
