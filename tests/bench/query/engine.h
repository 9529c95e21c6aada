/* What main.c asks of an engine that answers for one pair of shapes at a time. */
#ifndef CZ_TESTS_BENCH_QUERY_ENGINE_H
#define CZ_TESTS_BENCH_QUERY_ENGINE_H

#include "tests/bench/query/cases.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct query_engine query_engine;

/* The case outlives the engine, which builds the shapes and puts the poses in its own form. */
query_engine *query_engine_open(const query_case *query);

/* The name of each of its ways to answer the case, and NULL after the last. */
const char *query_engine_method(const query_engine *engine, size_t method);

/* All that is timed: finds the signed distance, normal and points in every pose, with nothing kept from one
 * to the next. NAN stands for no answer. */
void query_engine_run(query_engine *engine, size_t method, double *distances);

void query_engine_close(query_engine *engine);

#ifdef __cplusplus
}
#endif

#endif
