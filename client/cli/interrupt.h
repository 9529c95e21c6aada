/* Puts off the end that a signal asks for until a command has cleaned up. A second signal ends it at once. */
#ifndef CZ_CLI_INTERRUPT_H
#define CZ_CLI_INTERRUPT_H

#include <stdbool.h>

/* How long a wait for a tick goes without looking for a signal. */
#define CZ_GLANCE_SECONDS 0.1

void cz_interrupt_defer(void);

/* The signal that has come, or 0. */
int cz_interruption(void);

/* Until a time by cz_seconds_now, which may be infinite. False if a signal has come. */
bool cz_sleep_until(double time);

/* Once a signal has come, gives what is left of the cleaning up a moment, and then ends the process by it. */
void cz_interrupt_hurry(void);

/* Ends the process by that signal, if one has come, so that a calling shell stops too. */
void cz_interrupt_resume(void);

#endif
