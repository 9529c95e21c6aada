#include "server/worker/cavities/replicas.h"

#include <inttypes.h>

#include "proto/validate.h"
#include "server/base/pose.h"
#include "server/collision/cavity/edits.h"
#include "server/collision/cavity/shape.h"
#include "server/worker/kinds/deformed.h"
#include "server/worker/kinds/mobile.h"
#include "server/worker/kinds/rigid.h"

cz_status cz_cavities_refuse(cz_cavities *cavities, cz_id id, const cz_error *reason, cz_error *error)
{
    cz_mishap mishap = {id, *reason};
    cz_error_prefix(&mishap.error, "body %" PRIu64 ": ", id);
    CZ_NEED(reason->code != CZ_ERROR_MEMORY && cz_array_push(&cavities->mishaps, mishap));
    return CZ_OK;
}

/* All refuse it, and one says so. */
static cz_status refuse_together(cz_share *share, cz_id id, const cz_error *reason, cz_error *error)
{
    return share->rank == 0 || reason->code == CZ_ERROR_MEMORY
               ? cz_cavities_refuse(&share->cavities, id, reason, error)
               : CZ_OK;
}

static void take_row(cz_replica *replica, const cz_pb_bodies *table, size_t row)
{
    replica->body.motion = table->n_motions ? (uint8_t)table->motions[row] : replica->body.motion;
    cz_rigid_take_motion(&replica->body, table, row);
}

cz_status cz_replica_add(cz_share *share, const cz_pb_bodies *table, size_t row, cz_replica **made,
                         cz_error *error)
{
    cz_cavities *cavities = &share->cavities;
    const cz_geometry *geometry = NULL;
    cz_id id = table->ids[row];
    *made = NULL;
    CZ_TRY(cz_shape_table_get(&share->shapes, table->shapes[row], &geometry, error));
    const cz_cavity_shape *shape = cz_geometry_cavity(geometry);
    if (!shape || shape->flaw.code != CZ_OK) {
        return shape ? refuse_together(share, id, &shape->flaw, error) : CZ_OK;
    }
    cz_cavities_remove(share, id);
    CZ_NEED(cz_array_reserve(&cavities->replicas, cavities->replicas.count + 1) &&
            cz_id_map_put(&cavities->replica_of_id, id, (uint32_t)cavities->replicas.count));
    cz_replica *replica = *made = &cavities->replicas.items[cavities->replicas.count++];
    *replica = (cz_replica){.body = {.id = id,
                                     .shape = table->shapes[row],
                                     .motion = CZ_MOTION_KINEMATIC,
                                     .pose.orientation[3] = 1},
                            .rest = &shape->map};
    take_row(replica, table, row);
    CZ_NEED(cz_cavity_copy(&shape->map, &replica->map) &&
            cz_bits_cover(&replica->toggled, (uint32_t)replica->map.cells.count));
    return CZ_OK;
}

static cz_status deform(cz_share *share, cz_replica *replica, const cz_pb_vertices *vertices, cz_error *error)
{
    cz_id id = replica->body.id;
    if (vertices->n_values != 3 * replica->map.vertices.count) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "the vertices of body %" PRIu64 " do not fit its shape", id);
    }
    cz_error reason;
    if (cz_cavity_deform(&replica->map, vertices->values, &reason) != CZ_OK) {
        return refuse_together(share, id, &reason, error);
    }
    uint32_t slot = cz_body_find(&share->bodies, id);
    CZ_TRY(slot != CZ_NONE && cz_share_holds(share, slot) ? cz_form_edit(share, slot, vertices, error)
                                                          : CZ_OK);
    return cz_mobiles_follow(share, replica, error);
}

cz_status cz_cavities_take_copy(cz_share *share, const cz_pb_edit *edit, cz_error *error)
{
    for (size_t row = 0; edit->action_case == CZ_EDIT(DEFORM) && row < edit->deform->n_ids; row++) {
        cz_replica *replica = cz_replica_find(&share->cavities, edit->deform->ids[row]);
        CZ_TRY(replica ? deform(share, replica, edit->deform->vertices[row], error) : CZ_OK);
    }
    const cz_pb_bodies *table = cz_edit_bodies(edit);
    for (size_t row = 0; table && row < table->n_ids; row++) {
        cz_replica *replica = cz_replica_find(&share->cavities, table->ids[row]);
        if (edit->action_case == CZ_EDIT(ADD)) {
            CZ_TRY(cz_replica_add(share, table, row, &replica, error));
        } else if (replica) {
            take_row(replica, table, row);
        }
    }
    return CZ_OK;
}

