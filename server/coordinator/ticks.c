#include "server/coordinator/ticks.h"

#include <inttypes.h>

#include "proto/settings.h"
#include "proto/validate.h"
#include "server/coordinator/balance.h"
#include "server/coordinator/checkpoints.h"
#include "server/coordinator/clock.h"
#include "server/coordinator/commands.h"
#include "server/coordinator/crew.h"
#include "server/coordinator/feed.h"
#include "server/coordinator/figures.h"
#include "server/coordinator/gaps.h"
#include "server/coordinator/inputs.h"
#include "server/coordinator/instalments.h"
#include "server/coordinator/merge.h"
#include "server/coordinator/pacing.h"
#include "server/coordinator/recovery.h"
#include "server/coordinator/snapshots.h"

/* On the autonomous clock two workers may have one pair, so there each answers for itself. */
static cz_status check_pair_count(const cz_context *context, const cz_world_state *world, cz_error *error)
{
    uint64_t pairs = 0;
    uint64_t overlaps = 0;
    uint64_t points = 0;
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        const cz_post *post = &world->crew.posts[rank];
        uint64_t own = post->pairs;
        overlaps += post->findings ? post->findings->note->findings->overlaps : 0;
        points += post->findings ? post->findings->note->findings->site_points : 0;
        pairs = cz_settings_are_autonomous(world->settings) ? CZ_MAX(pairs, own) : pairs + own;
    }
    CZ_TRY(cz_validate_pair_count(CZ_MAX(pairs, overlaps), context->limits.max_pairs, error));
    return cz_validate_site_points(points, context->limits.max_pairs, error);
}

cz_status cz_ticks_publish(cz_context *context, cz_world_state *world, cz_error *error)
{
    cz_message *report = NULL;
    cz_figures_take_findings(context, world);
    CZ_TRY(check_pair_count(context, world, error));
    CZ_TRY(cz_merge_findings(world, &report, error));
    CZ_TRY(cz_feed_publish(context, world, report, error));
    cz_crew_clear_findings(&world->crew);
    return CZ_OK;
}

cz_status cz_ticks_begin_epoch(cz_context *context, cz_world_state *world, cz_error *error)
{
    if (context->available && cz_recovery_take_turn(context, world)) {
        world->stage = CZ_STAGE_OPENING;
        return cz_crew_open(context, world, error);
    }
    world->stage = CZ_STAGE_IDLE;
    cz_crew_disband(context, world);
    if (context->available) {
        return CZ_OK;
    }
    cz_context_log(context, CZ_LOG_WARNING, "the world \"%s\" waits for a worker, since %s",
                   world->settings->name, context->workers.count ? "all are drained" : "none is left");
    return CZ_OK;
}

cz_status cz_ticks_change_epoch(cz_context *context, cz_world_state *world, cz_error *error)
{
    if (world->journal.cut.open || (world->crew.opening && world->journal.stale)) {
        world->stage = CZ_STAGE_SAVING;
        return world->journal.cut.open ? CZ_OK : cz_commands_save(context, world, error);
    }
    return cz_ticks_begin_epoch(context, world, error);
}

static cz_status finish_stage(cz_context *context, cz_world_state *world, cz_error *error)
{
    cz_stage stage = world->stage;
    world->crew.shapes_unconfirmed &=
        stage != CZ_STAGE_OPENING && cz_settings_are_autonomous(world->settings);
    if (stage == CZ_STAGE_REPLAYING) {
        return cz_recovery_go_on(context, world, error);
    }
    if (stage == CZ_STAGE_STEPPING) {
        cz_journal_note_report(&world->journal, cz_crew_digest(&world->crew),
                               context->now - world->figures.tick_start);
        cz_figures_time_tick(context, &world->figures);
        CZ_TRY(cz_balance_review(world, error));
        CZ_TRY(cz_ticks_publish(context, world, error));
    } else if (stage == CZ_STAGE_READING) {
        CZ_TRY(cz_snapshots_finish(context, world, error));
    } else if (stage == CZ_STAGE_SEARCHING) {
        CZ_TRY(cz_searches_finish(context, world, error));
    }
    cz_crew_clear_answers(&world->crew);
    world->stage = CZ_STAGE_IDLE;
    if (stage != CZ_STAGE_OPENING) {
        cz_recovery_acquit(world);
    }
    return world->recovery.under_way ? cz_recovery_restore(context, world, error) : CZ_OK;
}

