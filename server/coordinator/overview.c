#include "server/coordinator/overview.h"

#include "proto/limits.h"
#include "server/coordinator/access.h"
#include "server/coordinator/crew.h"

static bool add_worker(cz_message *reply, const cz_worker_record *worker, bool with_totals)
{
    static const double no_seconds[CZ_ACTIVITY_COUNT];
    cz_pb_overview_worker *part = CZ_PART(reply, overview_worker);
    if (!part) {
        return false;
    }
    CZ_PUT(reply->reply->overview, workers, part);
    CZ_SET(part, id, worker->id);
    CZ_SET(part, draining, worker->draining);
    if (with_totals) {
        CZ_SET(part, steps, worker->steps);
        CZ_SET(part, work, worker->spent.work);
        CZ_SET(part, messages, worker->spent.messages);
        CZ_SET(part, bytes, worker->spent.bytes);
    }
    part->has_bodies = part->has_zones = part->has_pairs = true;
    part->address = cz_arena_copy_text(&reply->arena, worker->address);
    part->simd = cz_arena_copy_text(&reply->arena, worker->simd);
    return part->address && part->simd &&
           CZ_COPY(reply, part, phase_seconds, with_totals ? worker->spent.seconds : no_seconds,
                   CZ_ACTIVITY_COUNT);
}

static void add_load(const cz_context *context, cz_pb_overview *overview, const cz_world_state *world)
{
    uint64_t bodies[CZ_MAX_WORKERS] = {0};
    cz_crew_count_bodies(world, bodies);
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        const cz_worker_record *worker = cz_context_worker(context, cz_world_placement(world)->workers[rank]);
        cz_pb_overview_worker *part = overview->workers[worker - context->workers.items];
        part->bodies += bodies[rank];
        part->zones += world->crew.posts[rank].zones;
        part->pairs += world->crew.posts[rank].pairs;
    }
}

static bool add_world(const cz_context *context, cz_message *reply, const cz_world_state *world)
{
    cz_pb_overview_world *part = CZ_PART(reply, overview_world);
    const cz_world_figures *figures = &world->figures;
    if (!part ||
        !CZ_COPY(reply, part, tick_counts, figures->tick_counts, CZ_COUNT_OF(figures->tick_counts))) {
        return false;
    }
    const cz_pb_open *placement = cz_world_placement(world);
    CZ_PUT(reply->reply->overview, worlds, part);
    CZ_SET(part, tick, world->tick);
    CZ_SET(part, bodies, world->registry.bodies.count);
    CZ_SET(part, contacts, world->history.ledger.live);
    CZ_SET(part, workers, world->crew.count);
    CZ_SET(part, drivers, (uint32_t)cz_world_drivers(world));
    CZ_SET(part, zone_size, placement ? placement->zone_size : world->settings->zone_size);
    CZ_SET(part, epochs, figures->epochs);
    CZ_SET(part, rebalances, figures->rebalances);
    CZ_SET(part, tick_seconds, figures->tick_seconds);
    CZ_SET(part, recoveries, figures->recoveries);
    CZ_SET(part, replayed_ticks, figures->replayed_ticks);
    CZ_SET(part, recovery_seconds, figures->recovery_seconds);
    part->kept_tick = world->filing.kept.tick;
    part->has_kept_tick = cz_context_has_store(context);
    CZ_SET(part, checkpoints, figures->checkpoints);
    CZ_SET(part, checkpoint_seconds, figures->checkpoint_seconds);
    part->name = cz_arena_copy_text(&reply->arena, world->settings->name);
    if (world->stage != CZ_STAGE_STOPPED) {
        bool queued = world->recovery.under_way && !world->crew.opening;
        part->waiting = context->available == 0 ? "a worker" : queued ? "its turn to recover" : NULL;
        return part->name;
    }
    part->failure = cz_arena_copy_text(&reply->arena, world->failure.message);
    return part->name && part->failure;
}

cz_status cz_overview_reply(cz_context *context, const cz_worlds *worlds, const cz_grant *grant, cz_call call,
                            cz_error *error)
{
    static const char *const phases[CZ_ACTIVITY_COUNT] = CZ_ACTIVITY_NAMES;
    static const double tick_bounds[] = CZ_TICK_BOUNDS;
    cz_message *reply = cz_reply_create(CZ_REPLY(OVERVIEW));
    CZ_NEED(reply);
    cz_pb_overview *overview = reply->reply->overview = CZ_PART(reply, overview);
    bool written = overview && CZ_ROOM(reply, overview, workers, context->workers.count) &&
                   CZ_ROOM(reply, overview, worlds, worlds->all.count) &&
                   CZ_COPY(reply, overview, phases, phases, CZ_COUNT_OF(phases)) &&
                   CZ_COPY(reply, overview, tick_bounds, tick_bounds, CZ_COUNT_OF(tick_bounds));
    bool unlimited = grant->world_count == 0;
    if (written && unlimited) {
        CZ_SET(overview, sessions, context->sessions.all.count);
    }
    for (size_t i = 0; written && i < context->workers.count; i++) {
        written = add_worker(reply, &context->workers.items[i], unlimited);
    }
    for (size_t i = 0; written && i < worlds->all.count; i++) {
        if (!cz_access_covers(grant, worlds->all.items[i]->settings->name)) {
            continue;
        }
        add_load(context, overview, worlds->all.items[i]);
        written = worlds->all.items[i]->deleted || add_world(context, reply, worlds->all.items[i]);
    }
    return cz_context_reply(context, call, reply, written, error);
}
