#include "server/worker/thin/state.h"

#include <inttypes.h>
#include <string.h>

#include "proto/validate.h"
#include "server/worker/kinds/thin.h"

/* All that the next step reads of a contact, beside its key. */
typedef struct kept_contact {
    double rest, stiffness, force, grip, last_grip;
    cz_vec3 slip;
} kept_contact;

enum {
    CONTACT_VALUES = sizeof(kept_contact) / sizeof(double),
    ACQUAINTANCE_VALUES = sizeof(cz_acquaintance) / sizeof(double),
    LEFT_VALUES = sizeof(struct cz_thin_left) / sizeof(double)
};

static bool save_pins(cz_message *message, const cz_thin *thin, cz_pb_thin *saved)
{
    size_t rows = 0;
    for (size_t i = 0; thin->pins && i < thin->vertex_count; i++) {
        rows += thin->pins[i].held;
    }
    cz_pb_pins *table = saved->pins = CZ_PART(message, pins);
    if (!table || !CZ_ROOM(message, table, vertices, rows) || !CZ_ROOM(message, table, anchors, rows) ||
        !CZ_ROOM(message, table, points, 3 * rows) || !CZ_ROOM(message, table, anchor_vertices, rows) ||
        !CZ_ROOM(message, saved, unplaced, rows)) {
        return false;
    }
    for (uint32_t i = 0; thin->pins && i < thin->vertex_count; i++) {
        const cz_thin_pin *pin = &thin->pins[i];
        if (pin->held) {
            CZ_PUT(table, vertices, i);
            CZ_PUT(table, anchors, pin->anchor);
            CZ_PUT_ALL(table, points, &pin->point, 3);
            CZ_PUT(table, anchor_vertices, pin->anchor_vertex);
            CZ_PUT(saved, unplaced, pin->unplaced);
        }
    }
    return true;
}

static bool save_memory(cz_message *message, const cz_thin_memory *memory, cz_pb_thin *saved)
{
    const cz_rig *rig = &memory->rig;
    CZ_SET(saved, signature, memory->signature);
    if (!CZ_COPY(message, saved, obstacles, memory->obstacles.items, memory->obstacles.count) ||
        !CZ_COPY(message, saved, acquaintances, memory->acquaintances.items,
                 ACQUAINTANCE_VALUES * memory->acquaintances.count) ||
        !CZ_COPY(message, saved, tracked, rig->tracked.items, rig->tracked.count) ||
        !CZ_ROOM(message, saved, contact_keys, 2 * rig->contacts.count) ||
        !CZ_ROOM(message, saved, contacts, CONTACT_VALUES * rig->contacts.count)) {
        return false;
    }
    for (size_t i = 0; i < rig->contacts.count; i++) {
        const cz_thin_contact *contact = &rig->contacts.items[i];
        kept_contact kept = {contact->rest, contact->stiffness, contact->force,
                             contact->grip, contact->last_grip, contact->slip};
        CZ_PUT_ALL(saved, contact_keys, contact->key, 2);
        CZ_PUT_ALL(saved, contacts, &kept, CONTACT_VALUES);
    }
    return true;
}

cz_pb_thin *cz_thin_save(cz_message *message, const cz_body *body)
{
    const cz_thin *thin = cz_body_thin(body);
    cz_pb_thin *saved = CZ_PART(message, thin);
    if (!saved || !thin) {
        return saved;
    }
    CZ_SET(saved, checked, thin->checked);
    bool written = save_pins(message, thin, saved) &&
                   CZ_COPY(message, saved, velocities, thin->velocities.items, 3 * thin->velocities.count) &&
                   CZ_COPY(message, saved, tensions, thin->tensions.items, thin->tensions.count) &&
                   CZ_COPY(message, saved, limits, thin->limits.items, thin->limits.count) &&
                   CZ_COPY(message, saved, left, &thin->left, LEFT_VALUES) &&
                   save_memory(message, &thin->memory, saved);
    return written ? saved : NULL;
}

static bool pins_are_sound(const cz_pb_thin *saved, size_t vertex_count)
{
    const cz_pb_pins *table = saved->pins;
    size_t rows = table->n_vertices;
    bool sound = table->n_anchors == rows && table->n_points == 3 * rows &&
                 table->n_anchor_vertices == rows && saved->n_unplaced == rows &&
                 cz_numbers_are_finite(table->points, table->n_points);
    for (size_t row = 0; sound && row < rows; row++) {
        sound = table->vertices[row] < vertex_count && table->anchors[row] <= CZ_ID_MAX;
    }
    return sound;
}

