#include "server/coordinator/checkpoints.h"

#include <inttypes.h>

#include "proto/placement.h"
#include "proto/settings.h"
#include "server/coordinator/archive.h"
#include "server/coordinator/exports.h"
#include "server/coordinator/filing.h"
#include "server/coordinator/recovery.h"

bool cz_checkpoints_are_due(const cz_context *context, const cz_world_state *world, cz_pb_action action)
{
    return !world->journal.cut.open &&
           (world->exports.count || cz_filing_is_due(context, world, action) ||
            cz_journal_is_long(&world->journal, context, cz_settings_are_autonomous(world->settings)));
}

static cz_status start_draft(cz_context *context, cz_world_state *world, cz_pb_action action, uint64_t tick,
                             cz_error *error)
{
    bool for_store = cz_filing_is_due(context, world, action) ||
                     (context->checkpoint_ticks && cz_filing_is_possible(context, world, action));
    if (world->inputs.accepted.count || (!for_store && world->exports.count == 0)) {
        return CZ_OK;
    }
    world->draft = (cz_draft){.record = cz_archive_draft(context, world, tick)};
    CZ_NEED(world->draft.record);
    cz_exports_start(world);
    if (for_store) {
        cz_filing_start(context, world, action);
    }
    return CZ_OK;
}

static cz_status add_report(cz_world_state *world, cz_error *error)
{
    cz_draft *draft = &world->draft;
    if (draft->record && !draft->has_report && world->tick == draft->record->record->archive->tick) {
        draft->has_report = true;
        CZ_NEED(cz_archive_add_report(world, draft->record));
    }
    return CZ_OK;
}

static void drop_draft(cz_world_state *world)
{
    cz_message_release(world->draft.record);
    world->draft = (cz_draft){0};
}

static cz_status finish_draft(cz_context *context, cz_world_state *world, cz_error *error)
{
    if (!world->draft.record) {
        return CZ_OK;
    }
    CZ_NEED(cz_archive_add_states(world, world->draft.record));
    cz_exports_finish(context, world, world->draft.record->record->archive);
    if (world->draft.for_store) {
        cz_filing_send(context, world);
    }
    drop_draft(world);
    return CZ_OK;
}

cz_status cz_checkpoints_begin(cz_context *context, cz_world_state *world, cz_pb_action action,
                               cz_error *error)
{
    bool after_tick = action == CZ_ACTION(STEP) && !cz_settings_are_autonomous(world->settings);
    /* An edit that has yet to go out may name a shape that has since been removed. */
    size_t removed = world->inputs.accepted.count ? world->catalog.spent : world->catalog.removed.count;
    cz_journal_open_cut(&world->journal, world->tick + after_tick, world->journal.on ? removed : 0);
    world->journal.stale = action == CZ_ACTION(STEP) && !after_tick;
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        cz_post *post = &world->crew.posts[rank];
        post->owes_checkpoint = true;
        post->parts_heard = post->parts = 0;
    }
    CZ_TRY(start_draft(context, world, action, world->journal.cut.tick, error));
    return add_report(world, error);
}

cz_status cz_checkpoints_hear(cz_context *context, cz_world_state *world, cz_node from, cz_message *note,
                              cz_error *error)
{
    uint32_t rank = cz_placement_rank_of_node(cz_world_placement(world), from);
    if (rank == CZ_NONE || !world->crew.posts[rank].owes_checkpoint) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "worker %" PRIu32 " sent a checkpoint unasked", from);
    }
    cz_post *post = &world->crew.posts[rank];
    post->parts = CZ_MAX(post->parts, note->note->checkpoint->parts);
    post->owes_checkpoint = ++post->parts_heard < post->parts || post->parts == 0;
    world->journal.cut.finished += !post->owes_checkpoint;
    CZ_NEED(cz_journal_add_part(&world->journal, context, note));
    return CZ_OK;
}

cz_status cz_checkpoints_advance(cz_context *context, cz_world_state *world, cz_error *error)
{
    cz_journal *journal = &world->journal;
    CZ_TRY(add_report(world, error));
    if (!journal->cut.open || journal->cut.finished < world->crew.count || world->tick < journal->cut.tick) {
        return CZ_OK;
    }
    world->catalog.spent = journal->cut.removed_shapes;
    CZ_NEED(cz_journal_close_cut(journal, context->now));
    world->figures.checkpoints++;
    world->figures.checkpoint_seconds += journal->making_seconds;
    world->crew.shapes_unconfirmed &= world->stage != CZ_STAGE_SAVING || journal->stale;
    if (world->stage == CZ_STAGE_IDLE || world->stage == CZ_STAGE_SAVING) {
        cz_recovery_acquit(world);
    }
    return finish_draft(context, world, error);
}

cz_status cz_checkpoints_offer(cz_context *context, cz_world_state *world, bool *needs_command,
                               cz_error *error)
{
    bool wanted = !world->journal.cut.open && (cz_filing_is_overdue(context, world) || world->exports.count);
    *needs_command = wanted && (world->journal.stale || world->inputs.accepted.count);
    if (!wanted || *needs_command) {
        return CZ_OK;
    }
    CZ_TRY(start_draft(context, world, CZ_ACTION(APPLY), world->tick, error));
    CZ_TRY(add_report(world, error));
    return finish_draft(context, world, error);
}

void cz_checkpoints_cancel(cz_world_state *world)
{
    cz_journal_drop_cut(&world->journal);
    world->filing.changed |= world->draft.for_store;
    world->filing.closed &= !world->draft.for_store;
    drop_draft(world);
}
