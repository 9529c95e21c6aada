/* Saves bodies and their pairs, and restores them bit for bit: for migration and for checkpoints. */
#ifndef CZ_WORKER_STATE_H
#define CZ_WORKER_STATE_H

#include "server/worker/share.h"

/* These are NULL when memory has run out. */

/* The peer's queued migrants, and the pairs that they lead. */
cz_pb_state *cz_state_of_migrants(cz_message *message, const cz_share *share, uint32_t rank);

/* Every held body, and the pairs that they lead. */
cz_pb_checkpoint *cz_state_checkpoint(cz_message *message, const cz_share *share);

cz_status cz_state_restore(cz_share *share, const cz_pb_state *state, cz_error *error);

/* The columns alone, of the held bodies in a set, or with NULL of all. */
cz_pb_bodies *cz_state_of_held(cz_message *message, const cz_share *share, const cz_bits *among);

#endif
