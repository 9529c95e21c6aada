#include "server/worker/forces/forces.h"

#include "proto/contacts.h"
#include "proto/settings.h"
#include "server/base/sort.h"
#include "server/worker/forces/crossings.h"
#include "server/worker/forces/meeting.h"
#include "server/worker/kinds/dynamic.h"
#include "server/worker/passages.h"

/* How many pairs ahead to start fetching bonds, which lie all over memory. */
enum {
    READ_AHEAD = 4
};

CZ_FETCHER fetch_bond(const cz_pair_table *table, uint32_t index)
{
    __builtin_prefetch(&table->bonds.items[index]);
    __builtin_prefetch(&table->bonds.items[index].slip.z);
    __builtin_prefetch(&table->bonds.items[index].rest_force);
}

cz_timing cz_forces_timing(const cz_pb_world_settings *settings, double dt, uint32_t substeps)
{
    double substep = dt / CZ_MAX(substeps, 1);
    cz_vec3 gravity = cz_settings_gravity(settings);
    return (cz_timing){dt, substep, substeps, CZ_SWING_A_STEP / substep, gravity, cz_length(gravity)};
}

static bool start_solver(cz_share *share)
{
    cz_forces *forces = &share->forces;
    while (forces->moved_slots.count) {
        forces->mover_of_slot.items[forces->moved_slots.items[--forces->moved_slots.count]] = 0;
    }
    while (forces->mover_of_slot.count < share->bodies.records.count) {
        if (!cz_array_push(&forces->mover_of_slot, 0)) {
            return false;
        }
    }
    cz_id_map_free(&forces->foreign_movers);
    forces->homes.count = forces->tethers.count = 0;
    for (uint32_t rank = 0; rank < share->ranks; rank++) {
        share->peers[rank].stances.count = 0;
        share->peers[rank].coupled = false;
    }
    return cz_solver_start(&forces->solver, &forces->timing);
}

uint32_t cz_forces_mover(cz_share *share, uint32_t slot)
{
    cz_forces *forces = &share->forces;
    if (forces->mover_of_slot.items[slot]) {
        return forces->mover_of_slot.items[slot];
    }
    const cz_body *body = &share->bodies.records.items[slot];
    bool held = body->holder == share->rank;
    uint32_t index = (uint32_t)forces->solver.movers.count;
    cz_mover *mover = cz_solver_add_mover(&forces->solver);
    if (!mover || !cz_array_push(&forces->moved_slots, slot) ||
        (!held && !cz_id_map_put(&forces->foreign_movers, body->id, index))) {
        return 0;
    }
    cz_dynamic_init_mover(body, &forces->timing, share->tick, mover);
    mover->own = held && mover->role != CZ_ROLE_FIXED;
    forces->mover_of_slot.items[slot] = index;
    return index;
}

static bool make_spring(cz_share *share, const cz_pair *pair, const cz_meeting *meeting, uint32_t row)
{
    uint32_t index = (uint32_t)share->forces.homes.count;
    cz_spring_home home = {pair->hint, row, .has_sleeper = meeting->has_sleeper};
    bool made = cz_meeting_make_springs(meeting, share, pair, &share->pairs.bonds.items[pair->hint],
                                        &share->pairs.grips, home);
    for (; made && share->ranks > 1 && index < share->forces.homes.count; index++) {
        made = cz_crossings_queue(share, pair, index);
    }
    return made;
}

/* Where a continuous pair came to push within the last tick, if it did. */
static const cz_grip *find_impact(const cz_share *share, const cz_pair *pair, const cz_meeting *meeting)
{
    const cz_grip *grip =
        meeting->continuous ? cz_grips_first_touch(cz_grips_of(&share->pairs.grips, pair->hint)) : NULL;
    return grip && (grip->time > 0 || !pair->touching) ? grip : NULL;
}