static cz_status carve_map(cz_cavity *map, const cz_pb_carving *carving, cz_error *error)
{
    cz_carving_kind kind = (cz_carving_kind)carving->kind;
    switch (kind) {
    case CZ_CARVE_FILL:
    case CZ_CARVE_CLEAR:
        return cz_cavity_set_obstacles(map, carving->cells, carving->n_cells, kind == CZ_CARVE_FILL, error);
    case CZ_CARVE_CUT:
    case CZ_CARVE_SEW:
        return cz_cavity_set_cuts(map, carving->cells, carving->n_cells / 2, kind == CZ_CARVE_CUT, error);
    case CZ_CARVE_MERGE:
        return cz_cavity_merge(map, carving->cells[0], carving->cells[1], error);
    default:
        return cz_cavity_split(map, carving->cells[0], carving->vertices, carving->n_vertices, error);
    }
}

static void note_toggle(cz_replica *replica, uint32_t cell)
{
    const cz_cavity_cell *record = &replica->map.cells.items[cell];
    bool at_rest = cell < replica->rest->cells.count && replica->rest->cells.items[cell].obstacle;
    cz_bits_set(&replica->toggled, cell, record->tile_count && record->obstacle != at_rest);
}

cz_status cz_replica_carve(cz_replica *replica, const cz_pb_carving *carving, cz_error *error)
{
    CZ_NEED(cz_bits_cover(&replica->toggled, (uint32_t)replica->map.cells.count) &&
            cz_array_reserve(&replica->carvings, replica->carvings.count + 1));
    CZ_TRY(carve_map(&replica->map, carving, error));
    for (size_t i = 0; i < carving->n_cells; i++) {
        note_toggle(replica, carving->cells[i]);
    }
    note_toggle(replica, (uint32_t)replica->map.cells.count - 1);
    if ((cz_carving_kind)carving->kind > CZ_CARVE_CLEAR) {
        cz_message *kept = cz_message_copy(&carving->base);
        CZ_NEED(kept);
        replica->carvings.items[replica->carvings.count++] = kept;
    }
    return CZ_OK;
}

cz_status cz_cavities_carve(cz_share *share, const cz_pb_carving *carving, cz_error *error)
{
    cz_replica *replica = cz_replica_find(&share->cavities, carving->cavity);
    cz_error reason;
    cz_status status = replica ? cz_replica_carve(replica, carving, &reason)
                               : cz_fail(&reason, CZ_ERROR_CONFLICT, "its cells were refused");
    return status == CZ_OK ? cz_mobiles_follow(share, replica, error)
                           : refuse_together(share, carving->cavity, &reason, error);
}

static void free_replica(cz_replica *replica)
{
    cz_cavity_free(&replica->map);
    cz_array_free(&replica->toggled);
    for (size_t i = 0; i < replica->carvings.count; i++) {
        cz_message_release(replica->carvings.items[i]);
    }
    cz_array_free(&replica->carvings);
}

void cz_cavities_remove(cz_share *share, cz_id id)
{
    cz_cavities *cavities = &share->cavities;
    uint32_t index = cz_id_map_get(&cavities->replica_of_id, id);
    if (index == CZ_NONE) {
        return;
    }
    cz_mobiles_let_out(share, id);
    free_replica(&cavities->replicas.items[index]);
    cz_array_remove(&cavities->replicas, index);
    cz_id_map_remove(&cavities->replica_of_id, id);
    if (index < cavities->replicas.count) {
        cz_id_map_put(&cavities->replica_of_id, cavities->replicas.items[index].body.id, index);
    }
}

void cz_cavities_coast(cz_cavities *cavities, double time)
{
    for (size_t i = 0; i < cavities->replicas.count; i++) {
        cz_body *body = &cavities->replicas.items[i].body;
        if (body->motion == CZ_MOTION_KINEMATIC && !cz_twist_is_zero(&body->twist)) {
            cz_pose_advance(&body->pose, (const double *)&body->twist.velocity,
                            (const double *)&body->twist.spin, time);
        }
    }
}

void cz_cavities_free(cz_cavities *cavities)
{
    for (size_t i = 0; i < cavities->replicas.count; i++) {
        free_replica(&cavities->replicas.items[i]);
    }
    cz_array_free(&cavities->replicas);
    cz_id_map_free(&cavities->replica_of_id);
    cz_array_free(&cavities->mishaps);
    cz_walker_free(&cavities->walker);
    cz_array_free(&cavities->scratch);
    cz_array_free(&cavities->places);
}
