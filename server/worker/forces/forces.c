#include "server/worker/forces/forces.h"

#include "proto/contacts.h"
#include "proto/settings.h"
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
    forces->homes.count = 0;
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
    cz_forces *forces = &share->forces;
    uint32_t index = (uint32_t)forces->homes.count;
    return cz_meeting_make_spring(meeting, share, pair, &share->pairs.bonds.items[pair->hint],
                                  (cz_spring_home){pair->hint, row, meeting->has_sleeper}) &&
           (share->ranks == 1 || cz_crossings_queue(share, pair, index));
}

/* The substeps have followed a contact that was pressed and lasts, more closely than a straight path would.
 */
static bool report(cz_share *share, cz_pair *pair, const cz_contact *contact, cz_pb_contacts *contacts)
{
    if (!share->trails.sweeping ||
        (contact && pair->touching && share->pairs.bonds.items[pair->hint].pressed > 0)) {
        cz_pair_report(&share->pairs, pair, contact, contacts);
        return true;
    }
    cz_pair_tick now = cz_share_pair_tick(share);
    return cz_passage_report(&share->pairs, &share->bodies, &now, pair, contact, contacts);
}

static bool compute(cz_share *share, cz_pair *pair, cz_pb_contacts *contacts)
{
    cz_meeting meeting;
    if (!cz_meeting_init(&meeting, share, pair)) {
        return false;
    }
    cz_meeting_find(&meeting, &share->forces.timing, &share->pairs.hints.items[pair->hint]);
    bool was_reported = pair->touching;
    cz_contact trimmed;
    const cz_contact *reported = cz_meeting_reported(&meeting, &trimmed);
    if (!report(share, pair, reported, contacts)) {
        return false;
    }
    bool touching = pair->touching;
    uint32_t row = touching ? (uint32_t)contacts->n_a - 1 : CZ_NONE;
    /* A pair at rest goes on with its last force, and a new one starts with what went unreported. */
    cz_bond *bond = &share->pairs.bonds.items[pair->hint];
    bool active = meeting.near && meeting.lively;
    if (touching && (active ? !was_reported : meeting.near)) {
        cz_vec3_store(contacts->forces + 3 * (size_t)row, bond->mean_force);
    }
    if (!meeting.near && bond->near > 0) {
        *bond = (cz_bond){0};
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

cz_vec3 cz_forces_keep_bond(const cz_forces *forces, size_t spring, cz_bond *bond)
{
    cz_solver_keep(&forces->solver, spring, bond);
    bond->rest_force =
        forces->homes.items[spring].has_sleeper ? bond->rest_force : cz_length(bond->mean_force);
    return bond->mean_force;
}

static void keep_bonds(cz_share *share)
{
    const cz_forces *forces = &share->forces;
    double *reported = share->findings->note->findings->contacts->forces;
    for (size_t i = 0; i < forces->homes.count; i++) {
        fetch_bond(&share->pairs, forces->homes.items[CZ_MIN(i + READ_AHEAD, forces->homes.count - 1)].bond);
        cz_spring_home home = forces->homes.items[i];
        cz_vec3 found = cz_forces_keep_bond(forces, i, &share->pairs.bonds.items[home.bond]);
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

cz_status cz_forces_finish(cz_share *share, cz_error *error)
{
    cz_forces *forces = &share->forces;
    cz_solver_finish(&forces->solver);
    keep_bonds(share);
    CZ_NEED(write_loads(share));
    CZ_EACH_BIT (slot, &share->bodies.lively) {
        CZ_TRY(cz_dynamic_finish(share, slot, &forces->solver.movers.items[forces->mover_of_slot.items[slot]],
                                 &forces->timing, error));
    }
    return CZ_OK;
}

void cz_forces_free(cz_forces *forces)
{
    cz_solver_free(&forces->solver);
    cz_array_free(&forces->mover_of_slot);
    cz_array_free(&forces->moved_slots);
    cz_id_map_free(&forces->foreign_movers);
    cz_array_free(&forces->homes);
    cz_array_free(&forces->prepared);
    cz_array_free(&forces->woken);
    cz_array_free(&forces->waking);
}
