/* What stops a sweep. Which bodies are touched depends on the workers, since one that passes to another is
 * swept afresh. Which have changed does not, so it is their overlaps that count against the limit. */
#ifndef CZ_COLLISION_BROAD_QUOTA_H
#define CZ_COLLISION_BROAD_QUOTA_H

#include "server/base/bits.h"

typedef struct cz_overlap {
    uint32_t slots[2];
} cz_overlap;

typedef CZ_ARRAY(cz_overlap) cz_overlaps;

typedef struct cz_quota {
    const cz_bits *touched;
    const cz_bits *unchanged; /* among those */
    /* Asked of an overlap of two unchanged bodies, which is listed only if so. */
    bool (*is_pair)(const void *context, cz_overlap overlap);
    const void *context;
    size_t limit;
    size_t counted; /* so far */
} cz_quota;

static inline bool cz_quota_counts(const cz_quota *quota, cz_overlap overlap)
{
    bool changed = false;
    for (int side = 0; side < 2; side++) {
        uint32_t slot = overlap.slots[side];
        changed |= cz_bits_has(quota->touched, slot) > cz_bits_has(quota->unchanged, slot);
    }
    return changed;
}

/* Whether to list two bodies, given whether their bounds `meet`. That is too hard to predict for a branch. */
static inline bool cz_quota_take(cz_quota *quota, cz_overlap overlap, bool meet)
{
    if (!cz_quota_counts(quota, overlap)) {
        return meet && quota->is_pair(quota->context, overlap);
    }
    quota->counted += meet;
    return meet;
}

/* Those that are listed but not counted are pairs, of which the world may have no more either. */
static inline bool cz_quota_is_spent(const cz_quota *quota, const cz_overlaps *listed)
{
    return quota->counted > quota->limit || listed->count - quota->counted > quota->limit;
}

#endif
