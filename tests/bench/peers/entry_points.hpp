/* The C functions of the two engine.h, for a driver that has defined its two structs before it includes this.
 */
#ifndef CZ_TESTS_BENCH_PEERS_ENTRY_POINTS_HPP
#define CZ_TESTS_BENCH_PEERS_ENTRY_POINTS_HPP

crowd_engine *crowd_engine_open(const crowd_scene *scene, const crowd_options *options)
{
    if (options->workers > 1 || options->url || options->only_changes) {
        bench_fail("--workers, --connect and --only-changes are for Collizone");
    }
    return new crowd_engine(scene);
}

void crowd_engine_tick(crowd_engine *engine)
{
    engine->contacts.clear();
    engine->tick();
}

void crowd_engine_contacts(const crowd_engine *engine, crowd_visit *visit, void *context)
{
    for (const crowd_contact &contact : engine->contacts) {
        visit(context, &contact);
    }
}

void crowd_engine_close(crowd_engine *engine)
{
    delete engine;
}

query_engine *query_engine_open(const query_case *query)
{
    return new query_engine(*query);
}

const char *query_engine_method(const query_engine *engine, size_t method)
{
    return method < engine->methods.size() ? engine->methods[method] : nullptr;
}

void query_engine_run(query_engine *engine, size_t method, double *distances)
{
    for (const auto &[a, b] : engine->poses) {
        *distances++ = engine->distance(method, a, b);
    }
}

void query_engine_close(query_engine *engine)
{
    delete engine;
}

#endif
