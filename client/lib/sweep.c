#include <string.h>

#include "client/lib/calls.h"
#include "proto/sweeps.h"
#include "proto/validate.h"
#include "server/base/pose.h"
#include "server/collision/swept/impact.h"
#include "server/collision/swept/primitives.h"

typedef struct sweep_arguments {
    const cz_sweep_def *defs;
    size_t count, stride;
} sweep_arguments;

void cz_sweep_def_init(cz_sweep_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_sweep_def){.kind = CZ_SWEEP_VERTEX_TRIANGLE}, sizeof *def);
}

void cz_path_def_init(cz_path_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_path_def){.start.orientation[3] = 1, .end.orientation[3] = 1}, sizeof *def);
}

static cz_status check_impacts(const cz_impact *impacts, size_t count, size_t size, cz_error *error)
{
    CZ_TRY(cz_need_argument(impacts || count == 0, "the place for the impacts", error));
    if (size < offsetof(cz_impact, point_a)) {
        return cz_fail(error, CZ_ERROR_INVALID, "an impact's size is %zu; expected sizeof(cz_impact)", size);
    }
    return CZ_OK;
}

/* The caller's header may be older or newer. */
static void give(cz_impact *impacts, size_t index, size_t size, const cz_impact *impact)
{
    char *place = (char *)impacts + index * size;
    memcpy(place, impact, CZ_MIN(size, sizeof *impact));
    if (size > sizeof *impact) {
        memset(place + sizeof *impact, 0, size - sizeof *impact);
    }
}

static cz_status read_sweep(const sweep_arguments *given, size_t index, cz_sweep_def *def, cz_error *error)
{
    cz_sweep_def_init(def, sizeof *def);
    CZ_TRY(cz_def_read(def, given->defs, index, given->stride, error));
    return cz_blame_row(cz_validate_sweep(def->kind, (const double *)def->start, (const double *)def->end,
                                          def->thickness, error),
                        "sweep", index, error);
}

static cz_impact impact_of_sweep(const cz_sweep_def *def)
{
    cz_vec3 start[4];
    cz_vec3 end[4];
    memcpy(start, def->start, sizeof start);
    memcpy(end, def->end, sizeof end);
    cz_strike strike;
    if (!cz_primitives_hit(def->kind, start, end, def->thickness, &strike)) {
        return (cz_impact){.converged = true};
    }
    cz_impact impact = {.hit = true, .converged = strike.converged, .time = strike.time};
    cz_vec3 places[2];
    cz_strike_places(def->kind, start, end, &strike, places);
    cz_vec3_store(impact.point_a, places[0]);
    cz_vec3_store(impact.point_b, places[1]);
    cz_vec3_store(impact.normal, strike.normal);
    memcpy(impact.weights, strike.weights, sizeof impact.weights);
    return impact;
}

cz_status cz_sweep(const cz_sweep_def *defs, size_t count, size_t stride, cz_impact *impacts,
                   size_t impact_size, cz_error *error)
{
    CZ_TRY(cz_need_argument(defs || count == 0, "the batch's array", error));
    CZ_TRY(check_impacts(impacts, count, impact_size, error));
    sweep_arguments given = {defs, count, stride};
    cz_sweep_def def;
    for (size_t i = 0; i < count; i++) {
        CZ_TRY(read_sweep(&given, i, &def, error));
    }
    for (size_t i = 0; i < count; i++) {
        cz_sweep_def_init(&def, sizeof def);
        CZ_TRY(cz_def_read(&def, defs, i, stride, error));
        cz_impact impact = impact_of_sweep(&def);
        give(impacts, i, impact_size, &impact);
    }
    return CZ_OK;
}

static cz_status write_sweeps(cz_message *request, const void *arguments, cz_error *error)
{
    const sweep_arguments *given = arguments;
    CZ_TRY(cz_check_batch(given->defs, given->count, error));
    cz_pb_sweeps *table = request->request->sweep = CZ_PART(request, sweeps);
    CZ_NEED(table && CZ_ROOM(request, table, kinds, given->count) &&
            CZ_ROOM(request, table, starts, CZ_SWEEP_VALUES * given->count) &&
            CZ_ROOM(request, table, ends, CZ_SWEEP_VALUES * given->count) &&
            CZ_ROOM(request, table, thicknesses, given->count));
    for (size_t i = 0; i < given->count; i++) {
        cz_sweep_def def;
        CZ_TRY(read_sweep(given, i, &def, error));
        CZ_PUT(table, kinds, (Collizone__V1__Sweeps__Kind)def.kind);
        CZ_PUT_ALL(table, starts, def.start, CZ_SWEEP_VALUES);
        CZ_PUT_ALL(table, ends, def.end, CZ_SWEEP_VALUES);
        CZ_PUT(table, thicknesses, def.thickness);
    }
    return CZ_OK;
}