/* The substeps have followed a pair that pushed more closely than a straight path would. */
static bool report(cz_share *share, cz_pair *pair, const cz_meeting *meeting, cz_pb_contacts *contacts)
{
    cz_pair_table *table = &share->pairs;
    cz_contact trimmed;
    const cz_contact *contact = cz_meeting_reported(meeting, &trimmed);
    const cz_sites *sites = meeting->convex ? NULL : &share->forces.survey.sites;
    const cz_grip *impact = meeting->scooped ? NULL : find_impact(share, pair, meeting);
    if (impact) {
        return cz_passage_report_impact(table, pair, contact, sites, impact, share->forces.timing.dt,
                                        contacts);
    }
    bool pushed = pair->touching && !cz_vec3_is_zero(table->bonds.items[pair->hint].mean_force);
    if (meeting->scooped || (meeting->continuous && !pushed)) {
        cz_pair_tick now = cz_share_pair_tick(share);
        return sites ? cz_passage_report_sites(table, &share->bodies, &now, pair, sites, contacts)
                     : cz_passage_report(table, &share->bodies, &now, pair, contact, contacts);
    }
    if (sites) {
        return cz_pair_report_sites(table, pair, sites, contacts);
    }
    cz_pair_report(table, pair, contact, contacts);
    return true;
}

static bool compute(cz_share *share, cz_pair *pair, cz_pb_contacts *contacts)
{
    cz_meeting meeting;
    cz_bond *bond = &share->pairs.bonds.items[pair->hint];
    if (!cz_meeting_init(&meeting, share, pair) ||
        !cz_meeting_look(&meeting, share, pair, bond, &share->pairs.grips)) {
        return false;
    }
    bool was_reported = pair->touching;
    if (!report(share, pair, &meeting, contacts) || !cz_meeting_tether(&meeting, share, pair)) {
        return false;
    }
    bool touching = pair->touching;
    uint32_t row = touching ? (uint32_t)contacts->n_a - 1 : CZ_NONE;
    /* A pair at rest goes on with its last force, and a new one starts with what went unreported. */
    bool active = meeting.near && meeting.lively;
    if (touching && (meeting.near || meeting.continuous) && (!was_reported || (meeting.near && !active))) {
        cz_vec3_store(contacts->forces + 3 * (size_t)row, bond->mean_force);
    }
    if (!meeting.near && bond->near > 0) {
        *bond = (cz_bond){0};
        cz_grips_forget(&share->pairs.grips, pair->hint);
    }
    return !active || make_spring(share, pair, &meeting, row);
}

cz_status cz_forces_gather(cz_share *share, bool *crossing, cz_error *error)
{
    const cz_indices *due = &share->pairs.due;
    cz_message *message = share->findings;
    cz_pb_contacts *contacts = message->note->findings->contacts =
        cz_pair_table_make_room(&share->pairs, due->count, true, message);
    CZ_NEED(contacts && start_solver(share));
    CZ_EACH_BIT (slot, &share->bodies.lively) {
        CZ_NEED(cz_forces_mover(share, slot));
    }
    for (size_t i = 0; i < due->count; i++) {
        fetch_bond(&share->pairs,
                   share->pairs.pairs.items[due->items[CZ_MIN(i + READ_AHEAD, due->count - 1)]].hint);
        CZ_NEED(compute(share, &share->pairs.pairs.items[due->items[i]], contacts));
    }
    *crossing = false;
    for (uint32_t rank = 0; rank < share->ranks; rank++) {
        *crossing |= share->peers[rank].springs.count > 0;
    }
    return CZ_OK;
}

cz_vec3 cz_forces_keep_bond(const cz_forces *forces, size_t spring, cz_bond *bond, const cz_grips *grips)
{
    cz_spring_home home = forces->homes.items[spring];
    cz_grip *grip = home.grip ? &grips->items[home.grip - 1] : NULL;
    cz_bond *own = grip ? &grip->bond : bond;
    cz_solver_keep(&forces->solver, spring, own);
    if (grip) {
        cz_grip_settle(grip, cz_solver_landing(&forces->solver, spring), bond);
    }
    bond->rest_force = home.has_sleeper ? bond->rest_force : cz_length(bond->mean_force);
    return own->mean_force;
}

