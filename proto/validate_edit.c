/* Edits of bodies. */
#include "proto/validate.h"

#include <inttypes.h>

#include "proto/cavities.h"
#include "proto/limits.h"
#include "proto/monitors.h"

cz_pb_bodies *cz_edit_bodies(const cz_pb_edit *edit)
{
    cz_pb_edit_case action = edit->action_case;
    /* The three share a union. */
    return action == CZ_EDIT(ADD) || action == CZ_EDIT(CHANGE) || action == CZ_EDIT(MOVE) ? edit->add : NULL;
}

static cz_status check_ids(const uint64_t *ids, size_t count, size_t per_row, bool may_be_zero,
                           cz_error *error)
{
    CZ_TRY(cz_validate_rows(count / per_row, error));
    /* Free of branches, for the usual case. CZ_ID_MAX is all ones, and 0 - 1 has the bits above it. */
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= ids[i] | (ids[i] - !may_be_zero);
    }
    for (size_t i = 0; bits > CZ_ID_MAX && i < count; i++) {
        if (ids[i] > CZ_ID_MAX || (ids[i] == 0 && !may_be_zero)) {
            return cz_fail_at(error, CZ_ERROR_INVALID, i / per_row,
                              "the id %" PRIu64 " is outside 1 to 2^53 - 1", ids[i]);
        }
    }
    return CZ_OK;
}

cz_status cz_validate_ids(const uint64_t *ids, size_t count, cz_error *error)
{
    return check_ids(ids, count, 1, false, error);
}

typedef struct column {
    const char *name;
    size_t count, width;
    bool allowed;
} column;

static cz_status check_lengths(const column *columns, size_t count, size_t rows, cz_error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (columns[i].count && !columns[i].allowed) {
            return cz_fail(error, CZ_ERROR_INVALID, "this kind of edit cannot set %s", columns[i].name);
        }
        if (columns[i].count && columns[i].count != columns[i].width * rows) {
            return cz_fail(error, CZ_ERROR_INVALID, "%s has %zu values; expected %zu for each of %zu ids",
                           columns[i].name, columns[i].count, columns[i].width, rows);
        }
    }
    return CZ_OK;
}

static cz_status check_push_columns(const cz_pb_pushes *pushes, cz_error *error)
{
    const column columns[] = {
        {"forces", pushes->n_forces, 3, true},     {"torques", pushes->n_torques, 3, true},
        {"impulses", pushes->n_impulses, 3, true}, {"angular_impulses", pushes->n_angular_impulses, 3, true},
        {"points", pushes->n_points, 3, true},     {"lasting", pushes->n_lasting, 1, true},
    };
    CZ_TRY(check_lengths(columns, CZ_COUNT_OF(columns), pushes->n_ids, error));
    return cz_validate_ids(pushes->ids, pushes->n_ids, error);
}

static cz_status check_columns(const cz_pb_bodies *bodies, cz_pb_edit_case action, cz_error *error)
{
    bool moving = action == CZ_EDIT(MOVE);
    const column columns[] = {
        {"names", bodies->n_names, 1, action == CZ_EDIT(ADD)},
        {"shapes", bodies->n_shapes, 1, !moving},
        {"motions", bodies->n_motions, 1, !moving},
        {"positions", bodies->n_positions, 3, true},
        {"orientations", bodies->n_orientations, 4, true},
        {"velocities", bodies->n_velocities, 3, true},
        {"angular_velocities", bodies->n_angular_velocities, 3, true},
        {"margins", bodies->n_margins, 1, !moving},
        {"layers", bodies->n_layers, 1, !moving},
        {"masks", bodies->n_masks, 1, !moving},
        {"masses", bodies->n_masses, 1, !moving},
        {"densities", bodies->n_densities, 1, !moving},
        {"frictions", bodies->n_frictions, 1, !moving},
        {"restitutions", bodies->n_restitutions, 1, !moving},
        {"stiffnesses", bodies->n_stiffnesses, 1, !moving},
        {"sensors", bodies->n_sensors, 1, !moving},
        {"rates", bodies->n_rates, 1, !moving},
        {"continuous", bodies->n_continuous, 1, !moving},
        {"asleep", bodies->n_asleep, 1, false},
    };
    CZ_TRY(check_lengths(columns, CZ_COUNT_OF(columns), bodies->n_ids, error));
    if (action == CZ_EDIT(ADD) && bodies->n_shapes != bodies->n_ids) {
        return cz_fail(error, CZ_ERROR_INVALID, "a new body needs a shape");
    }
    return check_ids(bodies->ids, bodies->n_ids, 1, action == CZ_EDIT(ADD), error);
}

