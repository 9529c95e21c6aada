#include "server/worker/forces/crossings.h"

#include <string.h>

enum {
    ACTION_VALUES = sizeof(cz_action) / sizeof(double),
    STANCE_VALUES = sizeof(cz_stance) / sizeof(double),
    TWIST_VALUES = sizeof(cz_twist) / sizeof(double)
};

static cz_mover *mover_at(const cz_share *share, uint32_t slot)
{
    return &share->forces.solver.movers.items[share->forces.mover_of_slot.items[slot]];
}

bool cz_crossings_queue(cz_share *share, const cz_pair *pair, uint32_t spring)
{
    uint32_t lead = cz_pair_lead(pair);
    const cz_body *other =
        &share->bodies.records.items[pair->a_leads ? pair->bodies.slot_b : pair->bodies.slot_a];
    if (other->holder == share->rank || cz_body_role(other) == CZ_ROLE_FIXED) {
        return true;
    }
    cz_peer *peer = &share->peers[other->holder];
    peer->coupled = true;
    return cz_array_push(&peer->springs, (cz_crossing){other->id, lead, spring}) &&
           (!mover_at(share, lead)->own || cz_array_push(&peer->stances, lead));
}

void cz_crossings_settle(cz_share *share)
{
    for (uint32_t rank = 0; rank < share->ranks; rank++) {
        cz_indices *slots = &share->peers[rank].stances;
        size_t kept = 0;
        for (size_t i = 0; i < slots->count; i++) {
            cz_mover *mover = mover_at(share, slots->items[i]);
            slots->items[kept] = slots->items[i];
            kept += mover->mark != rank + 1;
            mover->mark = rank + 1;
        }
        slots->count = kept;
    }
}

static cz_pb_springs *write_springs(cz_message *message, const cz_share *share, const cz_peer *peer)
{
    size_t rows = peer->springs.count;
    cz_pb_springs *table = CZ_PART(message, springs);
    if (!table || !CZ_ROOM(message, table, leads, rows) || !CZ_ROOM(message, table, others, rows) ||
        !CZ_ROOM(message, table, springs, ACTION_VALUES * rows) ||
        !CZ_ROOM(message, table, stances, STANCE_VALUES * rows)) {
        return NULL;
    }
    for (size_t i = 0; i < rows; i++) {
        const cz_crossing *crossing = &peer->springs.items[i];
        CZ_PUT(table, leads, share->bodies.records.items[crossing->lead].id);
        CZ_PUT(table, others, crossing->other);
        cz_action action;
        cz_solver_read(&share->forces.solver, crossing->spring, &action);
        CZ_PUT_ALL(table, springs, &action, ACTION_VALUES);
        CZ_PUT_ALL(table, stances, &mover_at(share, crossing->lead)->stance, STANCE_VALUES);
    }
    return table;
}

static size_t stance_values(const cz_share *share)
{
    return share->forces.solver.substep == 0 ? STANCE_VALUES : TWIST_VALUES;
}

static cz_pb_stances *write_stances(cz_message *message, const cz_share *share, const cz_indices *slots)
{
    cz_pb_stances *table = CZ_PART(message, stances);
    if (!table || !CZ_ROOM(message, table, ids, slots->count) ||
        !CZ_ROOM(message, table, values, stance_values(share) * slots->count)) {
        return NULL;
    }
    for (size_t i = 0; i < slots->count; i++) {
        CZ_PUT(table, ids, share->bodies.records.items[slots->items[i]].id);
        CZ_PUT_ALL(table, values, &mover_at(share, slots->items[i])->stance, stance_values(share));
    }
    return table;
}

bool cz_crossings_write(cz_message *message, const cz_share *share, uint32_t rank)
{
    const cz_peer *peer = &share->peers[rank];
    cz_pb_exchange *exchange = message->note->exchange;
    bool has_stances = share->round.phase == CZ_PHASE(SUBSTEP) && peer->stances.count;
    return (!peer->springs.count || (exchange->springs = write_springs(message, share, peer))) &&
           (!has_stances || (exchange->stances = write_stances(message, share, &peer->stances)));
}

static cz_status misfit(cz_error *error)
{
    return cz_fail(error, CZ_ERROR_PROTOCOL, "a peer's contacts do not fit this worker's");
}

/* 0 when memory has run out. */
static uint32_t foreign_mover(cz_forces *forces, cz_id id, const double *stance)
{
    uint32_t index = cz_id_map_get(&forces->foreign_movers, id);
    if (index != CZ_NONE) {
        return index;
    }
    index = (uint32_t)forces->solver.movers.count;
    cz_mover *mover = cz_solver_add_mover(&forces->solver);
    if (!mover) {
        return 0;
    }
    *mover = (cz_mover){.stance = *(const cz_stance *)stance};
    return cz_id_map_put(&forces->foreign_movers, id, index) ? index : 0;
}

static cz_status take_springs(cz_share *share, uint32_t rank, const cz_pb_springs *table, cz_error *error)
{
    cz_forces *forces = &share->forces;
    if (share->round.phase != CZ_PHASE(CONTACTS) || table->n_springs != ACTION_VALUES * table->n_leads ||
        table->n_stances != STANCE_VALUES * table->n_leads) {
        return misfit(error);
    }
    share->peers[rank].coupled = true;
    for (size_t row = 0; row < table->n_leads; row++) {
        cz_id ids[2] = {table->leads[row], table->others[row]};
        uint32_t slot = cz_body_find(&share->bodies, ids[1]);
        const cz_action *action = (const cz_action *)table->springs + row;
        if (!(action->kind >= CZ_ACTION_POINT && action->kind <= CZ_ACTION_BLOW) || ids[0] == 0 ||
            slot >= forces->mover_of_slot.count || !mover_at(share, slot)->own) {
            return misfit(error);
        }
        uint32_t movers[2] = {foreign_mover(forces, ids[0], table->stances + STANCE_VALUES * row),
                              forces->mover_of_slot.items[slot]};
        int a = ids[1] < ids[0];
        CZ_NEED(
            movers[0] && cz_array_push(&share->peers[rank].stances, slot) &&
            cz_solver_add(&forces->solver, ids[a], ids[!a], (uint32_t[2]){movers[a], movers[!a]}, action));
    }
    return CZ_OK;
}

static cz_status take_stances(cz_share *share, const cz_pb_stances *table, cz_error *error)
{
    size_t values = stance_values(share);
    if (share->round.phase != CZ_PHASE(SUBSTEP) || table->n_values != values * table->n_ids) {
        return misfit(error);
    }
    for (size_t row = 0; row < table->n_ids; row++) {
        uint32_t mover = cz_id_map_get(&share->forces.foreign_movers, table->ids[row]);
        if (mover == CZ_NONE) {
            return misfit(error);
        }
        memcpy(&share->forces.solver.movers.items[mover].stance, table->values + values * row,
               values * sizeof(double));
    }
    return CZ_OK;
}

cz_status cz_crossings_take(cz_share *share, uint32_t rank, const cz_pb_exchange *exchange, cz_error *error)
{
    CZ_TRY(exchange->springs ? take_springs(share, rank, exchange->springs, error) : CZ_OK);
    return exchange->stances ? take_stances(share, exchange->stances, error) : CZ_OK;
}
