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

/* When the next of a steady series is due, as one that was due at `due` starts. It makes up for a late
 * wake-up, but not for a pause. */
static inline double cz_pace(double due, double interval)
{
    const double most_made_up = 0.05;
    double now = cz_seconds_now();
    return (due < now - most_made_up ? now : due) + interval;
}

#endif
