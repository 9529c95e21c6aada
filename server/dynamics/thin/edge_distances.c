#include "server/dynamics/thin/edge_distances.h"

CZ_INLINE cz_lanes shares_of(cz_lanes part, cz_lanes whole)
{
    return cz_lanes_min(cz_lanes_max(part / whole, cz_lanes_all(0)), cz_lanes_all(1));
}

void CZ_VARIANT(cz_edge_distances)(const cz_placed_edge *edges, const uint64_t *pairs, size_t count,
                                   double *distances)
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
        cz_lanes3 e = cz_lanes3_of(&a[0]->along, &a[1]->along, &a[2]->along, &a[3]->along);
        cz_lanes3 f = cz_lanes3_of(&b[0]->along, &b[1]->along, &b[2]->along, &b[3]->along);
        cz_lanes3 g = cz_lanes3_sub(cz_lanes3_of(&b[0]->start, &b[1]->start, &b[2]->start, &b[3]->start),
                                    cz_lanes3_of(&a[0]->start, &a[1]->start, &a[2]->start, &a[3]->start));
        cz_lanes ee = cz_lanes3_dot(e, e);
        cz_lanes ef = cz_lanes3_dot(e, f);
        cz_lanes ff = cz_lanes3_dot(f, f);
        cz_lanes eg = cz_lanes3_dot(e, g);
        cz_lanes fg = cz_lanes3_dot(f, g);
        cz_lanes u = shares_of(eg * ff - fg * ef, ee * ff - ef * ef);
        cz_lanes v = shares_of(u * ef - fg, ff);
        u = shares_of(eg + v * ef, ee);
        cz_lanes3 apart = {g.x - u * e.x + v * f.x, g.y - u * e.y + v * f.y, g.z - u * e.z + v * f.z};
        *(cz_lanes *)(distances + first) = cz_lanes_sqrt(cz_lanes3_dot(apart, apart));
    }
}
