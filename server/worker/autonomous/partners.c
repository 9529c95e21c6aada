#include "server/worker/autonomous/partners.h"

#include <string.h>

#include "server/worker/kinds/dynamic.h"

/* A pose is carried forward for this many periods of the slower body, or of the world. One that is older is
 * from a worker that has stalled, and its body stands. */
#define FRESH_PERIODS 3

/* Times that differ by less than this share of a period are the same. */
#define SAME_TIME 1e-6

/* The cosines, from straight down, within which a partner is underneath: for a body that leans on it, and for
 * one that strikes it. */
#define LEAST_LEAN 0.02
#define LEAST_BLOW 0.5

/* A body is slow below this many times the speed that gravity adds in a period. */
#define SLOW_PERIODS 2

bool cz_partners_start(cz_share *share)
{
    cz_autonomy *autonomy = share->autonomy;
    for (size_t i = 1; i < autonomy->standings.count; i++) {
        cz_track *track = &autonomy->tracks.items[autonomy->standings.items[i].slot];
        memset(track->movers, 0, sizeof track->movers);
    }
    autonomy->standings.count = 0;
    return cz_solver_start(&share->forces.solver, &share->forces.timing) &&
           cz_array_push(&autonomy->standings, (cz_standing){0});
}

static cz_vec3 centre_of(const cz_body *body, const cz_pose *pose)
{
    cz_vec3 origin = cz_vec3_load(pose->position);
    return body->motion == CZ_MOTION_DYNAMIC
               ? cz_add(origin, cz_centre_offset(cz_geometry_solid(body->geometry), pose))
               : origin;
}

static double slower_period(const cz_share *share, const cz_group *group, const cz_body *body)
{
    return CZ_MAX(cz_body_period(share, body), group->period);
}

/* The latest state that is not ahead of `now`, if there is one. Its time is in `set_time`. */
static cz_copy known_state(const cz_share *share, uint32_t slot, double now)
{
    const cz_body *body = &share->bodies.records.items[slot];
    const cz_track *track = &share->autonomy->tracks.items[slot];
    double time = body->holder == share->rank ? cz_autonomy_time_of(share, slot) : track->time;
    if (time > now && body->motion == CZ_MOTION_DYNAMIC && track->time == time &&
        track->earlier_time <= now &&
        time - track->earlier_time <= FRESH_PERIODS * cz_body_period(share, body)) {
        return (cz_copy){track->earlier_pose, track->earlier_twist, track->earlier_time};
    }
    cz_twist twist = body->motion == CZ_MOTION_STATIC ? (cz_twist){0} : body->twist;
    return (cz_copy){body->pose, twist, time};
}

/* Returns false for a body that has not been heard of for too long. */
static bool find_state(cz_share *share, const cz_group *group, cz_view view, cz_standing *standing)
{
    const cz_body *body = &share->bodies.records.items[standing->slot];
    cz_copy *state = &standing->state;
    if (view == CZ_VIEW_STILL_WALL) {
        state->pose = body->pose;
        return true;
    }
    double now = cz_group_time(group);
    double slack = SAME_TIME * group->period;
    double fresh = FRESH_PERIODS * CZ_MAX(slower_period(share, group, body), share->placement->settings->dt);
    *state = known_state(share, standing->slot, now + slack);
    double age = now - state->set_time;
    /* A state from before the group's last step lacks what that step did to it. */
    uint32_t index = view == CZ_VIEW_FREE ? cz_id_map_get(&group->copies.index_of_id, body->id) : CZ_NONE;
    if (index != CZ_NONE && age > group->period - slack &&
        now - group->copies.all.items[index].set_time < fresh) {
        *state = group->copies.all.items[index];
        standing->was_pushed = true;
        return true;
    }
    state->set_time = now;
    if (cz_twist_is_zero(&state->twist) || fabs(age) <= slack) {
        return true;
    }
    share->autonomy->oldest_pose = CZ_MAX(share->autonomy->oldest_pose, age);
    state->pose = cz_pose_after(&state->pose, centre_of(body, &state->pose), &state->twist,
                                CZ_MAX(CZ_MIN(age, fresh), -fresh));
    state->twist = age > fresh ? (cz_twist){0} : state->twist;
    return age <= fresh;
}

static bool is_held_up(const cz_body *body)
{
    return cz_body_matter(body)->held_up > 0;
}

uint32_t cz_partners_mover(cz_share *share, const cz_group *group, uint32_t slot, cz_view view)
{
    cz_autonomy *autonomy = share->autonomy;
    uint32_t *index = &autonomy->tracks.items[slot].movers[view];
    if (*index) {
        return *index;
    }
    const cz_body *body = &share->bodies.records.items[slot];
    cz_mover *mover = cz_solver_add_mover(&share->forces.solver);
    if (!mover ||
        !cz_array_push(&autonomy->standings, (cz_standing){.slot = slot, .state.pose = body->pose})) {
        return 0;
    }
    *index = (uint32_t)autonomy->standings.count - 1;
    if (cz_group_moves(share, group, slot)) {
        cz_dynamic_init_mover(body, &share->forces.timing, share->tick, mover);
        mover->own = true;
        return *index;
    }
    cz_standing *standing = &autonomy->standings.items[*index];
    bool dynamic = body->motion == CZ_MOTION_DYNAMIC;
    /* A sleeper on another worker is about to be woken there. */
    standing->is_copy = find_state(share, group, view, standing) && dynamic && view == CZ_VIEW_FREE &&
                        (!cz_body_sleeps(body) || body->holder != share->rank);
    cz_role role = standing->is_copy ? CZ_ROLE_DYNAMIC : dynamic ? CZ_ROLE_FIXED : cz_body_role(body);
    cz_timing timing = role == CZ_ROLE_GAUGED ? cz_autonomy_timing(share, cz_body_period(share, body))
                                              : share->forces.timing;
    cz_mover_def def = {cz_geometry_solid(body->geometry),
                        &standing->state.pose,
                        &cz_body_matter(body)->material,
                        standing->state.twist,
                        role,
                        dynamic};
    cz_mover_init(mover, &def, &timing);
    mover->driven = body->motion == CZ_MOTION_KINEMATIC;
    mover->own = role != CZ_ROLE_FIXED;
    mover->stance.give =
        dynamic ? CZ_MAX(mover->stance.give, cz_body_matter(body)->give) : mover->stance.give;
    mover->period = dynamic ? cz_body_period(share, body) : mover->period;
    mover->stance.restless = cz_dynamic_is_restless(body, share->tick);
    mover->applied.force = is_held_up(body) ? (cz_vec3){0} : mover->applied.force;
    return *index;
}