static cz_status check_id_pairs(const cz_pb_ids *pairs, cz_error *error)
{
    if (pairs->n_ids % 2) {
        return cz_fail(error, CZ_ERROR_INVALID, "pairs need an even number of ids");
    }
    for (size_t i = 0; i < pairs->n_ids; i += 2) {
        if (pairs->ids[i] == pairs->ids[i + 1]) {
            return cz_fail_at(error, CZ_ERROR_INVALID, i / 2, "body %" PRIu64 " is paired with itself",
                              pairs->ids[i]);
        }
    }
    return check_ids(pairs->ids, pairs->n_ids, 2, false, error);
}

cz_status cz_validate_edit_layout(const cz_pb_edit *edit, cz_error *error)
{
    switch (edit->action_case) {
    case CZ_EDIT(ADD):
    case CZ_EDIT(CHANGE):
    case CZ_EDIT(MOVE):
        return check_columns(cz_edit_bodies(edit), edit->action_case, error);
    case CZ_EDIT(PUSH):
        return check_push_columns(edit->push, error);
    case CZ_EDIT(DEFORM):
        return cz_validate_deformations(edit->deform, error);
    case CZ_EDIT(PIN):
    case CZ_EDIT(UNPIN):
        return cz_validate_pins(edit->pin, edit->action_case == CZ_EDIT(UNPIN), error);
    case CZ_EDIT(REMOVE):
        return check_ids(edit->remove->ids, edit->remove->n_ids, 1, false, error);
    case CZ_EDIT(MONITOR):
        return cz_validate_monitor(edit->monitor, error);
    case CZ_EDIT(UNMONITOR):
        return cz_validate_ids(edit->unmonitor->ids, edit->unmonitor->n_ids, error);
    case CZ_EDIT(ENCLOSE):
        return cz_validate_enclosure(edit->enclose, error);
    case CZ_EDIT(CARVE):
        return cz_validate_carving(edit->carve, error);
    case CZ_EDIT(IGNORE):
        return check_id_pairs(edit->ignore, error);
    case CZ_EDIT(HEED):
        return check_id_pairs(edit->heed, error);
    default:
        return cz_fail(error, CZ_ERROR_UNSUPPORTED, "the edit has no action that this service knows");
    }
}

static cz_status check_material(const cz_pb_bodies *bodies, size_t row, cz_error *error)
{
    CZ_TRY(bodies->n_masses ? cz_validate_size(bodies->masses[row], true, "the mass", error) : CZ_OK);
    CZ_TRY(bodies->n_densities ? cz_validate_size(bodies->densities[row], false, "the density", error)
                               : CZ_OK);
    CZ_TRY(bodies->n_stiffnesses ? cz_validate_size(bodies->stiffnesses[row], true, "the stiffness", error)
                                 : CZ_OK);
    CZ_TRY(bodies->n_rates ? cz_validate_size(bodies->rates[row], true, "the rate", error) : CZ_OK);
    CZ_TRY(bodies->n_frictions ? cz_validate_not_negative(bodies->frictions[row], "the friction", error)
                               : CZ_OK);
    if (bodies->n_rates && bodies->rates[row] > CZ_MAX_RATE) {
        return cz_fail(error, CZ_ERROR_LIMIT, "the rate is %g steps a second; the limit is %d",
                       bodies->rates[row], CZ_MAX_RATE);
    }
    if (bodies->n_restitutions && !(bodies->restitutions[row] >= 0 && bodies->restitutions[row] <= 1)) {
        return cz_fail(error, CZ_ERROR_INVALID, "the restitution is %g; expected from 0 to 1",
                       bodies->restitutions[row]);
    }
    return CZ_OK;
}

