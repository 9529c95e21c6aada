/* The force law, for four springs at a time. No lane's result depends on the others. */
#ifndef CZ_DYNAMICS_RIGID_PRESS_H
#define CZ_DYNAMICS_RIGID_PRESS_H

#include "server/collision/convex/lanes.h"
#include "server/dynamics/rigid/spring.h"

typedef struct cz_spring_block {
    uint32_t movers[2][CZ_LANES];
    CZ_SPRING_FIELDS(cz_lanes, cz_lanes3);
} cz_spring_block;

typedef struct cz_pressing {
    cz_spring_block *blocks; /* those of single points, and then those of patches */
    size_t point_blocks, block_count;
    cz_mover *movers;
    const cz_timing *timing;
    bool first; /* the tick's first substep */
} cz_pressing;

/* Takes the gaps on to the middle of a substep, and adds the forces there to the movers, in order of spring.
 */
void cz_press_portable(const cz_pressing *work);
void cz_press_avx2(const cz_pressing *work);

#endif
