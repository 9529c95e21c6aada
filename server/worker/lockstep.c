#include "server/worker/lockstep.h"

#include "proto/contacts.h"
#include "proto/validate.h"
#include "server/worker/cavities/findings.h"
#include "server/worker/forces/crossings.h"
#include "server/worker/forces/waking.h"
#include "server/worker/kinds/deformed.h"
#include "server/worker/kinds/dynamic.h"
#include "server/worker/kinds/mobile.h"
#include "server/worker/kinds/rigid.h"
#include "server/worker/migration.h"
#include "server/worker/rezoning.h"
#include "server/worker/state.h"
#include "server/worker/thin/cast.h"
#include "server/worker/thin/islands.h"
#include "server/worker/thin/links.h"
#include "server/worker/trails.h"
#include "server/worker/zones.h"

cz_status cz_lockstep_begin(cz_share *share, const cz_pb_command *command, cz_error *error)
{
    cz_pb_findings *findings = share->findings->note->findings;
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_INPUTS);
    CZ_TRY(cz_mobiles_step(share, error));
    CZ_NEED(cz_cavities_report(share));
    if (command->has_bodies) {
        findings->bodies = cz_state_of_held(
            share->findings, share, command->bodies == CZ_WANTED(TOUCHED) ? &share->bodies.touched : NULL);
        CZ_NEED(findings->bodies &&
                cz_forms_read(share->findings, share, findings->bodies, &findings->deformations));
    }
    share->ticking = true;
    share->instalment_pairs = command->instalment_pairs;
    share->wants_profile = command->profile;
    share->replaying = command->replay;
    share->digest = 0;
    share->pairs.site_points = 0;
    share->pairs.max_pairs = share->placement->max_pairs;
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_EXCHANGE);
    CZ_TRY(command->n_cuts ? cz_rezoning_recut(share, command, error) : CZ_OK);
    const cz_pb_world_settings *settings = share->placement->settings;
    share->forces.timing = cz_forces_timing(settings, settings->dt, command->substeps);
    cz_trails_begin(share, command->sweeping);
    cz_links_begin(share);
    CZ_TRY(cz_monitors_begin_tick(share, error));
    CZ_TRY(cz_zones_publish(share, error));
    return cz_exchange_send(share, CZ_PHASE(BOUNDS), share->thin.in_world, error);
}

static cz_status move_bodies(cz_share *share, cz_error *error)
{
    CZ_TRY(cz_trails_renew(share, error));
    CZ_TRY(cz_share_has_forces(share) ? cz_forces_finish(share, error) : CZ_OK);
    CZ_TRY(share->thin.in_world ? cz_islands_step(share, error) : CZ_OK);
    CZ_EACH_BIT (slot, &share->bodies.coasting) {
        CZ_TRY(cz_rigid_coast(share, slot, share->forces.timing.dt, error));
    }
    cz_cavities_coast(&share->cavities, share->forces.timing.dt);
    for (cz_indices *prepared = &share->forces.prepared; prepared->count;) {
        CZ_TRY(cz_dynamic_settle(share, prepared->items[--prepared->count], error));
    }
    CZ_TRY(cz_forms_settle(share, error));
    return cz_islands_finish(share, error);
}

static cz_status report(cz_share *share, cz_error *error)
{
    cz_message *message = share->findings;
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_REPORT);
    CZ_SET(message->note->findings, crowding, share->grid.crowding);
    CZ_SET(message->note->findings, overlaps, share->counted_overlaps);
    CZ_SET(message->note->findings, site_points, share->pairs.site_points);
    CZ_SET(message->note->findings, pairs, share->pairs.pairs.count); /* while no worker has let any go */
    share->meter.spent.work += share->bodies.slot_of_id.count / CZ_BODIES_A_UNIT;
    CZ_NEED(!share->wants_profile ||
            (message->note->findings->profile = cz_rezoning_profile(message, share)));
    cz_pair_report_ends(&share->pairs, NULL, message->note->findings->contacts);
    CZ_TRY(cz_migration_choose(share, message, error));
    cz_body_table_settle(&share->bodies);
    CZ_TRY(move_bodies(share, error));
    CZ_TRY(cz_migration_send(share, CZ_PHASE(MIGRATION), error));
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_REPORT);
    cz_pb_findings *findings = message->note->findings;
    CZ_SET(findings, digest, share->digest + cz_contacts_digest(findings->contacts));
    CZ_NEED(!share->replaying || (findings->contacts = cz_contacts_create(message, 0, 0)));
    return cz_share_send_findings(share, error);
}

/* With no spring across a border, each worker runs all its substeps without a word. */
static cz_status run_substeps(cz_share *share, bool crossing, cz_error *error)
{
    cz_solver *solver = &share->forces.solver;
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_SUBSTEPS);
    while (solver->substep < solver->timing.substeps) {
        cz_solver_substep(solver);
        if (crossing && solver->substep < solver->timing.substeps) {
            return cz_exchange_send(share, CZ_PHASE(SUBSTEP), true, error);
        }
    }
    return report(share, error);
}

static cz_status find_springs(cz_share *share, cz_error *error)
{
    bool crossing = false;
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_CONTACTS);
    CZ_TRY(cz_forces_gather(share, &crossing, error));
    CZ_TRY(cz_islands_prepare(share, error));
    return cz_exchange_send(share, CZ_PHASE(CONTACTS), crossing, error);
}

static cz_status spread_waking(cz_share *share, cz_error *error)
{
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_CONTACTS);
    CZ_TRY(cz_waking_spread(share, error));
    return cz_exchange_send(share, CZ_PHASE(WAKING), share->forces.woken.count, error);
}

