#include "server/dynamics/rigid/spring.h"

#include <string.h>

#include "server/collision/convex/lanes.h"
#include "server/dynamics/rigid/foresight.h"
#include "server/dynamics/rigid/patch.h"

/* As a share of the thinner body: about how wide a real point contact is. Without it a ball would spin on the
 * spot for ever. */
#define GRIP_RADIUS 0.015

/* As a share of what gravity adds to a speed in one tick: bodies may always part this fast, so that the limit
 * on parting leaves those at rest alone. */
#define LEAVE_SHARE 0.1

/* As a share of the thinner body: how high one may hop when an overlap has pushed it out. */
#define RECOVERY_HOP 0.01
#define USUAL_GRAVITY 9.81

/* Radians a tick. A bounce is half a swing, so at this it lasts longer than a tick and is in some report. But
 * it is stiff enough to go no deeper than the given share of the thinner body. */
#define BOUNCE_SWING 2.5
#define DEEPEST_BOUNCE 0.25

/* The cosine between a force and its normal is above this for any friction up to 3. */
#define SAME_WAY 0.3

static void set_frame(cz_spring *spring, const cz_party *parties, const cz_contact *contact, double time)
{
    cz_vec3 normal = spring->axes[0] = cz_vec3_load(contact->normal);
    spring->axes[1] = cz_perpendicular(normal);
    spring->axes[2] = cz_cross(normal, spring->axes[1]);
    /* Bodies that overlap push at one point, half way, which keeps their angular momentum. */
    const cz_contact_point *first = &contact->points[0];
    double inwards = cz_lesser(first->distance, 0) / 2;
    cz_vec3 ends[2] = {cz_add_scaled(cz_vec3_load(first->a), normal, inwards),
                       cz_add_scaled(cz_vec3_load(first->b), normal, -inwards)};
    for (int end = 0; end < 2; end++) {
        const cz_mover *mover = parties[end].mover;
        spring->arms[end] =
            cz_sub(ends[end], cz_add_scaled(mover->centre, mover->stance.twist.velocity, time));
    }
}

/* The contact is as it will be at `time`, and the gaps are taken back from there to the tick's start. */
static double gap_at_start(const cz_spring *spring, const cz_party *parties, cz_vec3 offset, double gap,
                           double time)
{
    if (time == 0) {
        return gap;
    }
    cz_vec3 parting =
        cz_sub(cz_velocity_at(&parties[1].mover->stance.twist, cz_add(spring->arms[1], offset)),
               cz_velocity_at(&parties[0].mover->stance.twist, cz_add(spring->arms[0], offset)));
    return gap - time * cz_dot(parting, spring->axes[0]);
}

static inline void set_points(cz_spring *spring, const cz_party *parties, const cz_contact *contact,
                              double time, const cz_timing *timing, bool site)
{
    spring->gaps[0] = gap_at_start(spring, parties, (cz_vec3){0}, contact->points[0].distance, time);
    spring->weight = 1;
    spring->core_gap = CZ_OUT_OF_REACH;
    cz_vec3 core = cz_vec3_load(contact->points[0].a);
    double clearance = 0;
    bool has_core = !site && !(parties[0].mover->round && parties[1].mover->round) &&
                    cz_patch_core(parties, contact, time, timing, &core, &clearance);
    if (contact->point_count == 1 && !has_core && !site) {
        return;
    }
    core = cz_sub(core, cz_vec3_load(contact->points[0].a));
    spring->core_x = cz_dot(core, spring->axes[1]);
    spring->core_y = cz_dot(core, spring->axes[2]);
    spring->core_gap = has_core ? gap_at_start(spring, parties, core, clearance, time) : CZ_OUT_OF_REACH;
    spring->weight = 1.0 / contact->point_count;
    memset(spring->mobility_terms, 0, sizeof spring->mobility_terms);
    for (uint32_t i = 1; i < CZ_MAX_POINTS; i++) {
        bool present = i < contact->point_count;
        cz_vec3 offset =
            cz_sub(cz_vec3_load(contact->points[present ? i : 0].a), cz_vec3_load(contact->points[0].a));
        spring->gaps[i] = present ? gap_at_start(spring, parties, offset, contact->points[i].distance, time)
                                  : CZ_OUT_OF_REACH;
        spring->x[i - 1] = cz_dot(offset, spring->axes[1]);
        spring->y[i - 1] = cz_dot(offset, spring->axes[2]);
    }
}

