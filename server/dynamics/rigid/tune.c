/* From springs to how crowded each body is, and from that back to how stiff and damped each spring can be. */
#include "server/dynamics/rigid/blocks.h"

/* With less, the limit on parting would also hold back the loading of a body that has many contacts. */
#define LEAST_HEED 0.5

typedef struct symmetric {
    cz_lanes3 diagonal, aside; /* xx, yy, zz, and xy, xz, yz */
} symmetric;

CZ_INLINE symmetric add_outer(symmetric sum, cz_lanes3 v, cz_lanes weight)
{
    cz_lanes3 w = cz_lanes3_scale(v, weight);
    return (symmetric){cz_lanes3_add(sum.diagonal, (cz_lanes3){w.x * v.x, w.y * v.y, w.z * v.z}),
                       cz_lanes3_add(sum.aside, (cz_lanes3){w.x * v.y, w.x * v.z, w.y * v.z})};
}

/* A point's stiffness against turning: along the normal, and by CZ_SHEAR_SHARE across it. */
CZ_INLINE symmetric add_lever(symmetric sum, cz_lanes3 arm, cz_lanes3 normal, cz_lanes weight)
{
    cz_lanes across = weight * CZ_SHEAR_SHARE * cz_lanes3_dot(arm, arm);
    sum.diagonal = cz_lanes3_add(sum.diagonal, (cz_lanes3){across, across, across});
    return add_outer(add_outer(sum, cz_lanes3_cross(arm, normal), weight * (1 - CZ_SHEAR_SHARE)), arm,
                     weight * -CZ_SHEAR_SHARE);
}

CZ_INLINE void count(const cz_spring_block *block, cz_mover *movers, cz_action_kind kind)
{
    static const symmetric none;
    bool patch = kind != CZ_ACTION_POINT;
    cz_lanes weight = kind == CZ_ACTION_SITE ? block->portion : cz_lanes_all(1);
    symmetric normals = add_outer(none, block->axes[0], weight);
    cz_six_rows ends[2];
    ends[0] = ends[1] = cz_six_rows_of(normals.diagonal, normals.aside);
    cz_block_add(block, movers, offsetof(cz_mover, normals), ends, false);
    if (patch) {
        weight *= block->weight;
    }
    for (int end = 0; end < 2; end++) {
        symmetric levers = add_lever(none, block->arms[end], block->axes[0], weight);
        for (int i = 1; patch && i < CZ_MAX_POINTS; i++) {
            cz_lanes3 offset = cz_lanes3_add(cz_lanes3_scale(block->axes[1], block->x[i - 1]),
                                             cz_lanes3_scale(block->axes[2], block->y[i - 1]));
            cz_lanes present =
                cz_lanes_where_above(cz_lanes_all(CZ_OUT_OF_REACH), block->gaps[i], weight, cz_lanes_all(0));
            levers = add_lever(levers, cz_lanes3_add(block->arms[end], offset), block->axes[0], present);
        }
        ends[end] = cz_six_rows_of(levers.diagonal, levers.aside);
        for (int lane = 0; lane < CZ_LANES; lane++) {
            cz_mover *mover = &movers[block->movers[end][lane]];
            mover->springs++;
            mover->turn = cz_greater(mover->turn, block->turn[lane]);
        }
    }
    cz_block_add(block, movers, offsetof(cz_mover, levers), ends, false);
    for (int lane = 0; kind == CZ_ACTION_SITE && lane < CZ_LANES; lane++) {
        movers[block->movers[0][lane]].spared += 1 - block->portion[lane];
        movers[block->movers[1][lane]].spared += 1 - block->portion[lane];
    }
}

CZ_INLINE void count_all(const cz_blocks *blocks, cz_mover *movers, cz_action_kind kind)
{
    for (size_t i = 0; i < cz_blocks_count(&blocks[kind]); i++) {
        count(cz_block_at(&blocks[kind], kind, i), movers, kind);
    }
}

void CZ_VARIANT(cz_count)(const cz_blocks *blocks, cz_mover *movers)
{
    count_all(blocks, movers, CZ_ACTION_POINT);
    count_all(blocks, movers, CZ_ACTION_PATCH);
    count_all(blocks, movers, CZ_ACTION_SITE);
}

/* The two bodies' springs act in series, and so do their dashpots, up to critical damping. */
CZ_INLINE void tune(cz_spring_block *block, const cz_mover *movers, double substep, cz_action_kind kind)
{
    cz_lanes gives[2];
    cz_lanes slacks[2];
    cz_lanes shares[2];
    cz_lanes restless;
    for (int end = 0; end < 2; end++) {
        cz_block_load_two(block, end, movers, offsetof(cz_mover, stance.give), &gives[end], &slacks[end]);
        cz_block_load_two(block, end, movers, offsetof(cz_mover, stance.share), &shares[end], &restless);
    }
    cz_lanes zero = cz_lanes_all(0);
    block->stiffness = 1 / (gives[0] + gives[1] + CZ_NEXT_TO_NOTHING);
    cz_lanes critical =
        2 * cz_lanes_sqrt(block->stiffness * substep / (block->heed * block->mobility + CZ_NEXT_TO_NOTHING));
    cz_lanes damping = cz_lanes_min(1 / (slacks[0] + slacks[1] + CZ_NEXT_TO_NOTHING), critical);
    block->damping = cz_lanes_where_above(block->mobility, zero, damping, zero);
    cz_lanes share = cz_lanes_min(shares[0], shares[1]);
    block->heed *= cz_lanes_max(share, cz_lanes_all(LEAST_HEED));
    block->firmness = share;
    if (kind == CZ_ACTION_POINT) {
        block->firmness /= block->mobility + CZ_NEXT_TO_NOTHING;
    } else if (kind == CZ_ACTION_SITE) {
        block->stiffness *= block->portion;
        block->damping *= block->portion;
        block->firmness *= block->portion;
    }
}

void CZ_VARIANT(cz_tune)(const cz_blocks *blocks, const cz_mover *movers, const cz_timing *timing)
{
    for (cz_action_kind kind = 0; kind < CZ_SPRING_KINDS; kind++) {
        for (size_t i = 0; i < cz_blocks_count(&blocks[kind]); i++) {
            tune(cz_block_at(&blocks[kind], kind, i), movers, timing->substep, kind);
        }
    }
}
