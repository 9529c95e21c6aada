/* The time, for deadlines and timers. State machines are given it, and never ask. */
#ifndef CZ_BASE_SECONDS_H
#define CZ_BASE_SECONDS_H

#include <time.h>

/* Seconds on a steady clock. */
static inline double cz_seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
