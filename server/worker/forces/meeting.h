/* The narrow phase for a pair that may push: it looks as far as the bodies can move within the tick. */
#ifndef CZ_WORKER_FORCES_MEETING_H
#define CZ_WORKER_FORCES_MEETING_H

#include "server/dynamics/rigid/stand.h"
#include "server/worker/forces/scoop.h"
#include "server/worker/share.h"

typedef struct cz_meeting {
    cz_party parties[2];
    uint32_t movers[2];
    double margin;
    bool pushes; /* neither is a sensor or thin, and one feels forces */
    bool lively; /* and one is awake */
    bool has_sleeper;
    bool convex, continuous;
    bool surveyed; /* it has a spring for each site */
    bool found;    /* there is a contact, within the margin or the bodies' reach */
    bool near;     /* they push, and may touch within the tick */
    bool scooped;  /* its wall has overrun its dynamic body */
    cz_contact contact;
    cz_scoop scoop;
} cz_meeting;

static inline bool cz_body_feels_forces(const cz_body *body)
{
    return body->motion == CZ_MOTION_DYNAMIC || cz_body_role(body) == CZ_ROLE_GAUGED;
}

/* All but the parties' movers. */
static inline void cz_meeting_begin(cz_meeting *meeting, const cz_share *share, const cz_pair *pair)
{
    const cz_body *a = &share->bodies.records.items[pair->bodies.slot_a];
    const cz_body *b = &share->bodies.records.items[pair->bodies.slot_b];
    meeting->parties[0] = (cz_party){a->geometry, &a->pose, NULL};
    meeting->parties[1] = (cz_party){b->geometry, &b->pose, NULL};
    meeting->margin = cz_pair_margin(a, b, share->placement->settings->margin);
    meeting->pushes = a != b && !a->sensor && !b->sensor && !a->thin && !b->thin &&
                      (cz_body_feels_forces(a) || cz_body_feels_forces(b));
    meeting->has_sleeper = cz_body_sleeps(a) || cz_body_sleeps(b);
    meeting->convex = cz_pair_is_convex(a->geometry, b->geometry);
    meeting->continuous =
        share->trails.sweeping && (share->placement->settings->continuous || a->continuous || b->continuous);
    meeting->scooped = false;
    meeting->lively = cz_body_role(a) != CZ_ROLE_FIXED || cz_body_role(b) != CZ_ROLE_FIXED;
}

/* With the solver's movers. False when memory has run out. */
static inline bool cz_meeting_init(cz_meeting *meeting, cz_share *share, const cz_pair *pair)
{
    cz_meeting_begin(meeting, share, pair);
    if (!meeting->pushes) {
        return true;
    }
    meeting->movers[0] = cz_forces_mover(share, pair->bodies.slot_a);
    meeting->movers[1] = cz_forces_mover(share, pair->bodies.slot_b);
    for (int end = 0; end < 2; end++) {
        meeting->parties[end].mover = &share->forces.solver.movers.items[meeting->movers[end]];
    }
    return meeting->movers[0] && meeting->movers[1];
}

/* Bounds pass many pairs of balls that a glance at their centres settles. The slack is for rounding. */
static inline bool cz_are_out_of_range(const cz_party *parties, double range)
{
    const cz_mover *a = parties[0].mover;
    const cz_mover *b = parties[1].mover;
    cz_vec3 between = cz_sub(b->centre, a->centre);
    double limit = (a->radius + b->radius + range) * (1 + 1e-6);
    return a->round && b->round && cz_dot(between, between) > limit * limit;
}

static inline void cz_meeting_find(cz_meeting *meeting, const cz_timing *timing, cz_pair_hint *hint)
{
    const cz_party *parties = meeting->parties;
    double reach = meeting->pushes ? cz_spring_reach(parties) : 0;
    meeting->found =
        !(meeting->pushes && cz_are_out_of_range(parties, CZ_MAX(meeting->margin, reach))) &&
        cz_pair_contact(parties[0].geometry, parties[0].pose, parties[1].geometry, parties[1].pose,
                        CZ_MAX(meeting->margin, reach), hint, &meeting->contact);
    meeting->near =
        meeting->found && meeting->pushes && cz_spring_may_close(parties, &meeting->contact, timing);
}

