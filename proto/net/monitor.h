/* A mutex with its condition. Waits are measured by cz_seconds_now. */
#ifndef CZ_PROTO_NET_MONITOR_H
#define CZ_PROTO_NET_MONITOR_H

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

#include "server/base/seconds.h"

typedef struct cz_monitor {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} cz_monitor;

#define CZ_MONITOR ((cz_monitor){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER})

static inline void cz_monitor_enter(cz_monitor *monitor)
{
    pthread_mutex_lock(&monitor->mutex);
}

static inline void cz_monitor_leave(cz_monitor *monitor)
{
    pthread_mutex_unlock(&monitor->mutex);
}

static inline void cz_monitor_wake(cz_monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
}

static inline void cz_monitor_wait(cz_monitor *monitor)
{
    pthread_cond_wait(&monitor->changed, &monitor->mutex);
}

/* False once the deadline, a finite time by cz_seconds_now, has passed. */
static inline bool cz_monitor_wait_until(cz_monitor *monitor, double deadline)
{
    struct timespec until = {.tv_sec = (time_t)deadline};
    until.tv_nsec = (long)(1e9 * (deadline - (double)until.tv_sec));
    return pthread_cond_clockwait(&monitor->changed, &monitor->mutex, CLOCK_MONOTONIC, &until) == 0;
}

#endif