/* Returns 1 / the mass that a push at the first point meets. */
static inline double add_mobility(cz_spring *spring, int end, const cz_mover *mover, bool site)
{
    if (mover->inverse_mass == 0) {
        return 0;
    }
    const cz_mat3 *inverse = &mover->inverse_inertia;
    cz_mat3 blunted;
    if (spring->turn > 0) {
        blunted = cz_mover_blunted(mover, spring->turn);
        inverse = &blunted;
    }
    cz_vec3 lever = cz_cross(spring->arms[end], spring->axes[0]);
    cz_vec3 turned = cz_rotate(inverse, lever);
    double lightness = mover->inverse_mass + cz_dot(lever, turned);
    spring->mobility += lightness * mover->step;
    if (site || cz_spring_is_patch(spring)) {
        /* At (x, y) the lever is longer by y axes[1] - x axes[2]. */
        cz_vec3 by_x = cz_neg(spring->axes[2]);
        cz_vec3 by_y = spring->axes[1];
        cz_vec3 turned_by_x = cz_rotate(inverse, by_x);
        double terms[] = {2 * cz_dot(by_x, turned), 2 * cz_dot(by_y, turned), cz_dot(by_x, turned_by_x),
                          2 * cz_dot(by_y, turned_by_x), cz_dot(by_y, cz_rotate(inverse, by_y))};
        for (size_t i = 0; i < CZ_COUNT_OF(terms); i++) {
            spring->mobility_terms[i] += terms[i] * mover->step;
        }
    }
    return lightness;
}

/* With no mass on either side it is a bare spring. */
static inline void set_limits(cz_spring *spring, const cz_party *parties, const cz_timing *timing, bool site)
{
    const cz_mover *a = parties[0].mover;
    const cz_mover *b = parties[1].mover;
    spring->mobility = 0;
    double lightness = add_mobility(spring, 0, a, site);
    lightness += add_mobility(spring, 1, b, site);
    double thickness = cz_smaller_size(a->thickness, b->thickness);
    spring->grip_squared = GRIP_RADIUS * thickness * (GRIP_RADIUS * thickness);
    spring->heed = lightness > 0 ? timing->substep * lightness / spring->mobility : 0;
    spring->leave = lightness > 0 ? LEAVE_SHARE * timing->weight * timing->dt : CZ_OUT_OF_REACH;
    /* A body that its owner moves may force its way in at any speed, and must be able to push as fast. */
    spring->recovery = a->driven || b->driven
                           ? CZ_OUT_OF_REACH
                           : sqrt(2 * cz_greater(timing->weight, USUAL_GRAVITY) * RECOVERY_HOP * thickness);
    spring->softest = CZ_OUT_OF_REACH;
    spring->hardening = 0;
    if (spring->restitution > 0 && thickness > 0 && lightness > 0) {
        double frequency = BOUNCE_SWING / cz_greater(a->period, b->period);
        double depth = spring->restitution * DEEPEST_BOUNCE * thickness;
        /* A face that lands flat brings the whole mass to bear. */
        lightness = spring->weight < 1 ? a->inverse_mass + b->inverse_mass : lightness;
        spring->softest = frequency * frequency / lightness;
        spring->hardening = 1 / (lightness * depth * depth + CZ_NO_LENGTH);
    }
}

/* Bodies that have been pressing in quite another direction are only now meeting in this one. */
static bool has_met(const cz_bond *bond, const cz_contact *contact)
{
    double along = cz_dot(bond->mean_force, cz_vec3_load(contact->normal));
    return bond->pressed > 0 &&
           along * fabs(along) >= SAME_WAY * SAME_WAY * cz_dot(bond->mean_force, bond->mean_force);
}

typedef struct footing {
    cz_contact contact;
    double time, turn;
} footing;

/* How far the faster body turns by then, leaving aside a spin that does not show in a slender one's outline.
 */
static double turn_by(const cz_party *parties, double time)
{
    double turn = 0;
    for (int end = 0; end < 2; end++) {
        const cz_mover *mover = parties[end].mover;
        const cz_vec3 *row = mover->inverse_inertia.row;
        double lightest = row[0].x + row[1].y + row[2].z;
        cz_vec3 spin = mover->stance.twist.spin;
        if (lightest > 0 && !mover->isotropic) {
            cz_vec3 across = cz_add_scaled(spin, cz_rotate(&mover->inverse_inertia, spin), -1 / lightest);
            turn = cz_greater(cz_length(across) * time, turn);
        }
    }
    return turn;
}

/* Returns the contact that the springs stand on, which may be the other one. */
static const cz_contact *choose_points(const cz_party *parties, const cz_contact *contact,
                                       const cz_pair_hint *hint, cz_bond *bond, const cz_timing *timing,
                                       footing *chosen)
{
    const cz_mover *a = parties[0].mover;
    const cz_mover *b = parties[1].mover;
    cz_contact *other = &chosen->contact;
    chosen->time = chosen->turn = 0;
    bool met = has_met(bond, contact);
    if (met && (a->round || b->round) && !a->curved && !b->curved) {
        return contact;
    }
    if (cz_patch_pin(parties, contact, timing, &bond->pins, other)) {
        return other;
    }
    if (cz_patch_probe(parties, contact, hint, other)) {
        chosen->turn = 1;
        return other;
    }
    if (met && cz_patch_recall(parties, contact, &bond->pins, other)) {
        return other;
    }
    chosen->time = cz_foresee(parties, contact, met, hint, timing, other);
    contact = chosen->time > 0 ? other : contact;
    chosen->turn = chosen->time > 0 ? turn_by(parties, chosen->time) : 0;
    double landing_turn = cz_patch_add_landing(parties, contact, chosen->time, hint, timing, other);
    chosen->turn += landing_turn;
    return landing_turn > 0 || cz_patch_flatten(parties, contact, other) ? other : contact;
}

