#include "proto/substeps.h"

#include <inttypes.h>

#include "proto/cavities.h"
#include "proto/monitors.h"
#include "proto/settings.h"

/* The squared frequency of a body on a rigid floor, in units of gravity over its width. At the first a tower
 * of ten cubes sinks by 0.25%; it buckles at a quarter of that, or at half if the cubes are twisted. Balls do
 * not stand in towers, and at the second ten of them sink by 0.7%. */
#define TOWER_STIFFNESS 4000
#define BALL_STIFFNESS 1500

/* The same over its thickness, at which ten tiles sink by 1%, and the most that its width counts over that.
 */
#define TILE_STIFFNESS 1000
#define MOST_FLATNESS 32

/* As a share of its width: a body that rests deeper than this on the substeps that a user chose is refused.
 */
#define MOST_SINKING 0.02

/* Large bodies need no such stiffness, but an impact goes about one substep's travel deep. So substeps last
 * at most this many seconds, up to IMPACT_SUBSTEPS of them. */
#define IMPACT_SUBSTEP 1.25e-3

/* An outside integrator hears of a force once a tick, so a swing of more radians than this in one outruns it.
 */
#define OUTSIDE_SWING_A_TICK 1.0

/* That stiffness also lets a body carry this many times its mass. Where masses differ more, substeps grow to
 * keep the sinking the same, up to the second ratio. */
#define EASY_MASS_RATIO 20.0
#define HARD_MASS_RATIO 100.0

/* A guess at how much of a cube of its width a hull fills. It serves only for that ratio. */
#define HULL_FILL 0.25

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
                                    double width, const cz_heft *heft, double *substeps, cz_error *error)
{
    double mass = heft->mass > 0 ? heft->mass : heft->density * volume_of(shape);
    if (mass == 0) {
        return cz_fail(
            error, CZ_ERROR_INVALID,
            "has a stiffness and is a hull, a compound or flat, so it needs a mass, not a density");
    }
    double sinking = mass * cz_length(cz_settings_gravity(settings)) / heft->stiffness;
    if (sinking > width / 2) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "would sink %g m, more than half its width, under its own weight; raise its "
                       "stiffness, or leave it out",
                       sinking);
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

/* Its step is implicit, and so needs no substeps. */
static cz_status check_thin(const cz_pb_world_settings *settings, const cz_heft *heft, cz_error *error)
{
    if (cz_settings_are_autonomous(settings)) {
        return cz_fail(
            error, CZ_ERROR_UNSUPPORTED,
            "is a cable or a cloth, which can be dynamic only on the lockstep or the realtime clock");
    }
    if (heft->stiffness > 0) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "is a cable or a cloth, which has no \"stiffness\"; give its shape \"stretching\" and "
                       "\"bending\"");
    }
    return CZ_OK;
}