/* Whether the pair's wall has overrun its dynamic body since the last tick. */
bool cz_meeting_find_scoop(const cz_meeting *meeting, const cz_share *share, const cz_pair *pair,
                           cz_scoop *scoop);

/* The rest are false when memory has run out. */

/* As cz_meeting_find, by a survey. It leaves the sites that are within the margin in the forces' survey. */
bool cz_meeting_survey(cz_meeting *meeting, cz_share *share, const cz_pair *pair, const cz_grips *grips);

/* Whichever of those two the pair needs. */
static inline bool cz_meeting_look(cz_meeting *meeting, cz_share *share, const cz_pair *pair,
                                   const cz_bond *bond, const cz_grip_shelf *shelf)
{
    meeting->scooped = meeting->continuous && meeting->lively &&
                       cz_meeting_find_scoop(meeting, share, pair, &meeting->scoop);
    meeting->surveyed = !meeting->convex || meeting->scooped ||
                        (meeting->continuous && meeting->pushes && meeting->lively &&
                         (bond->pressed == 0 || cz_may_need_blows(meeting->parties, &share->forces.timing)));
    if (meeting->surveyed) {
        return cz_meeting_survey(meeting, share, pair, cz_grips_of(shelf, pair->hint));
    }
    cz_meeting_find(meeting, &share->forces.timing, &share->pairs.hints.items[pair->hint]);
    return true;
}

/* Notes a pair of a dynamic body and a wall for cz_leash_hold. */
static inline bool cz_meeting_tether(const cz_meeting *meeting, cz_share *share, const cz_pair *pair)
{
    if ((meeting->convex && !meeting->continuous) || !meeting->pushes) {
        return true;
    }
    uint32_t slots[2] = {pair->bodies.slot_a, pair->bodies.slot_b};
    int wall = meeting->parties[0].mover->dynamic;
    cz_vec3 shift = meeting->scooped ? meeting->scoop.shift : (cz_vec3){0};
    return meeting->parties[wall].mover->dynamic || !meeting->parties[!wall].mover->dynamic ||
           cz_array_push(&share->forces.tethers, (cz_tether){slots[!wall], slots[wall], shift});
}

/* After a survey: replaces the pair's grips, and empties its bond for them to fill. */
bool cz_meeting_stand(const cz_meeting *meeting, cz_share *share, const cz_pair *pair, cz_bond *bond,
                      cz_grip_shelf *shelf, cz_spring_home home);

static inline bool cz_meeting_make_springs(const cz_meeting *meeting, cz_share *share, const cz_pair *pair,
                                           cz_bond *bond, cz_grip_shelf *shelf, cz_spring_home home)
{
    if (meeting->surveyed) {
        return cz_meeting_stand(meeting, share, pair, bond, shelf, home);
    }
    cz_grips_forget(shelf, pair->hint);
    cz_forces *forces = &share->forces;
    cz_action action;
    cz_spring_init(&action.spring, meeting->parties, &meeting->contact, &share->pairs.hints.items[pair->hint],
                   bond, &forces->timing);
    action.kind = cz_spring_is_patch(&action.spring) ? CZ_ACTION_PATCH : CZ_ACTION_POINT;
    return cz_solver_add(&forces->solver, pair->bodies.a, pair->bodies.b, meeting->movers, &action) &&
           cz_array_push(&forces->homes, home);
}

/* The contact as a query for the margin alone would have it, or NULL. It may be put in `trimmed`. */
static inline const cz_contact *cz_meeting_reported(const cz_meeting *meeting, cz_contact *trimmed)
{
    const cz_contact *contact = &meeting->contact;
    if (!meeting->found || contact->distance > meeting->margin) {
        return NULL;
    }
    if (contact->point_count == 1) {
        return contact;
    }
    *trimmed = *contact;
    trimmed->point_count = 0;
    for (uint32_t i = 0; i < contact->point_count; i++) {
        trimmed->points[trimmed->point_count] = contact->points[i];
        trimmed->point_count += contact->points[i].distance <= meeting->margin;
    }
    return trimmed;
}

#endif
