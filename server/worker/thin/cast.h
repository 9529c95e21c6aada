/* Who is in each of this worker's islands on a tick, and what is in their way. */
#ifndef CZ_WORKER_THIN_CAST_H
#define CZ_WORKER_THIN_CAST_H

#include "server/worker/kinds/thin.h"

/* Before the pairs are settled. Bodies that are sewn always overlap at the seam, so they have no pair. */
cz_status cz_cast_drop_sewn_pairs(cz_share *share, cz_error *error);

/* Once they are settled, and before they are sifted. It wakes the anchors that sleep. */
cz_status cz_cast_islands(cz_share *share, cz_error *error);

static inline cz_body *cz_island_body(const cz_share *share, const cz_island *island, size_t index)
{
    return &share->bodies.records.items[island->bodies[index].slot];
}

static inline cz_body *cz_island_other(const cz_share *share, const cz_island *island, size_t index)
{
    return &share->bodies.records.items[island->others[index].slot];
}

static inline cz_thin_memory *cz_island_memory(const cz_share *share, const cz_island *island)
{
    return &cz_body_thin(cz_island_body(share, island, 0))->memory;
}

/* By a party of its rig. */
static inline cz_body *cz_island_party(const cz_share *share, const cz_island *island, uint32_t party)
{
    return party < island->body_count ? cz_island_body(share, island, party)
                                      : cz_island_other(share, island, party - island->body_count);
}

/* The party with that id, or CZ_NONE. */
uint32_t cz_island_find(const cz_island *island, cz_id id);

#endif
