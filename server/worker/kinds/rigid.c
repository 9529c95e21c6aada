#include "server/worker/kinds/rigid.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "server/base/pose.h"
#include "server/dynamics/rigid/spring.h"
#include "server/worker/kinds/thin.h"

void cz_rigid_enlist(cz_share *share, uint32_t slot)
{
    const cz_body *body = &share->bodies.records.items[slot];
    cz_bits_set(&share->bodies.coasting, slot,
                body->motion == CZ_MOTION_KINEMATIC && !cz_twist_is_zero(&body->twist));
    cz_bits_set(&share->bodies.lively, slot, cz_body_role(body) != CZ_ROLE_FIXED);
}

void cz_rigid_stir(cz_share *share, uint32_t slot)
{
    cz_body *body = &share->bodies.records.items[slot];
    body->changed_tick = share->tick;
    if (body->matter) {
        body->matter->calm = body->matter->asleep = 0;
    }
    cz_rigid_enlist(share, slot);
    cz_body_touch(&share->bodies, slot);
}

void cz_rigid_create(cz_share *share, uint32_t slot)
{
    cz_body *body = &share->bodies.records.items[slot];
    cz_free(body->matter);
    cz_form_free(body->form);
    cz_body_cut_trail(body);
    *body = (cz_body){.id = body->id,
                      .layers = 1,
                      .mask = UINT64_MAX,
                      .holder = share->rank,
                      .audience = share->autonomy ? body->audience : 0,
                      .motion = CZ_MOTION_KINEMATIC,
                      .listed = true,
                      .pose.orientation[3] = 1,
                      .changed_tick = share->tick,
                      .reset_tick = share->tick};
    cz_rigid_enlist(share, slot);
    cz_body_touch(&share->bodies, slot);
}

/* Copies, and says whether any bit changed. */
static inline bool replace(void *value, const void *replacement, size_t size)
{
    bool changed = memcmp(value, replacement, size) != 0;
    memcpy(value, replacement, size);
    return changed;
}

/* What an edit did. After a reset the body's pairs start afresh. */
typedef struct effect {
    bool changed, reset;
} effect;

static cz_status edit_matter(cz_body *body, const cz_pb_bodies *table, size_t row, effect *done,
                             cz_error *error)
{
    if (!(table->n_masses | table->n_densities | table->n_stiffnesses | table->n_frictions |
          table->n_restitutions | table->n_rates)) {
        return CZ_OK;
    }
    cz_material material = cz_body_matter(body)->material;
    double rate = cz_body_matter(body)->rate;
    size_t size = sizeof(double);
    bool reset = table->n_masses && replace(&material.mass, &table->masses[row], size);
    reset |= table->n_densities && replace(&material.density, &table->densities[row], size);
    reset |= table->n_stiffnesses && replace(&material.stiffness, &table->stiffnesses[row], size);
    reset |= table->n_rates && replace(&rate, &table->rates[row], size);
    bool changed = table->n_frictions && replace(&material.friction, &table->frictions[row], size);
    changed |= table->n_restitutions && replace(&material.restitution, &table->restitutions[row], size);
    if (reset || changed) {
        CZ_NEED(cz_body_own_matter(body));
        body->matter->material = material;
        body->matter->rate = rate;
    }
    done->reset |= reset;
    done->changed |= changed;
    return CZ_OK;
}

/* A dynamic body's velocity is that of its centre of mass, and any other's that of its origin. One that is
 * let go after being moved by poses alone leaves with the velocities that those stood for. */