static void keep_bonds(cz_share *share)
{
    const cz_forces *forces = &share->forces;
    double *reported = share->findings->note->findings->contacts->forces;
    for (size_t i = 0; i < forces->homes.count; i++) {
        fetch_bond(&share->pairs, forces->homes.items[CZ_MIN(i + READ_AHEAD, forces->homes.count - 1)].bond);
        cz_spring_home home = forces->homes.items[i];
        cz_vec3 found = cz_forces_keep_bond(forces, i, &share->pairs.bonds.items[home.bond],
                                            cz_grips_of(&share->pairs.grips, home.bond));
        if (home.row != CZ_NONE) {
            double *force = reported + 3 * (size_t)home.row;
            cz_vec3_store(force, cz_add(cz_vec3_load(force), found));
        }
    }
}

static bool write_loads(cz_share *share)
{
    const cz_forces *forces = &share->forces;
    size_t rows = 0;
    for (size_t i = 0; i < forces->solver.movers.count; i++) {
        rows += forces->solver.movers.items[i].role == CZ_ROLE_GAUGED;
    }
    cz_pb_loads *loads = share->findings->note->findings->loads = cz_loads_create(share->findings, rows);
    if (!loads) {
        return false;
    }
    for (size_t i = 0; rows && i < forces->moved_slots.count; i++) {
        uint32_t slot = forces->moved_slots.items[i];
        const cz_mover *mover = &forces->solver.movers.items[forces->mover_of_slot.items[slot]];
        if (mover->own && mover->role == CZ_ROLE_GAUGED) {
            cz_wrench mean = cz_wrench_scale(mover->contacts, 1.0 / forces->timing.substeps);
            cz_loads_put(loads, share->bodies.records.items[slot].id, mean.force, mean.torque);
        }
    }
    return true;
}

bool cz_forces_sort_tethers(cz_forces *forces)
{
    forces->next_tether = 0;
    return cz_sort(forces->tethers.items, forces->tethers.count, sizeof(cz_tether), 1);
}

cz_status cz_forces_move(cz_share *share, uint32_t slot, cz_mover *mover, cz_error *error)
{
    cz_forces *forces = &share->forces;
    size_t first = forces->next_tether;
    size_t end = first;
    for (; end < forces->tethers.count && forces->tethers.items[end].slot <= slot; end++) {
        first += forces->tethers.items[end].slot < slot;
    }
    forces->next_tether = end;
    if (mover->role != CZ_ROLE_DYNAMIC || (first == end && !share->trails.sweeping)) {
        return cz_dynamic_finish(share, slot, mover, &forces->timing, error);
    }
    const cz_tether *tethers = first < end ? &forces->tethers.items[first] : NULL;
    CZ_NEED(cz_leash_drag(share, slot, mover, tethers, end - first));
    cz_pose start = share->bodies.records.items[slot].pose;
    cz_twist twist = share->bodies.records.items[slot].twist;
    CZ_TRY(cz_dynamic_finish(share, slot, mover, &forces->timing, error));
    CZ_NEED(cz_leash_hold(share, slot, mover, &start, &twist, tethers, end - first));
    return CZ_OK;
}

cz_status cz_forces_finish(cz_share *share, cz_error *error)
{
    cz_forces *forces = &share->forces;
    cz_solver_finish(&forces->solver);
    keep_bonds(share);
    CZ_NEED(write_loads(share) && cz_forces_sort_tethers(forces));
    CZ_EACH_BIT (slot, &share->bodies.lively) {
        CZ_TRY(cz_forces_move(share, slot, &forces->solver.movers.items[forces->mover_of_slot.items[slot]],
                              error));
    }
    return CZ_OK;
}

void cz_forces_free(cz_forces *forces)
{
    cz_solver_free(&forces->solver);
    cz_survey_free(&forces->survey);
    cz_array_free(&forces->mover_of_slot);
    cz_array_free(&forces->moved_slots);
    cz_id_map_free(&forces->foreign_movers);
    cz_array_free(&forces->homes);
    cz_array_free(&forces->tethers);
    cz_array_free(&forces->prepared);
    cz_array_free(&forces->woken);
    cz_array_free(&forces->waking);
}
