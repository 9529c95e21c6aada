/* Through the library, to one embedded worker. */
#include "tests/bench/robots/cell.h"

const char *const engine_ways[] = {"one batch", NULL};

static cz_world *world;
static cz_check_def check;

void engine_prepare(const cz_scene *scene, size_t robots)
{
    world = robots_open(scene, robots, 1, &check);
}

void engine_ask(size_t way, bool measure, const double *values, size_t count, double *answers)
{
    (void)way;
    check.count = count;
    check.values = values;
    check.measure = measure;
    cz_verdicts *verdicts = NULL;
    bench_check(cz_check_configurations(world, &check, &verdicts, &bench_error));
    const bool *clear = cz_verdicts_clear(verdicts);
    const double *distances = cz_verdicts_distances(verdicts);
    for (size_t i = 0; i < count; i++) {
        answers[i] = measure ? distances[i] : clear[i];
    }
    cz_verdicts_free(verdicts);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
void engine_amend(const double *values, size_t count, double *verdicts)
{
    (void)values, (void)count, (void)verdicts;
}
