#include "client/viewer/status.h"

#include <string.h>

static json_t *write_world(const cz_world_info *world)
{
    return json_pack("{s:s, s:I, s:I, s:I, s:I, s:I, s:I, s:f, s:s?, s:s?}", "name", world->name, "tick",
                     (json_int_t)world->tick, "bodies", (json_int_t)world->bodies, "contacts",
                     (json_int_t)world->contacts, "workers", (json_int_t)world->workers, "drivers",
                     (json_int_t)world->drivers, "timedTicks", (json_int_t)world->timed_ticks, "tickSeconds",
                     world->tick_seconds, "waiting", world->waiting, "failure", world->failure);
}

static json_t *write_worker(const cz_overview *overview, const cz_worker_info *worker)
{
    double busy = 0;
    for (size_t i = 0; i < cz_overview_phase_count(overview); i++) {
        busy += strcmp(cz_overview_phase_name(overview, i), "waiting") == 0 ? 0 : worker->phase_seconds[i];
    }
    return json_pack("{s:I, s:s, s:I, s:I, s:I, s:I, s:f}", "id", (json_int_t)worker->id, "address",
                     worker->address, "bodies", (json_int_t)worker->bodies, "zones",
                     (json_int_t)worker->zones, "pairs", (json_int_t)worker->pairs, "steps",
                     (json_int_t)worker->steps, "busySeconds", busy);
}

json_t *cz_status_write(const cz_overview *overview, double time)
{
    json_t *worlds = json_array();
    json_t *workers = json_array();
    for (size_t i = 0; i < cz_overview_world_count(overview); i++) {
        json_array_append_new(worlds, write_world(cz_overview_world(overview, i)));
    }
    for (size_t i = 0; i < cz_overview_worker_count(overview); i++) {
        json_array_append_new(workers, write_worker(overview, cz_overview_worker(overview, i)));
    }
    return json_pack("{s:s, s:f, s:o, s:o}", "type", "status", "time", time, "worlds", worlds, "workers",
                     workers);
}

json_t *cz_status_write_watched(const cz_world *world, const cz_grant *grant, const cz_deck_state *deck,
                                bool frozen)
{
    const cz_world_def *settings = cz_world_settings(world);
    return json_pack("{s:s, s:I, s:b, s:s?, s:b, s:b, s:f}", "name", settings->name, "client",
                     (json_int_t)cz_world_client(world), "mayWrite", grant->rank >= CZ_RANK_WRITE,
                     "hindrance", cz_deck_hindrance(grant, settings), "paused", deck->paused, "frozen",
                     frozen, "speed", deck->speed);
}
