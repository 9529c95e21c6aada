/* robots_ENGINE SCENE ROBOTS COUNT SEED: the least CPU time of a few batches, and the answers, as JSON. */
#include <stdlib.h>

#include "tests/bench/robots/draw.h"

enum {
    PASSES = 5
};

static void time_way(size_t way, bool measure, const double *values, size_t count)
{
    double *answers = bench_allocate(count, sizeof *answers);
    double least = INFINITY;
    for (int pass = 0; pass < (measure ? 2 : PASSES); pass++) {
        double start = bench_cpu_ms();
        engine_ask(way, measure, values, count, answers);
        least = fmin(least, bench_cpu_ms() - start);
    }
    if (!measure) {
        engine_amend(values, count, answers);
    }
    printf("\"%s\": {\"us\": %g, \"answers\": ", measure ? "distances" : "verdicts",
           1000 * least / (double)count);
    bench_print_numbers(answers, count);
    putchar('}');
    free(answers);
}

/* Coal gives meshes no depth, so they have only verdicts to compare. */
static bool has_meshes(const cz_scene *scene)
{
    bool found = false;
    for (size_t i = 0; i < cz_scene_shape_count(scene); i++) {
        found |= cz_scene_shape(scene, i)->type == CZ_SHAPE_MESH;
    }
    return found;
}

int main(int argc, char **argv)
{
    robots_case given = robots_read_arguments(argc, argv);
    size_t count = given.count;
    double *values = robots_draw(given.scene, given.robots, count, given.seed);
    engine_prepare(given.scene, given.robots);
    for (size_t way = 0; engine_ways[way]; way++) {
        printf("%s\"%s\": {", way ? ", " : "{", engine_ways[way]);
        time_way(way, false, values, count);
        if (!has_meshes(given.scene)) {
            fputs(", ", stdout);
            time_way(way, true, values, count);
        }
        putchar('}');
    }
    puts("}");
    free(values);
    return 0;
}
