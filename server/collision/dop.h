/* The 18-DOP (Klosowski, Held, Mitchell, Sowizral and Zikan, 1998): a body's extent along nine axes. */
#ifndef CZ_COLLISION_DOP_H
#define CZ_COLLISION_DOP_H

#include <stdbool.h>

/* x, y, z, x+y, x-y, x+z, x-z, y+z, y-z, in the world frame and not normalised. */
#define CZ_DOP_AXES 9

/* Stands for infinity on the open sides of a plane: beyond any body, yet safe to add and subtract. */
#define CZ_DOP_UNBOUNDED 1e30F

/* Rounded outwards, so that it always holds the body. */
typedef struct cz_dop {
    float low[CZ_DOP_AXES];
    float high[CZ_DOP_AXES];
} cz_dop;

/* Touching counts. */
static inline bool cz_dop_overlap(const cz_dop *a, const cz_dop *b)
{
    int apart = 0;
    for (int axis = 0; axis < CZ_DOP_AXES; axis++) {
        apart |= (a->low[axis] > b->high[axis]) | (b->low[axis] > a->high[axis]);
    }
    return !apart;
}

#endif
