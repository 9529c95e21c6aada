#include "server/worker/forces/waking.h"

#include "server/worker/forces/meeting.h"
#include "server/worker/kinds/dynamic.h"
#include "server/worker/kinds/rigid.h"

/* A sleeper ignores a change in a force of this share of that force and its weight, and a speed of this share
 * of what gravity adds in a tick. */
#define GENTLE_SHARE 0.25

/* These are false when memory has run out. */

static bool rouse(cz_share *share, uint32_t slot)
{
    cz_body *body = &share->bodies.records.items[slot];
    if (!cz_body_sleeps(body)) {
        return true;
    }
    body->matter->asleep = body->matter->calm = 0;
    share->forces.any_woke = true;
    if (body->holder == share->rank) {
        cz_rigid_enlist(share, slot);
    }
    return cz_array_push(&share->forces.waking, slot);
}

static bool rouse_and_tell(cz_share *share, uint32_t slot)
{
    return (share->ranks == 1 || cz_array_push(&share->forces.woken, share->bodies.records.items[slot].id)) &&
           rouse(share, slot);
}

/* The hint is a copy, since the pair will be computed again. */
static bool may_meet(const cz_share *share, const cz_pair *pair)
{
    cz_meeting meeting;
    cz_meeting_begin(&meeting, share, pair);
    if (!meeting.pushes) {
        return false;
    }
    if (cz_meeting_find_scoop(&meeting, share, pair, &meeting.scoop)) {
        return true;
    }
    cz_mover movers[2];
    for (int end = 0; end < 2; end++) {
        const cz_body *body = &share->bodies.records.items[end ? pair->bodies.slot_b : pair->bodies.slot_a];
        cz_dynamic_init_mover(body, &share->forces.timing, share->tick, &movers[end]);
        meeting.parties[end].mover = &movers[end];
    }
    if (!meeting.convex) {
        return cz_survey_may_meet(meeting.parties, &share->forces.timing);
    }
    cz_pair_hint hint = share->pairs.hints.items[pair->hint];
    cz_meeting_find(&meeting, &share->forces.timing, &hint);
    return meeting.near;
}

static bool is_gentle(const cz_body *body, const cz_timing *timing)
{
    double speed = cz_length(body->twist.velocity) +
                   cz_length(body->twist.spin) * cz_geometry_solid(body->geometry)->radius;
    return cz_body_matter(body)->calm > 0 && speed < GENTLE_SHARE * timing->weight * timing->dt;
}

/* A dynamic body that only creeps or rattles is left to lean on a sleeper as on a wall, until the force
 * between them has changed enough to matter. */
bool cz_waking_disturbs(const cz_share *share, const cz_pair *pair, const cz_body *other,
                        const cz_body *sleeper)
{
    const cz_timing *timing = &share->forces.timing;
    const cz_bond *bond = &share->pairs.bonds.items[pair->hint];
    bool restless = cz_dynamic_is_restless(other, share->tick);
    /* An island looks after its own sleep, and takes in only bodies that are awake. */
    if (other->thin || sleeper->thin) {
        return !sleeper->thin && restless && !other->sensor && !sleeper->sensor;
    }
    if (other->motion == CZ_MOTION_DYNAMIC && !cz_body_sleeps(other)) {
        double weight = timing->weight * cz_material_mass(&sleeper->matter->material,
                                                          cz_geometry_solid(sleeper->geometry), true);
        if (fabs(cz_length(bond->mean_force) - bond->rest_force) >
            GENTLE_SHARE * (weight + bond->rest_force)) {
            return true;
        }
        restless &= !is_gentle(other, timing);
    }
    return (restless || pair->is_new) && (bond->pressed > 0 || may_meet(share, pair));
}

static bool find_disturbed(cz_share *share, cz_indices *slots)
{
    const cz_body *records = share->bodies.records.items;
    for (size_t i = 0; i < share->pairs.due.count; i++) {
        const cz_pair *pair = &share->pairs.pairs.items[share->pairs.due.items[i]];
        uint32_t ends[2] = {pair->bodies.slot_a, pair->bodies.slot_b};
        for (int end = 0; end < 2; end++) {
            const cz_body *body = &records[ends[end]];
            if (cz_body_sleeps(body) && cz_waking_disturbs(share, pair, &records[ends[!end]], body) &&
                !cz_array_push(slots, ends[end])) {
                return false;
            }
        }
    }
    return true;
}

