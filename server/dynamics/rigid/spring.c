#include "server/dynamics/rigid/spring.h"

#include "server/base/memory.h"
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

/* With less, the limit on parting would also hold back the loading of a body that has many contacts. */
#define LEAST_HEED 0.5

/* The cosine between a force and its normal is above this for any friction up to 3. */
#define SAME_WAY 0.3

/* Stands for no limit, and for a point that is not there. */
#define OUT_OF_REACH 1e100

double cz_spring_reach(const cz_party *parties, const cz_timing *timing)
{
    const cz_mover *a = parties[0].mover;
    const cz_mover *b = parties[1].mover;
    return (cz_length(a->stance.twist.velocity) + cz_length(b->stance.twist.velocity)) * timing->dt +
           (a->spare + b->spare);
}

/* Either may be stopped by something else, so one that is moving away counts as standing. */
bool cz_spring_may_close(const cz_party *parties, const cz_contact *contact, const cz_timing *timing)
{
    const cz_mover *a = parties[0].mover;
    const cz_mover *b = parties[1].mover;
    cz_vec3 normal = cz_vec3_load(contact->normal);
    double closing = cz_greater(cz_dot(a->stance.twist.velocity, normal), 0) +
                     cz_greater(-cz_dot(b->stance.twist.velocity, normal), 0);
    return contact->distance <= closing * timing->dt + (a->spare + b->spare);
}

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
static void set_points(cz_spring *spring, const cz_party *parties, const cz_contact *contact, double time)
{
    for (uint32_t i = 0; i < CZ_MAX_POINTS; i++) {
        spring->gaps[i] = OUT_OF_REACH;
        if (i >= contact->point_count) {
            continue;
        }
        cz_vec3 offset = cz_sub(cz_vec3_load(contact->points[i].a), cz_vec3_load(contact->points[0].a));
        spring->gaps[i] = contact->points[i].distance;
        if (time > 0) {
            cz_vec3 parting =
                cz_sub(cz_velocity_at(&parties[1].mover->stance.twist, cz_add(spring->arms[1], offset)),
                       cz_velocity_at(&parties[0].mover->stance.twist, cz_add(spring->arms[0], offset)));
            spring->gaps[i] -= time * cz_dot(parting, spring->axes[0]);
        }
        if (i > 0) {
            spring->x[i - 1] = cz_dot(offset, spring->axes[1]);
            spring->y[i - 1] = cz_dot(offset, spring->axes[2]);
        }
    }
    spring->weight = 1.0 / contact->point_count;
}

