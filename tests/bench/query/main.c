/* Times one engine on the cold queries, and prints JSON with a line for each case and method. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/common/program.h"
#include "tests/bench/query/engine.h"

enum {
    PASSES = 3
};

static double least_nanoseconds(query_engine *engine, size_t method, double *distances)
{
    double least = INFINITY;
    for (int pass = 0; pass < PASSES; pass++) {
        double start = bench_cpu_ms();
        query_engine_run(engine, method, distances);
        least = fmin(least, bench_cpu_ms() - start);
    }
    return 1e6 * least / QUERY_POSES;
}

static void time_case(const query_case *query, bool with_distances, bool first)
{
    query_engine *engine = query_engine_open(query);
    for (size_t method = 0; query_engine_method(engine, method); method++) {
        double distances[QUERY_POSES];
        double time = least_nanoseconds(engine, method, distances);
        printf("%s\n {\"case\": \"%s, %s\", \"method\": \"%s\", \"ns\": %.1f", first && !method ? "" : ",",
               query->name, query->distance > 0 ? "apart" : "overlapping",
               query_engine_method(engine, method), time);
        if (with_distances) {
            fputs(", \"distances\": ", stdout);
            bench_print_numbers(distances, QUERY_POSES);
        }
        putchar('}');
    }
    query_engine_close(engine);
}

int main(int count, char **arguments)
{
    bool with_distances = count == 3 && strcmp(arguments[2], "--distances") == 0;
    if (count != 2 && !with_distances) {
        bench_fail("expected FILE [--distances], with a file from query_draw");
    }
    bench_file file = bench_open(arguments[1], "rb");
    printf("{\"version\": \"%s\", \"answers\": [", bench_engine_version());
    for (size_t i = 0; i < QUERY_CASES; i++) {
        query_case *query = query_case_create(i);
        bench_read(file, query->poses, 1, sizeof query->poses);
        time_case(query, with_distances, i == 0);
        query_case_free(query);
    }
    puts("]}");
    bench_close(file);
    return EXIT_SUCCESS;
}