static cz_status switch_motion(cz_body *body, cz_motion motion, cz_error *error)
{
    cz_matter *matter = motion == CZ_MOTION_DYNAMIC ? cz_body_own_matter(body) : body->matter;
    CZ_NEED(matter || motion != CZ_MOTION_DYNAMIC);
    if (matter) {
        bool thrown = motion == CZ_MOTION_DYNAMIC && cz_twist_is_zero(&body->twist);
        body->twist = thrown ? matter->drift : body->twist;
        *matter = (cz_matter){.material = matter->material, .rate = matter->rate};
    }
    int shift = (motion == CZ_MOTION_DYNAMIC) - (body->motion == CZ_MOTION_DYNAMIC);
    if (shift && !cz_vec3_is_zero(body->twist.spin)) {
        cz_vec3 arm = cz_centre_offset(cz_geometry_solid(body->geometry), &body->pose);
        body->twist.velocity = cz_velocity_at(&body->twist, cz_scale(arm, shift));
    }
    body->motion = (uint8_t)motion;
    return CZ_OK;
}

static inline bool edit_motion(cz_body *body, const cz_pb_bodies *table, size_t row)
{
    bool changed = table->n_positions &&
                   replace(body->pose.position, table->positions + 3 * row, sizeof body->pose.position);
    if (table->n_orientations) {
        double orientation[4];
        memcpy(orientation, table->orientations + 4 * row, sizeof orientation);
        cz_quaternion_normalize(orientation);
        changed |= replace(body->pose.orientation, orientation, sizeof orientation);
    }
    changed |=
        table->n_velocities && replace(&body->twist.velocity, table->velocities + 3 * row, sizeof(cz_vec3));
    changed |= table->n_angular_velocities &&
               replace(&body->twist.spin, table->angular_velocities + 3 * row, sizeof(cz_vec3));
    return changed;
}

void cz_rigid_take_motion(cz_body *body, const cz_pb_bodies *table, size_t row)
{
    edit_motion(body, table, row);
}

/* A body that is put somewhere has not travelled there, and one that becomes continuous is so from now on. */
static bool edit_place(cz_body *body, const cz_pb_bodies *table, size_t row)
{
    cz_pose before = body->pose;
    bool changed = edit_motion(body, table, row);
    bool continuous = table->n_continuous ? table->continuous[row] : body->continuous;
    if (replace(&before, &body->pose, sizeof before) || (continuous && !body->continuous)) {
        cz_body_cut_trail(body);
    }
    changed |= continuous != body->continuous;
    body->continuous = continuous;
    return changed;
}

cz_status cz_rigid_edit(cz_share *share, uint32_t slot, const cz_pb_bodies *table, size_t row,
                        cz_error *error)
{
    cz_body *body = &share->bodies.records.items[slot];
    effect done = {false, false};
    if (table->n_shapes &&
        (replace(&body->shape, &table->shapes[row], sizeof body->shape) || !body->geometry)) {
        cz_body_drop_form(body);
        CZ_TRY(cz_shape_table_get(&share->shapes, body->shape, &body->geometry, error));
        body->diameter = cz_geometry_diameter(body->geometry);
        body->hint = (cz_bounds_hint){0};
        cz_body_cut_trail(body);
        done.reset = true;
    }
    if (table->n_motions && (uint8_t)table->motions[row] != body->motion) {
        CZ_TRY(switch_motion(body, (cz_motion)table->motions[row], error));
        done.reset = true;
    }
    done.reset |=
        table->n_sensors && replace(&body->sensor, &(bool){table->sensors[row]}, sizeof body->sensor);
    CZ_TRY(edit_matter(body, table, row, &done, error));
    done.changed |= edit_place(body, table, row);
    done.changed |= table->n_margins && replace(&body->margin, &table->margins[row], sizeof body->margin);
    done.changed |= table->n_layers && replace(&body->layers, &table->layers[row], sizeof body->layers);
    done.changed |= table->n_masks && replace(&body->mask, &table->masks[row], sizeof body->mask);
    body->reset_tick = done.reset ? share->tick : body->reset_tick;
    CZ_NEED(!done.reset || !body->geometry || cz_thin_follow_reset(share, slot));
    if (done.changed || done.reset) {
        cz_rigid_stir(share, slot);
    }
    return CZ_OK;
}

