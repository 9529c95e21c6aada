#include "server/coordinator/pacing.h"

#include <inttypes.h>

#include "proto/placement.h"
#include "server/coordinator/clock.h"
#include "server/coordinator/commands.h"
#include "server/coordinator/crew.h"
#include "server/coordinator/feed.h"
#include "server/coordinator/inputs.h"
#include "server/coordinator/recovery.h"
#include "server/coordinator/ticks.h"

/* Bodies do not migrate on this clock. They are dealt out afresh when one in this many has left its holder's
 * zones, but not within this many seconds of the last time. */
#define STRAY_RATIO 3
#define LEAST_EPOCH_SECONDS 2.0

cz_status cz_pacing_hear(cz_world_state *world, cz_node from, cz_message *findings, cz_error *error)
{
    uint32_t rank = cz_placement_rank_of_node(cz_world_placement(world), from);
    if (rank == CZ_NONE || !world->crew.posts[rank].stepping) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "worker %" PRIu32 " sent what was not asked for", from);
    }
    cz_post *post = &world->crew.posts[rank];
    post->stepping = false;
    post->has_stepped = true;
    cz_recovery_acquit(world);
    post->findings = cz_message_retain(findings);
    post->next_time = findings->note->findings->next_time;
    post->strays = findings->note->findings->strays;
    world->clock.time = CZ_MAX(world->clock.time, post->asked_time);
    return CZ_OK;
}

static bool is_due(const cz_context *context, const cz_world_state *world, const cz_post *post)
{
    return !post->stepping && context->now >= world->clock.due_time + post->next_time;
}

/* Workers that were asked since the last report are waited for, but only until one that has answered is due.
 */
static bool has_report(const cz_context *context, const cz_world_state *world)
{
    bool any = false;
    bool awaited = false;
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        const cz_post *post = &world->crew.posts[rank];
        if (post->findings && is_due(context, world, post)) {
            return true;
        }
        any |= post->findings != NULL;
        awaited |= post->stepping && post->asked_tick == world->tick;
    }
    return any && !awaited;
}

bool cz_pacing_is_quiet(const cz_world_state *world)
{
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        if (world->crew.posts[rank].stepping || world->crew.posts[rank].findings) {
            return false;
        }
    }
    return true;
}

/* A new epoch needs every worker, so it starts only when all have just answered. */
static bool wants_epoch(const cz_context *context, cz_world_state *world)
{
    uint64_t strays = 0;
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        const cz_post *post = &world->crew.posts[rank];
        if (post->asked_command == 0) {
            return false;
        }
        strays += post->strays;
    }
    bool strayed = strays * STRAY_RATIO > world->registry.moving &&
                   context->now > world->crew.opened_time + LEAST_EPOCH_SECONDS;
    return world->stage == CZ_STAGE_IDLE && cz_pacing_is_quiet(world) &&
           (strayed || cz_crew_needs_change(context, world));
}

static cz_status call_workers(cz_context *context, cz_world_state *world, cz_error *error)
{
    bool any = false;
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        cz_post *post = &world->crew.posts[rank];
        if (post->commands - post->asked_command > CZ_MAX_BACKLOG) {
            return cz_fail(error, CZ_ERROR_LIMIT,
                           "worker %" PRIu32 " is more than %d batches of edits behind",
                           cz_world_placement(world)->workers[rank], CZ_MAX_BACKLOG);
        }
        post->called = is_due(context, world, post);
        if (post->called) {
            post->stepping = any = true;
            post->asked_tick = world->tick;
            post->asked_command = post->commands + 1;
            /* The subtraction may round to just before the step that is due. */
            post->asked_time = CZ_MAX(context->now - world->clock.due_time, post->next_time);
        } else if (!post->stepping) {
            cz_context_wake_at(context, world->clock.due_time + post->next_time);
        }
    }
    CZ_TRY(any ? cz_feed_prepare(world, error) : CZ_OK);
    CZ_TRY(any ? cz_commands_send(context, world, CZ_ACTION(STEP), error) : CZ_OK);
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        world->crew.posts[rank].called = false;
    }
    return CZ_OK;
}

cz_status cz_pacing_advance(cz_context *context, cz_world_state *world, cz_error *error)
{
    if (world->stage == CZ_STAGE_SAVING || world->stage == CZ_STAGE_OPENING || world->recovery.under_way ||
        world->stage == CZ_STAGE_STOPPED ||
        (!world->crew.opening && (context->available == 0 || context->closing))) {
        return CZ_OK;
    }
    if (!world->clock.timed) {
        cz_clock_wind(context, world);
    }
    if (!world->clock.timed) {
        return CZ_OK;
    }
    if (!world->crew.opening) {
        return cz_ticks_change_epoch(context, world, error);
    }
    if (cz_world_is_held(world)) {
        return CZ_OK;
    }
    if (has_report(context, world)) {
        CZ_TRY(cz_inputs_turn_over(context, world, error));
        CZ_TRY(cz_ticks_publish(context, world, error));
    }
    if (context->closing || cz_crew_must_leave(context, world)) {
        return CZ_OK;
    }
    if (wants_epoch(context, world)) {
        return cz_ticks_change_epoch(context, world, error);
    }
    return call_workers(context, world, error);
}
