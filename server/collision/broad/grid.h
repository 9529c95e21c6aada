/* The zones that one worker hosts. A zone exists only while something is in it. */
#ifndef CZ_COLLISION_BROAD_GRID_H
#define CZ_COLLISION_BROAD_GRID_H

#include "server/collision/broad/zone.h"

typedef struct cz_grid {
    double cells_per_metre;
    /* Whether the cell with this key is hosted here; asked only of a cell that has no zone. */
    bool (*hosts)(const void *context, uint64_t cell_key);
    const void *context;

    CZ_ARRAY(cz_zone) zones;
    cz_id_map zone_of_cell;
    cz_indices dirty;
    cz_indices scratch;
    size_t members; /* of all zones */
    size_t placed;  /* bodies since the last sweep */
    uint32_t sweeps;
    bool overfull;     /* the last sweep stopped at its limit, whatever it has listed */
    uint64_t crowding; /* over the zones of the last sweep: members times touched members */
} cz_grid;

/* The cells that the bounds reach, or none if they are too many. */
cz_cells cz_grid_cells(const cz_grid *grid, const cz_dop *bounds);

static inline size_t cz_cells_count(const cz_cells *cells)
{
    return (size_t)cells->span[0] * cells->span[1] * cells->span[2];
}

/* Steps through a block that is not empty, starting from a copy of `low`. False after the last cell. */
static inline bool cz_cells_next(const cz_cells *cells, int32_t *cell)
{
    for (int axis = 0; axis < 3; axis++) {
        if (++cell[axis] < cells->low[axis] + cells->span[axis]) {
            return true;
        }
        cell[axis] = cells->low[axis];
    }
    return false;
}

typedef struct cz_key_range {
    uint64_t least, greatest;
} cz_key_range;

/* The keys of a block that is not empty lie between its corners', unless it wraps around the curve. */
static inline cz_key_range cz_cells_keys(const cz_cells *cells)
{
    int32_t high[3];
    bool wraps = false;
    for (int axis = 0; axis < 3; axis++) {
        high[axis] = cells->low[axis] + cells->span[axis] - 1;
        wraps |= (((uint32_t)high[axis] + CZ_CELL_ORIGIN) & CZ_CELL_MASK) + 1 < cells->span[axis];
    }
    return wraps ? (cz_key_range){0, UINT64_MAX} : (cz_key_range){cz_cell_key(cells->low), cz_cell_key(high)};
}

cz_zone_activity cz_grid_activity(const cz_grid *grid, const cz_zone *zone);

/* Between sweeps, when `hosts` has changed its mind: first this, and then each body joins the zones of the
 * cells that it reaches and that are newly hosted, and is touched. False when memory has run out. */
void cz_grid_drop_unhosted(cz_grid *grid);
bool cz_grid_join(cz_grid *grid, const int32_t *cell, uint32_t slot);

/* Tells the zones of a touched body, at most once between sweeps. Its cells become those that its bounds
 * reach, or none if they are too many or it is not `gridded`. False when memory has run out. */
bool cz_grid_place(cz_grid *grid, uint32_t slot, cz_proxy *proxy, bool gridded, bool *same_cells);

/* Appends, once each, the overlaps in which a body is touched, stopping early once it knows that they
 * spend the quota. False when memory has run out. */
bool cz_grid_sweep(cz_grid *grid, const cz_proxy *proxies, cz_quota *quota, cz_overlaps *overlaps);

void cz_grid_free(cz_grid *grid);

#endif
