#include "server/worker/rezoning.h"

#include <string.h>

#include "proto/placement.h"
#include "server/base/sort.h"
#include "server/worker/migration.h"
#include "server/worker/thin/islands.h"

enum {
    /* At most. A cut can then fall within a hundredth of a worker's load of the best place, if its zones
     * allow. */
    PROFILE_ROWS = 128
};

static bool is_unaffected(const cz_pb_open *before, const cz_pb_open *after, const cz_cells *cells)
{
    cz_key_range keys = cz_cells_keys(cells);
    uint32_t rank = cz_placement_rank_of_cell(before, keys.least);
    return cz_placement_rank_has(before, rank, keys.greatest) &&
           cz_placement_rank_has(after, rank, keys.least) &&
           cz_placement_rank_has(after, rank, keys.greatest);
}

/* A guest is touched only where its holder, which sees the same cells, touches it too. */
static bool follow_cells(cz_share *share, const cz_pb_open *before, uint32_t slot)
{
    const cz_cells *cells = &share->bodies.proxies.items[slot].cells;
    if (cells->span[0] == 0 || is_unaffected(before, share->placement, cells)) {
        return true;
    }
    share->bodies.records.items[slot].inland = false;
    int32_t cell[3] = {cells->low[0], cells->low[1], cells->low[2]};
    do {
        uint32_t host = cz_placement_rank_of_cell(share->placement, cz_cell_key(cell));
        if (host == cz_placement_rank_of_cell(before, cz_cell_key(cell))) {
            continue;
        }
        if (host == share->rank || cz_share_holds(share, slot)) {
            cz_body_touch(&share->bodies, slot);
        }
        if (host == share->rank && !cz_grid_join(&share->grid, cell, slot)) {
            return false;
        }
    } while (cz_cells_next(cells, cell));
    return true;
}

cz_status cz_rezoning_recut(cz_share *share, const cz_pb_command *command, cz_error *error)
{
    if (command->n_cuts != share->placement->n_cuts) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "the new cuts do not fit the world's workers");
    }
    cz_pb_open *before = cz_placement_copy(share->placement);
    CZ_NEED(before);
    memcpy(share->placement->cuts, command->cuts, command->n_cuts * sizeof *command->cuts);
    cz_grid_drop_unhosted(&share->grid);
    bool followed = true;
    for (uint32_t slot = 0; followed && slot < share->bodies.proxies.count; slot++) {
        followed = follow_cells(share, before, slot);
    }
    cz_free(before);
    CZ_NEED(followed);
    return CZ_OK;
}

/* Begins with its sort key. */
typedef struct zone_load {
    uint64_t key, work, members;
} zone_load;

static void write_rows(cz_pb_profile *profile, const zone_load *zones, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += zones[i].work;
    }
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || (zones[i].key != zones[i - 1].key &&
                       profile->works[profile->n_works - 1] + zones[i].work > 2 * total / PROFILE_ROWS)) {
            CZ_PUT(profile, keys, zones[i].key);
            CZ_PUT(profile, works, 0);
            CZ_PUT(profile, members, 0);
        }
        profile->works[profile->n_works - 1] += zones[i].work;
        profile->members[profile->n_members - 1] += zones[i].members;
    }
}

/* An island's work lies where its root is. Returns how many of them are in this worker's zones. */
static size_t weigh_islands(const cz_share *share, zone_load *loads)
{
    size_t count = 0;
    for (size_t i = 0; i < share->thin.islands.count; i++) {
        const cz_island *island = &share->thin.islands.items[i];
        double centre[3];
        cz_dop_centre(&share->bodies.proxies.items[island->bodies->slot].bounds, centre);
        loads[count] = (zone_load){cz_cell_key_at(centre, share->grid.cells_per_metre),
                                   CZ_BODIES_A_UNIT * cz_island_work(share, island), 0};
        count += cz_placement_rank_has(share->placement, share->rank, loads[count].key);
    }
    return count;
}

cz_pb_profile *cz_rezoning_profile(cz_message *message, const cz_share *share)
{
    const cz_grid *grid = &share->grid;
    size_t count = grid->zones.count;
    zone_load *zones = cz_allocate(count + share->thin.islands.count, sizeof *zones);
    for (size_t i = 0; zones && i < count; i++) {
        const cz_zone *zone = &grid->zones.items[i];
        cz_zone_activity lately = cz_grid_activity(grid, zone);
        uint64_t work = CZ_WORK_OF_A_BODY * lately.touches + CZ_WORK_OF_A_PAIR * lately.overlaps;
        /* The activity counts each tick twice over. */
        zones[i] =
            (zone_load){cz_cell_key(zone->cell), CZ_BODIES_A_UNIT / 2 * work + zone->count, zone->count};
    }
    count += zones ? weigh_islands(share, zones + count) : 0;
    cz_pb_profile *profile = CZ_PART(message, profile);
    /* Each row and the next together have over 2 / PROFILE_ROWS of the work. */
    size_t rows = PROFILE_ROWS + 1;
    bool ready = zones && profile && cz_sort(zones, count, sizeof *zones, 1) &&
                 CZ_ROOM(message, profile, keys, rows) && CZ_ROOM(message, profile, works, rows) &&
                 CZ_ROOM(message, profile, members, rows);
    if (ready) {
        write_rows(profile, zones, count);
    }
    cz_free(zones);
    return ready ? profile : NULL;
}
