#include "server/coordinator/checkpoints.h"

#include <inttypes.h>

#include "proto/placement.h"
#include "proto/settings.h"

bool cz_checkpoints_are_due(const cz_context *context, const cz_world_state *world, cz_pb_action action)
{
    (void)action;
    return !world->journal.cut.open &&
           cz_journal_is_long(&world->journal, context, cz_settings_are_autonomous(world->settings));
}

cz_status cz_checkpoints_begin(cz_context *context, cz_world_state *world, cz_pb_action action,
                               cz_error *error)
{
    (void)context;
    (void)error;
    bool after_tick = action == CZ_ACTION(STEP) && !cz_settings_are_autonomous(world->settings);
    /* An edit that has yet to go out may name a shape that has since been removed. */
    size_t removed = world->inputs.accepted.count ? world->catalog.spent : world->catalog.removed.count;
    cz_journal_open_cut(&world->journal, world->tick + after_tick, removed);
    world->journal.stale = action == CZ_ACTION(STEP) && !after_tick;
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        world->crew.posts[rank].owes_checkpoint = true;
    }
    return CZ_OK;
}

cz_status cz_checkpoints_hear(cz_world_state *world, cz_node from, cz_message *note, cz_error *error)
{
    uint32_t rank = cz_placement_rank_of_node(cz_world_placement(world), from);
    if (rank == CZ_NONE || !world->crew.posts[rank].owes_checkpoint) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "worker %" PRIu32 " sent a checkpoint unasked", from);
    }
    world->crew.posts[rank].owes_checkpoint = false;
    CZ_NEED(cz_messages_add(&world->journal.cut.notes, note));
    return CZ_OK;
}

cz_status cz_checkpoints_advance(cz_context *context, cz_world_state *world, cz_error *error)
{
    cz_journal *journal = &world->journal;
    if (!journal->cut.open || journal->cut.notes.count < world->crew.count ||
        world->tick < journal->cut.tick) {
        return CZ_OK;
    }
    world->catalog.spent = journal->cut.removed_shapes;
    CZ_NEED(cz_journal_close_cut(journal, context->now));
    world->figures.checkpoints++;
    world->figures.checkpoint_seconds += journal->making_seconds;
    world->crew.shapes_unconfirmed &= world->stage != CZ_STAGE_SAVING || journal->stale;
    if (world->stage == CZ_STAGE_IDLE || world->stage == CZ_STAGE_SAVING) {
        world->recovery.strikes = 0;
    }
    return CZ_OK;
}

void cz_checkpoints_cancel(cz_world_state *world)
{
    cz_journal_drop_cut(&world->journal);
}
