#include "server/dynamics/rigid/mover.h"

#include <string.h>

#include "server/base/memory.h"
#include "server/base/pose.h"
#include "server/dynamics/rigid/tumble.h"

/* A mode of frequency w and damping rate g is stable under steps of h while (w h)^2 + 2 g h < 4. These share
 * out the 4. A pair's two springs act in series, so no mode of the world exceeds the highest that one body
 * has on its own springs, and the bound on that is generous. */
#define STIFFNESS_BUDGET 1.6
#define DAMPING_BUDGET 1.2

/* A gauged body's force is a mean over the coming tick, which damps it by as much as the springs' share. */
#define GAUGED_DAMPING_BUDGET 0.4

/* As a share of its thickness: how far a dynamic body may be nudged within a tick, and still find its
 * neighbours' springs ready. */
#define NUDGE_REACH 0.01

/* The least moment that springs meet is this share of that of the body's mass at the end of their false
 * lever, up to the second share of that at its radius, which only a slender body falls short of. */
#define BLUNTING 0.5
#define MOST_BLUNTING 0.03

double cz_material_mass(const cz_material *material, const cz_solid *solid, bool dynamic)
{
    return material->mass > 0 || !dynamic ? material->mass : material->density * solid->volume;
}

cz_vec3 cz_centre_offset(const cz_solid *solid, const cz_pose *pose)
{
    if (cz_vec3_is_zero(cz_vec3_load(solid->centre))) {
        return (cz_vec3){0};
    }
    cz_mat3 rotation = cz_mat3_of_quaternion(pose->orientation);
    return cz_rotate(&rotation, cz_vec3_load(solid->centre));
}

cz_pose cz_pose_after(const cz_pose *pose, cz_vec3 centre, const cz_twist *twist, double time)
{
    cz_pose after = *pose;
    cz_mat3 rotation = cz_mat3_of_quaternion(pose->orientation);
    cz_vec3 local = cz_unrotate(&rotation, cz_sub(cz_vec3_load(pose->position), centre));
    cz_pose_advance(&after, (double[3]){0}, (const double *)&twist->spin, time);
    rotation = cz_mat3_of_quaternion(after.orientation);
    cz_vec3_store(after.position,
                  cz_add(cz_add_scaled(centre, twist->velocity, time), cz_rotate(&rotation, local)));
    return after;
}

cz_twist cz_way_between(const cz_pose *from, const cz_pose *to)
{
    const double *q = from->orientation;
    double turn[4];
    cz_quaternion_multiply(to->orientation, (double[4]){-q[0], -q[1], -q[2], q[3]}, turn);
    return (cz_twist){cz_sub(cz_vec3_load(to->position), cz_vec3_load(from->position)),
                      cz_scale(cz_vec3_load(turn), copysign(2, turn[3]))};
}

cz_vec3 cz_borne_out(cz_vec3 now, cz_vec3 before)
{
    double along = cz_dot(now, before);
    return along > 0 ? cz_scale(now, CZ_MIN(along / cz_dot(now, now), 1)) : (cz_vec3){0};
}

static double inverse_or_zero(double value)
{
    return value > 0 ? 1 / value : 0;
}

cz_mat3 cz_inverse_inertia(const cz_solid *solid, const cz_pose *pose, double mass)
{
    double first = inverse_or_zero(mass * solid->moments[0]);
    if (cz_is_isotropic(solid)) {
        return (cz_mat3){{{first, 0, 0}, {0, first, 0}, {0, 0, first}}};
    }
    cz_vec3 inverses = {first, inverse_or_zero(mass * solid->moments[1]),
                        inverse_or_zero(mass * solid->moments[2])};
    cz_mat3 axes = cz_principal_axes(solid, pose);
    return cz_tensor_of(&axes, inverses);
}

double cz_spare_reach(const cz_solid *solid, cz_vec3 spin, bool falls, const cz_timing *timing)
{
    double dt = timing->dt;
    bool still_ball = solid->round || cz_vec3_is_zero(spin);
    double lever = falls ? solid->radius : solid->radius + cz_length(cz_vec3_load(solid->centre));
    double turning = still_ball ? 0 : lever * CZ_MIN(cz_length(spin) * dt, 2);
    return falls ? turning + NUDGE_REACH * solid->thickness + timing->weight * dt * dt / 2 : turning;
}

void cz_mover_init(cz_mover *mover, const cz_mover_def *def, const cz_timing *timing)
{
    double mass = cz_material_mass(def->material, def->solid, def->dynamic);
    bool counts = def->dynamic || def->role == CZ_ROLE_GAUGED;
    double frequency = def->dynamic ? timing->frequency : timing->frequency / timing->substeps;
    double stiffness = def->material->stiffness > 0 ? def->material->stiffness
                       : counts                     ? mass * frequency * frequency
                                                    : 0;
    cz_vec3 origin = cz_vec3_load(def->pose->position);
    const cz_solid *solid = def->solid;
    mover->contacts = mover->applied = (cz_wrench){0};
    mover->summed = (cz_twist){0};
    mover->inverse_mass = 0;
    mover->inverse_inertia = (cz_mat3){0};
    mover->isotropic = cz_is_isotropic(solid);
    mover->driven = mover->own = mover->disturbed = mover->supported = false;
    mover->mark = mover->springs = 0;
    mover->dynamic = def->dynamic;
    mover->turn = mover->spared = 0;
    mover->struck = timing->dt;
    memset(mover->normals, 0, sizeof mover->normals);
    memset(mover->levers, 0, sizeof mover->levers);
    mover->stance = (cz_stance){.twist = def->twist, .give = inverse_or_zero(stiffness), .share = 1};
    mover->centre = def->dynamic ? cz_add(origin, cz_centre_offset(solid, def->pose)) : origin;
    mover->step = def->dynamic ? timing->substep : timing->dt;
    mover->period = timing->dt;
    mover->spare = cz_spare_reach(solid, def->twist.spin, def->dynamic, timing);
    mover->reach = cz_length(def->twist.velocity) * timing->dt + mover->spare;
    mover->friction = def->material->friction;
    mover->restitution = def->material->restitution;
    mover->radius = solid->radius;
    mover->thickness = solid->thickness;
    mover->role = def->role;
    mover->round = solid->round;
    mover->curved = solid->curved;
    if (def->role != CZ_ROLE_FIXED) {
        mover->inverse_mass = inverse_or_zero(mass);
        mover->inverse_inertia = cz_inverse_inertia(def->solid, def->pose, mass);
        mover->applied.force = cz_scale(timing->gravity, mass);
    }
}