static bool memory_is_sound(const cz_pb_thin *saved)
{
    bool sound = saved->n_acquaintances == ACQUAINTANCE_VALUES * saved->n_obstacles &&
                 cz_numbers_are_finite(saved->acquaintances, saved->n_acquaintances) &&
                 saved->n_contact_keys % 2 == 0 &&
                 saved->n_contacts == CONTACT_VALUES * (saved->n_contact_keys / 2) &&
                 cz_numbers_are_finite(saved->contacts, saved->n_contacts);
    for (size_t i = 0; sound && i < saved->n_obstacles; i++) {
        const cz_pose *pose = &((const cz_acquaintance *)saved->acquaintances)[i].pose;
        sound = cz_numbers_are_sound(pose->position, 3) && cz_quaternion_is_unit(pose->orientation);
    }
    return sound;
}

static bool is_sound(const cz_pb_thin *saved, const cz_shape_def *shape)
{
    return shape && pins_are_sound(saved, shape->vertex_count) &&
           (saved->n_velocities == 0 || saved->n_velocities == 3 * shape->vertex_count) &&
           cz_numbers_are_finite(saved->velocities, saved->n_velocities) &&
           saved->n_limits == saved->n_tensions &&
           cz_numbers_are_finite(saved->tensions, saved->n_tensions) && saved->n_left == LEFT_VALUES &&
           cz_numbers_are_finite(saved->left, saved->n_left) && memory_is_sound(saved);
}

static bool restore_pins(cz_thin *thin, const cz_pb_thin *saved)
{
    const cz_pb_pins *table = saved->pins;
    if (table->n_vertices && !thin->pins &&
        !(thin->pins = cz_allocate(thin->vertex_count, sizeof *thin->pins))) {
        return false;
    }
    for (size_t row = 0; row < table->n_vertices; row++) {
        thin->pins[table->vertices[row]] =
            (cz_thin_pin){table->anchors[row], cz_vec3_load(table->points + 3 * row),
                          table->anchor_vertices[row], true, saved->unplaced[row]};
    }
    return true;
}

static bool restore_memory(cz_thin_memory *memory, const cz_pb_thin *saved)
{
    cz_rig *rig = &memory->rig;
    memory->signature = saved->signature;
    bool restored = cz_array_assign(&memory->obstacles, saved->obstacles, saved->n_obstacles) &&
                    cz_array_assign(&memory->acquaintances, saved->acquaintances, saved->n_obstacles) &&
                    cz_array_assign(&rig->tracked, saved->tracked, saved->n_tracked);
    for (size_t i = 0; restored && 2 * i < saved->n_contact_keys; i++) {
        const kept_contact *kept = (const kept_contact *)saved->contacts + i;
        restored = cz_array_push(&rig->contacts, (cz_thin_contact){.key = {saved->contact_keys[2 * i],
                                                                           saved->contact_keys[2 * i + 1]},
                                                                   .rest = kept->rest,
                                                                   .stiffness = kept->stiffness,
                                                                   .slip = kept->slip,
                                                                   .force = kept->force,
                                                                   .grip = kept->grip,
                                                                   .last_grip = kept->last_grip});
    }
    return restored;
}

cz_status cz_thin_restore(cz_share *share, uint32_t slot, const cz_pb_thin *saved, cz_error *error)
{
    const cz_body *body = &share->bodies.records.items[slot];
    if (!saved->pins) {
        return CZ_OK;
    }
    if (!is_sound(saved, cz_geometry_thin(body->geometry))) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "the saved motion of body %" PRIu64 " is damaged", body->id);
    }
    CZ_NEED(cz_thin_make(share, slot));
    cz_thin *thin = cz_body_thin(body);
    thin->checked = saved->checked;
    memcpy(&thin->left, saved->left, sizeof thin->left);
    CZ_NEED(restore_pins(thin, saved) &&
            cz_array_assign(&thin->velocities, saved->velocities, saved->n_velocities / 3) &&
            cz_array_assign(&thin->tensions, saved->tensions, saved->n_tensions) &&
            cz_array_assign(&thin->limits, saved->limits, saved->n_limits) &&
            restore_memory(&thin->memory, saved));
    return CZ_OK;
}
