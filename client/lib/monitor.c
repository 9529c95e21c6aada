#include "client/lib/monitor.h"

#include "client/lib/results.h"
#include "client/lib/world.h"

void cz_monitor_def_init(cz_monitor_def *def, size_t size)
{
    static const cz_pb_monitor usual = COLLIZONE__V1__MONITOR__INIT;
    cz_monitor_def defaults = {.mode = (cz_monitor_mode)usual.mode, .max_gaps = usual.max_gaps};
    cz_def_init(def, size, &defaults, sizeof defaults);
}

cz_status cz_write_monitor(cz_message *request, const cz_monitor_def *given, cz_pb_monitor **part,
                           cz_error *error)
{
    cz_monitor_def def;
    cz_monitor_def_init(&def, sizeof def);
    CZ_TRY(cz_def_read(&def, given, 0, 0, error));
    CZ_TRY(cz_check_batch(def.bodies, def.body_count, error));
    CZ_TRY(cz_check_batch(def.against, def.against_count, error));
    cz_pb_monitor *monitor = *part = CZ_PART(request, monitor);
    CZ_NEED(monitor && CZ_COPY(request, monitor, bodies, def.bodies, def.body_count) &&
            CZ_COPY(request, monitor, against, def.against, def.against_count) &&
            (!def.name || (monitor->name = cz_arena_copy_text(&request->arena, def.name))));
    CZ_SET(monitor, distance, def.distance);
    CZ_SET(monitor, mode, (Collizone__V1__Monitor__Mode)def.mode);
    CZ_SET(monitor, free_running, def.free_running);
    CZ_SET(monitor, max_gaps, def.max_gaps);
    CZ_SET(monitor, seed, def.seed);
    CZ_SET(monitor, population, def.population);
    CZ_SET(monitor, generations, def.generations);
    CZ_SET(monitor, region_size, def.region_size);
    return CZ_OK;
}

static cz_status write_read(cz_message *request, const void *arguments, cz_error *error)
{
    request->request->read_gaps = cz_arena_copy(&request->arena, arguments, 1, sizeof(cz_pb_read_gaps));
    CZ_NEED(request->request->read_gaps);
    return CZ_OK;
}

cz_status cz_monitor_read(cz_world *world, cz_id id, bool with_population, cz_report **report,
                          cz_error *error)
{
    CZ_TRY(cz_need_argument(report, "the report", error));
    *report = NULL;
    cz_pb_read_gaps wish = COLLIZONE__V1__READ_GAPS__INIT;
    CZ_SET(&wish, monitor, id);
    CZ_SET(&wish, population, with_population);
    cz_message *reply = NULL;
    CZ_TRY(cz_world_call(world, (cz_call_def){0, CZ_REQUEST(READ_GAPS), write_read, &wish, CZ_REPLY(REPORT)},
                         &reply, error));
    *report = cz_report_of(reply);
    return CZ_OK;
}

size_t cz_report_monitor_count(const cz_report *report)
{
    const cz_pb_reply *reply = ((const cz_message *)report)->reply;
    return reply->body_case == CZ_REPLY(REPORT) ? reply->report->n_gaps : 0;
}

const cz_gaps *cz_report_gaps(const cz_report *report, size_t index)
{
    return index < cz_report_monitor_count(report)
               ? (const cz_gaps *)((const cz_message *)report)->reply->report->gaps[index]
               : NULL;
}

static const cz_pb_gaps *list_of(const cz_gaps *gaps)
{
    return (const cz_pb_gaps *)gaps;
}

cz_id cz_gaps_monitor(const cz_gaps *gaps)
{
    return list_of(gaps)->monitor;
}

const char *cz_gaps_name(const cz_gaps *gaps)
{
    return list_of(gaps)->name ? list_of(gaps)->name : "";
}

double cz_gaps_limit(const cz_gaps *gaps)
{
    return list_of(gaps)->distance;
}

uint64_t cz_gaps_tick(const cz_gaps *gaps)
{
    return list_of(gaps)->has_tick ? list_of(gaps)->tick : CZ_NEXT_TICK;
}

bool cz_gaps_complete(const cz_gaps *gaps)
{
    return list_of(gaps)->complete;
}

cz_id cz_gaps_lost_body(const cz_gaps *gaps)
{
    return list_of(gaps)->lost_body;
}

size_t cz_gaps_count(const cz_gaps *gaps)
{
    return list_of(gaps)->n_distances;
}

const cz_id *cz_gaps_a(const cz_gaps *gaps)
{
    return list_of(gaps)->a;
}

const cz_id *cz_gaps_b(const cz_gaps *gaps)
{
    return list_of(gaps)->b;
}

const double *cz_gaps_distances(const cz_gaps *gaps)
{
    return list_of(gaps)->distances;
}

const double *cz_gaps_points(const cz_gaps *gaps)
{
    return list_of(gaps)->points;
}

const uint32_t *cz_gaps_features(const cz_gaps *gaps)
{
    return list_of(gaps)->features;
}

const double *cz_gaps_coordinates(const cz_gaps *gaps)
{
    return list_of(gaps)->coordinates;
}

const uint64_t *cz_gaps_ticks(const cz_gaps *gaps)
{
    return list_of(gaps)->ticks;
}

size_t cz_gaps_population_count(const cz_gaps *gaps)
{
    return list_of(gaps)->n_population / 6;
}

const float *cz_gaps_population(const cz_gaps *gaps)
{
    return list_of(gaps)->population;
}
