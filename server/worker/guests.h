/* What a holder tells other workers of its bodies, and what they keep of it. */
#ifndef CZ_WORKER_GUESTS_H
#define CZ_WORKER_GUESTS_H

#include "server/worker/share.h"

/* These are NULL when memory has run out. */
cz_pb_bounds *cz_guests_write_bounds(cz_message *message, const cz_body_table *bodies,
                                     const cz_indices *slots);
cz_pb_poses *cz_guests_write_poses(cz_message *message, const cz_share *share, const cz_indices *slots);

void cz_guest_take_bounds(cz_body_table *bodies, uint32_t slot, const cz_pb_bounds *table, size_t row);
cz_status cz_guest_take_pose(cz_share *share, uint32_t slot, const cz_pb_poses *table, size_t row,
                             cz_error *error);

#endif
