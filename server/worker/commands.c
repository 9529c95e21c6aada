#include "server/worker/commands.h"

#include <inttypes.h>

#include "proto/limits.h"
#include "server/worker/autonomous/clock.h"
#include "server/worker/checkpoint.h"
#include "server/worker/edits.h"
#include "server/worker/kinds/deformed.h"
#include "server/worker/kinds/mobile.h"
#include "server/worker/lockstep.h"
#include "server/worker/queries/search.h"
#include "server/worker/state.h"

static cz_status send_bodies(cz_share *share, cz_error *error)
{
    cz_message *message = cz_share_note(share, CZ_NOTE(BODIES));
    CZ_NEED(message);
    message->note->bodies = cz_state_of_held(message, share, NULL);
    bool written = message->note->bodies &&
                   cz_forms_read(message, share, message->note->bodies, &message->note->deformations);
    return cz_share_send(share, CZ_COORDINATOR, message, written, error);
}

/* A guest may not have heard yet that its body has another shape, or has gone. In lockstep it will, before
 * its pairs are computed. */
static cz_status remove_shapes(cz_share *share, const cz_pb_command *command, cz_error *error)
{
    for (size_t i = 0; i < command->n_removed_shapes; i++) {
        cz_shape_table_remove(&share->shapes, command->removed_shapes[i]);
    }
    for (uint32_t slot = 0; slot < share->bodies.records.count; slot++) {
        cz_body *body = &share->bodies.records.items[slot];
        if (!body->geometry || cz_id_map_get(&share->shapes.entry_of_id, body->shape) != CZ_NONE) {
            continue;
        }
        if (cz_share_holds(share, slot)) {
            return cz_fail(error, CZ_ERROR_PROTOCOL, "the shape of body %" PRIu64 " was removed", body->id);
        }
        cz_body_drop_form(body);
        body->geometry = NULL;
        if (share->autonomy && body->listed) {
            body->listed = false;
            cz_body_touch(&share->bodies, slot);
        }
    }
    return CZ_OK;
}

static cz_status take_inputs(cz_share *share, const cz_pb_command *command, cz_error *error)
{
    for (size_t i = 0; i < command->n_restore; i++) {
        CZ_TRY(cz_state_restore(share, command->restore[i], error));
    }
    CZ_TRY(cz_mobiles_seat(share, error));
    CZ_TRY(cz_edits_apply(share, command, error));
    if (share->ignored.rules.count > share->placement->max_pairs) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "more than %" PRIu64
                       " pairs are ignored" CZ_LIMIT_KEY(max_pairs) "; use layers instead",
                       share->placement->max_pairs);
    }
    CZ_TRY(command->n_removed_shapes ? remove_shapes(share, command, error) : CZ_OK);
    CZ_TRY(share->autonomy ? cz_autonomy_take_inputs(share, command, error) : CZ_OK);
    share->world_revision = command->revision;
    share->revision += command->n_restore || command->n_edits || command->action == CZ_ACTION(STEP);
    return CZ_OK;
}

static cz_status step(cz_share *share, const cz_pb_command *command, cz_error *error)
{
    share->findings = cz_share_note(share, CZ_NOTE(FINDINGS));
    CZ_NEED(share->findings);
    share->findings->note->findings = CZ_PART(share->findings, findings);
    CZ_NEED(share->findings->note->findings);
    return share->autonomy ? cz_autonomy_run(share, command, error)
                           : cz_lockstep_begin(share, command, error);
}

static cz_status obey(cz_share *share, cz_message *message, cz_error *error)
{
    const cz_pb_note *note = message->note;
    const cz_pb_command *command = note->command;
    if (!share->autonomy && note->tick != share->tick) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "a command for tick %" PRIu64 " came at tick %" PRIu64,
                       note->tick, share->tick);
    }
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_INPUTS);
    CZ_TRY(take_inputs(share, command, error));
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_NONE);
    share->owes_checkpoint = command->checkpoint;
    bool after_tick = command->action == CZ_ACTION(STEP) && !share->autonomy;
    CZ_TRY(command->checkpoint && !after_tick ? cz_checkpoint_send(share, error) : CZ_OK);
    switch (command->action) {
    case CZ_ACTION(STEP):
        return step(share, command, error);
    case CZ_ACTION(SEARCH):
        return cz_search_begin(share, message, error);
    case CZ_ACTION(APPLY):
        return CZ_OK;
    default:
        return send_bodies(share, error);
    }
}

static bool take_shapes(cz_share *share, uint64_t revision)
{
    for (size_t i = 0; i < share->built_revisions.count; i++) {
        if (share->built_revisions.items[i] == revision) {
            cz_array_remove(&share->built_revisions, i);
            return true;
        }
    }
    return false;
}

/* NULL unless it has come, and so have its shapes. */
static cz_message *take_next(cz_share *share)
{
    for (size_t i = 0; i < share->commands.count; i++) {
        cz_message *message = share->commands.items[i];
        const cz_pb_command *command = message->note->command;
        if (command->sequence == share->obeyed &&
            (!command->await_shapes || take_shapes(share, command->revision))) {
            cz_array_remove(&share->commands, i);
            share->obeyed++;
            return message;
        }
    }
    return NULL;
}

cz_status cz_commands_advance(cz_share *share, cz_error *error)
{
    for (;;) {
        CZ_TRY(share->autonomy ? cz_autonomy_advance(share, error) : cz_lockstep_advance(share, error));
        CZ_TRY(share->owes_checkpoint && !share->ticking ? cz_checkpoint_send(share, error) : CZ_OK);
        cz_message *command = share->ticking || share->search_turn ? NULL : take_next(share);
        if (!command) {
            cz_meter_turn_to(&share->meter, share->findings ? CZ_ACTIVITY_WAITING : CZ_ACTIVITY_NONE);
            return CZ_OK;
        }
        cz_status status = obey(share, command, error);
        cz_message_release(command);
        CZ_TRY(status);
    }
}
