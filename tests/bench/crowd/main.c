/* Times one engine on a scene and prints a line of JSON. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/common/program.h"
#include "tests/bench/crowd/engine.h"

/* A row of the contacts file, as compare.py reads it. */
typedef struct contact_row {
    uint64_t pair; /* the lower index in the high half */
    double depth;
} contact_row;

/* Follows each tick's rows. No body touches itself, so it is no pair. */
static const contact_row end_of_tick = {0, 0};

typedef struct contact_log {
    bench_file file; /* with no stream if none was asked for */
    size_t contacts, changes;
    uint64_t hash, changes_hash; /* of every row in order, and of those that begin or end */
} contact_log;

static void mix(uint64_t *hash, uint64_t word)
{
    *hash = cz_random_bits(&(cz_random){*hash ^ word});
}

static void mix_numbers(uint64_t *hash, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &numbers[i], sizeof bits);
        mix(hash, bits);
    }
}

static void write_row(const contact_log *log, contact_row row)
{
    if (log->file.stream) {
        bench_write(log->file, &row, 1, sizeof row);
    }
}

static void log_contact(void *context, const crowd_contact *contact)
{
    contact_log *log = context;
    uint64_t a = contact->a;
    uint64_t b = contact->b;
    contact_row row = {a < b ? a << 32 | b : b << 32 | a, contact->depth};
    uint64_t hash = row.pair;
    mix(&hash, contact->event);
    mix_numbers(&hash, &contact->depth, 1);
    mix_numbers(&hash, contact->normal, 3);
    mix_numbers(&hash, contact->point, 3);
    mix(&log->hash, hash);
    if (contact->event != CZ_EVENT_PERSIST) {
        log->changes++;
        mix(&log->changes_hash, hash);
    }
    if (contact->event != CZ_EVENT_END) {
        log->contacts++;
        write_row(log, row);
    }
}

int main(int argument_count, char **arguments)
{
    crowd_options options = crowd_read_options(argument_count, arguments);
    contact_log log = {0};
    if (options.contacts_path) {
        log.file = bench_open(options.contacts_path, "wb");
    }
    crowd_scene scene;
    crowd_scene_create(&scene, &options);
    double *walls = bench_allocate(options.ticks, sizeof *walls);

    double bytes_before = bench_peak_resident_bytes();
    crowd_engine *engine = crowd_engine_open(&scene, &options);
    for (size_t tick = 0; tick < CROWD_WARM_UP_TICKS; tick++) {
        crowd_scene_advance(&scene);
        crowd_engine_tick(engine);
    }
    double wall = 0;
    double cpu = 0;
    for (size_t tick = 0; tick < options.ticks; tick++) {
        crowd_scene_advance(&scene);
        double cpu_start = bench_cpu_ms();
        double wall_start = bench_wall_ms();
        crowd_engine_tick(engine);
        walls[tick] = bench_wall_ms() - wall_start;
        cpu += bench_cpu_ms() - cpu_start;
        wall += walls[tick];
        if (options.announce) {
            printf("%.3f\n", wall_start + walls[tick]);
            fflush(stdout);
        }
        crowd_engine_contacts(engine, log_contact, &log);
        write_row(&log, end_of_tick);
    }
    double bytes = bench_peak_resident_bytes() - bytes_before;
    crowd_engine_close(engine);
    crowd_scene_free(&scene);
    if (log.file.stream) {
        bench_close(log.file);
    }

    double ticks = (double)options.ticks;
    printf("{\"version\": \"%s\", \"wall_ms\": %.4f, \"cpu_ms\": %.4f, \"bytes_a_body\": %.0f, ",
           bench_engine_version(), wall / ticks, cpu / ticks, bytes / (double)options.bodies);
    printf("\"contacts\": %zu, \"changes\": %zu, \"hash\": \"%016" PRIx64
           "\", \"changes_hash\": \"%016" PRIx64 "\",\n \"ticks_ms\": ",
           log.contacts, log.changes, log.hash, log.changes_hash);
    bench_print_numbers(walls, options.ticks);
    puts("}");
    free(walls);
    return EXIT_SUCCESS;
}
