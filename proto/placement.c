#include "proto/placement.h"

#include "server/base/cell.h"
#include "server/base/id_map.h"

cz_pb_open *cz_placement_copy(const cz_pb_open *placement)
{
    cz_pb_open *copy = cz_allocate(1, sizeof *copy + placement->n_cuts * sizeof *copy->cuts);
    if (copy) {
        *copy = *placement;
        copy->cuts = (uint64_t *)(copy + 1);
        for (size_t i = 0; i < placement->n_cuts; i++) {
            copy->cuts[i] = placement->cuts[i];
        }
    }
    return copy;
}

uint32_t cz_placement_rank_of_cell(const cz_pb_open *placement, uint64_t cell_key)
{
    size_t low = 0;
    size_t high = placement->n_cuts;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (placement->cuts[middle] <= cell_key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return (uint32_t)low;
}

uint32_t cz_placement_rank_at(const cz_pb_open *placement, const double *point)
{
    return cz_placement_rank_of_cell(placement, cz_cell_key_at(point, 1 / placement->zone_size));
}

uint32_t cz_placement_rank_of_node(const cz_pb_open *placement, cz_node node)
{
    for (uint32_t rank = 0; rank < placement->n_workers; rank++) {
        if (placement->workers[rank] == node) {
            return rank;
        }
    }
    return CZ_NONE;
}
