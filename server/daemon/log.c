#include "server/daemon/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    TEXT_SIZE = 1024,
    ESCAPE_BYTES = 4,
    WARNINGS_A_MINUTE = 20,
    /* Then SIGALRM ends the process, since what is stuck may be the log itself. */
    LAST_WORDS_SECONDS = 5
};

static cz_log_level threshold = CZ_LOG_INFO;

void cz_log_set_level(cz_log_level level)
{
    threshold = level;
}

/* Those from U+0080 to U+009F have two bytes. */
static size_t control_bytes(const unsigned char *text)
{
    return text[0] == 0xc2 && text[1] >= 0x80 && text[1] < 0xa0 ? 2 : text[0] < ' ' || text[0] == 0x7f;
}

static void escape(const char *text, char *escaped)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t count = control_bytes(at);
        if (count == 0) {
            *escaped++ = (char)*at++;
        }
        for (; count > 0; count--) {
            escaped += snprintf(escaped, ESCAPE_BYTES + 1, "\\x%02x", *at++);
        }
    }
    *escaped = '\0';
}

void cz_log(cz_log_level level, const char *format, ...)
{
    static const char *const names[] = {"error", "warning", "info", "debug"};
    if (level > threshold) {
        return;
    }
    char text[TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    cz_hide_tokens(text);
    char escaped[TEXT_SIZE * ESCAPE_BYTES];
    escape(text, escaped);

    struct timespec now;
    struct tm utc;
    char stamp[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &utc));
    fprintf(stderr, "%s.%03ldZ %-7s %s\n", stamp, now.tv_nsec / 1000000, names[level], escaped);
}

void cz_log_text(void *unused, cz_log_level level, const char *text)
{
    (void)unused;
    cz_log(level, "%s", text);
}

void cz_log_warning(void *unused, const char *text)
{
    static atomic_uint count;
    static _Atomic time_t minute;
    (void)unused;
    time_t now = time(NULL) / 60;
    if (atomic_exchange(&minute, now) != now) {
        count = 0;
    }
    unsigned number = ++count;
    if (number <= WARNINGS_A_MINUTE) {
        cz_log(CZ_LOG_WARNING, "%s%s", text,
               number == WARNINGS_A_MINUTE ? "; no more of these this minute" : "");
    }
}

void cz_log_and_exit(const char *text)
{
    alarm(LAST_WORDS_SECONDS);
    cz_log(CZ_LOG_ERROR, "exiting: %s", text);
    _exit(EXIT_FAILURE);
}
