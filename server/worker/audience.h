/* The workers that may have a body as a guest, in one word, on the clocks that have ticks in common. It lists
 * up to six ranks. Past that it has its top bit set, and a bit for every 63rd rank, and so may name more than
 * it must. */
#ifndef CZ_WORKER_AUDIENCE_H
#define CZ_WORKER_AUDIENCE_H

#include <stdbool.h>
#include <stdint.h>

#include "proto/limits.h"

#define CZ_AUDIENCE_BLURRED (UINT64_C(1) << 63)

enum {
    CZ_AUDIENCE_RANK_BITS = 10, /* each holds its rank plus one */
    CZ_AUDIENCE_RANK_MASK = (1 << CZ_AUDIENCE_RANK_BITS) - 1,
    CZ_AUDIENCE_PLACES = 6,
    CZ_AUDIENCE_BLURRED_BITS = 63
};

static inline uint64_t cz_audience_with(uint64_t audience, uint32_t rank)
{
    uint64_t blurred = CZ_AUDIENCE_BLURRED | UINT64_C(1) << rank % CZ_AUDIENCE_BLURRED_BITS;
    if (audience & CZ_AUDIENCE_BLURRED) {
        return audience | blurred;
    }
    int places = 0;
    for (uint64_t rest = audience; rest; rest >>= CZ_AUDIENCE_RANK_BITS, places++) {
        uint32_t listed = (rest & CZ_AUDIENCE_RANK_MASK) - 1;
        if (listed == rank) {
            return audience;
        }
        blurred |= UINT64_C(1) << listed % CZ_AUDIENCE_BLURRED_BITS;
    }
    return places < CZ_AUDIENCE_PLACES && rank < CZ_AUDIENCE_RANK_MASK
               ? audience << CZ_AUDIENCE_RANK_BITS | (rank + 1)
               : blurred;
}

/* Writes out those of its ranks that are under `ranks`, and returns how many. */
static inline uint32_t cz_audience_list(uint64_t audience, uint32_t ranks, uint32_t list[CZ_MAX_WORKERS])
{
    uint32_t count = 0;
    if (audience & CZ_AUDIENCE_BLURRED) {
        for (uint32_t rank = 0; rank < ranks; rank++) {
            list[count] = rank;
            count += audience >> rank % CZ_AUDIENCE_BLURRED_BITS & 1;
        }
        return count;
    }
    for (; audience; audience >>= CZ_AUDIENCE_RANK_BITS) {
        list[count] = (audience & CZ_AUDIENCE_RANK_MASK) - 1;
        count += list[count] < ranks;
    }
    return count;
}

#endif
