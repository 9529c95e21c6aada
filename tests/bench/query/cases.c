#include "tests/bench/query/cases.h"

#include <stdlib.h>

#include "tests/bench/common/program.h"
#include "tests/bench/common/shapes.h"

#define GAP 0.2
#define DEPTH 0.02

static const struct {
    const char *name;
    bench_shape shapes[2];
} pairs[QUERY_CASES / 2] = {
    {"box", {BENCH_BOX, BENCH_BOX}},
    {"hull32", {BENCH_HULL32, BENCH_HULL32}},
    {"hull256", {BENCH_HULL256, BENCH_HULL256}},
    {"cylinder-cone", {BENCH_CYLINDER, BENCH_CONE}},
};

query_case *query_case_create(size_t index)
{
    query_case *query = bench_allocate(1, sizeof *query);
    query->name = pairs[index / 2].name;
    query->distance = index % 2 ? -DEPTH : GAP;
    cz_random random = {1};
    for (size_t i = 0; i < 2; i++) {
        query->shapes[i] = bench_shape_draw(pairs[index / 2].shapes[i], &random);
    }
    return query;
}

void query_case_free(query_case *query)
{
    bench_shape_free(&query->shapes[0]);
    bench_shape_free(&query->shapes[1]);
    free(query);
}
