/* The step of a worker's islands, in the order of a tick. */
#ifndef CZ_WORKER_THIN_ISLANDS_H
#define CZ_WORKER_THIN_ISLANDS_H

#include "server/worker/share.h"

/* Once the rigid bodies have their movers, and before the substeps. */
cz_status cz_islands_prepare(cz_share *share, cz_error *error);

/* Once the dynamic bodies have moved, and before the kinematic ones do. It completes the findings. */
cz_status cz_islands_step(cz_share *share, cz_error *error);

/* Once the tick's forms have been settled: gives the bodies their new vertices. */
cz_status cz_islands_finish(cz_share *share, cz_error *error);

/* What an island's last step cost, in units of work. */
uint64_t cz_island_work(const cz_share *share, const cz_island *island);

#endif
