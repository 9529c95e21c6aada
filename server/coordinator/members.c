#include "server/coordinator/members.h"

#include "server/coordinator/clock.h"
#include "server/coordinator/exports.h"
#include "server/coordinator/feed.h"
#include "server/coordinator/gaps.h"
#include "server/coordinator/inputs.h"
#include "server/coordinator/owners.h"
#include "server/coordinator/shapes.h"
#include "server/coordinator/whereabouts.h"

cz_status cz_members_admit(cz_context *context, cz_world_state *world, cz_call call,
                           const cz_pb_request *request, cz_error *error)
{
    cz_member member = {.session = call.session, .creator = request->body_case != CZ_REQUEST(JOIN_WORLD)};
    if (request->body_case == CZ_REQUEST(JOIN_WORLD)) {
        member.driver = request->join_world->driver;
        member.keep = request->join_world->keep;
    } else if (request->body_case == CZ_REQUEST(CREATE_WORLD)) {
        member.driver = request->create_world->driver;
        member.keep = request->create_world->keep;
    } else {
        member.driver = request->import_world->driver;
        member.keep = request->import_world->keep;
        CZ_TRY(cz_inputs_skip_to(context, world, world->tick, error));
    }
    return cz_world_admit(context, world, member, call, error);
}

static cz_status number_layers(cz_context *context, cz_catalog *catalog, cz_call call,
                               const cz_pb_names *names, cz_error *error)
{
    cz_message *reply = cz_ids_reply_create(names->n_names);
    CZ_NEED(reply);
    cz_status status = cz_catalog_layers(catalog, names, reply->reply->ids, error);
    if (status != CZ_OK) {
        cz_message_release(reply);
        return status;
    }
    return cz_context_reply(context, call, reply, true, error);
}

static cz_status name_layers(cz_context *context, const cz_catalog *catalog, cz_call call, cz_error *error)
{
    cz_message *reply = cz_reply_create(CZ_REPLY(NAMES));
    CZ_NEED(reply);
    reply->reply->names = cz_catalog_layer_names(catalog, reply);
    return cz_context_reply(context, call, reply, reply->reply->names, error);
}

static cz_status change_catalog(cz_context *context, cz_catalog *catalog, const cz_member *member,
                                cz_call call, cz_message *message, cz_error *error)
{
    const cz_pb_request *request = message->request;
    if (request->body_case == CZ_REQUEST(ADD_SHAPES)) {
        return cz_shapes_take(context, catalog, member, call, message, error);
    }
    if (request->body_case == CZ_REQUEST(LAYERS)) {
        return number_layers(context, catalog, call, request->layers, error);
    }
    CZ_TRY(cz_catalog_remove(catalog, request->remove_shapes, error));
    cz_context_confirm(context, call);
    return CZ_OK;
}

/* Its readers still get what a world made before it stopped. */
static bool is_for_feed(cz_pb_request_case kind)
{
    return kind == CZ_REQUEST(STEP) || kind == CZ_REQUEST(SUBSCRIBE) || kind == CZ_REQUEST(POLL) ||
           kind == CZ_REQUEST(READ_TAPE);
}

cz_status cz_members_check(const cz_context *context, const cz_world_state *world, const cz_member *member,
                           const cz_pb_request *request, cz_error *error)
{
    CZ_TRY(is_for_feed(request->body_case) ? CZ_OK : cz_world_check_running(world, error));
    return request->body_case == CZ_REQUEST(EDIT)
               ? cz_inputs_check_room(&context->limits, world, member, request->edit, error)
               : CZ_OK;
}

cz_status cz_members_serve(cz_context *context, cz_world_state *world, cz_member *member, cz_call call,
                           cz_message *message, const cz_pb_entry *entry, cz_error *error)
{
    const cz_pb_request *request = message->request;
    switch (request->body_case) {
    case CZ_REQUEST(EDIT): {
        uint64_t next = entry ? entry->next : cz_inputs_next_tick(world, member);
        return cz_inputs_take(context, world, (cz_scheduled_edit){next, member->client, message, call},
                              !entry && cz_clock_is_due(context, world), error);
    }
    case CZ_REQUEST(STEP):
    case CZ_REQUEST(SUBSCRIBE):
    case CZ_REQUEST(POLL):
        return cz_feed_request(context, world, member, call, request, error);
    case CZ_REQUEST(READ_SHAPES):
        return cz_shapes_tell(context, &world->catalog, call, request->read_shapes, error);
    case CZ_REQUEST(READ_LAYERS):
        return name_layers(context, &world->catalog, call, error);
    case CZ_REQUEST(FIND_HOLDERS):
        return cz_whereabouts_of_bodies(context, world, call, request->find_holders, error);
    case CZ_REQUEST(FIND_HOSTS):
        return cz_whereabouts_of_zones(context, world, call, request->find_hosts, error);
    case CZ_REQUEST(READ_GAPS):
        return cz_gaps_tell(context, world, call, request->read_gaps, error);
    case CZ_REQUEST(TRANSFER):
        return cz_owners_transfer(context, world, member, call, request->transfer, error);
    case CZ_REQUEST(SEARCH):
        return cz_searches_take(world, call, message, error);
    case CZ_REQUEST(ASK):
        return cz_owners_ask(context, world, member, call, request->ask, error);
    case CZ_REQUEST(READ_BODIES):
        CZ_NEED(cz_array_push(&world->readers, call));
        return CZ_OK;
    case CZ_REQUEST(EXPORT_WORLD):
        return cz_exports_take(world, call, request->export_world, error);
    case CZ_REQUEST(READ_TAPE):
        return cz_tape_tell(context, &member->tape, call, error);
    default:
        CZ_TRY(change_catalog(context, &world->catalog, member, call, message, error));
        cz_world_record(world, message);
        return CZ_OK;
    }
}
