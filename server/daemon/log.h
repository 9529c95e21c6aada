/* The daemon's log: a line on standard error for each entry, with the time in UTC and the level. */
#ifndef CZ_DAEMON_LOG_H
#define CZ_DAEMON_LOG_H

#include "proto/outbox.h"

/* Before any thread starts. */
void cz_log_set_level(cz_log_level level);

/* On any thread. Control characters are escaped, so no user's text can start a line. */
CZ_PRINTF(2, 3) void cz_log(cz_log_level level, const char *format, ...);

/* As the host's callback. */
void cz_log_text(void *unused, cz_log_level level, const char *text);

/* As the listener's, and for whatever else a stranger can cause: only a few each minute are written. */
void cz_log_warning(void *unused, const char *text);

/* As the watchdog's: ends the process with 1, at once, for its supervisor to start another. */
void cz_log_and_exit(const char *text);

#endif
