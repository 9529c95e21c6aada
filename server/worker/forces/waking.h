/* Wakes the sleepers that something is about to disturb, and all the sleepers that lean on those, before the
 * tick's forces are found. Otherwise a blow would meet the second body of a heap as a wall. The set that
 * wakes is the same however the heap is shared out. */
#ifndef CZ_WORKER_FORCES_WAKING_H
#define CZ_WORKER_FORCES_WAKING_H

#include "server/worker/share.h"

/* Whether the other body of a pair wakes the one that sleeps. */
bool cz_waking_disturbs(const cz_share *share, const cz_pair *pair, const cz_body *other,
                        const cz_body *sleeper);

/* Finds the first to wake, among the pairs that are due or have ended. */
cz_status cz_waking_start(cz_share *share, cz_error *error);

/* Wakes those that a peer has woken. */
cz_status cz_waking_take(cz_share *share, const cz_id *woken, size_t count, cz_error *error);

/* Goes on from them through this worker's pairs. `forces.woken` then has the news for the peers. */
cz_status cz_waking_spread(cz_share *share, cz_error *error);

/* Once no worker has news: makes the woken bodies' pairs due. */
cz_status cz_waking_finish(cz_share *share, cz_error *error);

#endif
