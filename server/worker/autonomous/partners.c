#include "server/worker/autonomous/partners.h"

#include "server/worker/kinds/dynamic.h"

/* A pose is carried forward for this many periods of the slower body, or of the world. One that is older is
 * from a worker that has stalled, and its body stands. */
#define FRESH_PERIODS 2

/* Times that differ by less than this share of a period are the same. */
#define SAME_TIME 1e-6

/* A partner is underneath if it pushes within this cosine of straight up. */
#define UNDERNEATH 0.5

/* The share of a copy's drift in one step that is put down to its other contacts. More would make bodies that
 * collide freely bounce, and less would let a load sink in for longer. */
#define LEARNING_RATE 0.2

bool cz_partners_start(cz_share *share)
{
    cz_autonomy *autonomy = share->autonomy;
    for (size_t i = 1; i < autonomy->standings.count; i++) {
        cz_track *track = &autonomy->tracks.items[autonomy->standings.items[i].slot];
        track->movers[0] = track->movers[1] = 0;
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

/* Returns whether the time is amid a step that the body has taken already. */
static bool find_state(cz_share *share, const cz_group *group, cz_standing *standing)
{
    const cz_body *body = &share->bodies.records.items[standing->slot];
    const cz_track *track = &share->autonomy->tracks.items[standing->slot];
    standing->pose = body->pose;
    standing->twist = body->motion == CZ_MOTION_STATIC ? (cz_twist){0} : body->twist;
    double now = cz_group_time(group);
    double time = body->holder == share->rank ? cz_autonomy_time_of(share, standing->slot) : track->time;
    double slack = SAME_TIME * group->period;
    if (cz_twist_is_zero(&standing->twist) || fabs(now - time) <= slack) {
        return false;
    }
    double period = cz_body_period(share, body);
    bool tracked = body->motion == CZ_MOTION_DYNAMIC && track->time == time &&
                   track->earlier_time <= now + slack && time - track->earlier_time <= FRESH_PERIODS * period;
    if (now < time && tracked) {
        bool amid = now > track->earlier_time + slack;
        cz_twist way = cz_way_between(&track->earlier_pose, &body->pose);
        cz_vec3 start = centre_of(body, &track->earlier_pose);
        double pace = 1 / (time - track->earlier_time);
        cz_twist mean = {cz_scale(cz_sub(centre_of(body, &body->pose), start), pace),
                         cz_scale(way.spin, pace)};
        standing->twist = amid ? mean : track->earlier_twist;
        standing->pose = amid ? cz_pose_after(&track->earlier_pose, start, &mean, now - track->earlier_time)
                              : track->earlier_pose;
        return amid;
    }
    double fresh = FRESH_PERIODS * CZ_MAX(CZ_MAX(period, group->period), share->placement->settings->dt);
    standing->pose = cz_pose_after(&body->pose, centre_of(body, &body->pose), &body->twist,
                                   CZ_MAX(CZ_MIN(now - time, fresh), -fresh));
    standing->twist = now - time > fresh ? (cz_twist){0} : body->twist;
    share->autonomy->oldest_pose = CZ_MAX(share->autonomy->oldest_pose, now - time);
    return now - time > fresh;
}

static bool is_held_up(const cz_body *body)
{
    return cz_body_matter(body)->held_up > 0;
}

static void make_copy(const cz_share *share, const cz_group *group, const cz_body *body,
                      cz_standing *standing, cz_mover *mover)
{
    uint32_t index = cz_id_map_get(&group->backing.index_of_id, body->id);
    standing->backing = index == CZ_NONE ? (cz_wrench){0} : group->backing.wrenches.items[index];
    mover->applied.force =
        cz_add(is_held_up(body) ? (cz_vec3){0} : mover->applied.force, standing->backing.force);
    mover->applied.torque = standing->backing.torque;
    mover->step = share->forces.timing.substep;
}

uint32_t cz_partners_mover(cz_share *share, const cz_group *group, uint32_t slot, bool wall)
{
    cz_autonomy *autonomy = share->autonomy;
    uint32_t *index = &autonomy->tracks.items[slot].movers[wall];
    if (*index) {
        return *index;
    }
    const cz_body *body = &share->bodies.records.items[slot];
    cz_mover *mover = cz_solver_add_mover(&share->forces.solver);
    if (!mover || !cz_array_push(&autonomy->standings, (cz_standing){.slot = slot})) {
        return 0;
    }
    *index = (uint32_t)autonomy->standings.count - 1;
    cz_standing *standing = &autonomy->standings.items[*index];
    wall |= find_state(share, group, standing);
    if (cz_group_moves(share, group, slot)) {
        cz_dynamic_init_mover(body, &share->forces.timing, share->tick, mover);
        mover->own = true;
        return *index;
    }
    bool dynamic = body->motion == CZ_MOTION_DYNAMIC;
    standing->copy = dynamic && !wall && (!cz_body_sleeps(body) || body->holder != share->rank);
    cz_role role = standing->copy ? CZ_ROLE_DYNAMIC : dynamic ? CZ_ROLE_FIXED : cz_body_role(body);
    cz_timing timing = role == CZ_ROLE_GAUGED ? cz_autonomy_timing(share, cz_body_period(share, body))
                                              : share->forces.timing;
    cz_mover_def def = {cz_geometry_solid(body->geometry),
                        &standing->pose,
                        &cz_body_matter(body)->material,
                        standing->twist,
                        role,
                        dynamic};
    cz_mover_init(mover, &def, &timing);
    mover->driven = body->motion == CZ_MOTION_KINEMATIC;
    mover->own = role != CZ_ROLE_FIXED;
    mover->stance.restless = cz_dynamic_is_restless(body, share->tick);
    if (standing->copy) {
        make_copy(share, group, body, standing, mover);
    }
    return *index;
}

static void point_at_movers(const cz_share *share, cz_meeting *meeting)
{
    for (int end = 0; end < 2; end++) {
        meeting->parties[end].mover = &share->forces.solver.movers.items[meeting->movers[end]];
        meeting->parties[end].pose = &share->autonomy->standings.items[meeting->movers[end]].pose;
    }
}

bool cz_partners_meet(cz_share *share, const cz_group *group, const cz_pair *pair, cz_meeting *meeting)
{
    const cz_timing *timing = &share->forces.timing;
    uint32_t slots[2] = {pair->bodies.slot_a, pair->bodies.slot_b};
    cz_meeting_begin(meeting, share, pair);
    meeting->pushes &= timing->substeps > 0;
    for (int end = 0; end < 2; end++) {
        meeting->movers[end] = cz_partners_mover(share, group, slots[end], false);
        if (!meeting->movers[end]) {
            return false;
        }
    }
    point_at_movers(share, meeting);
    cz_meeting_find(meeting, timing, &share->pairs.hints.items[pair->hint]);
    for (int end = 0; meeting->near && end < 2; end++) {
        double downwards = cz_dot(cz_vec3_load(meeting->contact.normal), timing->gravity) * (end ? 1 : -1);
        if (share->autonomy->standings.items[meeting->movers[end]].copy &&
            downwards > UNDERNEATH * timing->weight && is_held_up(&share->bodies.records.items[slots[end]])) {
            meeting->movers[end] = cz_partners_mover(share, group, slots[end], true);
        }
    }
    point_at_movers(share, meeting);
    return meeting->movers[0] && meeting->movers[1];
}

/* The vector that a matrix, which has an inverse, turns into `image`. */
static cz_vec3 solve(const cz_mat3 *matrix, cz_vec3 image)
{
    const cz_vec3 *row = matrix->row;
    cz_mat3 cofactors = {{cz_cross(row[1], row[2]), cz_cross(row[2], row[0]), cz_cross(row[0], row[1])}};
    return cz_scale(cz_unrotate(&cofactors, image), 1 / cz_dot(row[0], cofactors.row[0]));
}

bool cz_partners_learn(cz_share *share, cz_group *group)
{
    const cz_timing *timing = &share->forces.timing;
    cz_backing *backing = &group->backing;
    cz_id_map_free(&backing->index_of_id);
    backing->wrenches.count = 0;
    for (size_t i = 1; i < share->autonomy->standings.count; i++) {
        const cz_standing *standing = &share->autonomy->standings.items[i];
        const cz_mover *mover = &share->forces.solver.movers.items[i];
        const cz_body *body = &share->bodies.records.items[standing->slot];
        if (!standing->copy || !mover->supported) {
            continue;
        }
        cz_vec3 gained = cz_sub(mover->stance.twist.velocity, standing->twist.velocity);
        gained = cz_add_scaled(gained, timing->gravity, is_held_up(body) ? 0 : -timing->dt);
        cz_vec3 spun = solve(&mover->inverse_inertia, cz_sub(mover->stance.twist.spin, standing->twist.spin));
        double rate = -LEARNING_RATE / timing->dt;
        cz_wrench wrench = {cz_add_scaled(standing->backing.force, gained, rate / mover->inverse_mass),
                            cz_add_scaled(standing->backing.torque, spun, rate)};
        if (!cz_id_map_put(&backing->index_of_id, body->id, (uint32_t)backing->wrenches.count) ||
            !cz_array_push(&backing->wrenches, wrench)) {
            return false;
        }
    }
    return true;
}

void cz_backing_free(cz_backing *backing)
{
    cz_id_map_free(&backing->index_of_id);
    cz_array_free(&backing->wrenches);
}
