#include "server/worker/kinds/dynamic.h"

#include <float.h>

#include "server/worker/kinds/rigid.h"

/* A body may sleep once none of its points has strayed by this share of its radius for this many seconds. A
 * test of speed would be fooled by the small, fast shiver of stiff springs. */
#define CALM_DISTANCE 2e-3
#define CALM_SECONDS 0.5

/* A sleeper's contacts keep their last forces. So it waits, but only this long, for a tick on which they
 * match its weight to within this share. */
#define PATIENCE_SECONDS 2
#define MOST_IMBALANCE 2e-3

/* A body in a heap loses its contacts for a moment now and then. */
#define HELD_UP_SECONDS 0.1

/* Nothing else resists rolling, so a ball in a hollow would keep its heap awake for ever. A supported body
 * whose rim turns slower than this share of what gravity adds in a tick loses its spin at this rate, a
 * second. */
#define CREEP_SHARE 0.3
#define CREEP_DAMPING 5

static cz_vec3 row_or_zero(const double *values, size_t count, size_t row)
{
    return count ? cz_vec3_load(values + 3 * row) : (cz_vec3){0};
}

cz_status cz_dynamic_push(cz_share *share, uint32_t slot, const cz_pb_pushes *table, size_t row,
                          cz_error *error)
{
    cz_body *body = &share->bodies.records.items[slot];
    /* The row may be for a body that has since been replaced. */
    if (body->motion != CZ_MOTION_DYNAMIC) {
        return CZ_OK;
    }
    cz_matter *matter = cz_body_own_matter(body);
    CZ_NEED(matter);
    const cz_solid *solid = cz_geometry_solid(body->geometry);
    cz_vec3 centre = cz_add(cz_vec3_load(body->pose.position), cz_centre_offset(solid, &body->pose));
    cz_vec3 arm = table->n_points ? cz_sub(cz_vec3_load(table->points + 3 * row), centre) : (cz_vec3){0};

    cz_vec3 force = row_or_zero(table->forces, table->n_forces, row);
    cz_vec3 torque = cz_add(row_or_zero(table->torques, table->n_torques, row), cz_cross(arm, force));
    if (table->n_lasting && table->lasting[row]) {
        matter->lasting = (cz_wrench){force, torque};
    } else {
        matter->once = (cz_wrench){cz_add(matter->once.force, force), cz_add(matter->once.torque, torque)};
    }

    cz_vec3 impulse = row_or_zero(table->impulses, table->n_impulses, row);
    cz_vec3 turning =
        cz_add(row_or_zero(table->angular_impulses, table->n_angular_impulses, row), cz_cross(arm, impulse));
    double mass = cz_material_mass(&matter->material, solid, true);
    cz_mat3 inverse = cz_inverse_inertia(solid, &body->pose, mass);
    body->twist.velocity = cz_add_scaled(body->twist.velocity, impulse, 1 / mass);
    body->twist.spin = cz_add(body->twist.spin, cz_rotate(&inverse, turning));
    cz_rigid_stir(share, slot);
    return cz_rigid_check_limits(body, error);
}

static bool has_anchor(const cz_matter *matter)
{
    return !cz_vec3_is_zero(cz_vec3_load(matter->anchor.orientation)) || matter->anchor.orientation[3] != 0;
}

cz_status cz_dynamic_prepare(cz_share *share, uint32_t slot, const cz_timing *timing, cz_error *error)
{
    cz_body *body = &share->bodies.records.items[slot];
    if (body->motion != CZ_MOTION_KINEMATIC) {
        return CZ_OK;
    }
    cz_matter *matter = cz_body_own_matter(body);
    CZ_NEED(matter && cz_array_push(&share->forces.prepared, slot));
    cz_twist jump = {0};
    if (has_anchor(matter) && cz_twist_is_zero(&body->twist)) {
        cz_twist way = cz_way_between(&matter->anchor, &body->pose);
        jump = (cz_twist){cz_scale(way.velocity, 1 / timing->dt), cz_scale(way.spin, 1 / timing->dt)};
    }
    matter->drift = (cz_twist){cz_borne_out(jump.velocity, matter->jump.velocity),
                               cz_borne_out(jump.spin, matter->jump.spin)};
    matter->jump = jump;
    return CZ_OK;
}

cz_status cz_dynamic_settle(cz_share *share, uint32_t slot, cz_error *error)
{
    cz_body *body = &share->bodies.records.items[slot];
    body->matter->anchor = body->pose;
    /* The next tick must look at it again, even if it then stands still. */
    return cz_twist_is_zero(&body->matter->jump) ? CZ_OK : cz_rigid_moved(share, slot, error);
}

/* The sum's rounding, and that of the shift to a float, are each under FLT_EPSILON of these magnitudes. */
static float stretched(float edge, float shift, float side)
{
    return edge + shift + side * (2 * FLT_EPSILON * (fabsf(edge) + fabsf(shift)));
}

void cz_dop_stretch(cz_dop *bounds, cz_vec3 way)
{
    way = cz_scale(way, CZ_MIN(CZ_MAX_MAGNITUDE / (fabs(way.x) + fabs(way.y) + fabs(way.z) + DBL_MIN), 1));
    float shifts[CZ_DOP_AXES] = {(float)way.x,           (float)way.y,           (float)way.z,
                                 (float)(way.x + way.y), (float)(way.x - way.y), (float)(way.x + way.z),
                                 (float)(way.x - way.z), (float)(way.y + way.z), (float)(way.y - way.z)};
    for (int axis = 0; axis < CZ_DOP_AXES; axis++) {
        float size = fabsf(shifts[axis]);
        bounds->low[axis] = stretched(bounds->low[axis], (shifts[axis] - size) / 2, -1);
        bounds->high[axis] = stretched(bounds->high[axis], (shifts[axis] + size) / 2, 1);
    }
}

