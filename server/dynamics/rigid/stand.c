#include "server/dynamics/rigid/stand.h"

#include "server/collision/compound/compound.h"
#include "server/collision/convex/lanes.h"
#include "server/collision/mesh/deformed.h"
#include "server/dynamics/rigid/foresight.h"
#include "server/dynamics/rigid/patch.h"

/* As a share of the height of its centre over a site: a body that comes nearer by more in one substep is too
 * fast for a spring, which lets it go on for up to three. */
#define FASTEST_STEP 0.25

/* A site with a smaller portion has others beside it, and need not search for more corners. */
#define LONELY_PORTION 0.3

/* The contrast up to which a site is the same one as before, and so has the same pins. */
#define SAME_PINS 1e-3

/* A footing's two parts, or whole bodies, with the traveller on its way to it. It points into itself. */
typedef struct pieces {
    cz_party parties[2];
    cz_pose poses[2];
    cz_mover movers[2];
} pieces;

static void take_pieces(pieces *two, const cz_party *parties, const cz_footing *footing,
                        const cz_survey *survey)
{
    for (int end = 0; end < 2; end++) {
        const cz_geometry *geometry = parties[end].geometry;
        cz_pose *pose = &two->poses[end];
        cz_mover *mover = &two->movers[end];
        *pose = *parties[end].pose;
        *mover = survey->movers[end];
        if (footing->site.features[0][end] < cz_geometry_part_count(geometry)) {
            geometry = cz_geometry_part(geometry, footing->site.features[0][end], parties[end].pose, pose);
            const cz_solid *solid = cz_geometry_solid(geometry);
            mover->round = solid->round;
            mover->curved = solid->curved;
            mover->thickness = cz_smaller_size(mover->thickness, solid->thickness);
        }
        if (end == survey->traveller) {
            cz_vec3_store(pose->position, cz_add(cz_vec3_load(pose->position), footing->offset));
            mover->centre = cz_add(mover->centre, footing->offset);
        }
        two->parties[end] = (cz_party){geometry, pose, mover};
    }
}

typedef struct standing {
    const cz_party *bodies;
    const cz_timing *timing;
    int traveller;
    bool continuous, whirls;
    const cz_footing *footing;
    pieces two;
} standing;

static cz_vec3 centre_then(const standing *work, int end)
{
    const cz_mover *mover = &work->two.movers[end];
    return cz_add_scaled(mover->centre, mover->stance.twist.velocity, work->footing->time);
}

static cz_vec3 point_of(const cz_footing *footing, int end)
{
    const cz_contact_point *point = &footing->site.contact.points[0];
    return cz_vec3_load(end ? point->b : point->a);
}

/* The way that the footing pushes one end. */
static cz_vec3 outwards(const cz_footing *footing, int end)
{
    return cz_scale(cz_vec3_load(footing->site.contact.normal), end ? 1 : -1);
}

/* Of a point of one end, over the other's side of the footing. */
static double height_of(const cz_footing *footing, int end, cz_vec3 point)
{
    return cz_dot(cz_sub(point, point_of(footing, !end)), outwards(footing, end));
}

/* Whether a point of one end has the other body under it, or in its way. */
static bool is_headed_for_other(const standing *work, int end, cz_vec3 point)
{
    const cz_footing *footing = work->footing;
    const cz_mover *ours = &work->two.movers[end];
    const cz_party *other = &work->bodies[!end];
    cz_pose pose = cz_party_pose_at(other, footing->time);
    point = end == work->traveller ? point : cz_sub(point, footing->offset);
    double height = height_of(footing, end, point);
    cz_ray down = {point, cz_neg(outwards(footing, end)), height + ours->thickness / 2};
    cz_vec3 way = cz_sub(ours->stance.twist.velocity,
                         cz_velocity_at(&other->mover->stance.twist, cz_sub(point, centre_then(work, !end))));
    double closing = cz_dot(way, down.direction);
    cz_hit hit;
    if (cz_geometry_ray(other->geometry, &pose, &down, &hit, &(cz_effort){0})) {
        return true;
    }
    double speed = cz_length(way);
    return closing > 0 && cz_geometry_ray(other->geometry, &pose,
                                          &(cz_ray){point, cz_scale(way, 1 / speed),
                                                    (height + ours->radius) * speed / closing},
                                          &hit, &(cz_effort){0});
}

/* A blow at these points of the two bodies, whose gap is given as at the footing's time. */
static cz_blow blow_at(const standing *work, const cz_vec3 *points, double gap, cz_vec3 drift)
{
    const cz_footing *footing = work->footing;
    cz_blow blow = {.normal = cz_vec3_load(footing->site.contact.normal), .drift = drift};
    blow.gap = gap - footing->rise;
    for (int end = 0; end < 2; end++) {
        blow.arms[end] = cz_sub(points[end], centre_then(work, end));
        blow.gap -=
            footing->time * cz_dot(cz_velocity_at(&work->two.movers[end].stance.twist, blow.arms[end]),
                                   outwards(footing, end));
    }
    cz_blow_complete(&blow, work->bodies);
    return blow;
}

