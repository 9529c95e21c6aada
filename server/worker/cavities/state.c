#include "server/worker/cavities/state.h"

#include <string.h>

#include "proto/cavities.h"
#include "proto/validate.h"
#include "server/collision/cavity/edits.h"
#include "server/worker/cavities/findings.h"
#include "server/worker/kinds/mobile.h"

enum {
    POSE_VALUES = sizeof(cz_pose) / sizeof(double)
};

static cz_status require(bool sound, cz_error *error)
{
    return sound ? CZ_OK
                 : cz_fail(error, CZ_ERROR_PROTOCOL, "a saved cavity or mobile does not fit together");
}

static bool save_particles(cz_message *message, const cz_mobile *mobile, cz_pb_saved_mobile *saved)
{
    size_t vertices = mobile->motes.count;
    size_t beads = mobile->beads.count;
    if (!CZ_ROOM(message, saved, positions, 3 * (vertices + beads)) ||
        !CZ_ROOM(message, saved, cells, vertices + beads) ||
        !CZ_ROOM(message, saved, velocities, 3 * vertices) || !CZ_ROOM(message, saved, edges, beads) ||
        !CZ_ROOM(message, saved, ratios, beads)) {
        return false;
    }
    for (size_t i = 0; i < vertices + beads; i++) {
        const cz_mote *mote =
            i < vertices ? &mobile->motes.items[i] : &mobile->beads.items[i - vertices].mote;
        CZ_PUT_ALL(saved, positions, &mote->berth.position, 3);
        CZ_PUT(saved, cells, mote->berth.cell);
        if (i < vertices) {
            CZ_PUT_ALL(saved, velocities, &mote->velocity, 3);
        } else {
            CZ_PUT(saved, edges, mobile->beads.items[i - vertices].edge);
            CZ_PUT(saved, ratios, mobile->beads.items[i - vertices].ratio);
        }
    }
    return true;
}

cz_pb_saved_mobile *cz_mobile_save(cz_message *message, const cz_body *body)
{
    cz_pb_saved_mobile *saved = CZ_PART(message, saved_mobile);
    const cz_inmate *inmate = body->form->inmate;
    if (!saved || !inmate) {
        return saved;
    }
    const cz_mobile *mobile = &inmate->mobile;
    CZ_SET(saved, cavity, inmate->cavity);
    CZ_SET(saved, fed, inmate->fed);
    CZ_SET(saved, fresh, inmate->fresh);
    CZ_SET(saved, snagged, mobile->snagged);
    saved->settings = (cz_pb_mobile *)inmate->settings->root;
    if (!cz_message_borrow(message, inmate->settings) ||
        !CZ_COPY(message, saved, goals, inmate->goals.items, 3 * inmate->goals.count) ||
        !CZ_COPY(message, saved, frame, &inmate->frame, POSE_VALUES) ||
        !save_particles(message, mobile, saved) ||
        !(saved->bumps = cz_bumps_create(message, mobile->bumps.count))) {
        return NULL;
    }
    for (size_t i = 0; i < mobile->bumps.count; i++) {
        cz_bumps_put(saved->bumps, body->id, &mobile->bumps.items[i]);
    }
    return saved;
}

static bool mobile_is_sound(const cz_pb_saved_mobile *saved, const cz_wiring *wiring)
{
    size_t vertices = wiring->rest.count;
    size_t beads = saved->n_edges;
    bool sound = saved->n_goals == 3 * vertices && saved->n_frame == POSE_VALUES &&
                 saved->n_positions == 3 * (vertices + beads) && saved->n_cells == vertices + beads &&
                 saved->n_velocities == 3 * vertices && saved->n_ratios == beads && saved->bumps &&
                 cz_bumps_are_sound(saved->bumps) && cz_numbers_are_sound(saved->goals, saved->n_goals) &&
                 cz_numbers_are_sound(saved->frame, POSE_VALUES) && cz_numbers_are_sound(&saved->fed, 1) &&
                 cz_numbers_are_sound(saved->positions, saved->n_positions) &&
                 cz_numbers_are_finite(saved->velocities, saved->n_velocities);
    for (size_t i = 0; sound && i < beads; i++) {
        sound = saved->edges[i] < wiring->edges.count / 2 && saved->ratios[i] > 0 && saved->ratios[i] < 1 &&
                (i == 0 || saved->edges[i - 1] <= saved->edges[i]);
    }
    return sound;
}

