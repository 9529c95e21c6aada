/* A symmetric, positive definite matrix of 3 by 3 blocks, none of which is over two places from the diagonal,
 * as a chain with bending has. Factoring and solving take linear time. */
#ifndef CZ_DYNAMICS_SOLVE_BAND_H
#define CZ_DYNAMICS_SOLVE_BAND_H

#include "server/base/array.h"
#include "server/base/vec3.h"

enum {
    CZ_BAND_REACH = 2,                     /* in blocks */
    CZ_BAND_WIDTH = 3 * CZ_BAND_REACH + 2, /* in numbers left of the diagonal */
};

/* One row of numbers, which ends on the diagonal. */
typedef struct cz_band_row {
    double at[CZ_BAND_WIDTH + 1];
} cz_band_row;

typedef CZ_ARRAY(cz_band_row) cz_band;

/* Makes it zero, with so many rows of blocks. False when memory has run out. */
bool cz_band_clear(cz_band *band, size_t blocks);

/* Adds factor * block at (row, column), where column <= row, and so its transpose on the other side. */
void cz_band_add(cz_band *band, uint32_t row, uint32_t column, const cz_mat3 *block, double factor);

/* In place, as L D L^T. */
void cz_band_factor(cz_band *band);

/* The two may be the same array. */
void cz_band_solve(const cz_band *band, const cz_vec3 *right, cz_vec3 *solution);

#endif
