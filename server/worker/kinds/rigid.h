/* What all rigid bodies have in common, and how kinematic ones move. */
#ifndef CZ_WORKER_KINDS_RIGID_H
#define CZ_WORKER_KINDS_RIGID_H

#include "server/worker/share.h"

/* Makes the slot a new body that this worker holds, with every default. */
void cz_rigid_create(cz_share *share, uint32_t slot);

/* Takes the columns that a row has. A value that is the same bit for bit is no change. */
cz_status cz_rigid_edit(cz_share *share, uint32_t slot, const cz_pb_bodies *table, size_t row,
                        cz_error *error);

/* The same, and quicker, for a table of only poses and velocities. */
void cz_rigid_move(cz_share *share, uint32_t slot, const cz_pb_bodies *table, size_t row);

/* Puts a held body in the sets that its motion calls for. */
void cz_rigid_enlist(cz_share *share, uint32_t slot);

/* Marks a held body as changed by its owner, which wakes it. */
void cz_rigid_stir(cz_share *share, uint32_t slot);

cz_status cz_rigid_check_limits(const cz_body *body, cz_error *error);

/* Marks a held body as changed for the next tick. Fails if it has gone past the limits. */
cz_status cz_rigid_moved(cz_share *share, uint32_t slot, cz_error *error);

/* Moves a kinematic body by its velocities. */
cz_status cz_rigid_coast(cz_share *share, uint32_t slot, double time, cz_error *error);

/* A table with every column but the names, or NULL when memory has run out. */
cz_pb_bodies *cz_rigid_save(cz_message *message, const cz_body_table *bodies, const cz_indices *slots);

/* The same without the columns that come from a body's matter, or in which all have the default. */
cz_pb_bodies *cz_rigid_save_briefly(cz_message *message, const cz_body_table *bodies,
                                    const cz_indices *slots);

/* Only the pose and the velocities, for a record that is in no table. */
void cz_rigid_take_motion(cz_body *body, const cz_pb_bodies *table, size_t row);

#endif
