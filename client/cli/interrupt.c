#include "client/cli/interrupt.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

#include "server/base/seconds.h"

enum {
    GRACE_SECONDS = 2
};

static atomic_int caught;

static void take_note(int number)
{
    caught = number;
}

void cz_interrupt_defer(void)
{
    /* Without SA_RESTART, so that a blocked write returns. */
    const struct sigaction action = {.sa_handler = take_note, .sa_flags = SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) {
        sigaction(SIGHUP, &action, NULL);
    }
}

int cz_interruption(void)
{
    return caught;
}

bool cz_sleep_until(double time)
{
    for (double left; !caught && (left = time - cz_seconds_now()) > 0;) {
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * fmin(left, CZ_GLANCE_SECONDS))}, NULL);
    }
    return !caught;
}

void cz_interrupt_hurry(void)
{
    timer_t timer = NULL;
    struct sigevent again = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = caught};
    if (again.sigev_signo && timer_create(CLOCK_MONOTONIC, &again, &timer) == 0) {
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = GRACE_SECONDS}, NULL);
    }
}

void cz_interrupt_resume(void)
{
    if (caught) {
        raise(caught);
    }
}