void cz_dynamic_bounds(cz_body *body, double margin, const cz_timing *timing, cz_dop *bounds)
{
    if (body->motion == CZ_MOTION_STATIC || body->sensor) {
        cz_geometry_bounds(body->geometry, &body->pose, margin, &body->hint, bounds);
        return;
    }
    cz_twist twist = cz_body_twist(body);
    double spare = cz_spare_reach(cz_geometry_solid(body->geometry), twist.spin,
                                  body->motion == CZ_MOTION_DYNAMIC, timing);
    cz_geometry_bounds(body->geometry, &body->pose, CZ_MIN(CZ_MAX(margin, spare), CZ_MAX_MAGNITUDE),
                       &body->hint, bounds);
    cz_dop_stretch(bounds, cz_scale(twist.velocity, timing->dt));
}

bool cz_dynamic_is_restless(const cz_body *body, uint64_t tick)
{
    const cz_matter *matter = cz_body_matter(body);
    if (body->motion == CZ_MOTION_DYNAMIC) {
        return matter->calm < CALM_SECONDS;
    }
    /* A gauged body counts as changed on every tick. */
    bool edited = cz_body_role(body) == CZ_ROLE_GAUGED ? matter->calm == 0 : body->changed_tick == tick;
    return edited || (body->motion == CZ_MOTION_KINEMATIC && !cz_twist_is_zero(&body->twist));
}

void cz_dynamic_init_mover(const cz_body *body, const cz_timing *timing, uint64_t tick, cz_mover *mover)
{
    const cz_matter *matter = cz_body_matter(body);
    cz_twist twist = body->motion == CZ_MOTION_STATIC ? (cz_twist){0} : cz_body_twist(body);
    cz_mover_def def = {
        cz_geometry_solid(body->geometry), &body->pose, &matter->material, twist, cz_body_role(body),
        body->motion == CZ_MOTION_DYNAMIC};
    cz_mover_init(mover, &def, timing);
    /* A sleeper keeps the softness that its crowd gave it, or its neighbours would feel a jolt and wake it.
     */
    mover->stance.give = cz_body_sleeps(body) ? matter->give : mover->stance.give;
    mover->driven = body->motion == CZ_MOTION_KINEMATIC;
    mover->stance.restless = cz_dynamic_is_restless(body, tick);
    mover->applied.force = cz_add(mover->applied.force, cz_add(matter->once.force, matter->lasting.force));
    mover->applied.torque = cz_add(matter->once.torque, matter->lasting.torque);
}

static void note_calm(cz_body *body, const cz_solid *solid, double dt)
{
    cz_matter *matter = body->matter;
    cz_twist way = cz_way_between(&matter->anchor, &body->pose);
    double lever = solid->radius + cz_length(cz_vec3_load(solid->centre));
    if (matter->calm == 0 ||
        cz_length(way.velocity) + cz_length(way.spin) * lever > CALM_DISTANCE * solid->radius) {
        matter->anchor = body->pose;
        matter->calm = 0;
    }
    matter->calm += dt;
}

/* Without gravity a slow drift is momentum that must be kept, so there only a body that is quite still rests.
 */
static bool is_at_rest(const cz_body *body, const cz_mover *mover, cz_vec3 gained, const cz_timing *timing)
{
    if (cz_vec3_is_zero(timing->gravity)) {
        return cz_twist_is_zero(&body->twist) && !mover->supported;
    }
    bool balanced = cz_length(gained) <= MOST_IMBALANCE * timing->weight * timing->dt;
    return mover->supported && (balanced || body->matter->calm >= PATIENCE_SECONDS);
}

cz_status cz_dynamic_finish(cz_share *share, uint32_t slot, cz_mover *mover, const cz_timing *timing,
                            cz_error *error)
{
    cz_body *body = &share->bodies.records.items[slot];
    cz_matter *matter = cz_body_own_matter(body);
    CZ_NEED(matter);
    if (body->motion != CZ_MOTION_DYNAMIC) {
        matter->calm += timing->dt;
        return cz_rigid_moved(share, slot, error);
    }
    const cz_solid *solid = cz_geometry_solid(body->geometry);
    cz_vec3 before = body->twist.velocity;
    cz_mover_finish(mover, solid, timing, &body->pose, &body->twist);
    cz_vec3 gained = cz_sub(body->twist.velocity, before);
    matter->once = (cz_wrench){0};
    matter->give = mover->stance.give;
    matter->held_up =
        mover->supported && timing->weight > 0 ? HELD_UP_SECONDS : CZ_MAX(matter->held_up - timing->dt, 0);
    if (mover->supported &&
        cz_length(body->twist.spin) * solid->radius < CREEP_SHARE * timing->weight * timing->dt) {
        body->twist.spin = cz_scale(body->twist.spin, 1 / (1 + CREEP_DAMPING * timing->dt));
    }
    note_calm(body, solid, timing->dt);
    if (matter->calm >= CALM_SECONDS && share->placement->settings->sleep && !mover->disturbed &&
        is_at_rest(body, mover, gained, timing)) {
        matter->asleep = 1;
        body->twist = (cz_twist){0};
        cz_rigid_enlist(share, slot);
    }
    return cz_rigid_moved(share, slot, error);
}
