#include "server/dynamics/rigid/survey.h"

#include "server/collision/compound/compound.h"
#include "server/collision/convex/lanes.h"
#include "server/collision/sites.h"
#include "server/collision/swept/slide.h"
#include "server/dynamics/rigid/foresight.h"
#include "server/dynamics/rigid/soles.h"

/* As shares of the depth that is aimed at: a motion or an error that does not matter, and the depth from
 * which a site is no longer taken for a seam. */
#define SLIGHT 0.25
#define SURE_DEPTH 0.5

/* As a share of the traveller's radius: see cz_survey.fading. It is about
 * ten times the depth of rest, so that depths hardly feed back into stiffnesses. */
#define FADING_GAP 3e-3

/* The cosine between the normals of one plane, and of one face that tilts a little within a tick. */
#define SAME_PLANE (1 - 1e-9)
#define SAME_FACE 0.9999

/* Radians a tick. Beyond this a gap that is taken back along its velocity is worse than none. */
#define MOST_TURN 1.0

/* Where there are too many sites: what one that stays apart is worth beside one that touches, and what having
 * been chosen before adds, so that the choice holds still. */
#define WORTH_APART 0.01
#define LOYALTY 3
#define SAME_SITE 1e-4

enum {
    /* Three surfaces stop a body, and a fourth cast finds the way clear. */
    MOST_LEGS = 4,
    /* Of taking what one surface forbids out of a vector, and then the next. */
    PROJECTIONS = 4,
    /* A site is compared with so many of those before it, which are the deepest. */
    MOST_COMPARED = 4 * CZ_MOST_FOOTINGS
};

typedef struct journey {
    cz_survey *survey;
    const cz_party *parties;
    const cz_grips *grips;
    const cz_timing *timing;
    int traveller;
    double radius; /* the traveller's */
    double aim;    /* how deep it goes into what it strikes before the sites are taken */
    double spare;  /* how near a site must be that its way does not lead to */
    bool rocks;
    cz_vec3 straight; /* its velocity as the other body sees it */

    double time;
    cz_pose poses[2];
    cz_vec3 velocity, offset; /* with what it has met so far */
    double deepest;           /* at the start, or 0 */
    double first_strike;      /* when it left its straight way, once it has gone on from there; or 0 */
    size_t earlier;           /* the footings of the looks before this one */
} journey;

static int traveller_of(const cz_party *parties)
{
    const cz_mover *a = parties[0].mover;
    const cz_mover *b = parties[1].mover;
    return a->dynamic != b->dynamic ? b->dynamic : cz_smaller_size(a->radius, b->radius) != a->radius;
}

/* What the other body's turning does at the traveller's centre is in `straight`. */
static journey set_out(const cz_party *parties, const cz_timing *timing)
{
    int traveller = traveller_of(parties);
    const cz_mover *ours = parties[traveller].mover;
    const cz_mover *other = parties[!traveller].mover;
    cz_vec3 arm = cz_sub(ours->centre, other->centre);
    double turn = cz_lesser(cz_length(other->stance.twist.spin) * timing->dt, 2);
    double radius = ours->radius > 0 ? ours->radius : cz_geometry_diameter(parties[traveller].geometry) / 2;
    radius = radius > 0 && isfinite(radius) ? radius : 1;
    double turning = turn * (radius + turn * cz_length(arm) / 2);
    journey trip = {.parties = parties,
                    .timing = timing,
                    .poses = {*parties[0].pose, *parties[1].pose},
                    .traveller = traveller,
                    .radius = radius,
                    .aim = CZ_AIM_DEPTH * cz_smaller_size(ours->thickness, other->thickness),
                    .spare = ours->spare + (other->dynamic ? other->spare : turning),
                    .straight =
                        cz_sub(ours->stance.twist.velocity, cz_velocity_at(&other->stance.twist, arm))};
    trip.velocity = trip.straight;
    return trip;
}

/* The way that a site pushes the traveller. */
static cz_vec3 away_from(const journey *trip, const cz_site *site)
{
    return cz_scale(cz_vec3_load(site->contact.normal), trip->traveller ? 1 : -1);
}

static cz_vec3 centre_now(const journey *trip, int end)
{
    const cz_mover *mover = trip->parties[end].mover;
    cz_vec3 centre = cz_add_scaled(mover->centre, mover->stance.twist.velocity, trip->time);
    return end == trip->traveller ? cz_add(centre, trip->offset) : centre;
}

