/* Collizone's public call for a pair, in the shared library. */
#include <collizone/shape.h>
#include <math.h>
#include <stdlib.h>

#include "tests/bench/common/program.h"
#include "tests/bench/query/engine.h"

struct query_engine {
    const query_case *query;
    cz_shape *shapes[2];
};

query_engine *query_engine_open(const query_case *query)
{
    query_engine *engine = bench_allocate(1, sizeof *engine);
    engine->query = query;
    bench_check(cz_shape_create(&query->shapes[0], &engine->shapes[0], &bench_error));
    bench_check(cz_shape_create(&query->shapes[1], &engine->shapes[1], &bench_error));
    return engine;
}

const char *query_engine_method(const query_engine *engine, size_t method)
{
    (void)engine;
    return method == 0 ? "cz_shape_contact" : NULL;
}

void query_engine_run(query_engine *engine, size_t method, double *distances)
{
    (void)method;
    for (size_t i = 0; i < QUERY_POSES; i++) {
        const cz_pose *poses = engine->query->poses[i];
        cz_contact contact;
        bench_check(cz_shape_contact(engine->shapes[0], &poses[0], engine->shapes[1], &poses[1], &contact,
                                     &bench_error));
        distances[i] = contact.converged ? contact.distance : NAN;
    }
}

void query_engine_close(query_engine *engine)
{
    cz_shape_free(engine->shapes[0]);
    cz_shape_free(engine->shapes[1]);
    free(engine);
}
