/* The calls that change who owns a body. */
#include <collizone/sharing.h>

#include "client/lib/world.h"

static cz_status write_transfer(cz_message *request, const void *arguments, cz_error *error)
{
    const cz_pb_transfer *given = arguments;
    cz_pb_transfer *transfer = request->request->transfer = CZ_PART(request, transfer);
    CZ_NEED(transfer && CZ_COPY(request, transfer, ids, given->ids, given->n_ids));
    CZ_SET(transfer, client, given->client);
    return CZ_OK;
}

cz_status cz_bodies_transfer(cz_world *world, const cz_id *ids, size_t count, uint64_t client,
                             cz_error *error)
{
    CZ_TRY(cz_check_batch(ids, count, error));
    if (world && world->step.id && world->settings.clock == CZ_CLOCK_LOCKSTEP) {
        return cz_fail(error, CZ_ERROR_CONFLICT,
                       "finish the step first: a transfer would overtake the edits that wait for it");
    }
    cz_pb_transfer given = {.n_ids = count, .ids = (cz_id *)ids, .client = client};
    cz_call_def call = {.kind = CZ_REQUEST(TRANSFER), .write = write_transfer, .arguments = &given};
    return cz_world_call(world, call, NULL, error);
}
