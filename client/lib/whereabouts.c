/* Asking which workers have a world's bodies and zones. */
#include <collizone/sharing.h>

#include "client/lib/world.h"

static cz_status ask_for_workers(cz_world *world, cz_call_def call, size_t count, uint64_t *workers,
                                 cz_error *error)
{
    CZ_TRY(cz_check_batch(workers, count, error));
    cz_message *reply = NULL;
    call.expected = CZ_REPLY(IDS);
    CZ_TRY(cz_world_call(world, call, &reply, error));
    return cz_take_ids(reply, reply->reply->ids->ids, reply->reply->ids->n_ids, workers, count, error);
}

static cz_status write_bodies(cz_message *request, const void *arguments, cz_error *error)
{
    const cz_pb_ids *given = arguments;
    return cz_write_ids(request, given->ids, given->n_ids, &request->request->find_holders, error);
}

cz_status cz_world_find_holders(cz_world *world, const cz_id *ids, size_t count, uint64_t *workers,
                                cz_error *error)
{
    CZ_TRY(cz_check_batch(ids, count, error));
    cz_pb_ids given = {.n_ids = count, .ids = (cz_id *)ids};
    cz_call_def call = {.kind = CZ_REQUEST(FIND_HOLDERS), .write = write_bodies, .arguments = &given};
    return ask_for_workers(world, call, count, workers, error);
}

static cz_status write_points(cz_message *request, const void *arguments, cz_error *error)
{
    const cz_pb_vertices *given = arguments;
    cz_pb_vertices *points = request->request->find_hosts = CZ_PART(request, vertices);
    CZ_NEED(points && CZ_COPY(request, points, values, given->values, given->n_values));
    return CZ_OK;
}

cz_status cz_world_find_hosts(cz_world *world, const double *points, size_t count, uint64_t *workers,
                              cz_error *error)
{
    CZ_TRY(cz_check_batch(points, count, error));
    cz_pb_vertices given = {.n_values = 3 * count, .values = (double *)points};
    cz_call_def call = {.kind = CZ_REQUEST(FIND_HOSTS), .write = write_points, .arguments = &given};
    return ask_for_workers(world, call, count, workers, error);
}