CZ_INLINE void stand_on(cz_spring *spring, const cz_party *parties, const cz_contact *contact,
                        const footing *chosen, const cz_bond *bond, const cz_timing *timing, bool site)
{
    const cz_mover *a = parties[0].mover;
    const cz_mover *b = parties[1].mover;
    memcpy(spring, bond, offsetof(cz_spring, slip));
    memset(spring->impulse, 0, sizeof spring->impulse);
    spring->friction = cz_pair_friction(a, b);
    spring->restitution = cz_greater(a->restitution, b->restitution);
    spring->turn = chosen->turn;
    set_frame(spring, parties, contact, chosen->time);
    set_points(spring, parties, contact, chosen->time, timing, site);
    spring->slip[0] = cz_dot(bond->slip, spring->axes[1]);
    spring->slip[1] = cz_dot(bond->slip, spring->axes[2]);
    set_limits(spring, parties, timing, site);
}

void cz_spring_init(cz_spring *spring, const cz_party *parties, const cz_contact *contact,
                    const cz_pair_hint *hint, cz_bond *bond, const cz_timing *timing)
{
    footing chosen;
    contact = choose_points(parties, contact, hint, bond, timing, &chosen);
    stand_on(spring, parties, contact, &chosen, bond, timing, false);
}

/* As choose_points, for a site that has been foreseen already. */
static const cz_contact *choose_site_points(const cz_party *parties, const cz_site_def *def, cz_bond *bond,
                                            const cz_timing *timing, footing *chosen)
{
    static const cz_pair_hint none;
    const cz_contact *contact = def->contact;
    cz_contact *other = &chosen->contact;
    chosen->time = def->time;
    chosen->turn = turn_by(parties, def->time);
    cz_party framed[2] = {{NULL, def->bodies[0].pose, parties[0].mover},
                          {NULL, def->bodies[1].pose, parties[1].mover}};
    if (def->time > 0) {
        bond->pins = (cz_pins){0};
    } else {
        if (cz_patch_pin(framed, contact, timing, &bond->pins, other)) {
            return other;
        }
        if (def->searches && cz_patch_probe(parties, contact, &none, other)) {
            chosen->turn = 1;
            return other;
        }
        if (has_met(bond, contact) && cz_patch_recall(framed, contact, &bond->pins, other)) {
            return other;
        }
    }
    if (def->searches) {
        double turn = cz_patch_add_landing(parties, contact, def->time, &none, timing, other);
        chosen->turn += turn;
        if (turn > 0) {
            return other;
        }
    }
    return cz_patch_flatten(parties, contact, other) ? other : contact;
}

void cz_spring_init_site(cz_spring *spring, const cz_party *parties, const cz_site_def *def, cz_bond *bond,
                         const cz_timing *timing)
{
    footing chosen;
    const cz_contact *contact = choose_site_points(parties, def, bond, timing, &chosen);
    stand_on(spring, parties, contact, &chosen, bond, timing, true);
    for (uint32_t i = 0; i < contact->point_count; i++) {
        spring->gaps[i] -= def->rise;
    }
    for (int axis = 0; axis < 3; axis++) {
        spring->drift[axis] = cz_dot(def->drift, spring->axes[axis]);
    }
    spring->portion = def->portion;
    spring->force *= def->portion;
    spring->load *= def->portion;
    spring->softest *= def->portion;
    spring->hardening *= def->portion;
}

static cz_vec3 along_tangents(const cz_spring *spring, const double *values)
{
    return cz_add_scaled(cz_scale(spring->axes[1], values[0]), spring->axes[2], values[1]);
}

void cz_spring_keep(const cz_spring *spring, const cz_timing *timing, cz_bond *bond)
{
    static const cz_spring open;
    const cz_spring *kept = spring->pressed > 0 ? spring : &open;
    bond->pressed = kept->pressed;
    bond->force = kept->force;
    bond->speed = kept->speed;
    bond->load = kept->load;
    bond->rebound = kept->rebound;
    /* Adding zero clears the sign of a zero, which may depend on a spring's neighbours in its block. */
    bond->twist = kept->twist + 0.0;
    bond->slip = cz_add(along_tangents(kept, kept->slip), (cz_vec3){0});
    cz_vec3 summed =
        cz_add_scaled(along_tangents(spring, spring->impulse + 1), spring->axes[0], spring->impulse[0]);
    bond->mean_force = cz_add(cz_scale(summed, 1.0 / timing->substeps), (cz_vec3){0});
    bond->near = 1;
}
