#include "server/worker/state_check.h"

#include "proto/settings.h"
#include "proto/validate.h"

static cz_status require(bool sound, const char *what, cz_error *error)
{
    return sound ? CZ_OK : cz_fail(error, CZ_ERROR_PROTOCOL, "the saved %s are damaged", what);
}

static bool is_within(double value, double least, double most)
{
    return value >= least && value <= most;
}

/* No jump is longer than the diagonal of the space that bodies may be in. */
static bool jump_is_sound(const cz_twist *jump, double dt)
{
    return (cz_length(jump->velocity) + cz_length(jump->spin)) * dt <= 4 * CZ_MAX_MAGNITUDE;
}

/* A step takes as many substeps as its period holds, so a tiny rate would keep the worker for ever. */
static bool matter_is_sound(const cz_share *share, const cz_matter *matter, cz_motion motion)
{
    const cz_pb_world_settings *settings = share->placement->settings;
    const cz_material *material = &matter->material;
    return cz_numbers_are_sound(matter->anchor.position, 3) && jump_is_sound(&matter->jump, settings->dt) &&
           jump_is_sound(&matter->drift, settings->dt) && is_within(material->mass, 0, CZ_MAX_MAGNITUDE) &&
           is_within(material->density, CZ_MIN_SIZE, CZ_MAX_MAGNITUDE) &&
           is_within(material->stiffness, 0, CZ_MAX_MAGNITUDE) &&
           is_within(material->friction, 0, CZ_MAX_MAGNITUDE) && is_within(material->restitution, 0, 1) &&
           (matter->rate == 0 || is_within(matter->rate, CZ_MIN_SIZE, CZ_MAX_RATE)) &&
           (!cz_feels_forces(motion, material->mass, material->stiffness) ||
            cz_settings_period(settings, matter->rate) <= CZ_LONGEST_PERIOD_TICKS * settings->dt);
}

static bool pins_are_sound(const cz_pins *pins)
{
    return is_within(pins->count, 0, CZ_MAX_POINTS) && is_within(2 * pins->recalled, 0, CZ_MAX_POINTS);
}

static bool grips_are_sound(const cz_pb_grips *grips)
{
    bool sound = cz_numbers_are_finite(grips->values, grips->n_values);
    for (size_t row = 0; sound && row < grips->n_leads; row++) {
        const cz_grip *grip = (const cz_grip *)grips->values + row;
        sound = pins_are_sound(&grip->bond.pins) && is_within(grip->features[0], 0, CZ_NO_FEATURE) &&
                is_within(grip->features[1], 0, CZ_NO_FEATURE);
    }
    return sound;
}

static bool pairs_are_sound(const cz_pb_pairs *pairs)
{
    bool sound = cz_numbers_are_finite(pairs->bonds, pairs->n_bonds);
    for (size_t row = 0; sound && row < pairs->n_leads; row++) {
        const cz_pins *pins = pairs->n_bonds ? &((const cz_bond *)pairs->bonds)[row].pins : NULL;
        sound = pairs->leads[row] && pairs->others[row] && (!pins || pins_are_sound(pins));
    }
    return sound;
}

cz_status cz_state_check(const cz_share *share, const cz_pb_state *state, cz_error *error)
{
    const cz_pb_inner *inner = state->inner;
    CZ_TRY(require(cz_saved_numbers_are_sound(state->bodies), "bodies", error));
    CZ_TRY(require(cz_bounds_are_numbers(inner->bounds, inner->n_bounds), "bounds", error));
    bool sound = cz_numbers_are_finite(inner->matter, inner->n_matter);
    for (size_t row = 0; sound && inner->n_matter && row < inner->n_ids; row++) {
        sound = matter_is_sound(share, (const cz_matter *)inner->matter + row,
                                (cz_motion)state->bodies->motions[row]);
    }
    CZ_TRY(require(sound, "materials", error));
    return require(pairs_are_sound(state->pairs) && (!state->grips || grips_are_sound(state->grips)), "pairs",
                   error);
}
