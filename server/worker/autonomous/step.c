#include "server/worker/autonomous/step.h"

#include "server/worker/autonomous/neighbours.h"
#include "server/worker/autonomous/partners.h"
#include "server/worker/forces/waking.h"
#include "server/worker/kinds/dynamic.h"
#include "server/worker/kinds/rigid.h"
#include "server/worker/zones.h"

/* In a spring's home: the bond is among the second ones. */
#define SECOND_BOND (UINT32_C(1) << 31)

static cz_status update_pairs(cz_share *share, cz_error *error)
{
    cz_autonomy *autonomy = share->autonomy;
    cz_pair_table *table = &share->pairs;
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_BOUNDS);
    CZ_EACH_BIT (slot, &share->bodies.touched) {
        share->meter.spent.work += CZ_WORK_OF_A_BODY;
        CZ_NEED(!cz_share_holds(share, slot) || cz_zones_place(share, slot));
    }
    CZ_TRY(cz_zones_sweep(share, error));
    CZ_NEED(cz_neighbours_propose(share));
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_CONTACTS);
    cz_pair_tick now = cz_share_pair_tick(share);
    CZ_TRY(cz_pair_table_update(table, &share->bodies, &share->ignored, error));
    CZ_TRY(cz_pair_table_sift(table, &share->bodies, now, error));
    for (size_t i = 0; i < table->ended.count; i += 2) {
        CZ_NEED(cz_news_add_pair(&autonomy->news, table->ended.items[i], table->ended.items[i + 1], NULL,
                                 (cz_vec3){0}));
    }
    while (autonomy->second_bonds.count < table->bonds.count) {
        CZ_NEED(cz_array_push(&autonomy->second_bonds, (cz_bond){0}));
    }
    for (size_t i = 0; i < table->due.count; i++) {
        cz_pair *pair = &table->pairs.items[table->due.items[i]];
        pair->stale = true;
        if (pair->is_new) {
            autonomy->second_bonds.items[pair->hint] = (cz_bond){0};
            cz_grips_forget(&autonomy->second_grips, pair->hint);
        }
    }
    return CZ_OK;
}

/* Each worker wakes only its own, so waking spreads by one contact a step. */
static bool find_woken(cz_share *share)
{
    cz_pair_table *table = &share->pairs;
    const cz_body *records = share->bodies.records.items;
    for (size_t i = 0; i < table->due.count; i++) {
        const cz_pair *pair = &table->pairs.items[table->due.items[i]];
        uint32_t ends[2] = {pair->bodies.slot_a, pair->bodies.slot_b};
        for (int end = 0; end < 2; end++) {
            const cz_body *body = &records[ends[end]];
            if (body->holder == share->rank && cz_body_sleeps(body) &&
                cz_waking_disturbs(share, pair, &records[ends[!end]], body) &&
                !cz_array_push(&table->let_go, ends[end])) {
                return false;
            }
        }
    }
    return true;
}

static void wake(cz_share *share)
{
    for (size_t i = 0; i < share->pairs.let_go.count; i++) {
        uint32_t slot = share->pairs.let_go.items[i];
        cz_body *body = &share->bodies.records.items[slot];
        if (body->holder == share->rank && cz_body_sleeps(body)) {
            body->matter->asleep = body->matter->calm = 0;
            cz_rigid_enlist(share, slot);
        }
    }
}

/* A pair that no force keeps busy is computed when it has changed, at the rate of a body of its that is here.
 */
static bool wants_looking_at(const cz_share *share, const cz_group *group, const cz_pair *pair)
{
    bool ours = false;
    bool busy = false;
    for (int end = 0; pair->stale && end < 2; end++) {
        uint32_t slot = end ? pair->bodies.slot_b : pair->bodies.slot_a;
        const cz_body *body = &share->bodies.records.items[slot];
        ours |= body->holder == share->rank && body->motion != CZ_MOTION_STATIC &&
                cz_body_period(share, body) == group->period;
        busy |= cz_bits_has(&share->bodies.lively, slot);
    }
    return pair->stale && (ours || (!busy && group == share->autonomy->groups.items));
}

static cz_bond *bond_at(const cz_share *share, uint32_t place)
{
    return place & SECOND_BOND ? &share->autonomy->second_bonds.items[place & ~SECOND_BOND]
                               : &share->pairs.bonds.items[place];
}

static cz_grip_shelf *shelf_at(cz_share *share, uint32_t place)
{
    return place & SECOND_BOND ? &share->autonomy->second_grips : &share->pairs.grips;
}

/* The lead's holder reports. One that has lost the lead goes on until the contact ends, since the new one may
 * never see it. */
static bool report(cz_share *share, cz_pair *pair, const cz_meeting *meeting, cz_vec3 force,
                   uint32_t *sighting)
{
    cz_news *news = &share->autonomy->news;
    cz_contact trimmed;
    const cz_contact *contact = cz_meeting_reported(meeting, &trimmed);
    bool was_touching = pair->touching;
    pair->touching = contact && (was_touching || cz_share_holds(share, cz_pair_lead(pair)));
    pair->stale = false;
    *sighting = pair->touching ? (uint32_t)news->sightings.count : CZ_NONE;
    if (!(contact ? pair->touching : was_touching)) {
        return true;
    }
    return meeting->convex
               ? cz_news_add_pair(news, pair->bodies.a, pair->bodies.b, contact, force)
               : cz_news_add_sites(news, pair->bodies.a, pair->bodies.b, &share->forces.survey.sites, force);
}

