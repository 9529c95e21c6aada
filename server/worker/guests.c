#include "server/worker/guests.h"

#include <string.h>

#include "server/worker/kinds/deformed.h"
#include "server/worker/trails.h"

enum {
    POSE_VALUES = sizeof(cz_pose) / sizeof(double),
    TWIST_VALUES = sizeof(cz_twist) / sizeof(double)
};

/* Exchange.Bounds.kinds. A plain body joins an island if it is dynamic. */
enum {
    KIND_THIN = 1,
    KIND_CONTRARY = 2
};

/* The default layer, and a mask of all. */
static const uint64_t usual_filters[] = {1, UINT64_MAX};

static uint32_t kind_of(const cz_body *body)
{
    return (body->thin ? KIND_THIN : 0) |
           (body->joins != (body->motion == CZ_MOTION_DYNAMIC) ? KIND_CONTRARY : 0);
}

cz_pb_bounds *cz_guests_write_bounds(cz_message *message, const cz_body_table *bodies,
                                     const cz_indices *slots)
{
    size_t rows = slots->count;
    cz_pb_bounds *table = CZ_PART(message, bounds);
    if (!table || !CZ_ROOM(message, table, ids, rows) ||
        !CZ_ROOM(message, table, bounds, CZ_DOP_VALUES * rows) || !CZ_ROOM(message, table, layers, rows) ||
        !CZ_ROOM(message, table, masks, rows) || !CZ_ROOM(message, table, motions, rows) ||
        !CZ_ROOM(message, table, diameters, rows) || !CZ_ROOM(message, table, unchanged, rows) ||
        !CZ_ROOM(message, table, kinds, rows)) {
        return NULL;
    }
    bool any_unchanged = false;
    uint32_t kinds = 0;
    for (size_t i = 0; i < rows; i++) {
        cz_body_fetch_ahead(bodies, slots, i);
        const cz_body *body = &bodies->records.items[slots->items[i]];
        CZ_PUT(table, ids, body->id);
        CZ_PUT_ALL(table, bounds, &bodies->proxies.items[slots->items[i]].bounds, CZ_DOP_VALUES);
        CZ_PUT(table, layers, body->layers);
        CZ_PUT(table, masks, body->mask);
        CZ_PUT(table, motions, (cz_pb_motion)body->motion);
        CZ_PUT(table, diameters, body->diameter);
        CZ_PUT(table, unchanged, cz_bits_has(&bodies->unchanged, slots->items[i]));
        any_unchanged |= table->unchanged[i];
        kinds |= CZ_PUT(table, kinds, kind_of(body));
    }
    table->n_unchanged = any_unchanged ? rows : 0;
    table->n_kinds = kinds ? rows : 0;
    return table;
}