static bool restore_particles(const cz_pb_saved_mobile *saved, cz_mobile *mobile)
{
    size_t vertices = mobile->wiring->rest.count;
    bool restored = true;
    for (size_t i = 0; restored && i < saved->n_cells; i++) {
        cz_mote mote = {
            .berth = {.position = cz_vec3_load(saved->positions + 3 * i), .cell = saved->cells[i]}};
        if (i < vertices) {
            mote.velocity = cz_vec3_load(saved->velocities + 3 * i);
            restored = cz_array_push(&mobile->motes, mote);
        } else {
            restored = cz_array_push(
                &mobile->beads, (cz_bead){mote, saved->edges[i - vertices], saved->ratios[i - vertices]});
        }
    }
    const cz_pb_bumps *bumps = saved->bumps;
    for (size_t i = 0; restored && i < bumps->n_ids; i++) {
        restored = cz_array_push(
            &mobile->bumps,
            (cz_bump){(cz_bump_kind)bumps->kinds[i], bumps->features[2 * i], bumps->features[2 * i + 1],
                      bumps->walls[2 * i], bumps->walls[2 * i + 1], bumps->times[i],
                      cz_vec3_load(bumps->points + 3 * i), cz_vec3_load(bumps->normals + 3 * i)});
    }
    return restored;
}

cz_status cz_mobile_restore(cz_share *share, uint32_t slot, const cz_pb_saved_mobile *saved, cz_error *error)
{
    if (!saved->cavity) {
        return CZ_OK;
    }
    cz_inmate *inmate = NULL;
    CZ_TRY(require(cz_validate_mobile(saved->settings, NULL) == CZ_OK, error));
    CZ_TRY(cz_inmate_create(share, slot, saved->cavity, saved->settings, &inmate, error));
    CZ_TRY(require(mobile_is_sound(saved, &inmate->wiring), error));
    CZ_NEED(restore_particles(saved, &inmate->mobile));
    memcpy(inmate->goals.items, saved->goals, saved->n_goals * sizeof(double));
    memcpy(&inmate->frame, saved->frame, sizeof inmate->frame);
    inmate->fed = saved->fed;
    inmate->fresh = saved->fresh;
    inmate->mobile.snagged = saved->snagged;
    inmate->unseated = share->cavities.has_unseated = true;
    return CZ_OK;
}

static cz_pb_bodies *save_body(cz_message *message, const cz_body *body)
{
    cz_pb_bodies *table = CZ_PART(message, bodies);
    cz_pb_motion motion = (cz_pb_motion)body->motion;
    bool saved = table && CZ_COPY(message, table, ids, &body->id, 1) &&
                 CZ_COPY(message, table, shapes, &body->shape, 1) &&
                 CZ_COPY(message, table, motions, &motion, 1) &&
                 CZ_COPY(message, table, positions, body->pose.position, 3) &&
                 CZ_COPY(message, table, orientations, body->pose.orientation, 4) &&
                 CZ_COPY(message, table, velocities, &body->twist.velocity, 3) &&
                 CZ_COPY(message, table, angular_velocities, &body->twist.spin, 3);
    return saved ? table : NULL;
}

static cz_pb_saved_cavity *save_replica(cz_message *message, const cz_replica *replica)
{
    cz_pb_saved_cavity *saved = CZ_PART(message, saved_cavity);
    bool written = saved && (saved->body = save_body(message, &replica->body)) &&
                   (saved->vertices = CZ_PART(message, vertices)) &&
                   CZ_COPY(message, saved->vertices, values, replica->map.vertices.items,
                           3 * replica->map.vertices.count) &&
                   CZ_ROOM(message, saved, carvings, replica->carvings.count) &&
                   CZ_ROOM(message, saved, toggled, cz_bits_count(&replica->toggled));
    for (size_t i = 0; written && i < replica->carvings.count; i++) {
        CZ_PUT(saved, carvings, (cz_pb_carving *)replica->carvings.items[i]->root);
        written = cz_message_borrow(message, replica->carvings.items[i]);
    }
    if (!written) {
        return NULL;
    }
    CZ_EACH_BIT (cell, &replica->toggled) {
        CZ_PUT(saved, toggled, cell);
    }
    return saved;
}

