/* The tables of swept primitives, and of their impacts. */
#ifndef CZ_PROTO_SWEEPS_H
#define CZ_PROTO_SWEEPS_H

#include "proto/message.h"

/* Of four points. */
#define CZ_SWEEP_VALUES ((size_t)12)

/* Impacts.flags */
enum {
    CZ_IMPACT_FLAG_NOT_CONVERGED = 1,
    CZ_IMPACT_FLAG_HIT = 2
};

cz_status cz_validate_sweep(cz_sweep_kind kind, const double *start, const double *end, double thickness,
                            cz_error *error);
cz_status cz_validate_sweeps(const cz_pb_sweeps *table, cz_error *error);
cz_status cz_validate_impacts(const cz_pb_impacts *table, cz_error *error);

/* These two are NULL when memory has run out. */

/* Some rows of a table that `message` has borrowed. */
cz_pb_sweeps *cz_sweeps_view(cz_message *message, const cz_pb_sweeps *whole, size_t first, size_t rows);

/* An empty table with room. */
cz_pb_impacts *cz_impacts_create(cz_message *message, size_t rows);

void cz_impacts_append(cz_pb_impacts *table, const cz_pb_impacts *more);

#endif
