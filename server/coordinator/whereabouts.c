#include "server/coordinator/whereabouts.h"

#include "proto/placement.h"

static uint64_t worker_of_rank(const cz_pb_open *placement, uint32_t rank)
{
    return placement && rank < placement->n_workers ? placement->workers[rank] : 0;
}

cz_status cz_whereabouts_of_bodies(cz_context *context, const cz_world_state *world, cz_call call,
                                   const cz_pb_ids *bodies, cz_error *error)
{
    cz_message *reply = cz_ids_reply_create(bodies->n_ids);
    CZ_NEED(reply);
    for (size_t row = 0; row < bodies->n_ids; row++) {
        const cz_body_record *body = cz_registry_find(&world->registry, bodies->ids[row]);
        CZ_PUT(reply->reply->ids, ids,
               worker_of_rank(cz_world_placement(world), body ? body->holder : CZ_NONE));
    }
    return cz_context_reply(context, call, reply, true, error);
}

cz_status cz_whereabouts_of_zones(cz_context *context, const cz_world_state *world, cz_call call,
                                  const cz_pb_vertices *points, cz_error *error)
{
    const cz_pb_open *placement = cz_world_placement(world);
    cz_message *reply = cz_ids_reply_create(points->n_values / 3);
    CZ_NEED(reply);
    for (size_t i = 0; i < points->n_values; i += 3) {
        uint32_t rank = placement ? cz_placement_rank_at(placement, points->values + i) : CZ_NONE;
        CZ_PUT(reply->reply->ids, ids, worker_of_rank(placement, rank));
    }
    return cz_context_reply(context, call, reply, true, error);
}