static cz_status send_instalment(cz_share *share, cz_pair_tick now, uint32_t index, cz_error *error)
{
    cz_pair_table *pairs = &share->pairs;
    size_t count = share->instalment_pairs;
    cz_message *message = cz_share_note(share, CZ_NOTE(INSTALMENT));
    cz_pb_instalment *instalment = message ? CZ_PART(message, instalment) : NULL;
    cz_pb_contacts *contacts = instalment ? cz_pair_table_make_room(pairs, count, false, message) : NULL;
    cz_status status = contacts ? cz_pair_table_compute(pairs, &share->bodies, now, index * count,
                                                        (index + 1) * count, contacts, error)
                                : cz_fail_memory(error);
    if (!contacts || status != CZ_OK) {
        cz_message_release(message);
        return status;
    }
    message->note->instalment = instalment;
    instalment->contacts = contacts;
    share->digest += cz_contacts_digest(contacts);
    CZ_SET(instalment, index, index);
    CZ_SET(instalment, most_rows, pairs->due.count + pairs->ended.count / 2);
    return cz_share_send(share, CZ_COORDINATOR, message, true, error);
}

static cz_status compute_contacts(cz_share *share, cz_pair_tick now, cz_error *error)
{
    size_t due = share->pairs.due.count;
    uint32_t instalments = share->instalment_pairs ? (uint32_t)(due / share->instalment_pairs) : 0;
    for (uint32_t index = 0; index < instalments; index++) {
        CZ_TRY(send_instalment(share, now, index, error));
    }
    size_t sent = (size_t)instalments * share->instalment_pairs;
    cz_pb_findings *findings = share->findings->note->findings;
    CZ_SET(findings, instalments, instalments);
    findings->contacts = cz_pair_table_make_room(&share->pairs, due - sent, false, share->findings);
    CZ_NEED(findings->contacts);
    return cz_pair_table_compute(&share->pairs, &share->bodies, now, sent, due, findings->contacts, error);
}

static cz_status find_contacts(cz_share *share, cz_error *error)
{
    const cz_pb_world_settings *settings = share->placement->settings;
    cz_pair_tick now = cz_share_pair_tick(share);
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_CONTACTS);
    CZ_TRY(cz_monitors_run(share, error));
    CZ_TRY(cz_cast_drop_sewn_pairs(share, error));
    CZ_TRY(cz_pair_table_update(&share->pairs, &share->bodies, &share->ignored, error));
    CZ_TRY(share->thin.in_world ? cz_cast_islands(share, error) : CZ_OK);
    if (!cz_share_has_forces(share)) {
        CZ_TRY(compute_contacts(share, now, error));
        return report(share, error);
    }
    CZ_TRY(cz_pair_table_sift(&share->pairs, &share->bodies, now, error));
    if (!settings->sleep) {
        return find_springs(share, error);
    }
    CZ_TRY(cz_waking_start(share, error));
    return spread_waking(share, error);
}

static cz_status propose(cz_share *share, cz_error *error)
{
    CZ_TRY(cz_zones_propose(share, error));
    return cz_exchange_send(share, CZ_PHASE(OVERLAPS), false, error);
}

static cz_status sweep(cz_share *share, cz_error *error)
{
    CZ_TRY(cz_zones_sweep(share, error));
    share->thin.in_world = share->round.news && cz_share_has_forces(share);
    if (!share->thin.in_world) {
        return propose(share, error);
    }
    CZ_TRY(cz_links_find(share, error));
    return cz_exchange_send(share, CZ_PHASE(LINKS), false, error);
}

static cz_status join_islands(cz_share *share, cz_error *error)
{
    bool gathering = false;
    CZ_TRY(cz_links_join(share, &gathering, error));
    return gathering ? CZ_OK : propose(share, error);
}

static cz_status finish_phase(cz_share *share, cz_error *error)
{
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_EXCHANGE);
    CZ_TRY(cz_exchange_take(share, error));
    switch (share->round.phase) {
    case CZ_PHASE(BOUNDS):
        return sweep(share, error);
    case CZ_PHASE(LINKS):
        return join_islands(share, error);
    case CZ_PHASE(GATHER):
        CZ_TRY(cz_links_welcome(share, error));
        return propose(share, error);
    case CZ_PHASE(OVERLAPS):
        CZ_TRY(cz_zones_answer(share, error));
        return cz_exchange_send(share, CZ_PHASE(QUERIES), false, error);
    case CZ_PHASE(QUERIES):
        return find_contacts(share, error);
    case CZ_PHASE(WAKING):
        if (share->round.news) {
            return spread_waking(share, error);
        }
        CZ_TRY(cz_waking_finish(share, error));
        return find_springs(share, error);
    case CZ_PHASE(CONTACTS):
        cz_meter_turn_to(&share->meter, CZ_ACTIVITY_SUBSTEPS);
        cz_crossings_settle(share);
        CZ_NEED(cz_solver_brace(&share->forces.solver));
        return share->round.news ? cz_exchange_send(share, CZ_PHASE(SUBSTEP), true, error)
                                 : run_substeps(share, false, error);
    case CZ_PHASE(SUBSTEP):
        return run_substeps(share, true, error);
    default:
        share->ticking = false;
        share->tick++;
        return cz_mobiles_seat(share, error);
    }
}

cz_status cz_lockstep_advance(cz_share *share, cz_error *error)
{
    for (bool complete = true; complete && share->ticking;) {
        CZ_TRY(cz_exchange_check(share, &complete, error));
        cz_status status = complete ? finish_phase(share, error) : CZ_OK;
        /* Too many points end a phase as a lack of memory does. */
        CZ_TRY(cz_validate_site_points(share->pairs.site_points, share->pairs.max_pairs, error));
        CZ_TRY(status);
    }
    return CZ_OK;
}
