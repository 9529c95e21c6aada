/* Which of a world's workers hosts each cell. */
#ifndef CZ_PROTO_PLACEMENT_H
#define CZ_PROTO_PLACEMENT_H

#include "proto/outbox.h"

/* A copy with cuts of its own, which may be changed; the rest still points into the original. NULL when
 * memory has run out. Free it with cz_free. */
cz_pb_open *cz_placement_copy(const cz_pb_open *placement);

uint32_t cz_placement_rank_of_cell(const cz_pb_open *placement, uint64_t cell_key);

static inline bool cz_placement_rank_has(const cz_pb_open *placement, uint32_t rank, uint64_t cell_key)
{
    return (rank == 0 || placement->cuts[rank - 1] <= cell_key) &&
           (rank == placement->n_cuts || cell_key < placement->cuts[rank]);
}

uint32_t cz_placement_rank_at(const cz_pb_open *placement, const double *point);

/* CZ_NONE for a node that is not one of the world's workers. */
uint32_t cz_placement_rank_of_node(const cz_pb_open *placement, cz_node node);

#endif
