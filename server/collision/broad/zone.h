/* A zone agent: the bodies that reach one cell, kept in order along x, and the sweep over them. */
#ifndef CZ_COLLISION_BROAD_ZONE_H
#define CZ_COLLISION_BROAD_ZONE_H

#include "server/base/cell.h"
#include "server/collision/broad/quota.h"
#include "server/collision/dop.h"

/* A block of cells; empty when its spans are zero. */
typedef struct cz_cells {
    int32_t low[3];
    uint8_t span[3];
} cz_cells;

/* What the broad phase knows of a body. The caller has an array of these, and names a body by its slot. */
typedef struct cz_proxy {
    cz_dop bounds;
    cz_cells cells;
} cz_proxy;

/* A pair is reported where its two members' marks make up CZ_MARK_ALL: in the one zone that holds the low
 * corner of the overlap of their boxes, and only if one of them has news. */
enum {
    CZ_MARK_STARTS_HERE = 1, /* shifted by the axis */
    CZ_MARK_TOUCHED = 8,
    CZ_MARK_ALL = 15,
    CZ_ZONE_LANES = 8 /* entries of padding after the last member */
};

/* Sums over the sweeps so far, in which each counts half as much as the one after it. */
typedef struct cz_zone_activity {
    uint64_t touches, overlaps;
} cz_zone_activity;

typedef struct cz_zone {
    int32_t cell[3];
    bool dirty;
    uint32_t count, capacity;
    uint32_t ordered; /* the count at the last refresh; the rest have joined since */
    uint32_t touched_count;
    float widest;              /* no member is wider along x, but for rounding */
    uint32_t last_sweep;       /* the grid's number for it */
    cz_zone_activity activity; /* as of then */
    /* Columns of one block, which begins with `slots`. */
    uint32_t *slots;
    uint32_t *marks;
    float *low[3];
    float *high[3];
} cz_zone;

/* With under one member in this many touched, it is cheaper to scan the list for each than to sweep it. */
#define CZ_SPARSE_RATIO 8

static inline bool cz_zone_is_sparse(const cz_zone *zone)
{
    return (size_t)zone->touched_count * CZ_SPARSE_RATIO < zone->count;
}

static inline bool cz_cells_have(const cz_cells *cells, const int32_t *cell)
{
    return ((uint32_t)(cell[0] - cells->low[0]) & CZ_CELL_MASK) < cells->span[0] &&
           ((uint32_t)(cell[1] - cells->low[1]) & CZ_CELL_MASK) < cells->span[1] &&
           ((uint32_t)(cell[2] - cells->low[2]) & CZ_CELL_MASK) < cells->span[2];
}

/* Each of these is false when memory has run out. */

/* The slot must be among the touched ones at the next refresh. */
bool cz_zone_join(cz_zone *zone, uint32_t slot);

/* Takes in the touched members' bounds, lets go of those that have left, and restores the order. */
bool cz_zone_refresh(cz_zone *zone, const cz_proxy *proxies, const cz_bits *touched, cz_indices *scratch);

/* Appends the overlaps that are this zone's to report, stopping early once the quota is spent. */
bool cz_zone_sweep(const cz_zone *zone, const cz_proxy *proxies, cz_quota *quota, cz_indices *scratch,
                   cz_overlaps *overlaps);

/* After a refresh with the same scratch: true only if its members' overlaps would spend the quota, and
 * nearly always if by far. A zone that reports none of a heap's pairs would still look at them all. */
bool cz_zone_is_overfull(const cz_zone *zone, const cz_proxy *proxies, const cz_quota *quota,
                         cz_indices *scratch);

void cz_zone_free(cz_zone *zone);

#endif