static cz_pose pose_now(const journey *trip, int end, cz_vec3 lift)
{
    const cz_party *party = &trip->parties[end];
    cz_pose pose = trip->time > 0 ? cz_party_pose_at(party, trip->time) : *party->pose;
    if (end == trip->traveller) {
        cz_vec3_store(pose.position, cz_add(cz_vec3_load(pose.position), cz_add(trip->offset, lift)));
    }
    return pose;
}

/* Its gaps are taken back to the tick's start, and on to its end, as its spring will. */
static cz_footing footing_of(const journey *trip, const cz_site *site)
{
    const cz_contact *contact = &site->contact;
    cz_vec3 normal = cz_vec3_load(contact->normal);
    cz_vec3 centres[2] = {centre_now(trip, 0), centre_now(trip, 1)};
    cz_footing footing = {*site,           trip->time,
                          trip->offset,    .rise = cz_dot(trip->offset, away_from(trip, site)),
                          .gap = INFINITY, .least = INFINITY};
    for (uint32_t i = 0; i < contact->point_count; i++) {
        const cz_contact_point *point = &contact->points[i];
        cz_vec3 arms[2] = {cz_sub(cz_vec3_load(point->a), centres[0]),
                           cz_sub(cz_vec3_load(point->b), centres[1])};
        double parting = cz_dot(cz_sub(cz_velocity_at(&trip->parties[1].mover->stance.twist, arms[1]),
                                       cz_velocity_at(&trip->parties[0].mover->stance.twist, arms[0])),
                                normal);
        double gap = point->distance - footing.rise - trip->time * parting;
        footing.gap = cz_lesser(footing.gap, gap);
        footing.least = cz_lesser(footing.least, gap + cz_lesser(parting, 0) * trip->timing->dt);
        footing.place =
            cz_add_scaled(footing.place, arms[trip->traveller], 1 / (trip->radius * contact->point_count));
    }
    return footing;
}

static bool blocks(const journey *trip, const cz_footing *footing)
{
    return footing->time == trip->time && footing->site.contact.distance <= 0;
}

/* Whether a site faces as one does that bears on the traveller already. */
static bool is_familiar(const journey *trip, const cz_footing *footing)
{
    cz_vec3 normal = cz_vec3_load(footing->site.contact.normal);
    for (size_t i = 0; i < trip->grips->count; i++) {
        const cz_grip *grip = &trip->grips->items[i];
        if (grip->bond.pressed > 0 && cz_dot(grip->normal, normal) > CZ_ALIKE_NORMALS) {
            return true;
        }
    }
    for (size_t i = 0; i < CZ_MIN(trip->earlier, MOST_COMPARED); i++) {
        const cz_contact *other = &trip->survey->footings.items[i].site.contact;
        if (other->distance <= 0 && cz_dot(cz_vec3_load(other->normal), normal) > CZ_ALIKE_NORMALS) {
            return true;
        }
    }
    return false;
}

/* A site that the way leads into may be a seam, or an edge that is only passed. The next cast will tell. */
static bool is_doubtful(const journey *trip, const cz_footing *footing)
{
    double closing = -cz_dot(trip->velocity, away_from(trip, &footing->site));
    double gap = footing->site.contact.distance;
    return closing > 0 && gap > -SURE_DEPTH * trip->aim &&
           gap < closing * cz_greater(trip->timing->dt - trip->time, 0) &&
           (gap > 0 || !is_familiar(trip, footing));
}