/* All are found before any is woken, since waking makes a body restless. */
cz_status cz_waking_start(cz_share *share, cz_error *error)
{
    cz_indices *slots = &share->pairs.let_go;
    share->forces.any_woke = false;
    CZ_NEED(find_disturbed(share, slots));
    for (size_t i = 0; i < slots->count; i++) {
        /* A guest whose pair has ended may have fallen asleep without this worker being told. */
        const cz_body *body = &share->bodies.records.items[slots->items[i]];
        bool may_sleep =
            body->holder == share->rank ? cz_body_sleeps(body) : body->motion != CZ_MOTION_STATIC;
        CZ_NEED(!may_sleep || rouse_and_tell(share, slots->items[i]));
    }
    return CZ_OK;
}

cz_status cz_waking_take(cz_share *share, const cz_id *woken, size_t count, cz_error *error)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = cz_body_find(&share->bodies, woken[i]);
        CZ_NEED(slot == CZ_NONE || rouse(share, slot));
    }
    return CZ_OK;
}

/* Union-find, in which a parent is stored plus one so that zero is a root. Node 0 stands for all that have
 * just woken, and a body's node is its slot plus one. */
static uint32_t root_of(uint32_t *parents, uint32_t node)
{
    while (parents[node]) {
        uint32_t parent = parents[node] - 1;
        parents[node] = parents[parent] ? parents[parent] : parents[node];
        node = parent;
    }
    return node;
}

static void join(uint32_t *parents, uint32_t first, uint32_t second)
{
    first = root_of(parents, first);
    second = root_of(parents, second);
    if (first != second) {
        parents[CZ_MAX(first, second)] = CZ_MIN(first, second) + 1;
    }
}

static bool flood(cz_share *share, uint32_t *parents)
{
    const cz_body *records = share->bodies.records.items;
    for (size_t i = 0; i < share->forces.waking.count; i++) {
        join(parents, 0, share->forces.waking.items[i] + 1);
    }
    for (size_t i = 0; i < share->pairs.pairs.count; i++) {
        const cz_pair *pair = &share->pairs.pairs.items[i];
        uint32_t a = pair->bodies.slot_a;
        uint32_t b = pair->bodies.slot_b;
        if (share->pairs.bonds.items[pair->hint].near > 0 &&
            (cz_body_sleeps(&records[a]) || parents[a + 1]) &&
            (cz_body_sleeps(&records[b]) || parents[b + 1])) {
            join(parents, a + 1, b + 1);
        }
    }
    for (uint32_t slot = 0; slot < share->bodies.records.count; slot++) {
        if (root_of(parents, slot + 1) == 0 && cz_body_sleeps(&records[slot]) &&
            !rouse_and_tell(share, slot)) {
            return false;
        }
    }
    return true;
}

cz_status cz_waking_spread(cz_share *share, cz_error *error)
{
    if (share->forces.waking.count == 0) {
        return CZ_OK;
    }
    uint32_t *parents = cz_allocate(share->bodies.records.count + 1, sizeof *parents);
    bool flooded = parents && flood(share, parents);
    cz_free(parents);
    share->forces.waking.count = 0;
    CZ_NEED(flooded);
    return CZ_OK;
}

cz_status cz_waking_finish(cz_share *share, cz_error *error)
{
    if (!share->forces.any_woke) {
        return CZ_OK;
    }
    cz_pair_table *table = &share->pairs;
    const cz_body *records = share->bodies.records.items;
    cz_indices due = {0};
    CZ_NEED(cz_array_reserve(&due, table->pairs.count));
    size_t next = 0;
    for (uint32_t i = 0; i < table->pairs.count; i++) {
        const cz_proposal *pair = &table->pairs.items[i].bodies;
        bool was_due = next < table->due.count && table->due.items[next] == i;
        next += was_due;
        if (was_due || cz_body_role(&records[pair->slot_a]) == CZ_ROLE_DYNAMIC ||
            cz_body_role(&records[pair->slot_b]) == CZ_ROLE_DYNAMIC) {
            due.items[due.count++] = i;
        }
    }
    cz_array_free(&table->due);
    table->due = due;
    return CZ_OK;
}