bool cz_cavities_save(cz_message *message, const cz_share *share, cz_pb_state *state)
{
    const cz_cavities *cavities = &share->cavities;
    size_t count = share->rank == 0 ? cavities->replicas.count : 0;
    bool written = count == 0 || CZ_ROOM(message, state, cavities, count);
    for (size_t i = 0; written && i < count; i++) {
        written = CZ_PUT(state, cavities, save_replica(message, &cavities->replicas.items[i]));
    }
    return written && cz_mishaps_write(message, cavities, &state->mishaps);
}

/* A split's new cell has taken after its parent, which may have been toggled then. */
static cz_status restore_obstacles(cz_replica *replica, const cz_pb_saved_cavity *saved, cz_error *error)
{
    size_t next = 0;
    for (uint32_t cell = 0; cell < replica->map.cells.count; cell++) {
        bool toggled = next < saved->n_toggled && saved->toggled[next] == cell;
        bool obstacle =
            toggled != (cell < replica->rest->cells.count && replica->rest->cells.items[cell].obstacle);
        const cz_cavity_cell *record = &replica->map.cells.items[cell];
        cz_pb_carving carving = {
            .kind = (Collizone__V1__Carving__Kind)(obstacle ? CZ_CARVE_FILL : CZ_CARVE_CLEAR),
            .n_cells = 1,
            .cells = &cell};
        CZ_TRY(record->tile_count && record->obstacle != obstacle ? cz_replica_carve(replica, &carving, error)
                                                                  : CZ_OK);
        next += toggled;
    }
    return require(next == saved->n_toggled, error);
}

/* The carvings were judged at the vertices of their time, so only the end is judged again. */
static cz_status restore_replica(cz_share *share, const cz_pb_saved_cavity *saved, cz_error *error)
{
    const cz_pb_bodies *body = saved->body;
    CZ_TRY(require(body && body->n_ids == 1 && body->n_shapes == 1 && body->n_orientations == 4 &&
                       cz_saved_numbers_are_sound(body) && saved->vertices &&
                       cz_numbers_are_sound(saved->vertices->values, saved->vertices->n_values) &&
                       !cz_replica_find(&share->cavities, body->ids[0]),
                   error));
    cz_replica *replica = NULL;
    CZ_TRY(cz_replica_add(share, body, 0, &replica, error));
    if (!replica || saved->vertices->n_values != 3 * replica->map.vertices.count) {
        return require(false, error);
    }
    memcpy(replica->body.pose.orientation, body->orientations, sizeof replica->body.pose.orientation);
    replica->map.unjudged = saved->n_carvings > 0;
    for (size_t i = 0; i < saved->n_carvings; i++) {
        CZ_TRY(cz_validate_carving(saved->carvings[i], error));
        CZ_TRY(cz_replica_carve(replica, saved->carvings[i], error));
    }
    CZ_TRY(restore_obstacles(replica, saved, error));
    return cz_cavity_deform(&replica->map, saved->vertices->values, error);
}

cz_status cz_cavities_restore(cz_share *share, const cz_pb_state *state, cz_error *error)
{
    for (size_t i = 0; i < state->n_cavities; i++) {
        CZ_TRY(restore_replica(share, state->cavities[i], error));
    }
    for (size_t row = 0; share->rank == 0 && state->mishaps && row < state->mishaps->n_ids; row++) {
        cz_mishap mishap = {.id = state->mishaps->ids[row]};
        cz_error_from_part(state->mishaps->errors[row], &mishap.error);
        CZ_NEED(cz_array_push(&share->cavities.mishaps, mishap));
    }
    return CZ_OK;
}