static cz_vec3 foot_of(const cz_footing *footing, int end, cz_vec3 point)
{
    return cz_add_scaled(point, outwards(footing, end), -height_of(footing, end, point));
}

/* At these speeds a body that is struck on a corner has turned onto its other corners before a substep is
 * over. So one whose centre is headed for the other is struck under that. */
static cz_blow main_blow(const standing *work, cz_vec3 drift)
{
    const cz_footing *footing = work->footing;
    const cz_mover *movers = work->two.movers;
    int first = work->traveller;
    cz_vec3 points[2] = {point_of(footing, 0), point_of(footing, 1)};
    double gap = footing->site.contact.distance;
    for (int end = first, i = 0; i < 2; end = !end, i++) {
        cz_vec3 centre = centre_then(work, end);
        if (movers[end].role == CZ_ROLE_DYNAMIC && !work->bodies[end].mover->round &&
            is_headed_for_other(work, end, centre)) {
            cz_vec3 foot = foot_of(footing, end, centre);
            points[end] = cz_add_scaled(foot, outwards(footing, end), gap);
            points[!end] = end == first ? foot : points[!end];
        }
    }
    cz_blow blow = blow_at(work, points, gap, drift);
    blow.friction = cz_pair_friction(&movers[0], &movers[1]);
    blow.restitution = cz_greater(movers[0].restitution, movers[1].restitution);
    return blow;
}

/* The middle of the traveller, or of its part if that stays where it is. */
static cz_vec3 core_then(const standing *work)
{
    if (work->whirls) {
        return centre_then(work, work->traveller);
    }
    const cz_party *party = &work->two.parties[work->traveller];
    cz_pose pose = cz_party_pose_at(party, work->footing->time);
    return cz_add(cz_vec3_load(pose.position), cz_centre_offset(cz_geometry_solid(party->geometry), &pose));
}

/* As cz_patch_core. False if the core cannot get to the other body. */
static bool core_blow(const standing *work, cz_vec3 drift, cz_blow *blow)
{
    const cz_footing *footing = work->footing;
    int end = work->traveller;
    const cz_mover *ours = &work->two.movers[end];
    if (ours->role != CZ_ROLE_DYNAMIC) {
        return false;
    }
    cz_vec3 core = core_then(work);
    if (height_of(footing, end, core) + footing->gap - footing->site.contact.distance <= 0) {
        return false;
    }
    cz_vec3 foot = foot_of(footing, end, core);
    *blow = blow_at(work, (cz_vec3[2]){foot, foot},
                    height_of(footing, end, core) - CZ_CORE_RADIUS * ours->thickness, drift);
    bool within_reach =
        blow->due < CZ_OUT_OF_REACH || blow->gap <= ours->spare || (work->continuous && blow->walled > 0);
    return within_reach && is_headed_for_other(work, end, core);
}

/* How fast they may close. A dynamic body may be stopped by something else. */
static double fastest_closing(const standing *work)
{
    const cz_footing *footing = work->footing;
    double towards[2];
    for (int end = 0; end < 2; end++) {
        cz_vec3 arm = cz_sub(point_of(footing, end), centre_then(work, end));
        towards[end] =
            -cz_dot(cz_velocity_at(&work->two.movers[end].stance.twist, arm), outwards(footing, end));
    }
    bool far = footing->gap > work->two.movers[0].spare + work->two.movers[1].spare;
    bool trailing = far && work->two.movers[0].dynamic && work->two.movers[1].dynamic;
    return trailing ? cz_greater(towards[0], 0) + cz_greater(towards[1], 0) : towards[0] + towards[1];
}

/* A ball is struck under its centre anyway, so for one a blow is simply the better answer. */
static bool is_too_fast(const standing *work)
{
    const cz_footing *footing = work->footing;
    int end = work->traveller;
    const cz_mover *ours = work->bodies[end].mover;
    bool allowed = work->continuous || (ours->round && work->bodies[!end].mover->role != CZ_ROLE_GAUGED);
    double height = height_of(footing, end, core_then(work)) - footing->site.contact.distance;
    double rim = work->whirls
                     ? cz_length(cz_cross(ours->stance.twist.spin, outwards(footing, end))) * ours->radius
                     : 0;
    return allowed && ours->role == CZ_ROLE_DYNAMIC &&
           (fastest_closing(work) + rim) * work->timing->substep > FASTEST_STEP * height;
}