cz_status cz_ticks_hear(cz_context *context, cz_world_state *world, cz_node from, cz_message *note,
                        cz_error *error)
{
    static const cz_pb_note_case expected[CZ_STAGE_STOPPED + 1] = {
        [CZ_STAGE_OPENING] = CZ_NOTE(OPENED),    [CZ_STAGE_REPLAYING] = CZ_NOTE(FINDINGS),
        [CZ_STAGE_STEPPING] = CZ_NOTE(FINDINGS), [CZ_STAGE_READING] = CZ_NOTE(BODIES),
        [CZ_STAGE_SEARCHING] = CZ_NOTE(FOUND),
    };
    if (note->note->body_case == CZ_NOTE(FAILED)) {
        return cz_error_from_part(note->note->failed, error);
    }
    if (note->note->body_case == CZ_NOTE(GAPS)) {
        return cz_gaps_hear(world, from, note, error);
    }
    if (note->note->body_case == CZ_NOTE(CHECKPOINT)) {
        return cz_checkpoints_hear(context, world, from, note, error);
    }
    bool autonomous = cz_settings_are_autonomous(world->settings);
    if (autonomous && note->note->body_case == CZ_NOTE(FINDINGS)) {
        return cz_pacing_hear(world, from, note, error);
    }
    bool stepping = world->stage == CZ_STAGE_STEPPING;
    bool instalment = stepping && note->note->body_case == CZ_NOTE(INSTALMENT);
    uint64_t tick = world->recovery.under_way ? world->journal.tick + world->recovery.steps : world->tick;
    if ((!instalment && note->note->body_case != expected[world->stage]) ||
        (!autonomous && note->note->tick != tick)) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "worker %" PRIu32 " sent what was not asked for", from);
    }
    /* Room is made for them all at once. Up to half may be of pairs that have ended. */
    CZ_TRY(instalment ? cz_validate_pair_count(note->note->instalment->most_rows / 2,
                                               context->limits.max_pairs, error)
                      : CZ_OK);
    CZ_TRY((instalment ? cz_instalments_hear : cz_crew_hear)(&world->crew, from, note, error));
    bool finished = world->crew.answered == world->crew.count;
    CZ_TRY(stepping ? cz_instalments_advance(&world->crew, &finished, error) : CZ_OK);
    return finished ? finish_stage(context, world, error) : CZ_OK;
}

/* The first that is wanted of those after the last one to have a turn, or CZ_STAGE_IDLE. */
static cz_stage next_turn(const cz_context *context, const cz_world_state *world)
{
    const bool wanted[] = {[CZ_STAGE_STEPPING] = cz_clock_is_due(context, world) && !cz_world_is_held(world),
                           [CZ_STAGE_READING] = world->readers.count,
                           [CZ_STAGE_SEARCHING] = world->searches.waiting.count};
    cz_stage last = world->last_turn ? world->last_turn : CZ_STAGE_STEPPING;
    for (size_t after = 1; after <= CZ_COUNT_OF(wanted); after++) {
        cz_stage turn = (cz_stage)((last + after) % CZ_COUNT_OF(wanted));
        if (wanted[turn]) {
            return turn;
        }
    }
    return CZ_STAGE_IDLE;
}

static cz_status use_lull(cz_context *context, cz_world_state *world, cz_error *error)
{
    bool needs_command = false;
    if (context->closing && !cz_pacing_is_quiet(world)) {
        return CZ_OK;
    }
    CZ_TRY(cz_checkpoints_offer(context, world, &needs_command, error));
    if (!needs_command || context->available == 0) {
        return CZ_OK;
    }
    return world->crew.opening ? cz_commands_send(context, world, CZ_ACTION(APPLY), error)
                               : cz_ticks_begin_epoch(context, world, error);
}

cz_status cz_ticks_advance(cz_context *context, cz_world_state *world, cz_error *error)
{
    bool autonomous = cz_settings_are_autonomous(world->settings);
    CZ_TRY(cz_checkpoints_advance(context, world, error));
    if (world->stage == CZ_STAGE_SAVING && !world->journal.cut.open) {
        return cz_ticks_change_epoch(context, world, error);
    }
    if (world->stage == CZ_STAGE_IDLE && world->recovery.under_way) {
        return context->available ? cz_ticks_begin_epoch(context, world, error) : CZ_OK;
    }
    CZ_TRY(autonomous ? cz_pacing_advance(context, world, error) : CZ_OK);
    if (world->stage != CZ_STAGE_IDLE) {
        return CZ_OK;
    }
    if (cz_crew_must_leave(context, world)) {
        return cz_pacing_is_quiet(world) ? cz_ticks_change_epoch(context, world, error) : CZ_OK;
    }
    if (context->available && !autonomous) {
        cz_clock_wind(context, world);
    }
    cz_stage turn = context->available && !context->closing ? next_turn(context, world) : CZ_STAGE_IDLE;
    if (turn == CZ_STAGE_IDLE) {
        return use_lull(context, world, error);
    }
    if (!world->crew.opening) {
        return cz_ticks_begin_epoch(context, world, error);
    }
    if (turn == CZ_STAGE_SEARCHING && world->crew.saved.count == 0 &&
        cz_crew_is_short_for_searches(context, world)) {
        return cz_ticks_change_epoch(context, world, error);
    }
    world->last_turn = turn;
    if (turn == CZ_STAGE_SEARCHING) {
        world->stage = CZ_STAGE_SEARCHING;
        CZ_TRY(cz_searches_start(context, world, error));
        return cz_commands_send(context, world, CZ_ACTION(SEARCH), error);
    }
    if (turn == CZ_STAGE_READING) {
        world->stage = CZ_STAGE_READING;
        CZ_TRY(cz_snapshots_start(world, error));
        return cz_commands_send(context, world, CZ_ACTION(READ), error);
    }
    if (world->crew.saved.count == 0 && cz_crew_needs_change(context, world)) {
        return cz_ticks_change_epoch(context, world, error);
    }
    world->stage = CZ_STAGE_STEPPING;
    world->crew.instalment_pairs = cz_instalments_choose_size(context, world);
    world->figures.tick_start = context->now;
    CZ_NEED(cz_clock_strike(context, world));
    CZ_TRY(cz_feed_prepare(world, error));
    CZ_TRY(cz_commands_send(context, world, CZ_ACTION(STEP), error));
    return cz_inputs_turn_over(context, world, error);
}