void cz_rigid_move(cz_share *share, uint32_t slot, const cz_pb_bodies *table, size_t row)
{
    cz_body *body = &share->bodies.records.items[slot];
    if (!edit_motion(body, table, row)) {
        return;
    }
    if (body->matter || table->n_velocities || table->n_angular_velocities) {
        cz_rigid_stir(share, slot);
    } else {
        body->changed_tick = share->tick;
        cz_body_touch(&share->bodies, slot);
    }
}

static bool is_within_limits(cz_vec3 v)
{
    return fabs(v.x) <= CZ_MAX_MAGNITUDE && fabs(v.y) <= CZ_MAX_MAGNITUDE && fabs(v.z) <= CZ_MAX_MAGNITUDE;
}

cz_status cz_rigid_check_limits(const cz_body *body, cz_error *error)
{
    if (!is_within_limits(cz_vec3_load(body->pose.position))) {
        return cz_fail(error, CZ_ERROR_LIMIT, "body %" PRIu64 " has moved more than %g m from the origin",
                       body->id, CZ_MAX_MAGNITUDE);
    }
    if (!is_within_limits(body->twist.velocity) || !is_within_limits(body->twist.spin)) {
        return cz_fail(error, CZ_ERROR_LIMIT, "body %" PRIu64 " has been pushed to a speed of more than %g",
                       body->id, CZ_MAX_MAGNITUDE);
    }
    return CZ_OK;
}

cz_status cz_rigid_moved(cz_share *share, uint32_t slot, cz_error *error)
{
    cz_body *body = &share->bodies.records.items[slot];
    body->changed_tick = share->tick + 1;
    cz_body_touch(&share->bodies, slot);
    return cz_rigid_check_limits(body, error);
}

cz_status cz_rigid_coast(cz_share *share, uint32_t slot, double time, cz_error *error)
{
    cz_body *body = &share->bodies.records.items[slot];
    cz_pose pose = body->pose;
    cz_pose_advance(&pose, (const double *)&body->twist.velocity, (const double *)&body->twist.spin, time);
    return replace(&body->pose, &pose, sizeof pose) ? cz_rigid_moved(share, slot, error) : CZ_OK;
}

static bool make_room_for_poses(cz_message *message, cz_pb_bodies *table, size_t rows)
{
    return CZ_ROOM(message, table, ids, rows) && CZ_ROOM(message, table, shapes, rows) &&
           CZ_ROOM(message, table, motions, rows) && CZ_ROOM(message, table, positions, 3 * rows) &&
           CZ_ROOM(message, table, orientations, 4 * rows);
}

static bool make_room_for_twists(cz_message *message, cz_pb_bodies *table, size_t rows)
{
    return CZ_ROOM(message, table, velocities, 3 * rows) &&
           CZ_ROOM(message, table, angular_velocities, 3 * rows);
}

static bool make_room_for_filters(cz_message *message, cz_pb_bodies *table, size_t rows)
{
    return CZ_ROOM(message, table, layers, rows) && CZ_ROOM(message, table, masks, rows) &&
           CZ_ROOM(message, table, sensors, rows);
}

static bool make_room_for_matter(cz_message *message, cz_pb_bodies *table, size_t rows)
{
    return CZ_ROOM(message, table, masses, rows) && CZ_ROOM(message, table, densities, rows) &&
           CZ_ROOM(message, table, frictions, rows) && CZ_ROOM(message, table, restitutions, rows) &&
           CZ_ROOM(message, table, stiffnesses, rows) && CZ_ROOM(message, table, rates, rows) &&
           CZ_ROOM(message, table, asleep, rows);
}

static void put_pose(cz_pb_bodies *table, const cz_body *body)
{
    CZ_PUT(table, ids, body->id);
    CZ_PUT(table, shapes, body->shape);
    CZ_PUT(table, motions, (cz_pb_motion)body->motion);
    CZ_PUT_ALL(table, positions, body->pose.position, 3);
    CZ_PUT_ALL(table, orientations, body->pose.orientation, 4);
}

static void put_twist(cz_pb_bodies *table, const cz_body *body)
{
    CZ_PUT_ALL(table, velocities, &body->twist.velocity, 3);
    CZ_PUT_ALL(table, angular_velocities, &body->twist.spin, 3);
}

