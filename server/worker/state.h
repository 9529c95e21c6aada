/* Saves bodies and their pairs, and restores them bit for bit: for migration and for checkpoints. */
#ifndef CZ_WORKER_STATE_H
#define CZ_WORKER_STATE_H

#include "server/worker/share.h"

/* These are NULL when memory has run out. */

/* The peer's queued migrants, and the pairs that they lead. */
cz_pb_state *cz_state_of_migrants(cz_message *message, const cz_share *share, uint32_t rank);

/* Any held bodies and any pairs, by their indices. */
cz_pb_state *cz_state_for_checkpoint(cz_message *message, const cz_share *share, const cz_indices *slots,
                                     const cz_indices *pairs);

/* How much of a pair's hint must be saved. A State has as much of each as the most of any. */
size_t cz_state_hint_words(const cz_pair_table *pairs, uint32_t index);

cz_status cz_state_restore(cz_share *share, const cz_pb_state *state, cz_error *error);

/* The columns alone, of the held bodies in a set, or with NULL of all. */
cz_pb_bodies *cz_state_of_held(cz_message *message, const cz_share *share, const cz_bits *among);

#endif
