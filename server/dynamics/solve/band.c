#include "server/dynamics/solve/band.h"

#include <float.h>
#include <string.h>

enum {
    WIDTH = CZ_BAND_WIDTH
};

bool cz_band_clear(cz_band *band, size_t blocks)
{
    if (!cz_array_reserve(band, 3 * blocks + 1)) {
        return false;
    }
    band->count = 3 * blocks;
    memset(band->items, 0, band->count * sizeof *band->items);
    return true;
}

void cz_band_add(cz_band *band, uint32_t row, uint32_t column, const cz_mat3 *block, double factor)
{
    for (size_t i = 0; i < 3; i++) {
        double *at = band->items[3 * (size_t)row + i].at + WIDTH - i - 3 * (size_t)(row - column);
        const double values[] = {block->row[i].x, block->row[i].y, block->row[i].z};
        for (size_t k = 0; k < (row == column ? i + 1 : 3); k++) {
            at[k] += factor * values[k];
        }
    }
}

/* Afterwards it has L's numbers, and 1 / D on the diagonal. `first` is 0 in all but a few rows. */
static inline void factor_row(cz_band *band, size_t i, size_t first)
{
    double *row = band->items[i].at;
    double scaled[WIDTH] = {0}; /* L times D */
    double pivot = row[WIDTH];
#pragma GCC unroll 8
    for (size_t k = first; k < WIDTH; k++) {
        const double *earlier = band->items[i + k - WIDTH].at;
        scaled[k] = row[k];
#pragma GCC unroll 8
        for (size_t m = 0; m < k; m++) {
            scaled[k] -= scaled[m] * earlier[WIDTH - k + m];
        }
        row[k] = scaled[k] * earlier[WIDTH];
        pivot -= row[k] * scaled[k];
    }
    /* Rounding can take all of a pivot where springs are 1e16 times as stiff as masses are heavy. */
    double least = DBL_EPSILON * row[WIDTH];
    row[WIDTH] = 1 / (pivot > least ? pivot : least);
}

void cz_band_factor(cz_band *band)
{
    for (size_t i = 0; i < CZ_MIN(band->count, (size_t)WIDTH); i++) {
        factor_row(band, i, WIDTH - i);
    }
    for (size_t i = WIDTH; i < band->count; i++) {
        factor_row(band, i, 0);
    }
}

/* These have a constant `width` in all but a few rows, and take the number that was found last, last. */
static inline double forwards(const cz_band *band, const double *x, size_t i, size_t width)
{
    double sum = x[i];
#pragma GCC unroll 8
    for (size_t k = width; k > 0; k--) {
        sum -= band->items[i].at[WIDTH - k] * x[i - k];
    }
    return sum;
}

static inline double backwards(const cz_band *band, const double *x, size_t i, size_t width)
{
    double sum = x[i] * band->items[i].at[WIDTH];
#pragma GCC unroll 8
    for (size_t k = width; k > 0; k--) {
        sum -= band->items[i + k].at[WIDTH - k] * x[i + k];
    }
    return sum;
}

void cz_band_solve(const cz_band *band, const cz_vec3 *right, cz_vec3 *solution)
{
    double *x = (double *)solution;
    size_t count = band->count;
    memmove(solution, right, count * sizeof *x);
    for (size_t i = 0; i < count; i++) {
        x[i] = i < WIDTH ? forwards(band, x, i, i) : forwards(band, x, i, WIDTH);
    }
    for (size_t i = count; i-- > 0;) {
        x[i] = count - 1 - i < WIDTH ? backwards(band, x, i, count - 1 - i) : backwards(band, x, i, WIDTH);
    }
}