/* Whether an earlier look has found the same part of the traveller on the same plane. */
static bool is_known(const journey *trip, const cz_footing *footing)
{
    int end = trip->traveller;
    const cz_mover *ours = trip->parties[end].mover;
    cz_vec3 normal = cz_vec3_load(footing->site.contact.normal);
    cz_vec3 spin = cz_sub(ours->stance.twist.spin, trip->parties[!end].mover->stance.twist.spin);
    double tilt = cz_length(cz_cross(spin, normal)) * trip->timing->dt * trip->radius;
    bool rolls = !ours->round && (tilt > SLIGHT * trip->aim || trip->rocks);
    for (size_t i = 0; i < CZ_MIN(trip->earlier, MOST_COMPARED); i++) {
        const cz_footing *other = &trip->survey->footings.items[i];
        double agreement = cz_dot(cz_vec3_load(other->site.contact.normal), normal);
        /* A face has all its corners already, however it tilts. */
        bool same =
            other->site.contact.point_count > 2 ? agreement > SAME_FACE : !rolls && agreement > SAME_PLANE;
        cz_vec3 shift = cz_sub(other->place, footing->place);
        if (same &&
            (other->site.features[0][end] == footing->site.features[0][end] ||
             cz_dot(shift, shift) < SAME_SITE) &&
            footing->gap > other->gap - SLIGHT * trip->aim) {
            return true;
        }
    }
    return false;
}

/* Either of two dynamic bodies may be stopped by something else, and the other then runs into it. */
static bool may_catch_up(const journey *trip, const cz_site *site)
{
    const cz_mover *a = trip->parties[0].mover;
    const cz_mover *b = trip->parties[1].mover;
    cz_vec3 way = cz_add(a->stance.twist.velocity, b->stance.twist.velocity);
    double aside = cz_length(cz_cross(cz_sub(b->centre, a->centre), way));
    return a->dynamic && b->dynamic && aside < (a->radius + b->radius) * cz_length(way) &&
           cz_spring_may_close(trip->parties, &site->contact, trip->timing);
}

/* What the traveller slides along from here on: the sites that it touches, chosen or not. */
typedef struct walls {
    cz_vec3 aways[MOST_COMPARED];
    double gaps[MOST_COMPARED];
    int count;
} walls;

/* Of the sites at the start, those that may push. */
static bool copy_near(const journey *trip, double range)
{
    const cz_sites *all = &trip->survey->sites;
    cz_sites *near = &trip->survey->looked;
    cz_sites_clear(near);
    near->enclosed = all->enclosed;
    for (size_t i = 0; i < all->list.count; i++) {
        const cz_site *site = &all->list.items[i];
        if ((site->contact.distance <= range || may_catch_up(trip, site)) &&
            !cz_array_push(&near->list, *site)) {
            return false;
        }
    }
    return true;
}

/* How far a plane that is taken back in time cuts into the traveller where its way is known to be clear. */
static double intrusion(const journey *trip, const cz_footing *footing)
{
    if (trip->time == 0) {
        return 0;
    }
    double at_strike = footing->gap + (footing->least - footing->gap) * trip->first_strike / trip->timing->dt;
    return cz_greater(trip->deepest - cz_lesser(footing->gap, at_strike + trip->aim), 0);
}

static bool take_sites(journey *trip, double range, bool trusting, walls *met)
{
    cz_survey *survey = trip->survey;
    trip->earlier = survey->footings.count;
    met->count = 0;
    cz_sites *sites = &survey->looked;
    cz_party now[2] = {{trip->parties[0].geometry, &trip->poses[0], trip->parties[0].mover},
                       {trip->parties[1].geometry, &trip->poses[1], trip->parties[1].mover}};
    if (!cz_soles_add(sites, now, range) ||
        !cz_seams_close(&survey->seams, sites->list.items, sites->list.count, now)) {
        return false;
    }
    for (size_t i = 0; i < survey->seams.whole.count; i++) {
        const cz_site *site = &survey->seams.whole.items[i];
        cz_footing footing = footing_of(trip, site);
        if (!trusting && is_doubtful(trip, &footing)) {
            continue;
        }
        if (blocks(trip, &footing) && met->count < MOST_COMPARED) {
            met->aways[met->count] = away_from(trip, site);
            met->gaps[met->count++] = site->contact.distance;
        }
        double cut = intrusion(trip, &footing);
        if ((cut > SLIGHT * trip->aim && site->contact.distance > 0) || is_known(trip, &footing)) {
            continue;
        }
        footing.rise -= cut;
        footing.gap += cut;
        footing.least += cut;
        if (!cz_array_push(&survey->footings, footing)) {
            return false;
        }
    }
    return true;
}

