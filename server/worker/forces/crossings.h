/* Springs between bodies on two workers. Both run the spring, so only the bodies' stances have to travel. */
#ifndef CZ_WORKER_FORCES_CROSSINGS_H
#define CZ_WORKER_FORCES_CROSSINGS_H

#include "server/worker/share.h"

/* Queues a led pair's spring for the other body's holder, if that needs it. False when memory has run out. */
bool cz_crossings_queue(cz_share *share, const cz_pair *pair, uint32_t spring);

/* Once the peers' springs have come: leaves each body in a peer's list of stances once. */
void cz_crossings_settle(cz_share *share);

/* The phase's springs or stances. False when memory has run out. */
bool cz_crossings_write(cz_message *message, const cz_share *share, uint32_t rank);

cz_status cz_crossings_take(cz_share *share, uint32_t rank, const cz_pb_exchange *exchange, cz_error *error);

#endif
