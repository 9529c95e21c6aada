/* What an island's dynamic bodies stand on. Its step has those contacts as linear, one-sided springs about
 * where the substeps left them. As a free mass, a light box would give way under a heavy cloth, and the floor
 * would throw it back a tick later. Both calls are false when memory has run out. */
#ifndef CZ_WORKER_THIN_FOOTINGS_H
#define CZ_WORKER_THIN_FOOTINGS_H

#include "server/worker/thin/cast.h"

/* After the substeps, for all islands at once. */
bool cz_footings_find(cz_share *share);

/* Gives the rig an obstacle's props. They take the place of the forces that its springs had, which are added
 * to `borne`. */
bool cz_footings_load(const cz_share *share, const cz_island *island, uint32_t obstacle, cz_wrench *borne);

#endif
