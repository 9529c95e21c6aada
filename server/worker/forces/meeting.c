/* The narrow phase and the springs of a pair that has sites. */
#include "server/worker/forces/meeting.h"

#include <string.h>

static void trim_points(cz_site *site, double margin)
{
    cz_contact *contact = &site->contact;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < contact->point_count; i++) {
        contact->points[kept] = contact->points[i];
        memmove(site->features[kept], site->features[i], sizeof site->features[i]);
        kept += i == 0 || contact->points[i].distance <= margin;
    }
    contact->point_count = kept;
}

/* The survey looks farther than the margin, and none of that may show. */
static void trim(cz_sites *sites, double margin)
{
    size_t kept = 0;
    for (; kept < sites->list.count && sites->list.items[kept].contact.distance <= margin; kept++) {
        trim_points(&sites->list.items[kept], margin);
    }
    sites->cut &= kept == sites->list.count;
    sites->list.count = kept;
}

bool cz_meeting_find_scoop(const cz_meeting *meeting, const cz_share *share, const cz_pair *pair,
                           cz_scoop *scoop)
{
    const cz_body *a = &share->bodies.records.items[pair->bodies.slot_a];
    const cz_body *b = &share->bodies.records.items[pair->bodies.slot_b];
    const cz_body *body = a->motion == CZ_MOTION_DYNAMIC ? a : b;
    return meeting->continuous && meeting->pushes && body->motion == CZ_MOTION_DYNAMIC &&
           cz_scoop_find(body, body == a ? b : a, share->tick, scoop);
}

bool cz_meeting_survey(cz_meeting *meeting, cz_share *share, const cz_pair *pair, const cz_grips *grips)
{
    cz_survey *survey = &share->forces.survey;
    const cz_party *parties = meeting->parties;
    cz_pair_hint *hint = &share->pairs.hints.items[pair->hint];
    bool done = meeting->pushes
                    ? cz_survey_run(survey, parties, meeting->margin, hint, grips, &share->forces.timing)
                    : cz_pair_sites(parties[0].geometry, parties[0].pose, parties[1].geometry,
                                    parties[1].pose, meeting->margin, hint, &survey->sites);
    if (!done) {
        return false;
    }
    trim(&survey->sites, meeting->margin);
    meeting->near = meeting->scooped || (meeting->pushes && survey->footings.count > 0);
    meeting->found = survey->sites.list.count > 0;
    if (meeting->found) {
        meeting->contact = survey->sites.list.items->contact;
    } else if (meeting->near && !meeting->scooped) {
        meeting->contact = survey->footings.items->site.contact;
        meeting->contact.distance = survey->footings.items->gap;
    }
    return true;
}

/* The survey's sites are of a body on the wrong side, so this takes the place of them all. */
static size_t strike_scooped(const cz_meeting *meeting, double dt, cz_action *action, cz_grip *grip)
{
    const cz_scoop *scoop = &meeting->scoop;
    int wall = meeting->parties[0].mover->dynamic;
    *action = (cz_action){.kind = CZ_ACTION_BLOW, .blow = cz_scoop_blow(scoop, meeting->parties, wall, dt)};
    *grip = (cz_grip){.normal = action->blow.normal,
                      .point = scoop->point,
                      .tolerance = scoop->tolerance,
                      .features = {scoop->features[wall], scoop->features[!wall]}};
    return 1;
}

bool cz_meeting_stand(const cz_meeting *meeting, cz_share *share, const cz_pair *pair, cz_bond *bond,
                      cz_grip_shelf *shelf, cz_spring_home home)
{
    cz_grips *grips = cz_grips_own(shelf, pair->hint);
    if (!grips) {
        return false;
    }
    cz_forces *forces = &share->forces;
    cz_action actions[CZ_MOST_GRIPS];
    cz_grip fresh[CZ_MOST_GRIPS];
    cz_stand_def def = {&forces->survey, meeting->parties,    grips,
                        &forces->timing, meeting->continuous, .carries = !share->autonomy};
    size_t count = meeting->scooped ? strike_scooped(meeting, forces->timing.dt, actions, fresh)
                                    : cz_stand(&def, actions, fresh);
    if (!cz_array_reserve(grips, count)) {
        return false;
    }
    *bond = (cz_bond){.near = 1, .rest_force = bond->rest_force};
    grips->count = count;
    for (size_t i = 0; i < count; i++) {
        grips->items[i] = fresh[i];
        home.grip = (uint8_t)(i + 1);
        if (!cz_solver_add(&forces->solver, pair->bodies.a, pair->bodies.b, meeting->movers, &actions[i]) ||
            !cz_array_push(&forces->homes, home)) {
            return false;
        }
    }
    return true;
}
