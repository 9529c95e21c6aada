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
    printf("\"%s\": {\"us\": %g, \"answers\": ", measure ? "distances" : "verdicts",
           1000 * least / (double)count);
    bench_print_numbers(answers, count);
    putchar('}');
    free(answers);
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        bench_fail("usage: %s SCENE ROBOTS COUNT SEED", argv[0]);
    }
    cz_scene *scene = NULL;
    bench_check(cz_scene_load(argv[1], &scene, &bench_error));
    size_t robots = bench_read_number("ROBOTS", argv[2]);
    size_t count = bench_read_number("COUNT", argv[3]);
    if (robots > cz_scene_robot_count(scene)) {
        bench_fail("the scene has fewer robots");
    }
    double *values = robots_draw(scene, robots, count, bench_read_number("SEED", argv[4]));
    engine_prepare(scene, robots);
    for (size_t way = 0; engine_ways[way]; way++) {
        printf("%s\"%s\": {", way ? ", " : "{", engine_ways[way]);
        time_way(way, false, values, count);
        fputs(", ", stdout);
        time_way(way, true, values, count);
        putchar('}');
    }
    puts("}");
    free(values);
    return 0;
}
