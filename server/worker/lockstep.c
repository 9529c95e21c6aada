#include "server/worker/lockstep.h"

#include <inttypes.h>

#include "server/worker/edits.h"
#include "server/worker/kinds/rigid.h"
#include "server/worker/migration.h"
#include "server/worker/queries/search.h"
#include "server/worker/state.h"
#include "server/worker/zones.h"

static cz_status send_state(cz_share *share, bool whole, cz_error *error)
{
    cz_message *message = cz_share_note(share, CZ_NOTE(SAVED));
    CZ_NEED(message);
    message->note->saved = cz_state_of_share(message, share, whole);
    return cz_share_send(share, CZ_COORDINATOR, message, message->note->saved, error);
}

static cz_status obey(cz_share *share, const cz_pb_note *note, cz_error *error)
{
    const cz_pb_command *command = note->command;
    if (note->tick != share->tick) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "a command for tick %" PRIu64 " came at tick %" PRIu64,
                       note->tick, share->tick);
    }
    for (size_t i = 0; i < command->n_restore; i++) {
        CZ_TRY(cz_state_restore(share, command->restore[i], error));
    }
    CZ_TRY(cz_edits_apply(share, command->edits, command->n_edits, error));
    for (size_t i = 0; i < command->n_removed_shapes; i++) {
        cz_shape_table_remove(&share->shapes, command->removed_shapes[i]);
    }
    share->revision += command->n_restore || command->n_edits || command->action == CZ_ACTION(STEP);
    if (command->action == CZ_ACTION(SEARCH)) {
        return cz_search_answer(share, command, error);
    }
    if (command->action != CZ_ACTION(STEP)) {
        return send_state(share, command->action == CZ_ACTION(SAVE), error);
    }
    share->findings = cz_share_note(share, CZ_NOTE(FINDINGS));
    cz_pb_findings *findings = share->findings ? CZ_PART(share->findings, findings) : NULL;
    CZ_NEED(findings);
    share->findings->note->findings = findings;
    if (command->has_bodies) {
        findings->bodies = cz_state_of_held(share->findings, share, command->bodies == CZ_WANTED(TOUCHED));
        CZ_NEED(findings->bodies);
    }
    share->ticking = true;
    share->awaited = CZ_PHASE(BOUNDS);
    CZ_TRY(cz_zones_publish(share, error));
    return cz_exchange_send(share, CZ_PHASE(BOUNDS), error);
}

static cz_status find_contacts(cz_share *share, cz_message *message, cz_error *error)
{
    cz_pb_findings *findings = message->note->findings;
    cz_pair_tick now = {share->tick, share->placement->settings->margin, share->rank};
    CZ_TRY(cz_pair_table_update(&share->pairs, &share->bodies, &share->ignored, now, message, error));
    CZ_SET(findings, zones, share->grid.zones.count);
    CZ_SET(findings, crowding, share->grid.crowding);
    CZ_SET(findings, pairs, share->pairs.pairs.count);
    CZ_TRY(cz_migration_choose(share, message, error));
    cz_body_table_settle(&share->bodies);
    CZ_TRY(cz_rigid_advance(share, error));
    return cz_migration_send(share, error);
}

static cz_status report(cz_share *share, cz_error *error)
{
    cz_message *message = share->findings;
    share->findings = NULL;
    cz_status status = find_contacts(share, message, error);
    if (status != CZ_OK) {
        cz_message_release(message);
        return status;
    }
    return cz_share_send(share, CZ_COORDINATOR, message, true, error);
}

static cz_status finish_phase(cz_share *share, cz_error *error)
{
    cz_pb_phase phase = share->awaited++;
    CZ_TRY(cz_exchange_take(share, phase, error));
    switch (phase) {
    case CZ_PHASE(BOUNDS):
        CZ_TRY(cz_zones_propose(share, error));
        return cz_exchange_send(share, CZ_PHASE(OVERLAPS), error);
    case CZ_PHASE(OVERLAPS):
        CZ_TRY(cz_zones_answer(share, error));
        return cz_exchange_send(share, CZ_PHASE(QUERIES), error);
    case CZ_PHASE(QUERIES):
        return report(share, error);
    default:
        share->ticking = false;
        share->tick++;
        return CZ_OK;
    }
}

cz_status cz_lockstep_advance(cz_share *share, cz_error *error)
{
    for (;;) {
        cz_message *command = share->command;
        if (share->ticking && cz_exchange_is_complete(share, share->awaited)) {
            CZ_TRY(finish_phase(share, error));
        } else if (!share->ticking && command &&
                   share->shapes_ready >= command->note->command->await_shapes) {
            share->command = NULL;
            share->shapes_ready = false;
            cz_status status = obey(share, command->note, error);
            cz_message_release(command);
            CZ_TRY(status);
        } else {
            return CZ_OK;
        }
    }
}
