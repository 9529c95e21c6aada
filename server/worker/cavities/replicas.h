/* Every worker's own copy of every cavity, so that a mobile may be on any. All hear the same edits in the
 * same order, and so keep the same bits. */
#ifndef CZ_WORKER_CAVITIES_REPLICAS_H
#define CZ_WORKER_CAVITIES_REPLICAS_H

#include "proto/message.h"
#include "server/dynamics/mobile/step.h"
#include "server/worker/bodies.h"

typedef struct cz_replica {
    cz_body body;          /* only its id, shape, motion, pose and twist */
    const cz_cavity *rest; /* the shape's */
    cz_cavity map;
    cz_bits toggled;                 /* as in Toggled */
    CZ_ARRAY(cz_message *) carvings; /* as in SavedCavity */
} cz_replica;

typedef struct cz_mishap {
    cz_id id;
    cz_error error;
} cz_mishap;

/* A zeroed one is empty. */
typedef struct cz_cavities {
    CZ_ARRAY(cz_replica) replicas;
    cz_id_map replica_of_id;
    CZ_ARRAY(cz_mishap) mishaps; /* for the next report */
    bool has_unseated;           /* mobiles, since a restore */
    cz_walker walker;
    cz_mobile_scratch scratch, places;
} cz_cavities;

struct cz_share;

static inline cz_replica *cz_replica_find(const cz_cavities *cavities, cz_id id)
{
    uint32_t index = cz_id_map_get(&cavities->replica_of_id, id);
    return index == CZ_NONE ? NULL : &cavities->replicas.items[index];
}

/* Notes for the next report that an edit of a body has been refused. Fails only if that was for lack of
 * memory. */
cz_status cz_cavities_refuse(cz_cavities *cavities, cz_id id, const cz_error *reason, cz_error *error);

/* Makes a replica of the row's body if that is a cavity. `made` is NULL otherwise. */
cz_status cz_replica_add(struct cz_share *share, const cz_pb_bodies *table, size_t row, cz_replica **made,
                         cz_error *error);

/* Changes nothing if it fails, but for lack of memory. */
cz_status cz_replica_carve(cz_replica *replica, const cz_pb_carving *carving, cz_error *error);

/* For an edit that is among Command.copies. */
cz_status cz_cavities_take_copy(struct cz_share *share, const cz_pb_edit *edit, cz_error *error);

cz_status cz_cavities_carve(struct cz_share *share, const cz_pb_carving *carving, cz_error *error);

/* For any body that is removed. */
void cz_cavities_remove(struct cz_share *share, cz_id id);

/* Moves them by their velocities, as their holders move the bodies. */
void cz_cavities_coast(cz_cavities *cavities, double time);

void cz_cavities_free(cz_cavities *cavities);

#endif