static void put_filter(cz_pb_bodies *table, const cz_body *body)
{
    CZ_PUT(table, layers, body->layers);
    CZ_PUT(table, masks, body->mask);
    CZ_PUT(table, sensors, body->sensor);
}

static void put_matter(cz_pb_bodies *table, const cz_body *body)
{
    const cz_matter *matter = cz_body_matter(body);
    const cz_material *material = &matter->material;
    bool dynamic = body->motion == CZ_MOTION_DYNAMIC;
    CZ_PUT(table, masses,
           dynamic ? cz_material_mass(material, cz_geometry_solid(body->geometry), true) : material->mass);
    CZ_PUT(table, densities, material->density);
    CZ_PUT(table, frictions, material->friction);
    CZ_PUT(table, restitutions, material->restitution);
    CZ_PUT(table, stiffnesses, material->stiffness);
    CZ_PUT(table, rates, matter->rate);
    CZ_PUT(table, asleep, cz_body_sleeps(body));
}

cz_pb_bodies *cz_rigid_save(cz_message *message, const cz_body_table *bodies, const cz_indices *slots)
{
    size_t rows = slots->count;
    cz_pb_bodies *table = CZ_PART(message, bodies);
    if (!table || !make_room_for_poses(message, table, rows) || !make_room_for_twists(message, table, rows) ||
        !CZ_ROOM(message, table, margins, rows) || !make_room_for_filters(message, table, rows) ||
        !make_room_for_matter(message, table, rows) || !CZ_ROOM(message, table, continuous, rows)) {
        return NULL;
    }
    for (size_t i = 0; i < rows; i++) {
        cz_body_fetch_ahead(bodies, slots, i);
        const cz_body *body = &bodies->records.items[slots->items[i]];
        put_pose(table, body);
        put_twist(table, body);
        CZ_PUT(table, margins, body->margin);
        put_filter(table, body);
        put_matter(table, body);
        CZ_PUT(table, continuous, body->continuous);
    }
    return table;
}

/* A zero with a sign is not the default. */
static bool has_bits(const void *values, size_t size)
{
    static const cz_twist zeros;
    return memcmp(values, &zeros, size) != 0;
}

typedef struct extras {
    bool twists, margins, filters, continuous;
} extras;

static extras extras_of(const cz_body_table *bodies, const cz_indices *slots)
{
    extras found = {0};
    for (size_t i = 0; i < slots->count; i++) {
        cz_body_fetch_ahead(bodies, slots, i);
        const cz_body *body = &bodies->records.items[slots->items[i]];
        found.twists |= has_bits(&body->twist, sizeof body->twist);
        found.margins |= has_bits(&body->margin, sizeof body->margin);
        found.filters |= body->layers != 1 || body->mask != UINT64_MAX || body->sensor;
        found.continuous |= body->continuous;
    }
    return found;
}

cz_pb_bodies *cz_rigid_save_briefly(cz_message *message, const cz_body_table *bodies, const cz_indices *slots)
{
    size_t rows = slots->count;
    extras with = extras_of(bodies, slots);
    cz_pb_bodies *table = CZ_PART(message, bodies);
    if (!table || !make_room_for_poses(message, table, rows) ||
        !make_room_for_twists(message, table, with.twists * rows) ||
        !CZ_ROOM(message, table, margins, with.margins * rows) ||
        !CZ_ROOM(message, table, continuous, with.continuous * rows) ||
        !make_room_for_filters(message, table, with.filters * rows)) {
        return NULL;
    }
    for (size_t i = 0; i < rows; i++) {
        const cz_body *body = &bodies->records.items[slots->items[i]];
        put_pose(table, body);
        if (with.twists) {
            put_twist(table, body);
        }
        if (with.margins) {
            CZ_PUT(table, margins, body->margin);
        }
        if (with.continuous) {
            CZ_PUT(table, continuous, body->continuous);
        }
        if (with.filters) {
            put_filter(table, body);
        }
    }
    return table;
}
