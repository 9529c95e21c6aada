#include "server/worker/kinds/rigid.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "server/base/pose.h"

void cz_rigid_create(cz_share *share, uint32_t slot)
{
    cz_body *body = &share->bodies.records.items[slot];
    *body = (cz_body){.id = body->id,
                      .layers = 1,
                      .mask = UINT64_MAX,
                      .holder = share->rank,
                      .motion = CZ_MOTION_KINEMATIC,
                      .listed = true,
                      .pose.orientation[3] = 1,
                      .changed_tick = share->tick,
                      .reset_tick = share->tick};
    cz_bits_set(&share->bodies.coasting, slot, false);
    cz_body_touch(&share->bodies, slot);
}

/* Copies, and says whether any bit changed. */
static inline bool replace(void *value, const void *replacement, size_t size)
{
    bool changed = memcmp(value, replacement, size) != 0;
    memcpy(value, replacement, size);
    return changed;
}

static bool is_zero(const double *vector)
{
    return vector[0] == 0 && vector[1] == 0 && vector[2] == 0;
}

cz_status cz_rigid_edit(cz_share *share, uint32_t slot, const cz_pb_bodies *table, size_t row,
                        cz_error *error)
{
    cz_body *body = &share->bodies.records.items[slot];
    bool reset = false;
    if (table->n_shapes && replace(&body->shape, &table->shapes[row], sizeof body->shape)) {
        CZ_TRY(cz_shape_table_get(&share->shapes, body->shape, &body->geometry, error));
        body->diameter = cz_geometry_diameter(body->geometry);
        body->hint = (cz_bounds_hint){0};
        reset = true;
    }
    reset |= table->n_motions && replace(&body->motion, &(uint8_t){table->motions[row]}, sizeof body->motion);

    reset |= table->n_sensors && replace(&body->sensor, &(bool){table->sensors[row]}, sizeof body->sensor);

    bool changed = reset;
    changed |= table->n_margins && replace(&body->margin, &table->margins[row], sizeof body->margin);
    changed |= table->n_positions &&
               replace(body->pose.position, table->positions + 3 * row, sizeof body->pose.position);
    if (table->n_orientations) {
        double orientation[4];
        memcpy(orientation, table->orientations + 4 * row, sizeof orientation);
        cz_quaternion_normalize(orientation);
        changed |= replace(body->pose.orientation, orientation, sizeof orientation);
    }

    bool touched = changed;
    touched |= table->n_layers && replace(&body->layers, &table->layers[row], sizeof body->layers);
    touched |= table->n_masks && replace(&body->mask, &table->masks[row], sizeof body->mask);

    touched |=
        table->n_velocities && replace(body->velocity, table->velocities + 3 * row, sizeof body->velocity);
    touched |=
        table->n_angular_velocities &&
        replace(body->angular_velocity, table->angular_velocities + 3 * row, sizeof body->angular_velocity);
    if (table->n_velocities || table->n_angular_velocities || table->n_motions) {
        bool still = is_zero(body->velocity) && is_zero(body->angular_velocity);
        cz_bits_set(&share->bodies.coasting, slot, body->motion == CZ_MOTION_KINEMATIC && !still);
    }
    body->reset_tick = reset ? share->tick : body->reset_tick;
    body->changed_tick = changed ? share->tick : body->changed_tick;
    if (touched) {
        cz_body_touch(&share->bodies, slot);
    }
    return CZ_OK;
}

cz_status cz_rigid_advance(cz_share *share, cz_error *error)
{
    CZ_EACH_BIT (slot, &share->bodies.coasting) {
        cz_body *body = &share->bodies.records.items[slot];
        cz_pose pose = body->pose;
        cz_pose_advance(&pose, body->velocity, body->angular_velocity, share->placement->settings->dt);
        if (fabs(pose.position[0]) > CZ_MAX_MAGNITUDE || fabs(pose.position[1]) > CZ_MAX_MAGNITUDE ||
            fabs(pose.position[2]) > CZ_MAX_MAGNITUDE) {
            return cz_fail(error, CZ_ERROR_LIMIT, "body %" PRIu64 " has moved more than %g m from the origin",
                           body->id, CZ_MAX_MAGNITUDE);
        }
        if (replace(&body->pose, &pose, sizeof pose)) {
            body->changed_tick = share->tick + 1;
            cz_body_touch(&share->bodies, slot);
        }
    }
    return CZ_OK;
}

cz_pb_bodies *cz_rigid_save(cz_message *message, const cz_body_table *bodies, const cz_indices *slots)
{
    size_t rows = slots->count;
    cz_pb_bodies *table = CZ_PART(message, bodies);
    if (!table || !CZ_ROOM(message, table, ids, rows) || !CZ_ROOM(message, table, shapes, rows) ||
        !CZ_ROOM(message, table, motions, rows) || !CZ_ROOM(message, table, positions, 3 * rows) ||
        !CZ_ROOM(message, table, orientations, 4 * rows) || !CZ_ROOM(message, table, velocities, 3 * rows) ||
        !CZ_ROOM(message, table, angular_velocities, 3 * rows) || !CZ_ROOM(message, table, margins, rows) ||
        !CZ_ROOM(message, table, layers, rows) || !CZ_ROOM(message, table, masks, rows)) {
        return NULL;
    }
    for (size_t i = 0; i < rows; i++) {
        const cz_body *body = &bodies->records.items[slots->items[i]];
        CZ_PUT(table, ids, body->id);
        CZ_PUT(table, shapes, body->shape);
        CZ_PUT(table, motions, (cz_pb_motion)body->motion);
        CZ_PUT_ALL(table, positions, body->pose.position, 3);
        CZ_PUT_ALL(table, orientations, body->pose.orientation, 4);
        CZ_PUT_ALL(table, velocities, body->velocity, 3);
        CZ_PUT_ALL(table, angular_velocities, body->angular_velocity, 3);
        CZ_PUT(table, margins, body->margin);
        CZ_PUT(table, layers, body->layers);
        CZ_PUT(table, masks, body->mask);
    }
    return table;
}