static cz_status check_vector(const double *values, size_t count, size_t row, const char *what,
                              cz_error *error)
{
    return count ? cz_validate_numbers(values + 3 * row, 3, what, error) : CZ_OK;
}

static cz_status check_push(const cz_pb_pushes *pushes, size_t row, cz_error *error)
{
    CZ_TRY(check_vector(pushes->forces, pushes->n_forces, row, "the force", error));
    CZ_TRY(check_vector(pushes->torques, pushes->n_torques, row, "the torque", error));
    CZ_TRY(check_vector(pushes->impulses, pushes->n_impulses, row, "the impulse", error));
    CZ_TRY(check_vector(pushes->angular_impulses, pushes->n_angular_impulses, row, "the angular impulse",
                        error));
    return check_vector(pushes->points, pushes->n_points, row, "the point", error);
}

static cz_status check_body(const cz_pb_bodies *bodies, size_t row, cz_error *error)
{
    if (bodies->n_names && bodies->names[row][0]) {
        CZ_TRY(cz_validate_name(bodies->names[row], "a body", error));
    }
    cz_motion motion = bodies->n_motions ? (cz_motion)bodies->motions[row] : CZ_MOTION_KINEMATIC;
    if (motion < CZ_MOTION_STATIC || motion > CZ_MOTION_DYNAMIC) {
        return cz_fail(error, CZ_ERROR_INVALID, "unknown motion %d; expected static, kinematic or dynamic",
                       (int)motion);
    }
    CZ_TRY(check_vector(bodies->positions, bodies->n_positions, row, "the position", error));
    CZ_TRY(bodies->n_orientations ? cz_validate_orientation(bodies->orientations + 4 * row, error) : CZ_OK);
    CZ_TRY(check_vector(bodies->velocities, bodies->n_velocities, row, "the velocity", error));
    CZ_TRY(check_vector(bodies->angular_velocities, bodies->n_angular_velocities, row, "the angular velocity",
                        error));
    CZ_TRY(check_material(bodies, row, error));
    return bodies->n_margins ? cz_validate_not_negative(bodies->margins[row], "the margin", error) : CZ_OK;
}

/* A quick look, a column at a time, at the edit of every tick. The rows are gone through only if it fails. */
static bool is_sound_move(const cz_pb_bodies *bodies)
{
    bool sound = cz_numbers_are_sound(bodies->positions, bodies->n_positions) &&
                 cz_numbers_are_sound(bodies->velocities, bodies->n_velocities) &&
                 cz_numbers_are_sound(bodies->angular_velocities, bodies->n_angular_velocities);
    for (size_t i = 0; i < bodies->n_orientations; i += 4) {
        const double *q = bodies->orientations + i;
        sound &= !cz_quaternion_is_zero(q) &
                 (q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3] < CZ_MAX_MAGNITUDE);
    }
    return sound;
}

cz_status cz_validate_edit(const cz_pb_edit *edit, cz_error *error)
{
    CZ_TRY(cz_validate_edit_layout(edit, error));
    const cz_pb_bodies *bodies = cz_edit_bodies(edit);
    if (edit->action_case == CZ_EDIT(MOVE) && is_sound_move(bodies)) {
        return CZ_OK;
    }
    bool pushing = edit->action_case == CZ_EDIT(PUSH);
    size_t rows = bodies ? bodies->n_ids : pushing ? edit->push->n_ids : 0;
    for (size_t row = 0; row < rows; row++) {
        cz_status status = pushing ? check_push(edit->push, row, error) : check_body(bodies, row, error);
        cz_id id = pushing ? edit->push->ids[row] : bodies->ids[row];
        if (status != CZ_OK && error && id) {
            cz_error_prefix(error, "body %" PRIu64 ": ", id);
            error->index = (int64_t)row;
            return status;
        }
        CZ_TRY(cz_blame_row(status, "body", row, error));
    }
    return CZ_OK;
}
