#include "server/worker/thin/findings.h"

#include "proto/contacts.h"
#include "server/base/sort.h"

static const cz_pair *pair_of(const cz_share *share, const cz_island *island, size_t index)
{
    return &share->pairs.pairs.items[island->pairs[index].index];
}

/* NULL for two that have no pair, such as a cable and an anchor that it ignores. */
static cz_bond *find_bond(const cz_share *share, const cz_island *island, cz_id a, cz_id b)
{
    for (size_t low = 0, high = island->pair_count; low < high;) {
        size_t middle = (low + high) / 2;
        const cz_pair *pair = pair_of(share, island, middle);
        int order = cz_pair_order(pair->bodies.a, pair->bodies.b, a, b);
        if (order == 0) {
            return &share->pairs.bonds.items[pair->hint];
        }
        *(order < 0 ? &low : &high) = middle + (order < 0);
    }
    return NULL;
}

/* SIZE_MAX for a pair that is not within its margin, or has not been computed on this tick. */
static size_t find_row(const cz_pb_contacts *contacts, const cz_proposal *pair)
{
    for (size_t low = 0, high = contacts->n_a; low < high;) {
        size_t middle = (low + high) / 2;
        int order = cz_pair_order(contacts->a[middle], contacts->b[middle], pair->a, pair->b);
        if (order == 0) {
            return (cz_event)contacts->events[middle] == CZ_EVENT_END ? SIZE_MAX : middle;
        }
        *(order < 0 ? &low : &high) = middle + (order < 0);
    }
    return SIZE_MAX;
}

/* A pair that is pressed wakes its sleeper when it ends. */
static void keep_forces(const cz_share *share, const cz_island *island)
{
    for (size_t i = 0; i < island->pair_count; i++) {
        share->pairs.bonds.items[pair_of(share, island, i)->hint] = (cz_bond){0};
    }
    const cz_rig *rig = &cz_island_memory(share, island)->rig;
    for (size_t i = 0; i < rig->blows.count; i++) {
        const cz_rig_blow *blow = &rig->blows.items[i];
        cz_id struck = cz_island_party(share, island, blow->parties[0])->id;
        cz_id other = cz_island_party(share, island, blow->parties[1])->id;
        cz_bond *bond = find_bond(share, island, CZ_MIN(struck, other), CZ_MAX(struck, other));
        if (bond) {
            bond->mean_force = cz_add_scaled(bond->mean_force, blow->impulse,
                                             (struck > other ? 1 : -1) / share->forces.timing.dt);
            bond->pressed = !cz_vec3_is_zero(bond->mean_force);
        }
    }
}

static bool is_tracked(const cz_share *share, const cz_island *island)
{
    bool tracked = true;
    for (size_t index = 0; index < island->body_count; index++) {
        tracked &= cz_geometry_thin(cz_island_body(share, island, index)->geometry)->fabric->detector ==
                   CZ_DETECTOR_TRACKED;
    }
    return tracked;
}

void cz_island_report_pairs(cz_share *share, const cz_island *island)
{
    const cz_body *records = share->bodies.records.items;
    cz_pb_contacts *contacts = share->findings->note->findings->contacts;
    bool tracked = is_tracked(share, island);
    if (island->stepped) {
        keep_forces(share, island);
    }
    for (size_t i = 0; i < island->pair_count; i++) {
        const cz_pair *pair = pair_of(share, island, i);
        size_t row = find_row(contacts, &pair->bodies);
        if (row != SIZE_MAX) {
            cz_vec3_store(contacts->forces + 3 * row, share->pairs.bonds.items[pair->hint].mean_force);
            contacts->flags[row] |=
                tracked && records[pair->bodies.slot_a].thin && records[pair->bodies.slot_b].thin
                    ? CZ_FLAG_TRACKED
                    : 0;
        }
    }
    for (size_t index = 0; tracked && index < island->body_count; index++) {
        island->bodies[index].flags |= CZ_NOTICE_TRACKED;
    }
}

bool cz_islands_report_notices(cz_share *share)
{
    const cz_cast_body *bodies = share->thin.bodies.items;
    size_t rows = 0;
    for (size_t i = 0; i < share->thin.bodies.count; i++) {
        rows += bodies[i].flags != 0;
    }
    if (rows == 0) {
        return true;
    }
    cz_message *message = share->findings;
    cz_pb_notices *table = message->note->findings->notices = CZ_PART(message, notices);
    if (!table || !CZ_ROOM(message, table, ids, rows) || !CZ_ROOM(message, table, flags, rows) ||
        !CZ_ROOM(message, table, vertices, rows) || !CZ_ROOM(message, table, others, rows)) {
        return false;
    }
    for (size_t i = 0; i < share->thin.bodies.count; i++) {
        if (bodies[i].flags) {
            CZ_PUT(table, ids, bodies[i].id);
            CZ_PUT(table, flags, bodies[i].flags);
            CZ_PUT(table, vertices, bodies[i].snag_vertex);
            CZ_PUT(table, others, bodies[i].snag_other);
        }
    }
    return true;
}
