/* robots_paths SCENE ROBOTS COUNT SEED: paths between clear configurations, against dense samples of each. */
#include <stdlib.h>
#include <string.h>

#include "tests/bench/robots/cell.h"
#include "tests/bench/robots/draw.h"

enum {
    DRAWN_FOR_EACH = 8,
    COARSE = 10,
    SAMPLES = 1000 * COARSE
};

static cz_verdicts *ask(cz_world *world, cz_check_def check, const double *values, const double *ends,
                        size_t count)
{
    cz_verdicts *verdicts = NULL;
    check.values = values;
    check.ends = ends;
    check.count = count;
    bench_check((ends ? cz_check_paths : cz_check_configurations)(world, &check, &verdicts, &bench_error));
    return verdicts;
}

static size_t keep_clear(cz_world *world, cz_check_def check, double *values, size_t width, size_t count)
{
    cz_verdicts *verdicts = ask(world, check, values, NULL, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        memmove(values + kept * width, values + i * width, width * sizeof *values);
        kept += cz_verdicts_clear(verdicts)[i];
    }
    cz_verdicts_free(verdicts);
    return kept;
}

typedef struct tally {
    size_t blocked, sampled, coarse, missed, unproved;
} tally;

static void sample(cz_world *world, cz_check_def check, const double *start, size_t width, double time,
                   tally *all)
{
    double *values = bench_allocate(SAMPLES * width, sizeof *values);
    for (size_t i = 0; i < SAMPLES; i++) {
        for (size_t joint = 0; joint < width; joint++) {
            values[i * width + joint] =
                start[joint] + (start[width + joint] - start[joint]) * (double)i / SAMPLES;
        }
    }
    cz_verdicts *verdicts = ask(world, check, values, NULL, SAMPLES);
    double first = INFINITY;
    bool coarse = false;
    for (size_t i = 0; i < SAMPLES; i++) {
        first = cz_verdicts_clear(verdicts)[i] ? first : fmin(first, (double)i / SAMPLES);
        coarse |= !cz_verdicts_clear(verdicts)[i] && i % (SAMPLES / COARSE) == 0;
    }
    all->blocked += time <= 1;
    all->sampled += first <= 1;
    all->coarse += coarse;
    all->missed += first < time;
    cz_verdicts_free(verdicts);
    free(values);
}

int main(int argc, char **argv)
{
    robots_case given = robots_read_arguments(argc, argv);
    size_t count = given.count;
    size_t width = robots_width(given.scene, given.robots);
    cz_check_def check;
    cz_world *world = robots_open(given.scene, given.robots, 1, &check);
    double *values = robots_draw(given.scene, given.robots, DRAWN_FOR_EACH * (count + 1), given.seed);
    if (keep_clear(world, check, values, width, DRAWN_FOR_EACH * (count + 1)) <= count) {
        bench_fail("too few configurations are clear");
    }
    double start = bench_cpu_ms();
    cz_verdicts *paths = ask(world, check, values, values + width, count);
    double spent = bench_cpu_ms() - start;
    tally all = {0};
    for (size_t i = 0; i < count; i++) {
        sample(world, check, values + i * width, width, cz_verdicts_times(paths)[i], &all);
        all.unproved += !cz_verdicts_converged(paths)[i];
    }
    printf("{\"us\": %g, \"blocked\": %zu, \"sampled\": %zu, \"coarse\": %zu, \"missed\": %zu, \"unproved\": "
           "%zu}\n",
           1000 * spent / (double)count, all.blocked, all.sampled, all.coarse, all.missed, all.unproved);
    cz_verdicts_free(paths);
    free(values);
    return 0;
}
