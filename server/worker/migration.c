#include "server/worker/migration.h"

#include "proto/placement.h"

/* How far into other workers' zones, as a part of a zone's edge, a body's centre goes before it follows.
 * Without this slack a body that shakes on a border would migrate on every tick. */
#define MIGRATION_DEPTH 0.125

static uint32_t destination(const cz_share *share, const cz_dop *bounds)
{
    double centre[3];
    cz_dop_centre(bounds, centre);
    uint32_t rank = cz_placement_rank_at(share->placement, centre);
    double depth = MIGRATION_DEPTH * share->placement->zone_size;
    for (int corner = 0; corner < 8 && rank != share->rank; corner++) {
        double point[3];
        for (int axis = 0; axis < 3; axis++) {
            point[axis] = centre[axis] + (corner >> axis & 1 ? depth : -depth);
        }
        if (cz_placement_rank_at(share->placement, point) == share->rank) {
            return share->rank;
        }
    }
    return rank;
}

cz_status cz_migration_choose(cz_share *share, cz_message *message, cz_error *error)
{
    if (share->ranks == 1) {
        return CZ_OK;
    }
    size_t count = 0;
    for (size_t i = 0; i < share->borderers.count; i++) {
        uint32_t slot = share->borderers.items[i];
        __builtin_prefetch(
            &share->bodies.proxies
                 .items[share->borderers.items[CZ_MIN(i + CZ_BODIES_AHEAD, share->borderers.count - 1)]]);
        uint32_t rank = destination(share, &share->bodies.proxies.items[slot].bounds);
        cz_id id = share->bodies.records.items[slot].id;
        /* The rest of an island follows its root on the next tick. */
        if (rank != share->rank && cz_thin_root_of(&share->thin, id) == id) {
            CZ_NEED(cz_array_push(&share->peers[rank].migrants, slot));
            count++;
        }
    }
    share->borderers.count = 0;
    cz_pb_findings *findings = message->note->findings;
    const cz_words *gathered = &share->thin.gathered;
    CZ_NEED(CZ_ROOM(message, findings, migrated, 2 * count + gathered->count));
    for (size_t i = 0; i < gathered->count; i++) {
        CZ_PUT(findings, migrated, gathered->items[i]);
    }
    for (uint32_t rank = 0; rank < share->ranks; rank++) {
        const cz_indices *migrants = &share->peers[rank].migrants;
        for (size_t i = 0; i < migrants->count; i++) {
            CZ_PUT(findings, migrated, share->bodies.records.items[migrants->items[i]].id);
            CZ_PUT(findings, migrated, rank);
        }
    }
    return CZ_OK;
}

cz_status cz_migration_send(cz_share *share, cz_pb_phase phase, cz_error *error)
{
    cz_body_table *bodies = &share->bodies;
    bool any = false;
    for (uint32_t rank = 0; rank < share->ranks; rank++) {
        const cz_indices *migrants = &share->peers[rank].migrants;
        for (size_t i = 0; i < migrants->count; i++) {
            cz_body_let_go(bodies, migrants->items[i], rank);
            cz_bits_set(&bodies->leaving, migrants->items[i], true);
            any = true;
        }
    }
    for (uint32_t i = 0; any && i < share->pairs.pairs.count; i++) {
        uint32_t lead = cz_pair_lead(&share->pairs.pairs.items[i]);
        uint32_t holder =
            cz_bits_has(&bodies->leaving, lead) ? bodies->records.items[lead].holder : share->rank;
        CZ_NEED(holder == share->rank || cz_array_push(&share->peers[holder].migrant_pairs, i));
    }
    CZ_TRY(cz_exchange_send(share, phase, false, error));
    if (any) {
        cz_pair_table_release(&share->pairs, &bodies->leaving);
        cz_bits_clear(&bodies->leaving);
    }
    return CZ_OK;
}
