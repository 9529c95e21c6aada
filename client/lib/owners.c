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

static cz_status write_ask(cz_message *request, const void *arguments, cz_error *error)
{
    const cz_pb_ids *given = arguments;
    return cz_write_ids(request, given->ids, given->n_ids, &request->request->ask, error);
}

cz_status cz_bodies_ask(cz_world *world, const cz_id *ids, size_t count, uint64_t *owners, cz_error *error)
{
    CZ_TRY(cz_check_batch(ids, count, error));
    cz_pb_ids given = {.n_ids = count, .ids = (cz_id *)ids};
    cz_message *reply = NULL;
    CZ_TRY(cz_world_call(world, (cz_call_def){0, CZ_REQUEST(ASK), write_ask, &given, CZ_REPLY(IDS)}, &reply,
                         error));
    return cz_take_ids(reply, reply->reply->ids->ids, reply->reply->ids->n_ids, owners, count, error);
}

static const cz_pb_wishes *wishes_of(const cz_report *report)
{
    static const cz_pb_wishes none = COLLIZONE__V1__WISHES__INIT;
    const cz_pb_reply *reply = ((const cz_message *)report)->reply;
    return reply->body_case == CZ_REPLY(REPORT) && reply->report->wishes ? reply->report->wishes : &none;
}

size_t cz_report_wish_count(const cz_report *report)
{
    return wishes_of(report)->n_ids;
}

const cz_id *cz_report_wish_bodies(const cz_report *report)
{
    return wishes_of(report)->ids;
}

const uint64_t *cz_report_wish_clients(const cz_report *report)
{
    return wishes_of(report)->clients;
}