static bool compute(cz_share *share, const cz_group *group, cz_pair *pair, bool a_moves, bool b_moves)
{
    bool second = b_moves && !a_moves && cz_bits_has(&share->bodies.lively, pair->bodies.slot_a);
    cz_spring_home home = {pair->hint | (second ? SECOND_BOND : 0), .row = CZ_NONE};
    cz_bond *bond = bond_at(share, home.bond);
    cz_grip_shelf *shelf = shelf_at(share, home.bond);
    cz_meeting meeting;
    if (!cz_partners_meet(share, group, pair, bond, shelf, &meeting) ||
        !cz_meeting_tether(&meeting, share, pair)) {
        return false;
    }
    home.has_sleeper = meeting.has_sleeper;
    bool active = meeting.near && (a_moves || b_moves);
    cz_vec3 force = (active ? !pair->touching : meeting.near) ? bond->mean_force : (cz_vec3){0};
    if (!meeting.near) {
        *bond = (cz_bond){0};
        cz_grips_forget(shelf, pair->hint);
    }
    if (!report(share, pair, &meeting, force, &home.row)) {
        return false;
    }
    if (!active) {
        /* A sleeper's own side has no spring, and must still notice when its partner goes. */
        bond->pressed = meeting.near && meeting.contact.distance < 0 ? 1 : bond->pressed;
        return true;
    }
    return cz_meeting_make_springs(&meeting, share, pair, bond, shelf, home);
}

static bool run_springs(cz_share *share, cz_group *group)
{
    cz_forces *forces = &share->forces;
    forces->homes.count = forces->tethers.count = 0;
    bool going = cz_partners_start(share);
    CZ_EACH_BIT (slot, &share->bodies.lively) {
        going = going &&
                (!cz_group_moves(share, group, slot) || cz_partners_mover(share, group, slot, CZ_VIEW_FREE));
    }
    for (size_t i = 0; going && i < share->pairs.pairs.count; i++) {
        cz_pair *pair = &share->pairs.pairs.items[i];
        bool a_moves = cz_group_moves(share, group, pair->bodies.slot_a);
        bool b_moves = cz_group_moves(share, group, pair->bodies.slot_b);
        going = !(a_moves || b_moves || wants_looking_at(share, group, pair)) ||
                compute(share, group, pair, a_moves, b_moves);
    }
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_SUBSTEPS);
    if (!going || !cz_solver_brace(&forces->solver)) {
        return false;
    }
    while (forces->homes.count && forces->solver.substep < forces->timing.substeps) {
        cz_solver_substep(&forces->solver);
    }
    cz_solver_finish(&forces->solver);
    for (size_t i = 0; i < forces->homes.count; i++) {
        cz_spring_home home = forces->homes.items[i];
        cz_vec3 force =
            cz_forces_keep_bond(forces, i, bond_at(share, home.bond),
                                cz_grips_of(shelf_at(share, home.bond), home.bond & ~SECOND_BOND));
        if (home.row != CZ_NONE) {
            cz_sighting *sighting = &share->autonomy->news.sightings.items[home.row];
            sighting->force = cz_add(sighting->force, force);
        }
    }
    return cz_partners_keep_copies(share, group) && cz_forces_sort_tethers(forces);
}

static void leave_track(cz_share *share, const cz_group *group, uint32_t slot)
{
    const cz_body *body = &share->bodies.records.items[slot];
    cz_track *track = &share->autonomy->tracks.items[slot];
    track->earlier_time = cz_group_time(group);
    track->time = (double)(group->steps + 1) * group->period;
    track->earlier_pose = body->pose;
    track->earlier_twist = body->twist;
}

static cz_status move_bodies(cz_share *share, const cz_group *group, cz_error *error)
{
    cz_autonomy *autonomy = share->autonomy;
    const cz_timing *timing = &share->forces.timing;
    CZ_EACH_BIT (slot, &share->bodies.lively) {
        if (!cz_group_moves(share, group, slot)) {
            continue;
        }
        cz_mover *mover =
            &share->forces.solver.movers.items[autonomy->tracks.items[slot].movers[CZ_VIEW_FREE]];
        cz_load_news load = {share->bodies.records.items[slot].id,
                             cz_wrench_scale(mover->contacts, 1.0 / timing->substeps)};
        CZ_NEED(mover->role != CZ_ROLE_GAUGED || cz_array_push(&autonomy->news.loads, load));
        leave_track(share, group, slot);
        CZ_TRY(cz_forces_move(share, slot, mover, error));
    }
    CZ_EACH_BIT (slot, &share->bodies.coasting) {
        if (cz_body_period(share, &share->bodies.records.items[slot]) == group->period) {
            leave_track(share, group, slot);
            CZ_TRY(cz_rigid_coast(share, slot, group->period, error));
        }
    }
    return CZ_OK;
}

cz_status cz_step_group(cz_share *share, cz_group *group, cz_error *error)
{
    share->forces.timing = cz_autonomy_timing(share, group->period);
    CZ_TRY(update_pairs(share, error));
    CZ_NEED(find_woken(share));
    wake(share);
    CZ_NEED(run_springs(share, group));
    cz_body_table_settle(&share->bodies);
    CZ_TRY(move_bodies(share, group, error));
    group->steps++;
    share->tick++;
    CZ_NEED(cz_neighbours_note_touched(share));
    return CZ_OK;
}
