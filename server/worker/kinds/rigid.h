/* What is particular to static and kinematic rigid bodies. */
#ifndef CZ_WORKER_KINDS_RIGID_H
#define CZ_WORKER_KINDS_RIGID_H

#include "server/worker/share.h"

/* Makes the slot a new body that this worker holds, with every default. */
void cz_rigid_create(cz_share *share, uint32_t slot);

/* Takes the columns that a row has. A value that is the same bit for bit is no change. */
cz_status cz_rigid_edit(cz_share *share, uint32_t slot, const cz_pb_bodies *table, size_t row,
                        cz_error *error);

/* Moves the bodies that have a velocity on to the next tick. */
cz_status cz_rigid_advance(cz_share *share, cz_error *error);

/* A table with every column but the names, or NULL when memory has run out. */
cz_pb_bodies *cz_rigid_save(cz_message *message, const cz_body_table *bodies, const cz_indices *slots);

#endif
