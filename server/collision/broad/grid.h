/* The zones that one worker hosts. A zone exists only while something is in it. */
#ifndef CZ_COLLISION_BROAD_GRID_H
#define CZ_COLLISION_BROAD_GRID_H

#include "server/collision/broad/zone.h"

/* A body that reaches more cells than this stays out of the grid. */
#define CZ_MOST_CELLS 125

typedef struct cz_grid {
    double cells_per_metre;
    /* Whether the cell with this key is hosted here; asked only of a cell that has no zone. */
    bool (*hosts)(const void *context, uint64_t cell_key);
    const void *context;

    CZ_ARRAY(cz_zone) zones;
    cz_id_map zone_of_cell;
    cz_indices dirty;
    cz_indices scratch;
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

/* Tells the zones of a touched body, at most once between sweeps. False when memory has run out. */
bool cz_grid_place(cz_grid *grid, uint32_t slot, cz_proxy *proxy, cz_cells cells);

/* Appends, once each, the overlaps in which a body is touched, stopping early once there are more than
 * `limit`. False when memory has run out. */
bool cz_grid_sweep(cz_grid *grid, const cz_proxy *proxies, const cz_bits *touched, size_t limit,
                   cz_overlaps *overlaps);

void cz_grid_free(cz_grid *grid);

#endif