cz_pb_poses *cz_guests_write_poses(cz_message *message, const cz_share *share, const cz_indices *slots)
{
    const cz_body_table *bodies = &share->bodies;
    size_t rows = slots->count;
    size_t twist_values = cz_share_has_forces(share) || share->autonomy ? TWIST_VALUES : 0;
    size_t trait_values = cz_any_has_matter(bodies, slots) ? CZ_TRAIT_VALUES : 0;
    size_t trail_values = cz_trails_width(share, slots);
    cz_pb_poses *table = CZ_PART(message, poses);
    if (!table || !CZ_ROOM(message, table, motions, rows) || !CZ_ROOM(message, table, sensors, rows) ||
        !CZ_ROOM(message, table, trails, trail_values * rows) ||
        !CZ_ROOM(message, table, continuous, share->trails.sweeping * rows) ||
        !CZ_ROOM(message, table, twists, twist_values * rows) ||
        !CZ_ROOM(message, table, traits, trait_values * rows) || !CZ_ROOM(message, table, ids, rows) ||
        !CZ_ROOM(message, table, shapes, rows) || !CZ_ROOM(message, table, poses, POSE_VALUES * rows) ||
        !CZ_ROOM(message, table, margins, rows) || !CZ_ROOM(message, table, changed_ticks, rows) ||
        !CZ_ROOM(message, table, deformed, rows) || !CZ_ROOM(message, table, reset_ticks, rows) ||
        !CZ_ROOM(message, table, filters, 2 * rows)) {
        return NULL;
    }
    bool any_deformed = false;
    bool any_filtered = false;
    for (size_t i = 0; i < rows; i++) {
        cz_body_fetch_ahead(bodies, slots, i);
        const cz_body *body = &bodies->records.items[slots->items[i]];
        CZ_PUT(table, ids, body->id);
        CZ_PUT(table, shapes, body->shape);
        CZ_PUT_ALL(table, poses, &body->pose, POSE_VALUES);
        CZ_PUT(table, margins, body->margin);
        CZ_PUT(table, changed_ticks, body->changed_tick);
        CZ_PUT(table, reset_ticks, body->reset_tick);
        CZ_PUT(table, motions, (cz_pb_motion)body->motion);
        CZ_PUT(table, sensors, body->sensor);
        CZ_PUT(table, deformed, body->deformed);
        any_deformed |= body->deformed;
        CZ_PUT(table, filters, body->layers);
        CZ_PUT(table, filters, body->mask);
        any_filtered |= body->layers != usual_filters[0] || body->mask != usual_filters[1];
        cz_twist twist = cz_body_twist(body);
        CZ_PUT_ALL(table, twists, &twist, twist_values);
        CZ_PUT_ALL(table, traits, cz_body_matter(body), trait_values);
        if (share->trails.sweeping) {
            CZ_PUT(table, continuous, body->continuous);
            CZ_PUT_ALL(table, trails, cz_body_trail_values(body), trail_values);
        }
    }
    table->n_deformed = any_deformed ? rows : 0;
    table->n_filters = any_filtered ? 2 * rows : 0;
    return table;
}

void cz_guest_take_bounds(cz_body_table *bodies, uint32_t slot, const cz_pb_bounds *table, size_t row)
{
    cz_body *body = &bodies->records.items[slot];
    body->layers = table->layers[row];
    body->mask = table->masks[row];
    body->motion = (uint8_t)table->motions[row];
    body->diameter = table->diameters[row];
    uint32_t kind = table->n_kinds ? table->kinds[row] : 0;
    body->thin = kind & KIND_THIN;
    body->joins = (body->motion == CZ_MOTION_DYNAMIC) != !!(kind & KIND_CONTRARY);
    body->listed = true;
    memcpy(&bodies->proxies.items[slot].bounds, table->bounds + CZ_DOP_VALUES * row, sizeof(cz_dop));
    cz_body_touch(bodies, slot);
    cz_bits_set(&bodies->unchanged, slot, table->n_unchanged && table->unchanged[row]);
}

cz_status cz_guest_take_pose(cz_share *share, uint32_t slot, const cz_pb_poses *table, size_t row,
                             cz_error *error)
{
    if ((table->n_twists && table->n_twists != TWIST_VALUES * table->n_ids) ||
        (table->n_traits && table->n_traits != CZ_TRAIT_VALUES * table->n_ids)) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "poses were sent by a different version");
    }
    cz_body *body = &share->bodies.records.items[slot];
    CZ_TRY(cz_shape_table_get(&share->shapes, table->shapes[row], &body->geometry, error));
    body->shape = table->shapes[row];
    cz_form_follow_pose(body, table->n_deformed && table->deformed[row]);
    memcpy(&body->pose, table->poses + POSE_VALUES * row, sizeof body->pose);
    body->margin = table->margins[row];
    body->changed_tick = table->changed_ticks[row];
    body->reset_tick = table->reset_ticks[row];
    body->motion = (uint8_t)table->motions[row];
    body->thin = body->motion == CZ_MOTION_DYNAMIC && cz_geometry_thin(body->geometry);
    body->sensor = table->sensors[row];
    body->layers = table->n_filters ? table->filters[2 * row] : usual_filters[0];
    body->mask = table->n_filters ? table->filters[2 * row + 1] : usual_filters[1];
    body->continuous = table->n_continuous && table->continuous[row];
    CZ_TRY(cz_trail_take(share, body, table->trails, table->n_trails, table->n_ids, row, error));
    body->twist = table->n_twists ? ((const cz_twist *)table->twists)[row] : (cz_twist){0};
    CZ_NEED(cz_body_take_matter(body, table->n_traits ? table->traits + CZ_TRAIT_VALUES * row : NULL,
                                CZ_TRAIT_VALUES));
    return CZ_OK;
}
