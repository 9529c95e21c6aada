#include "proto/substeps.h"

#include <inttypes.h>

#include "proto/limits.h"
#include "proto/settings.h"

/* A tower of ten cubes of edge a sinks by 0.5% when each swings on a rigid floor at the root of this times
 * g / a, and it buckles at about half that stiffness. */
#define TOWER_STIFFNESS 2200

/* Large bodies need no such stiffness, but an impact goes about one substep's travel deep. So substeps last
 * at most this many seconds, up to IMPACT_SUBSTEPS of them. */
#define IMPACT_SUBSTEP 1.25e-3

/* An outside integrator hears of a force once a tick, so a swing of more radians than this in one outruns it.
 */
#define OUTSIDE_SWING_A_TICK 1.0

/* A quotient that should be whole may come out a little over. */
#define ROUNDING_SLACK 1e-9

enum {
    IMPACT_SUBSTEPS = 8,
    /* Size alone asks for no more. Only without gravity can a body be small enough to want them. */
    MOST_FOR_SIZE = 128
};

/* Zero for a hull, which only a worker can measure. */
static double volume_of(const cz_pb_shape *shape)
{
    double disc = M_PI * shape->radius * shape->radius;
    switch ((cz_shape_type)shape->type) {
    case CZ_SHAPE_SPHERE:
    case CZ_SHAPE_CAPSULE:
        return disc * (shape->length + 4 * shape->radius / 3);
    case CZ_SHAPE_BOX:
        return shape->size[0] * shape->size[1] * shape->size[2];
    case CZ_SHAPE_CYLINDER:
        return disc * shape->length;
    case CZ_SHAPE_CONE:
        return disc * shape->length / 3;
    case CZ_SHAPE_ELLIPSOID:
        return 4 * M_PI / 3 * shape->radii[0] * shape->radii[1] * shape->radii[2];
    default:
        return 0;
    }
}

static double whole(double substeps)
{
    return CZ_MAX(ceil(substeps - ROUNDING_SLACK), 1);
}

static cz_status check_outside(const cz_heft *heft, double period, cz_error *error)
{
    double most = heft->mass * (OUTSIDE_SWING_A_TICK / period) * (OUTSIDE_SWING_A_TICK / period);
    if (heft->mass > 0 && heft->stiffness > most * (1 + ROUNDING_SLACK)) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "cannot be stable: an integrator that steps %g kg every %g s can bear a stiffness of "
                       "%g N/m, not %g",
                       heft->mass, period, most, heft->stiffness);
    }
    return CZ_OK;
}

static cz_status need_for_stiffness(const cz_pb_world_settings *settings, const cz_pb_shape *shape,
                                    const cz_heft *heft, double *substeps, cz_error *error)
{
    double mass = heft->mass > 0 ? heft->mass : heft->density * volume_of(shape);
    if (mass == 0) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "has a stiffness and is a hull or flat, so it needs a mass, not a density");
    }
    *substeps = whole(sqrt(heft->stiffness / mass) * settings->dt / CZ_SWING_A_STEP);
    uint32_t most = settings->substeps ? settings->substeps : CZ_MAX_SUBSTEPS;
    if (*substeps > most) {
        double frequency = CZ_SWING_A_STEP * most / settings->dt;
        return cz_fail(error, CZ_ERROR_INVALID,
                       "cannot be stable: a stiffness of %g N/m on %g kg needs %.0f substeps of a %g s tick, "
                       "and %s %" PRIu32 "; lower the stiffness to %.3g, or leave it out, or shorten dt",
                       heft->stiffness, mass, *substeps, settings->dt,
                       settings->substeps ? "the world has" : "the limit is", most,
                       0.99 * mass * frequency * frequency);
    }
    return CZ_OK;
}

cz_status cz_substeps_needed(const cz_pb_world_settings *settings, const cz_pb_shape *shape, double width,
                             cz_motion motion, const cz_heft *heft, uint32_t *substeps, cz_error *error)
{
    double dt = settings->dt;
    bool own_rate = (cz_clock)settings->clock == CZ_CLOCK_AUTONOMOUS && heft->rate > 0;
    double period = own_rate ? 1 / heft->rate : dt;
    *substeps = cz_feels_forces(motion, heft->mass, heft->stiffness);
    if (motion != CZ_MOTION_DYNAMIC) {
        return *substeps ? check_outside(heft, period, error) : CZ_OK;
    }
    if (width == 0) {
        return cz_fail(error, CZ_ERROR_INVALID, "is a plane or a point, and cannot be dynamic");
    }
    double gravity = cz_length(cz_settings_gravity(settings));
    if (gravity * period * period > width) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "cannot be stable: contacts are found every %g s, in which it falls more than half "
                       "its width of %g m; "
                       "%s at most %.3g s",
                       period, width, own_rate ? "raise its rate, to a period of" : "make dt",
                       0.99 * sqrt(width / gravity));
    }
    double needed =
        sqrt(TOWER_STIFFNESS * CZ_MAX(gravity, CZ_DEFAULT_GRAVITY) / width) * dt / CZ_SWING_A_STEP;
    needed = CZ_MIN(whole(needed), MOST_FOR_SIZE);
    if (heft->stiffness > 0) {
        CZ_TRY(need_for_stiffness(settings, shape, heft, &needed, error));
    }
    *substeps = (uint32_t)CZ_MAX(needed, CZ_MIN(whole(dt / IMPACT_SUBSTEP), IMPACT_SUBSTEPS));
    return CZ_OK;
}