static cz_mat3 expanded(const double *t)
{
    return (cz_mat3){{{t[0], t[3], t[4]}, {t[3], t[1], t[5]}, {t[4], t[5], t[2]}}};
}

/* A bound on the greatest of three real eigenvalues, from their mean and spread (Wolkowicz and Styan, 1980).
 */
static double eigenvalue_bound(const cz_mat3 *matrix)
{
    const cz_vec3 *row = matrix->row;
    double mean = (row[0].x + row[1].y + row[2].z) / 3;
    double squares = row[0].x * row[0].x + row[1].y * row[1].y + row[2].z * row[2].z +
                     2 * (row[0].y * row[1].x + row[0].z * row[2].x + row[1].z * row[2].y);
    return mean + sqrt(2 * CZ_MAX(squares / 3 - mean * mean, 0));
}

cz_mat3 cz_mover_blunted(const cz_mover *mover, double turn)
{
    const cz_vec3 *row = mover->inverse_inertia.row;
    double least = CZ_MIN(BLUNTING * turn * turn, MOST_BLUNTING) * mover->radius * mover->radius;
    double lightest = row[0].x + row[1].y + row[2].z;
    if (mover->isotropic || least * lightest <= mover->inverse_mass) {
        return mover->inverse_inertia;
    }
    /* The inverse of I + added is that of 1 + added / I, over I. */
    double added = least / mover->inverse_mass - 1 / lightest;
    cz_vec3 sum[3] = {cz_add_scaled((cz_vec3){1, 0, 0}, row[0], added),
                      cz_add_scaled((cz_vec3){0, 1, 0}, row[1], added),
                      cz_add_scaled((cz_vec3){0, 0, 1}, row[2], added)};
    cz_mat3 cofactors = {{cz_cross(sum[1], sum[2]), cz_cross(sum[2], sum[0]), cz_cross(sum[0], sum[1])}};
    cz_mat3 blunted;
    for (int i = 0; i < 3; i++) {
        blunted.row[i] = cz_scale(cz_rotate(&cofactors, row[i]), 1 / cz_dot(sum[0], cofactors.row[0]));
    }
    return blunted;
}

void cz_mover_brace(cz_mover *mover)
{
    if (mover->springs == 0 || mover->inverse_mass == 0) {
        return;
    }
    if (mover->turn > 0) {
        mover->inverse_inertia = cz_mover_blunted(mover, mover->turn);
    }
    cz_mat3 normals = expanded(mover->normals);
    cz_mat3 levers = expanded(mover->levers);
    cz_mat3 turning;
    for (int i = 0; i < 3; i++) {
        turning.row[i] = cz_rotate(&levers, mover->inverse_inertia.row[i]);
    }
    double aligned = CZ_MAX(eigenvalue_bound(&normals), 1);
    /* The highest squared frequency, for springs of unit stiffness. */
    double highest = (CZ_SHEAR_SHARE * (mover->springs - mover->spared) + (1 - CZ_SHEAR_SHARE) * aligned) *
                         mover->inverse_mass +
                     eigenvalue_bound(&turning);
    double step = mover->step;
    cz_stance *stance = &mover->stance;
    stance->give = CZ_MAX(stance->give, highest * step * step / STIFFNESS_BUDGET);
    stance->slack = highest * step / (mover->role == CZ_ROLE_GAUGED ? GAUGED_DAMPING_BUDGET : DAMPING_BUDGET);
    stance->share = 1 / aligned;
}

/* The mean over the tick by the trapezium rule, which makes free fall exact. */
static cz_vec3 mean_of(cz_vec3 first, cz_vec3 summed, cz_vec3 last, uint32_t steps)
{
    return cz_scale(cz_add_scaled(summed, cz_sub(first, last), 0.5), 1.0 / steps);
}

void cz_mover_finish(cz_mover *mover, const cz_solid *solid, const cz_timing *timing, cz_pose *pose,
                     cz_twist *twist)
{
    /* With no springs its forces are constant, and it has sat the substeps out. */
    uint32_t steps = mover->springs ? timing->substeps : 1;
    if (mover->springs == 0) {
        cz_mover_kick(mover, timing->dt);
    }
    cz_twist last = mover->stance.twist;
    cz_vec3 velocity = mean_of(twist->velocity, mover->summed.velocity, last.velocity, steps);
    cz_vec3 spin = mean_of(twist->spin, mover->summed.spin, last.spin, steps);
    cz_vec3 before = cz_centre_offset(solid, pose);
    twist->velocity = last.velocity;
    twist->spin = cz_tumble(solid, pose, spin, last.spin, timing->dt);
    cz_vec3 shift = cz_add_scaled(cz_sub(before, cz_centre_offset(solid, pose)), velocity, timing->dt);
    cz_vec3_store(pose->position, cz_add(cz_vec3_load(pose->position), shift));
}