bool cz_may_need_blows(const cz_party *parties, const cz_timing *timing)
{
    const cz_mover *a = parties[0].mover;
    const cz_mover *b = parties[1].mover;
    double speed = cz_length(cz_sub(a->stance.twist.velocity, b->stance.twist.velocity));
    return speed * timing->substep > FASTEST_STEP * cz_smaller_size(a->thickness, b->thickness) / 2;
}

/* Sites that face the same way share one spring's stiffness, however many triangles or parts there are. */
static double portion_of(const cz_survey *survey, const cz_footing *footing)
{
    double sharers = 1;
    for (size_t i = 0; i < survey->footings.count; i++) {
        const cz_footing *other = &survey->footings.items[i];
        double along = cz_greater(
            cz_dot(cz_vec3_load(footing->site.contact.normal), cz_vec3_load(other->site.contact.normal)), 0);
        sharers += other == footing ? 0 : cz_footing_presence(survey, other, footing->least) * along * along;
    }
    return 1 / sharers;
}

static cz_vec3 surface_shift(const standing *work, int end)
{
    const cz_party *party = &work->bodies[end];
    return cz_geometry_surface_shift(party->geometry, party->pose, work->footing->site.features[0][end],
                                     point_of(work->footing, end));
}

static cz_grip new_grip(const standing *work)
{
    const cz_footing *footing = work->footing;
    double closing = footing->gap - footing->least;
    double share = closing > 0 ? cz_clamp(footing->gap / closing, 0, 1) : 0;
    return (cz_grip){.normal = cz_vec3_load(footing->site.contact.normal),
                     .place = footing->place,
                     .shift = cz_sub(surface_shift(work, 1), surface_shift(work, 0)),
                     .point = point_of(footing, !work->traveller),
                     .time = share * work->timing->dt,
                     .tolerance = footing->site.contact.tolerance,
                     .features = {footing->site.features[0][0], footing->site.features[0][1]}};
}

static void inherit(cz_grip *grip, const cz_grip *parent)
{
    grip->bond = parent->bond;
    if (cz_site_contrast(grip->normal, grip->place, parent->normal, parent->place) > SAME_PINS) {
        grip->bond.pins = (cz_pins){0};
    }
}

/* Of the blows that two workers may have, only the earliest can be exact, and more would weaken it. */
static size_t drop_later_blows(cz_action *actions, cz_grip *grips, size_t count)
{
    size_t first = count;
    for (size_t i = 0; i < count; i++) {
        if (actions[i].kind == CZ_ACTION_BLOW &&
            (first == count || actions[i].blow.due < actions[first].blow.due)) {
            first = i;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (actions[i].kind != CZ_ACTION_BLOW || actions[i].blow.walled > 0 || i == first) {
            actions[kept] = actions[i];
            grips[kept++] = grips[i];
        }
    }
    return kept;
}

size_t cz_stand(const cz_stand_def *def, cz_action *actions, cz_grip *grips)
{
    const cz_survey *survey = def->survey;
    const cz_party *parties = def->parties;
    const cz_timing *timing = def->timing;
    standing work = {parties, timing, survey->traveller, .continuous = def->continuous,
                     .whirls = survey->whirls};
    size_t count = 0;
    for (size_t i = 0; i < survey->footings.count; i++) {
        const cz_footing *footing = work.footing = &survey->footings.items[i];
        take_pieces(&work.two, parties, footing, survey);
        cz_grip grip = new_grip(&work);
        const cz_grip *parent = cz_grips_nearest(def->old, grip.normal, grip.place);
        cz_vec3 drift = parent && def->carries
                            ? cz_scale(cz_borne_out(grip.shift, parent->shift), 1 / timing->dt)
                            : (cz_vec3){0};
        if (is_too_fast(&work)) {
            actions[count] = (cz_action){.kind = CZ_ACTION_BLOW, .blow = main_blow(&work, drift)};
            grips[count++] = grip;
            continue;
        }
        actions[count] = (cz_action){.kind = CZ_ACTION_BLOW};
        if (core_blow(&work, drift, &actions[count].blow)) {
            grips[count++] = grip;
        }
        if (parent) {
            inherit(&grip, parent);
        }
        grip.portion = portion_of(survey, footing);
        cz_site_def site = {parties,
                            &footing->site.contact,
                            footing->time,
                            footing->rise,
                            grip.portion,
                            drift,
                            .searches = grip.portion > LONELY_PORTION};
        actions[count] = (cz_action){.kind = CZ_ACTION_SITE};
        cz_spring_init_site(&actions[count].spring, work.two.parties, &site, &grip.bond, timing);
        grips[count++] = grip;
    }
    return drop_later_blows(actions, grips, count);
}
