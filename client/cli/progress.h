/* A progress bar on standard error, if that is a terminal. */
#ifndef CZ_CLI_PROGRESS_H
#define CZ_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

#include "server/base/seconds.h"

typedef struct cz_progress {
    uint64_t total;
    double started, drawn;
    bool enabled, visible;
} cz_progress;

cz_progress cz_progress_start(uint64_t total, bool wanted);
void cz_progress_show(cz_progress *progress, uint64_t done);
void cz_progress_clear(cz_progress *progress);

/* On any thread, before a message: clears the terminal's line, in case a bar is on it. */
void cz_progress_wipe(void);

#endif
