#include "server/dynamics/thin/edge_distances.h"

/* One half of each of four edges: its vector, and the number after it. */
CZ_INLINE cz_lanes3 transposed(const cz_placed_edge *const *edges, int half, cz_lanes *numbers)
{
    cz_lanes a = ((const cz_lanes *)edges[0])[half];
    cz_lanes b = ((const cz_lanes *)edges[1])[half];
    cz_lanes c = ((const cz_lanes *)edges[2])[half];
    cz_lanes d = ((const cz_lanes *)edges[3])[half];
    cz_lanes fronts[] = {__builtin_shufflevector(a, c, 0, 1, 4, 5),
                         __builtin_shufflevector(b, d, 0, 1, 4, 5)};
    cz_lanes backs[] = {__builtin_shufflevector(a, c, 2, 3, 6, 7), __builtin_shufflevector(b, d, 2, 3, 6, 7)};
    *numbers = __builtin_shufflevector(backs[0], backs[1], 1, 5, 3, 7);
    return (cz_lanes3){__builtin_shufflevector(fronts[0], fronts[1], 0, 4, 2, 6),
                       __builtin_shufflevector(fronts[0], fronts[1], 1, 5, 3, 7),
                       __builtin_shufflevector(backs[0], backs[1], 0, 4, 2, 6)};
}

void CZ_VARIANT(cz_edge_distances)(const cz_placed_edge *edges, const uint64_t *pairs, size_t count,
                                   double *squares)
{
    for (size_t first = 0; first < count; first += CZ_LANES) {
        const cz_placed_edge *a[CZ_LANES];
        const cz_placed_edge *b[CZ_LANES];
#pragma GCC unroll 4
        for (size_t lane = 0; lane < CZ_LANES; lane++) {
            uint64_t pair = pairs[first + lane < count ? first + lane : first];
            a[lane] = &edges[pair >> 32];
            b[lane] = &edges[(uint32_t)pair];
        }
        /* The vector between their points at u and v is g - u e + v f. */
        cz_lanes ee;
        cz_lanes ff;
        cz_lanes inverses[2];
        cz_lanes3 g = cz_lanes3_sub(transposed(b, 0, &ff), transposed(a, 0, &ee));
        cz_lanes3 e = transposed(a, 1, &inverses[0]);
        cz_lanes3 f = transposed(b, 1, &inverses[1]);
        cz_lanes ef = cz_lanes3_dot(e, f);
        cz_lanes eg = cz_lanes3_dot(e, g);
        cz_lanes fg = cz_lanes3_dot(f, g);
        cz_lanes u = cz_lanes_clamp((eg * ff - fg * ef) / (ee * ff - ef * ef));
        cz_lanes v = cz_lanes_clamp((u * ef - fg) * inverses[1]);
        u = cz_lanes_clamp((eg + v * ef) * inverses[0]);
        cz_lanes3 apart = {g.x - u * e.x + v * f.x, g.y - u * e.y + v * f.y, g.z - u * e.z + v * f.z};
        *(cz_lanes *)(squares + first) = cz_lanes3_dot(apart, apart);
    }
}