/* Takes out of its velocity what the walls forbid, and returns a shift that clears it of them. */
static cz_vec3 slide_along(journey *trip, const walls *met)
{
    cz_vec3 lift = {0};
    for (int i = 0; i < PROJECTIONS * met->count; i++) {
        cz_vec3 away = met->aways[i % met->count];
        lift = cz_add_scaled(lift, away,
                             cz_greater(trip->aim - met->gaps[i % met->count] - cz_dot(lift, away), 0));
        trip->velocity = cz_add_scaled(trip->velocity, away, cz_greater(-cz_dot(trip->velocity, away), 0));
    }
    return lift;
}

/* How far the traveller goes until it is `aim` deep in something, or infinity. */
static double free_travel(const journey *trip, cz_vec3 lift, cz_vec3 direction, double length)
{
    int end = trip->traveller;
    const cz_geometry *other = trip->parties[!end].geometry;
    cz_pose pose = pose_now(trip, !end, lift);
    cz_slide slide = {trip->parties[end].geometry, pose_now(trip, end, lift), direction, INFINITY, length};
    cz_hit hit;
    if (!cz_slide_hits(&slide, other, &pose, &hit, &(cz_effort){0})) {
        return INFINITY;
    }
    double steepness = -cz_dot(hit.normal, direction);
    if (steepness > 0 && (!hit.collides || steepness > SLIGHT)) {
        return hit.distance + trip->aim / steepness;
    }
    /* It is wedged, and so touches from the start. Its centre can still show the way. */
    cz_ray ray = {centre_now(trip, end), direction, length + trip->radius};
    return cz_geometry_ray(other, &pose, &ray, &hit, &(cz_effort){0})
               ? cz_greater(hit.distance - trip->parties[end].mover->thickness / 4, trip->aim)
               : INFINITY;
}

/* Goes on to where it strikes something, or else to the tick's end. Returns whether it struck. */
static bool travel(journey *trip, const walls *met)
{
    cz_vec3 lift = slide_along(trip, met);
    double dt = trip->timing->dt;
    double left = dt - trip->time;
    double speed = cz_length(trip->velocity);
    /* A mesh that only has a load read from it needs no such care, and cannot be cast. */
    const cz_geometry *shape = trip->parties[trip->traveller].geometry;
    bool casts = speed > 0 && isfinite(cz_geometry_diameter(shape)) &&
                 (cz_geometry_is_convex(shape) || cz_geometry_part_count(shape));
    double length =
        casts ? free_travel(trip, lift, cz_scale(trip->velocity, 1 / speed), speed * left) : INFINITY;
    bool struck = length < INFINITY;
    double span = struck ? cz_lesser(length / speed, CZ_FARTHEST_TICKS * dt - trip->time) : left;
    trip->offset = cz_add_scaled(trip->offset, cz_sub(trip->velocity, trip->straight), span);
    trip->time += span;
    return struck;
}

static bool look_ahead(journey *trip, const cz_pair_hint *hint, walls *met)
{
    const cz_party *parties = trip->parties;
    for (int leg = 0; leg < MOST_LEGS && trip->time < trip->timing->dt; leg++) {
        trip->first_strike = leg == 1 ? trip->time : trip->first_strike;
        bool struck = travel(trip, met);
        /* What has turned it aside may as well have thrown it back. */
        double deflection = cz_length(cz_sub(trip->velocity, trip->straight)) * trip->timing->dt;
        double range = trip->spare + cz_lesser(deflection, trip->radius);
        cz_pose *poses = trip->poses;
        for (int end = 0; end < 2; end++) {
            poses[end] = pose_now(trip, end, (cz_vec3){0});
        }
        cz_pair_hint scratch = *hint;
        bool trusting = struck && (trip->time >= trip->timing->dt || leg + 1 == MOST_LEGS);
        if (!cz_pair_sites(parties[0].geometry, &poses[0], parties[1].geometry, &poses[1], range, &scratch,
                           &trip->survey->looked) ||
            !take_sites(trip, range, trusting, met)) {
            return false;
        }
        if (!struck) {
            break;
        }
    }
    return true;
}

static double worth_of(const journey *trip, const cz_footing *footing)
{
    cz_vec3 normal = cz_vec3_load(footing->site.contact.normal);
    const cz_grip *grip = cz_grips_nearest(trip->grips, normal, footing->place);
    bool known = grip && cz_site_contrast(normal, footing->place, grip->normal, grip->place) < SAME_SITE;
    return (WORTH_APART + cz_footing_presence(trip->survey, footing, 0)) * (known ? LOYALTY : 1);
}

