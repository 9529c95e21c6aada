/* Times one engine on the crowd and prints a line of JSON. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tests/bench/crowd/engine.h"

/* A row of the contacts file, as compare.py reads it. */
typedef struct contact_row {
    uint64_t pair; /* the lower index in the high half */
    double depth;
} contact_row;

/* Follows each tick's rows. No body touches itself, so it is no pair. */
static const contact_row end_of_tick = {0, 0};

typedef struct contact_log {
    FILE *file; /* or NULL */
    size_t count;
} contact_log;

static double milliseconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return 1e3 * (double)time.tv_sec + 1e-6 * (double)time.tv_nsec;
}

/* getrusage will not do: its peak starts at that of the process that ran this one. */
static double peak_resident_bytes(void)
{
    static const char key[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, key, strlen(key)) == 0) {
            fclose(status);
            return 1024 * strtod(line + strlen(key), NULL);
        }
    }
    crowd_fail("cannot read VmHWM in /proc/self/status");
}

static void write_row(const contact_log *log, contact_row row)
{
    if (log->file && fwrite(&row, sizeof row, 1, log->file) != 1) {
        crowd_fail(strerror(errno));
    }
}

static void log_contact(void *context, uint32_t a, uint32_t b, double depth)
{
    contact_log *log = context;
    log->count++;
    write_row(log, (contact_row){a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a, depth});
}

int main(int argument_count, char **arguments)
{
    crowd_options options = crowd_read_options(argument_count, arguments);
    contact_log log = {.file = options.contacts_path ? fopen(options.contacts_path, "wb") : NULL};
    if (options.contacts_path && !log.file) {
        perror(options.contacts_path);
        return EXIT_FAILURE;
    }
    crowd_scene scene;
    crowd_scene_create(&scene, options.bodies, options.seed);

    double bytes_before = peak_resident_bytes();
    crowd_engine *engine = crowd_engine_open(&scene);
    for (size_t tick = 0; tick < CROWD_WARM_UP_TICKS; tick++) {
        crowd_scene_advance(&scene);
        crowd_engine_tick(engine);
    }
    double wall = 0;
    double cpu = 0;
    for (size_t tick = 0; tick < options.ticks; tick++) {
        crowd_scene_advance(&scene);
        double wall_start = milliseconds(CLOCK_MONOTONIC);
        double cpu_start = milliseconds(CLOCK_PROCESS_CPUTIME_ID);
        crowd_engine_tick(engine);
        cpu += milliseconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
        wall += milliseconds(CLOCK_MONOTONIC) - wall_start;
        crowd_engine_contacts(engine, log_contact, &log);
        write_row(&log, end_of_tick);
    }
    double bytes = peak_resident_bytes() - bytes_before;
    crowd_engine_close(engine);
    crowd_scene_free(&scene);
    if (log.file && fclose(log.file) != 0) {
        crowd_fail(strerror(errno));
    }

    double ticks = (double)options.ticks;
    printf("{\"version\": \"%s\", \"wall_ms\": %.4f, \"cpu_ms\": %.4f, \"bytes_a_body\": %.0f, "
           "\"contacts\": %zu}\n",
           crowd_engine_version(), wall / ticks, cpu / ticks, bytes / (double)options.bodies, log.count);
    return EXIT_SUCCESS;
}