static bool is_slow(const cz_body *body, double speed)
{
    double radius = cz_geometry_solid(body->geometry)->radius;
    return cz_length(body->twist.velocity) + cz_length(body->twist.spin) * radius < speed;
}

static bool are_settling(const cz_body *ours, const cz_body *partner, double slow)
{
    return partner->motion == CZ_MOTION_DYNAMIC && is_held_up(partner) && is_slow(ours, slow) &&
           is_slow(partner, slow);
}

/* In a heap every contact has a lower body, so that no two copies feed each other. A blow must come from
 * above. */
static bool lies_underneath(const cz_share *share, const cz_meeting *meeting, const cz_body *ours,
                            const cz_body *partner, int far, double slow)
{
    const cz_timing *timing = &share->forces.timing;
    cz_vec3 towards = cz_scale(cz_vec3_load(meeting->contact.normal), far ? 1 : -1);
    double closing = cz_dot(cz_sub(ours->twist.velocity, partner->twist.velocity), towards);
    bool leaning = is_held_up(ours) && closing < slow;
    return is_held_up(partner) &&
           cz_dot(towards, timing->gravity) > (leaning ? LEAST_LEAN : LEAST_BLOW) * timing->weight;
}

static bool take_movers(cz_share *share, const cz_group *group, const uint32_t *slots, const cz_view *views,
                        cz_meeting *meeting)
{
    for (int end = 0; end < 2; end++) {
        meeting->movers[end] = cz_partners_mover(share, group, slots[end], views[end]);
    }
    for (int end = 0; end < 2; end++) {
        meeting->parties[end].mover = &share->forces.solver.movers.items[meeting->movers[end]];
        meeting->parties[end].pose = &share->autonomy->standings.items[meeting->movers[end]].state.pose;
    }
    return meeting->movers[0] && meeting->movers[1];
}

bool cz_partners_meet(cz_share *share, const cz_group *group, const cz_pair *pair, const cz_bond *bond,
                      const cz_grip_shelf *shelf, cz_meeting *meeting)
{
    const cz_timing *timing = &share->forces.timing;
    const cz_body *records = share->bodies.records.items;
    uint32_t slots[2] = {pair->bodies.slot_a, pair->bodies.slot_b};
    cz_meeting_begin(meeting, share, pair);
    meeting->pushes &= timing->substeps > 0;
    int far = cz_group_moves(share, group, slots[0]);
    bool across = far != cz_group_moves(share, group, slots[1]);
    cz_view views[2] = {CZ_VIEW_FREE, CZ_VIEW_FREE};
    double slow = SLOW_PERIODS * timing->weight *
                  CZ_MAX(slower_period(share, group, &records[slots[far]]), share->placement->settings->dt);
    if (across && are_settling(&records[slots[!far]], &records[slots[far]], slow)) {
        views[far] = CZ_VIEW_STILL_WALL;
    }
    for (;;) {
        if (!take_movers(share, group, slots, views, meeting) ||
            !cz_meeting_look(meeting, share, pair, bond, shelf)) {
            return false;
        }
        if (!meeting->near || !share->autonomy->standings.items[meeting->movers[far]].is_copy ||
            !lies_underneath(share, meeting, &records[slots[!far]], &records[slots[far]], far, slow)) {
            return true;
        }
        views[far] = CZ_VIEW_MOVING_WALL;
    }
}

bool cz_partners_keep_copies(cz_share *share, cz_group *group)
{
    cz_copies *copies = &group->copies;
    cz_id_map_free(&copies->index_of_id);
    copies->all.count = 0;
    for (size_t i = 1; i < share->autonomy->standings.count; i++) {
        cz_standing *standing = &share->autonomy->standings.items[i];
        cz_mover *mover = &share->forces.solver.movers.items[i];
        const cz_body *body = &share->bodies.records.items[standing->slot];
        if (!standing->is_copy || !(standing->was_pushed || mover->supported)) {
            continue;
        }
        cz_mover_finish(mover, cz_geometry_solid(body->geometry), &share->forces.timing,
                        &standing->state.pose, &standing->state.twist);
        if (!cz_id_map_put(&copies->index_of_id, body->id, (uint32_t)copies->all.count) ||
            !cz_array_push(&copies->all, standing->state)) {
            return false;
        }
    }
    return true;
}

void cz_copies_free(cz_copies *copies)
{
    cz_id_map_free(&copies->index_of_id);
    cz_array_free(&copies->all);
}