cz_status cz_demand_of(const cz_pb_world_settings *settings, const cz_pb_shape *shape, cz_girth girth,
                       cz_motion motion, const cz_heft *heft, cz_demand *demand, cz_error *error)
{
    double dt = settings->dt;
    double width = girth.width;
    double period = cz_settings_period(settings, heft->rate);
    bool own_rate = period != dt;
    *demand = (cz_demand){.substeps = cz_feels_forces(motion, heft->mass, heft->stiffness)};
    if (demand->substeps && period > CZ_LONGEST_PERIOD_TICKS * dt) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "has a rate of %g; one that feels forces needs at least %g, a step every %d of dt",
                       heft->rate, 1 / (CZ_LONGEST_PERIOD_TICKS * dt), CZ_LONGEST_PERIOD_TICKS);
    }
    if (cz_shape_is_cavity(shape) && (motion == CZ_MOTION_DYNAMIC || cz_settings_are_autonomous(settings))) {
        return cz_fail(
            error, CZ_ERROR_UNSUPPORTED,
            "is a cavity, which can be static or kinematic, on the lockstep or the realtime clock");
    }
    if (motion != CZ_MOTION_DYNAMIC) {
        return demand->substeps ? check_outside(heft, period, error) : CZ_OK;
    }
    if (cz_shape_is_thin(shape)) {
        return check_thin(settings, heft, error);
    }
    if (cz_shape_is_surface((cz_shape_type)shape->type) || shape->n_heights) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                       "is a %s, which can be static or kinematic; for a dynamic body use a compound of "
                       "convex parts, one convex hull, or a cloth",
                       shape->n_heights     ? "height field"
                       : shape->n_triangles ? "mesh"
                       : shape->n_degrees   ? "set of patches"
                                            : "cloud");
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
    double fewest = whole(sqrt(gravity / (MOST_SINKING * width)) * dt / CZ_SWING_A_STEP);
    if (settings->substeps && settings->substeps < fewest) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "would sink by more than %g%% of its width under its own weight: it needs %.0f "
                       "substeps, and the world has %" PRIu32,
                       100 * MOST_SINKING, fewest, settings->substeps);
    }
    double stiffness = (cz_shape_type)shape->type == CZ_SHAPE_SPHERE ? BALL_STIFFNESS : TOWER_STIFFNESS;
    double thickness = CZ_MAX(girth.thickness, width / MOST_FLATNESS);
    double needed =
        sqrt(CZ_MAX(stiffness / width, TILE_STIFFNESS / thickness) * CZ_MAX(gravity, CZ_DEFAULT_GRAVITY)) *
        dt / CZ_SWING_A_STEP;
    needed = CZ_MIN(whole(needed), MOST_FOR_SIZE);
    if (heft->stiffness > 0) {
        CZ_TRY(need_for_stiffness(settings, shape, width, heft, &needed, error));
    } else {
        double volume = volume_of(shape) > 0 ? volume_of(shape) : HULL_FILL * width * width * width;
        double mass = heft->mass > 0 ? heft->mass : heft->density * volume;
        demand->for_size = (uint16_t)needed;
        demand->mass_class = (uint16_t)(CZ_MASS_CLASSES / 2 + ilogb(mass * mass));
    }
    demand->substeps = (uint16_t)CZ_MAX(needed, CZ_MIN(whole(dt / IMPACT_SUBSTEP), IMPACT_SUBSTEPS));
    return CZ_OK;
}

void cz_demands_count(cz_demands *demands, cz_demand demand, int sign)
{
    demands->substeps[demand.substeps] += (uint32_t)sign;
    demands->for_size[demand.for_size] += (uint32_t)sign;
    demands->mass_classes[demand.mass_class] += (uint32_t)sign;
    demands->changed |= demand.substeps > 0;
}

static uint32_t greatest_counted(const uint32_t *counts, uint32_t last)
{
    while (last > 0 && counts[last] == 0) {
        last--;
    }
    return last;
}

/* How many times as many substeps the lightest body needs, to carry the heaviest. */
static double burden(const cz_demands *demands)
{
    uint32_t heaviest = greatest_counted(demands->mass_classes, CZ_MASS_CLASSES);
    uint32_t lightest = 1;
    while (lightest < heaviest && demands->mass_classes[lightest] == 0) {
        lightest++;
    }
    double ratio = sqrt(ldexp(1, (int)heaviest - (int)lightest));
    return sqrt(CZ_MIN(CZ_MAX(ratio, EASY_MASS_RATIO), HARD_MASS_RATIO) / EASY_MASS_RATIO);
}

uint32_t cz_demands_substeps(cz_demands *demands, const cz_pb_world_settings *settings)
{
    if (demands->changed) {
        uint32_t for_masses =
            (uint32_t)(greatest_counted(demands->for_size, CZ_MAX_SUBSTEPS) * burden(demands));
        demands->total = CZ_MAX(greatest_counted(demands->substeps, CZ_MAX_SUBSTEPS), for_masses);
        demands->changed = false;
    }
    return demands->total && settings->substeps ? settings->substeps : demands->total;
}
