/* The cells of an unbounded regular grid. */
#ifndef CZ_BASE_CELL_H
#define CZ_BASE_CELL_H

#include <stdint.h>

/* A cell is known by the low 21 bits of each index, so cells that far apart share a zone. */
#define CZ_CELL_BITS 21
#define CZ_CELL_MASK ((1U << CZ_CELL_BITS) - 1)

/* A body that reaches more cells than this stays out of the grid. */
#define CZ_MOST_CELLS 125

/* The index along one axis. It never falls as the coordinate rises, which is all that correctness needs. */
static inline int32_t cz_cell_index(double coordinate, double cells_per_metre)
{
    const double edge = 1 << 29;
    double scaled = coordinate * cells_per_metre;
    scaled = scaled < edge ? scaled : edge;
    scaled = scaled > -edge ? scaled : -edge;
    int32_t truncated = (int32_t)scaled;
    return truncated - (scaled < truncated);
}

/* Where index 0 lies on each axis of the curve. The curve jumps at multiples of powers of two, and scenes
 * gather around the origin, so alternating bits keep that away from the jumps at every scale. */
#define CZ_CELL_ORIGIN 0x155555U

/* Puts two zero bits between each two of an index. */
static inline uint64_t cz_cell_spread(int32_t index)
{
    uint64_t bits = ((uint32_t)index + CZ_CELL_ORIGIN) & CZ_CELL_MASK;
    bits = (bits | bits << 32) & 0x001f00000000ffffU;
    bits = (bits | bits << 16) & 0x001f0000ff0000ffU;
    bits = (bits | bits << 8) & 0x100f00f00f00f00fU;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3U;
    return (bits | bits << 2) & 0x1249249249249249U;
}

/* The cell's place on the Morton curve. */
static inline uint64_t cz_cell_key(const int32_t *cell)
{
    return cz_cell_spread(cell[0]) << 2 | cz_cell_spread(cell[1]) << 1 | cz_cell_spread(cell[2]);
}

static inline uint64_t cz_cell_key_at(const double *point, double cells_per_metre)
{
    int32_t cell[3];
    for (int axis = 0; axis < 3; axis++) {
        cell[axis] = cz_cell_index(point[axis], cells_per_metre);
    }
    return cz_cell_key(cell);
}

#endif
