#include "server/collision/broad/grid.h"

#include <math.h>

/* Once a body has been placed for every so many members, it is cheaper to sweep all the zones than to look up
 * those of the bodies to come. */
enum {
    MEMBERS_A_VISIT = 16
};

/* Nonzero, and cheaper than the Morton key. */
static uint64_t name_of(const int32_t *cell)
{
    uint64_t name = 1;
    for (int axis = 0; axis < 3; axis++) {
        name = name << CZ_CELL_BITS | ((uint32_t)cell[axis] & CZ_CELL_MASK);
    }
    return name;
}

cz_cells cz_grid_cells(const cz_grid *grid, const cz_dop *bounds)
{
    cz_cells cells = {0};
    for (int axis = 0; axis < 3; axis++) {
        cells.low[axis] = cz_cell_index(bounds->low[axis], grid->cells_per_metre);
        int32_t span = cz_cell_index(bounds->high[axis], grid->cells_per_metre) - cells.low[axis] + 1;
        if (span < 1 || span > CZ_MOST_CELLS) {
            return (cz_cells){0};
        }
        cells.span[axis] = (uint8_t)span;
    }
    return cz_cells_count(&cells) <= CZ_MOST_CELLS ? cells : (cz_cells){0};
}

static bool visit(cz_grid *grid, const int32_t *cell, uint32_t joiner)
{
    uint32_t index = cz_id_map_get(&grid->zone_of_cell, name_of(cell));
    if (index == CZ_NONE) {
        if (joiner == CZ_NONE || !grid->hosts(grid->context, cz_cell_key(cell))) {
            return true;
        }
        index = (uint32_t)grid->zones.count;
        if (!cz_array_push(&grid->zones, (cz_zone){.cell = {cell[0], cell[1], cell[2]}}) ||
            !cz_id_map_put(&grid->zone_of_cell, name_of(cell), index)) {
            return false;
        }
    }
    cz_zone *zone = &grid->zones.items[index];
    if (!zone->dirty && !cz_array_push(&grid->dirty, index)) {
        return false;
    }
    zone->dirty = true;
    grid->members += joiner != CZ_NONE;
    return joiner == CZ_NONE || cz_zone_join(zone, joiner);
}

/* Wakes the zones of a block. The slot joins those that are not in `already`, if that is given. */
static bool visit_all(cz_grid *grid, const cz_cells *cells, uint32_t slot, const cz_cells *already)
{
    int32_t cell[3] = {cells->low[0], cells->low[1], cells->low[2]};
    for (bool more = cells->span[0] > 0; more; more = cz_cells_next(cells, cell)) {
        if (!visit(grid, cell, already && !cz_cells_have(already, cell) ? slot : CZ_NONE)) {
            return false;
        }
    }
    return true;
}

static inline bool has_same_cells(const cz_grid *grid, const cz_proxy *proxy)
{
    const cz_cells *cells = &proxy->cells;
    int32_t differ = 0;
    for (int axis = 0; axis < 3; axis++) {
        differ |= cz_cell_index(proxy->bounds.low[axis], grid->cells_per_metre) ^ cells->low[axis];
        differ |= cz_cell_index(proxy->bounds.high[axis], grid->cells_per_metre) ^
                  (cells->low[axis] + cells->span[axis] - 1);
    }
    return differ == 0;
}

static bool wake_all(cz_grid *grid)
{
    if (!cz_array_reserve(&grid->dirty, grid->zones.count)) {
        return false;
    }
    for (uint32_t index = 0; index < grid->zones.count; index++) {
        grid->zones.items[index].dirty = true;
        grid->dirty.items[index] = index;
    }
    grid->dirty.count = grid->zones.count;
    return true;
}

bool cz_grid_place(cz_grid *grid, uint32_t slot, cz_proxy *proxy, bool gridded, bool *same_cells)
{
    if (++grid->placed == grid->members / MEMBERS_A_VISIT && !wake_all(grid)) {
        return false;
    }
    gridded &= proxy->bounds.high[0] < INFINITY; /* or a scan would not end at a zone's padding */
    *same_cells = gridded && has_same_cells(grid, proxy);
    if (*same_cells) {
        return grid->dirty.count == grid->zones.count || visit_all(grid, &proxy->cells, slot, NULL);
    }
    cz_cells old = proxy->cells;
    proxy->cells = gridded ? cz_grid_cells(grid, &proxy->bounds) : (cz_cells){0};
    return visit_all(grid, &old, slot, NULL) && visit_all(grid, &proxy->cells, slot, &old);
}

static void remove_zone(cz_grid *grid, uint32_t index)
{
    cz_zone *zone = &grid->zones.items[index];
    cz_id_map_remove(&grid->zone_of_cell, name_of(zone->cell));
    grid->members -= zone->count;
    cz_zone_free(zone);
    cz_array_remove(&grid->zones, index);
    if (index < grid->zones.count) {
        cz_id_map_put(&grid->zone_of_cell, name_of(zone->cell), index);
    }
}

void cz_grid_drop_unhosted(cz_grid *grid)
{
    for (uint32_t index = (uint32_t)grid->zones.count; index-- > 0;) {
        if (!grid->hosts(grid->context, cz_cell_key(grid->zones.items[index].cell))) {
            remove_zone(grid, index);
        }
    }
}

bool cz_grid_join(cz_grid *grid, const int32_t *cell, uint32_t slot)
{
    return visit(grid, cell, slot);
}

cz_zone_activity cz_grid_activity(const cz_grid *grid, const cz_zone *zone)
{
    uint32_t age = CZ_MIN(grid->sweeps - zone->last_sweep, 63);
    return (cz_zone_activity){zone->activity.touches >> age, zone->activity.overlaps >> age};
}

bool cz_grid_sweep(cz_grid *grid, const cz_proxy *proxies, cz_quota *quota, cz_overlaps *overlaps)
{
    grid->crowding = grid->placed = 0;
    grid->sweeps++;
    grid->overfull = false;
    for (size_t i = 0; i < grid->dirty.count; i++) {
        cz_zone *zone = &grid->zones.items[grid->dirty.items[i]];
        size_t before = overlaps->count;
        zone->dirty = false;
        grid->members -= zone->count;
        if (!cz_zone_refresh(zone, proxies, quota->touched, &grid->scratch)) {
            return false;
        }
        grid->overfull = grid->overfull || cz_quota_is_spent(quota, overlaps) ||
                         cz_zone_is_overfull(zone, proxies, quota, &grid->scratch);
        if (!grid->overfull && !cz_zone_sweep(zone, proxies, quota, &grid->scratch, overlaps)) {
            return false;
        }
        grid->members += zone->count;
        zone->activity = cz_grid_activity(grid, zone);
        zone->activity.touches += zone->touched_count;
        zone->activity.overlaps += overlaps->count - before;
        zone->last_sweep = grid->sweeps;
        grid->crowding += (uint64_t)zone->count * zone->touched_count;
    }
    /* A removal moves the last zone into the gap, and that one may be empty too. */
    for (size_t i = 0; i < grid->dirty.count; i++) {
        uint32_t index = grid->dirty.items[i];
        while (index < grid->zones.count && grid->zones.items[index].count == 0) {
            remove_zone(grid, index);
        }
    }
    grid->dirty.count = 0;
    return true;
}

void cz_grid_free(cz_grid *grid)
{
    for (size_t i = 0; i < grid->zones.count; i++) {
        cz_zone_free(&grid->zones.items[i]);
    }
    cz_array_free(&grid->zones);
    cz_id_map_free(&grid->zone_of_cell);
    cz_array_free(&grid->dirty);
    cz_array_free(&grid->scratch);
}
