#include "server/coordinator/owners.h"

#include <inttypes.h>

static cz_member *member_numbered(const cz_world_state *world, uint64_t client)
{
    for (size_t i = 0; i < world->members.count; i++) {
        if (world->members.items[i].client == client) {
            return &world->members.items[i];
        }
    }
    return NULL;
}

cz_status cz_owners_transfer(cz_context *context, cz_world_state *world, const cz_member *member,
                             cz_call call, const cz_pb_transfer *transfer, cz_error *error)
{
    if (transfer->client && !member_numbered(world, transfer->client)) {
        return cz_fail(error, CZ_ERROR_NOT_FOUND, "there is no client %" PRIu64 " in the world",
                       transfer->client);
    }
    CZ_TRY(cz_registry_transfer(&world->registry, member->client, transfer, error));
    cz_mirror_note(&world->mirror, &world->registry, transfer->ids, transfer->n_ids);
    cz_context_confirm(context, call);
    return CZ_OK;
}

static cz_status add_wishes(cz_world_state *world, uint64_t client, const cz_pb_ids *asked, cz_error *error)
{
    cz_member *owner = NULL;
    for (size_t row = 0; row < asked->n_ids; row++) {
        const cz_body_record *body = cz_registry_find(&world->registry, asked->ids[row]);
        if (!body) {
            return cz_fail_at(error, CZ_ERROR_NOT_FOUND, row, "unknown body %" PRIu64, asked->ids[row]);
        }
        if (body->owner && body->owner != client) {
            owner = owner && owner->client == body->owner ? owner : member_numbered(world, body->owner);
            CZ_TRY(owner ? cz_wishes_add(&owner->wishes, body->id, client, error) : CZ_OK);
        }
    }
    return CZ_OK;
}

static cz_status add_all_wishes_or_none(cz_world_state *world, uint64_t client, const cz_pb_ids *asked,
                                        cz_error *error)
{
    size_t *counts = cz_allocate(world->members.count, sizeof *counts);
    CZ_NEED(counts);
    for (size_t i = 0; i < world->members.count; i++) {
        counts[i] = world->members.items[i].wishes.all.count;
    }
    cz_status status = add_wishes(world, client, asked, error);
    for (size_t i = 0; status != CZ_OK && i < world->members.count; i++) {
        cz_wishes_undo(&world->members.items[i].wishes, counts[i]);
    }
    cz_free(counts);
    return status;
}

cz_status cz_owners_ask(cz_context *context, cz_world_state *world, const cz_member *member, cz_call call,
                        const cz_pb_ids *asked, cz_error *error)
{
    cz_message *reply = cz_ids_reply_create(asked->n_ids);
    CZ_NEED(reply);
    cz_status status = add_all_wishes_or_none(world, member->client, asked, error);
    if (status != CZ_OK) {
        cz_message_release(reply);
        return status;
    }
    for (size_t row = 0; row < asked->n_ids; row++) {
        cz_body_record *body = cz_registry_find(&world->registry, asked->ids[row]);
        if (body->owner == 0) {
            cz_registry_set_owner(&world->registry, body, member->client);
            cz_mirror_note(&world->mirror, &world->registry, &body->id, 1);
        }
        CZ_PUT(reply->reply->ids, ids, body->owner);
    }
    return cz_context_reply(context, call, reply, true, error);
}
