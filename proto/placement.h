/* Which of a world's workers hosts each cell. */
#ifndef CZ_PROTO_PLACEMENT_H
#define CZ_PROTO_PLACEMENT_H

#include "proto/outbox.h"

uint32_t cz_placement_rank_of_cell(const cz_pb_open *placement, uint64_t cell_key);

uint32_t cz_placement_rank_at(const cz_pb_open *placement, const double *point);

/* CZ_NONE for a node that is not one of the world's workers. */
uint32_t cz_placement_rank_of_node(const cz_pb_open *placement, cz_node node);

#endif
