#include "client/cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define REDRAW_SECONDS 0.1
#define CLEAR_TO_END "\033[K"

enum {
    BAR_WIDTH = 24
};

static bool has_terminal(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb"));
}

cz_progress cz_progress_start(uint64_t total, bool wanted)
{
    double now = cz_seconds_now();
    return (cz_progress){.total = total, .started = now, .drawn = now, .enabled = wanted && has_terminal()};
}

void cz_progress_show(cz_progress *progress, uint64_t done)
{
    double now = progress->enabled ? cz_seconds_now() : 0;
    if (!progress->enabled || now - progress->drawn < REDRAW_SECONDS) {
        return;
    }
    double fraction = (double)done / (double)progress->total;
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++) {
        bar[i] = i < (int)(fraction * BAR_WIDTH) ? '#' : '-';
    }
    char left[48] = "";
    if (done) {
        snprintf(left, sizeof left, ", %.0f s left", (now - progress->started) * (1 - fraction) / fraction);
    }
    char line[160];
    snprintf(line, sizeof line, "[%s] %3.0f%%  tick %" PRIu64 " of %" PRIu64 "%s", bar, 100 * fraction, done,
             progress->total, left);
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s" CLEAR_TO_END, window.ws_col ? window.ws_col - 1 : (int)sizeof line, line);
    progress->drawn = now;
    progress->visible = true;
}

void cz_progress_clear(cz_progress *progress)
{
    if (progress->visible) {
        fputs("\r" CLEAR_TO_END, stderr);
    }
    progress->visible = false;
}

void cz_progress_wipe(void)
{
    if (has_terminal()) {
        fputs("\r" CLEAR_TO_END, stderr);
    }
}