static cz_impact impact_of_row(const cz_pb_impacts *table, size_t row)
{
    cz_impact impact = {.hit = table->flags[row] & CZ_IMPACT_FLAG_HIT,
                        .converged = !(table->flags[row] & CZ_IMPACT_FLAG_NOT_CONVERGED),
                        .time = table->times[row]};
    memcpy(impact.point_a, table->points + 6 * row, sizeof impact.point_a);
    memcpy(impact.point_b, table->points + 6 * row + 3, sizeof impact.point_b);
    memcpy(impact.normal, table->normals + 3 * row, sizeof impact.normal);
    memcpy(impact.weights, table->weights + 4 * row, sizeof impact.weights);
    return impact;
}

cz_status cz_service_sweep(cz_service *service, const cz_sweep_def *defs, size_t count, size_t stride,
                           cz_impact *impacts, size_t impact_size, cz_error *error)
{
    CZ_TRY(check_impacts(impacts, count, impact_size, error));
    sweep_arguments given = {defs, count, stride};
    cz_message *reply = NULL;
    CZ_TRY(cz_call(service, &(cz_call_def){0, CZ_REQUEST(SWEEP), write_sweeps, &given, CZ_REPLY(IMPACTS)},
                   &reply, error));
    bool fits = reply->reply->impacts->n_flags == count;
    for (size_t i = 0; fits && i < count; i++) {
        cz_impact impact = impact_of_row(reply->reply->impacts, i);
        give(impacts, i, impact_size, &impact);
    }
    cz_message_release(reply);
    return fits ? CZ_OK : cz_fail(error, CZ_ERROR_PROTOCOL, "the impacts do not fit the sweeps");
}

static cz_status read_path(const cz_path_def *given, cz_path *path, cz_error *error)
{
    CZ_TRY(cz_need_argument(given, "the path", error));
    cz_path_def def;
    cz_path_def_init(&def, sizeof def);
    CZ_TRY(cz_def_read(&def, given, 0, 0, error));
    CZ_TRY(cz_pose_check(&def.start, error));
    CZ_TRY(cz_pose_check(&def.end, error));
    CZ_TRY(cz_validate_numbers(def.pivot, 3, "the pivot", error));
    CZ_TRY(cz_validate_numbers(def.turn, 3, "the turn", error));
    cz_quaternion_normalize(def.start.orientation);
    cz_quaternion_normalize(def.end.orientation);
    *path = cz_path_between(&def.start, &def.end, cz_vec3_load(def.pivot), cz_vec3_load(def.turn));
    return CZ_OK;
}

cz_status cz_shape_impact(const cz_shape *a, const cz_path_def *path_a, const cz_shape *b,
                          const cz_path_def *path_b, double gap, cz_impact *impact, size_t impact_size,
                          cz_error *error)
{
    CZ_TRY(cz_need_argument(a && b, "a shape", error));
    CZ_TRY(check_impacts(impact, 1, impact_size, error));
    CZ_TRY(cz_validate_numbers(&gap, 1, "the gap", error));
    cz_flight flights[2] = {{.geometry = (const cz_geometry *)a}, {.geometry = (const cz_geometry *)b}};
    CZ_TRY(read_path(path_a, &flights[0].path, error));
    CZ_TRY(read_path(path_b, &flights[1].path, error));
    if (!cz_pair_supported(flights[0].geometry, flights[1].geometry)) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED, "two planes have no finite distance");
    }
    cz_impact found = {.converged = true};
    cz_moment first;
    if (cz_pair_impact(&flights[0], &flights[1], gap, &first)) {
        found = (cz_impact){.hit = true, .converged = first.contact.converged, .time = first.time};
        cz_vec3_store(found.point_a, first.contact.on_a);
        cz_vec3_store(found.point_b, first.contact.on_b);
        cz_vec3_store(found.normal, first.contact.normal);
        memcpy(found.features, first.contact.features, sizeof found.features);
    }
    give(impact, 0, impact_size, &found);
    return CZ_OK;
}

cz_status cz_path_pose(const cz_path_def *path, double time, cz_pose *pose, cz_error *error)
{
    CZ_TRY(cz_need_argument(pose, "the place for the pose", error));
    if (!(time >= 0 && time <= 1)) {
        return cz_fail(error, CZ_ERROR_INVALID, "the time is %g; expected from 0 to 1", time);
    }
    cz_path own;
    CZ_TRY(read_path(path, &own, error));
    *pose = cz_path_at(&own, time);
    return CZ_OK;
}