/* Returns 1 / the mass that a push at the first point meets. */
static double add_mobility(cz_spring *spring, int end, const cz_mover *mover)
{
    if (mover->inverse_mass == 0) {
        return 0;
    }
    const cz_mat3 *inverse = &mover->inverse_inertia;
    cz_vec3 lever = cz_cross(spring->arms[end], spring->axes[0]);
    cz_vec3 turned = cz_rotate(inverse, lever);
    double lightness = mover->inverse_mass + cz_dot(lever, turned);
    spring->mobility += lightness * mover->step;
    if (cz_spring_is_patch(spring)) {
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

static void set_limits(cz_spring *spring, const cz_party *parties, double mass, const cz_timing *timing)
{
    double thickness = cz_smaller_size(cz_geometry_solid(parties[0].geometry)->thickness,
                                       cz_geometry_solid(parties[1].geometry)->thickness);
    spring->leave = LEAVE_SHARE * timing->weight * timing->dt;
    /* A body that its owner moves may force its way in at any speed, and must be able to push as fast. */
    bool driven = parties[0].mover->driven || parties[1].mover->driven;
    spring->recovery = driven
                           ? OUT_OF_REACH
                           : sqrt(2 * cz_greater(timing->weight, USUAL_GRAVITY) * RECOVERY_HOP * thickness);
    spring->softest = OUT_OF_REACH;
    if (spring->restitution > 0 && thickness > 0) {
        double frequency = BOUNCE_SWING / cz_greater(parties[0].mover->period, parties[1].mover->period);
        double depth = spring->restitution * DEEPEST_BOUNCE * thickness;
        spring->softest = mass * frequency * frequency;
        spring->hardening = mass / (depth * depth + CZ_NO_LENGTH);
    }
}

/* Bodies that have been pressing in quite another direction are only now meeting in this one. */
static bool has_met(const cz_bond *bond, const cz_contact *contact)
{
    double along = cz_dot(bond->mean_force, cz_vec3_load(contact->normal));
    return bond->pressed > 0 &&
           along * fabs(along) >= SAME_WAY * SAME_WAY * cz_dot(bond->mean_force, bond->mean_force);
}

void cz_spring_init(cz_spring *spring, const cz_party *parties, const cz_contact *contact,
                    const cz_pair_hint *hint, cz_bond *bond, const cz_timing *timing)
{
    const cz_material *a = parties[0].material;
    const cz_material *b = parties[1].material;
    double grip = GRIP_RADIUS * cz_smaller_size(cz_geometry_solid(parties[0].geometry)->thickness,
                                                cz_geometry_solid(parties[1].geometry)->thickness);
    *spring =
        (cz_spring){.pressed = bond->pressed,
                    .force = bond->force,
                    .speed = bond->speed,
                    .load = bond->load,
                    .rebound = bond->rebound,
                    .twist = bond->twist,
                    .friction = a->friction == b->friction ? a->friction : sqrt(a->friction * b->friction),
                    .restitution = cz_greater(a->restitution, b->restitution),
                    .grip_squared = grip * grip};
    cz_contact other;
    double time = 0;
    if (cz_patch_pin(parties, contact, timing, &bond->pins, &other)) {
        contact = &other;
    } else {
        time = cz_foresee(parties, contact, has_met(bond, contact), hint, timing, &other);
        contact = time > 0 ? &other : contact;
        if (cz_patch_add_landing(parties, contact, time, hint, timing, &other) ||
            cz_patch_flatten(parties, contact, &other)) {
            contact = &other;
        }
    }
    set_frame(spring, parties, contact, time);
    set_points(spring, parties, contact, time);
    spring->slip[0] = cz_dot(bond->slip, spring->axes[1]);
    spring->slip[1] = cz_dot(bond->slip, spring->axes[2]);

    double lightness = add_mobility(spring, 0, parties[0].mover);
    lightness += add_mobility(spring, 1, parties[1].mover);
    /* cz_spring_tune scales this by the share. With no mass on either side it is a bare spring. */
    spring->heed = lightness > 0 ? timing->substep * lightness / spring->mobility : 0;
    spring->leave = OUT_OF_REACH;
    if (lightness > 0) {
        set_limits(spring, parties, 1 / lightness, timing);
    }
}

static void add_outer(cz_symmetric *sum, cz_vec3 v, double weight)
{
    cz_vec3 scaled = cz_scale(v, weight);
    double terms[] = {scaled.x * v.x, scaled.y * v.y, scaled.z * v.z,
                      scaled.x * v.y, scaled.x * v.z, scaled.y * v.z};
    for (size_t i = 0; i < CZ_COUNT_OF(terms); i++) {
        sum->terms[i] += terms[i];
    }
}

/* A point's stiffness against turning: along the normal, and by CZ_SHEAR_SHARE across it. */
static void count_point(cz_mover *mover, cz_vec3 arm, cz_vec3 normal, double weight)
{
    add_outer(&mover->levers, cz_cross(arm, normal), (1 - CZ_SHEAR_SHARE) * weight);
    add_outer(&mover->levers, arm, -CZ_SHEAR_SHARE * weight);
    for (int axis = 0; axis < 3; axis++) {
        mover->levers.terms[axis] += CZ_SHEAR_SHARE * weight * cz_dot(arm, arm);
    }
}

void cz_spring_count(const cz_spring *spring, int end, cz_mover *mover)
{
    mover->springs++;
    add_outer(&mover->normals, spring->axes[0], 1);
    count_point(mover, spring->arms[end], spring->axes[0], spring->weight);
    for (int i = 0; i < CZ_MAX_POINTS - 1 && spring->gaps[i + 1] < OUT_OF_REACH; i++) {
        cz_vec3 offset =
            cz_add_scaled(cz_scale(spring->axes[1], spring->x[i]), spring->axes[2], spring->y[i]);
        count_point(mover, cz_add(spring->arms[end], offset), spring->axes[0], spring->weight);
    }
}

void cz_spring_tune(cz_spring *spring, const cz_stance *a, const cz_stance *b, const cz_timing *timing)
{
    spring->stiffness = 1 / (a->give + b->give);
    if (spring->mobility > 0) {
        double mass = timing->substep / (spring->heed * spring->mobility);
        double critical = 2 * sqrt(spring->stiffness * mass);
        spring->damping = cz_lesser(1 / (a->slack + b->slack), critical);
    }
    spring->share = cz_lesser(a->share, b->share);
    spring->heed *= cz_greater(spring->share, LEAST_HEED);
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