/* The one that would go deepest, and then each time the one that is least like those so far (Gonzalez, 1985).
 */
static void thin_out(const journey *trip)
{
    cz_footing *all = trip->survey->footings.items;
    size_t count = trip->survey->footings.count;
    size_t best = 0;
    for (size_t i = 0; i < count; i++) {
        all[i].worth = worth_of(trip, &all[i]);
        all[i].novelty = INFINITY;
        best = all[i].least < all[best].least ? i : best;
    }
    for (size_t kept = 0; kept < CZ_MOST_FOOTINGS; kept++) {
        cz_footing chosen = all[best];
        all[best] = all[kept];
        all[kept] = chosen;
        best = kept + 1;
        for (size_t i = kept + 1; i < count; i++) {
            double contrast = cz_site_contrast(cz_vec3_load(all[i].site.contact.normal), all[i].place,
                                               cz_vec3_load(chosen.site.contact.normal), chosen.place);
            all[i].novelty = cz_lesser(all[i].novelty, contrast * all[i].worth);
            best = all[i].novelty > all[best].novelty ? i : best;
        }
    }
    trip->survey->footings.count = CZ_MOST_FOOTINGS;
}

bool cz_survey_run(cz_survey *survey, const cz_party *parties, double margin, cz_pair_hint *hint,
                   const cz_grips *grips, const cz_timing *timing)
{
    journey trip = set_out(parties, timing);
    const cz_mover *ours = parties[trip.traveller].mover;
    const cz_mover *other = parties[!trip.traveller].mover;
    cz_party steadied[2] = {parties[0], parties[1]};
    for (int end = 0; end < 2; end++) {
        survey->movers[end] = *parties[end].mover;
        steadied[end].mover = &survey->movers[end];
    }
    cz_vec3 *own_spin = &survey->movers[trip.traveller].stance.twist.spin;
    survey->whirls = !ours->round && cz_length(*own_spin) * timing->dt > MOST_TURN;
    *own_spin = survey->whirls ? (cz_vec3){0} : *own_spin;
    trip.parties = steadied;
    trip.survey = survey;
    trip.grips = grips;
    trip.rocks = cz_party_rocks(&parties[0], timing->dt) || cz_party_rocks(&parties[1], timing->dt);
    survey->traveller = trip.traveller;
    survey->fading = FADING_GAP * trip.radius;
    survey->footings.count = 0;

    cz_vec3 spin = cz_sub(ours->round ? (cz_vec3){0} : ours->stance.twist.spin, other->stance.twist.spin);
    double way = cz_length(trip.straight) * timing->dt;
    bool creeps = way + cz_length(spin) * timing->dt * trip.radius <= SLIGHT * trip.aim;
    double range = trip.spare + (creeps ? way : 0);
    double widest = ours->dynamic && other->dynamic ? cz_greater(cz_spring_reach(parties), range) : range;
    if (!cz_pair_sites(parties[0].geometry, parties[0].pose, parties[1].geometry, parties[1].pose,
                       cz_greater(widest, margin), hint, &survey->sites)) {
        return false;
    }
    trip.deepest = survey->sites.list.count ? cz_lesser(survey->sites.list.items[0].contact.distance, 0) : 0;
    walls met;
    if (!copy_near(&trip, range) || !take_sites(&trip, range, creeps, &met) ||
        ((!creeps || trip.rocks) && !look_ahead(&trip, hint, &met))) {
        return false;
    }
    if (survey->footings.count > CZ_MOST_FOOTINGS) {
        thin_out(&trip);
    }
    return true;
}

bool cz_survey_may_meet(const cz_party *parties, const cz_timing *timing)
{
    journey trip = set_out(parties, timing);
    double reach = cz_greater(cz_spring_reach(parties), trip.spare + cz_length(trip.straight) * timing->dt);
    cz_distance found;
    return cz_pair_distance(parties[0].geometry, parties[0].pose, parties[1].geometry, parties[1].pose, reach,
                            NULL, &found, &(cz_effort){0});
}

void cz_survey_free(cz_survey *survey)
{
    cz_sites_free(&survey->sites);
    cz_sites_free(&survey->looked);
    cz_seams_free(&survey->seams);
    cz_array_free(&survey->footings);
}
