#include "server/coordinator/access.h"

#include <string.h>

bool cz_access_covers(const cz_grant *grant, const char *world)
{
    for (size_t i = 0; i < grant->world_count; i++) {
        if (strcmp(grant->worlds[i], world) == 0) {
            return true;
        }
    }
    return grant->world_count == 0;
}

/* False for a kind that nobody has given a rank. */
static bool find_least_rank(const cz_pb_request *request, cz_rank *rank)
{
    switch (request->body_case) {
    case CZ_REQUEST(HELLO):
    case CZ_REQUEST(PING):
    case CZ_REQUEST(GOODBYE):
    case CZ_REQUEST(STATUS):
    case CZ_REQUEST(QUERY):
    case CZ_REQUEST(SWEEP):
    case CZ_REQUEST(LEAVE_WORLD):
    case CZ_REQUEST(READ_BODIES):
    case CZ_REQUEST(SUBSCRIBE):
    case CZ_REQUEST(POLL):
    case CZ_REQUEST(SEARCH):
    case CZ_REQUEST(READ_SHAPES):
    case CZ_REQUEST(READ_LAYERS):
    case CZ_REQUEST(READ_GAPS):
    case CZ_REQUEST(FIND_HOLDERS):
    case CZ_REQUEST(FIND_HOSTS):
    case CZ_REQUEST(EXPORT_WORLD):
    case CZ_REQUEST(READ_TAPE):
        *rank = CZ_RANK_READ;
        return true;
    case CZ_REQUEST(JOIN_WORLD):
        *rank = request->join_world->driver ? CZ_RANK_WRITE : CZ_RANK_READ;
        return true;
    case CZ_REQUEST(CREATE_WORLD):
    case CZ_REQUEST(DELETE_WORLDS):
    case CZ_REQUEST(ADD_SHAPES):
    case CZ_REQUEST(REMOVE_SHAPES):
    case CZ_REQUEST(LAYERS):
    case CZ_REQUEST(EDIT):
    case CZ_REQUEST(STEP):
    case CZ_REQUEST(TRANSFER):
    case CZ_REQUEST(ASK):
        *rank = CZ_RANK_WRITE;
        return true;
    case CZ_REQUEST(DRAIN):
    case CZ_REQUEST(IMPORT_WORLD):
        *rank = CZ_RANK_ADMIN;
        return true;
    default:
        return false;
    }
}

static cz_status check_rank(const cz_grant *grant, const cz_pb_request *request, cz_error *error)
{
    static const char *const names[] = CZ_RANK_NAMES;
    cz_rank least = CZ_RANK_ADMIN;
    if (!find_least_rank(request, &least)) {
        return cz_fail(error, CZ_ERROR_DENIED, "no role allows this request");
    }
    if (grant->rank >= least) {
        return CZ_OK;
    }
    const char *action =
        request->body_case == CZ_REQUEST(JOIN_WORLD) ? "driving a world"
        : request->body_case == CZ_REQUEST(HELLO)
            ? "a client"
            : protobuf_c_message_descriptor_get_field(cz_pb_request_type, request->body_case)->name;
    return cz_fail(error, CZ_ERROR_DENIED, "%s needs a token with the role %s, and this one has %s", action,
                   names[least], names[grant->rank]);
}

static cz_status check_world(const cz_grant *grant, const char *world, cz_error *error)
{
    return cz_access_covers(grant, world)
               ? CZ_OK
               : cz_fail(error, CZ_ERROR_DENIED, "the token is limited to worlds other than \"%s\"", world);
}

static cz_status check_worlds(const cz_grant *grant, const cz_pb_request *request, cz_error *error)
{
    switch (request->body_case) {
    case CZ_REQUEST(CREATE_WORLD):
        return check_world(grant, request->create_world->settings->name, error);
    case CZ_REQUEST(JOIN_WORLD):
        return check_world(grant, request->join_world->name, error);
    case CZ_REQUEST(DELETE_WORLDS):
        for (size_t i = 0; i < request->delete_worlds->n_names; i++) {
            CZ_TRY(check_world(grant, request->delete_worlds->names[i], error));
        }
        return CZ_OK;
    case CZ_REQUEST(IMPORT_WORLD):
        return request->import_world->name
                   ? check_world(grant, request->import_world->name, error)
                   : cz_fail(error, CZ_ERROR_DENIED,
                             "the token is limited to some worlds, so an import must name its world");
    case CZ_REQUEST(DRAIN):
        return cz_fail(error, CZ_ERROR_DENIED, "the token is limited to some worlds, and a drain moves all");
    default:
        return CZ_OK;
    }
}

cz_status cz_access_check(const cz_grant *grant, const cz_pb_request *request, cz_error *error)
{
    CZ_TRY(check_rank(grant, request, error));
    return grant->world_count ? check_worlds(grant, request, error) : CZ_OK;
}
