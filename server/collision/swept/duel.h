/* Two convex shapes on their paths, as an approach. One may be a plane. */
#ifndef CZ_COLLISION_SWEPT_DUEL_H
#define CZ_COLLISION_SWEPT_DUEL_H

#include "server/collision/swept/approach.h"
#include "server/collision/swept/path.h"

/* Every point of a core moves as one that is within `lever` of the path's axis, but for a wobble. */
typedef struct cz_duellist {
    const cz_flight *flight;
    cz_vec3 pivot, shift; /* in the world frame, from time 0 */
    double angle, lever;
    double wobble_speed, wobble_acceleration;
} cz_duellist;

typedef struct cz_duel {
    cz_approach approach;
    cz_duellist sides[2];
    double rounding; /* of the poses on the way */
    cz_pair_hint hint;
    cz_effort effort;
} cz_duel;

/* The flights must outlast it. */
void cz_duel_init(cz_duel *duel, const cz_flight *a, const cz_flight *b);

static inline cz_glance cz_duel_look(cz_duel *duel, double time)
{
    cz_glance glance;
    duel->approach.look(&duel->approach, time, &glance);
    return glance;
}

#endif
