/* The broad phase of a tick: bounds go to the zones, and overlaps go to the bodies. */
#ifndef CZ_WORKER_ZONES_H
#define CZ_WORKER_ZONES_H

#include "server/worker/share.h"

/* Refreshes the touched bodies' bounds, and queues them for the peers whose zones they reach. */
cz_status cz_zones_publish(cz_share *share, cz_error *error);

/* Once the peers' bounds are in: places the guests, and fills the share's overlaps. */
cz_status cz_zones_sweep(cz_share *share, cz_error *error);

/* After the sweep: proposes each overlap to the worker that holds its lead. */
cz_status cz_zones_propose(cz_share *share, cz_error *error);

/* Once the peers' overlaps are in: queues each pose that a peer needs for a pair. */
cz_status cz_zones_answer(cz_share *share, cz_error *error);

/* Gives a touched body to this worker's zones or to the trees, or takes it out of both. False when memory has
 * run out. */
bool cz_zones_place(cz_share *share, uint32_t slot);

#endif
