/* Springs four at a time. No lane's result depends on the others, and sums over them go in order of lane. */
#ifndef CZ_DYNAMICS_RIGID_BLOCKS_H
#define CZ_DYNAMICS_RIGID_BLOCKS_H

#include "server/collision/convex/lanes.h"
#include "server/dynamics/rigid/solver.h"

/* Keeps a quotient finite where both its terms are zero. */
#define CZ_NEXT_TO_NOTHING 1e-150

typedef struct cz_spring_block {
    uint32_t movers[2][CZ_LANES];
    cz_lanes stiffness, damping;
    cz_lanes firmness; /* the force that this contact may use to change the speed of parting by one in a step;
                        * in a patch, times the mobility */
    CZ_SPRING_FIELDS(cz_lanes, cz_lanes3);
} cz_spring_block;

CZ_INLINE size_t cz_spring_values(cz_action_kind kind)
{
    return kind == CZ_ACTION_POINT   ? CZ_POINT_VALUES
           : kind == CZ_ACTION_PATCH ? CZ_PATCH_VALUES
                                     : CZ_SITE_VALUES;
}

/* A block stops short of the fields that its kind lacks. */
CZ_INLINE size_t cz_block_size(cz_action_kind kind)
{
    return offsetof(cz_spring_block, pressed) + cz_spring_values(kind) * sizeof(cz_lanes);
}

CZ_INLINE cz_spring_block *cz_block_at(const cz_blocks *blocks, cz_action_kind kind, size_t index)
{
    return (cz_spring_block *)(blocks->first + index * cz_block_size(kind));
}

CZ_INLINE size_t cz_blocks_count(const cz_blocks *blocks)
{
    return (blocks->springs + CZ_LANES - 1) / CZ_LANES;
}

/* Each takes the blocks of every kind, and is compiled twice. */

/* Adds the springs to the sums of their movers. */
void cz_count_portable(const cz_blocks *blocks, cz_mover *movers);
void cz_count_avx2(const cz_blocks *blocks, cz_mover *movers);

/* Sets their stiffness and damping from the movers' stances. */
void cz_tune_portable(const cz_blocks *blocks, const cz_mover *movers, const cz_timing *timing);
void cz_tune_avx2(const cz_blocks *blocks, const cz_mover *movers, const cz_timing *timing);

/* Takes the gaps on to the middle of a substep, and adds the forces there to the movers. */
void cz_press_portable(const cz_blocks *blocks, cz_mover *movers, const cz_timing *timing, bool first);
void cz_press_avx2(const cz_blocks *blocks, cz_mover *movers, const cz_timing *timing, bool first);

CZ_INLINE cz_lanes3 cz_lanes3_add(cz_lanes3 a, cz_lanes3 b)
{
    return (cz_lanes3){a.x + b.x, a.y + b.y, a.z + b.z};
}

CZ_INLINE cz_lanes3 cz_lanes3_scale(cz_lanes3 v, cz_lanes factor)
{
    return (cz_lanes3){v.x * factor, v.y * factor, v.z * factor};
}

/* Two numbers from each of an end's movers, starting `offset` bytes in. */
CZ_INLINE void cz_block_load_two(const cz_spring_block *block, int end, const cz_mover *movers, size_t offset,
                                 cz_lanes *first, cz_lanes *second)
{
    cz_number_pair rows[CZ_LANES];
    for (int lane = 0; lane < CZ_LANES; lane++) {
        rows[lane] = *(const cz_number_pair *)((const char *)&movers[block->movers[end][lane]] + offset);
    }
    cz_lanes even = __builtin_shufflevector(rows[0], rows[2], 0, 1, 2, 3);
    cz_lanes odd = __builtin_shufflevector(rows[1], rows[3], 0, 1, 2, 3);
    *first = __builtin_shufflevector(even, odd, 0, 4, 2, 6);
    *second = __builtin_shufflevector(even, odd, 1, 5, 3, 7);
}

/* The same for six. */
CZ_INLINE void cz_block_load(const cz_spring_block *block, int end, const cz_mover *movers, size_t offset,
                             cz_lanes3 *first, cz_lanes3 *second)
{
    cz_block_load_two(block, end, movers, offset, &first->x, &first->y);
    cz_block_load_two(block, end, movers, offset + sizeof(cz_number_pair), &first->z, &second->x);
    cz_block_load_two(block, end, movers, offset + 2 * sizeof(cz_number_pair), &second->y, &second->z);
}

/* Six numbers for each lane: those of lanes 0 and 2, and of lanes 1 and 3, two at a time. */
typedef struct cz_six_rows {
    cz_lanes even[3], odd[3];
} cz_six_rows;

CZ_INLINE cz_six_rows cz_six_rows_of(cz_lanes3 first, cz_lanes3 second)
{
    cz_lanes values[] = {first.x, first.y, first.z, second.x, second.y, second.z};
    cz_six_rows rows;
    for (size_t i = 0; i < 3; i++) {
        rows.even[i] = __builtin_shufflevector(values[2 * i], values[2 * i + 1], 0, 4, 2, 6);
        rows.odd[i] = __builtin_shufflevector(values[2 * i], values[2 * i + 1], 1, 5, 3, 7);
    }
    return rows;
}

/* Adds each end's numbers to its movers; with `opposed`, a's are taken away. */
CZ_INLINE void cz_block_add(const cz_spring_block *block, cz_mover *movers, size_t offset,
                            const cz_six_rows *ends, bool opposed)
{
#pragma GCC unroll 4
    for (int lane = 0; lane < CZ_LANES; lane++) {
#pragma GCC unroll 2
        for (int end = 0; end < 2; end++) {
            cz_number_pair *sum = (cz_number_pair *)((char *)&movers[block->movers[end][lane]] + offset);
            for (int i = 0; i < 3; i++) {
                cz_lanes both = lane % 2 ? ends[end].odd[i] : ends[end].even[i];
                cz_number_pair part = lane < 2 ? __builtin_shufflevector(both, both, 0, 1)
                                               : __builtin_shufflevector(both, both, 2, 3);
                sum[i] = opposed && end == 0 ? sum[i] - part : sum[i] + part;
            }
        }
    }
}

#endif
