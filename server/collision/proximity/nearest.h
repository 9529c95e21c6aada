/* The nearest two triangles of a couple, or of a part of it. */
#ifndef CZ_COLLISION_PROXIMITY_NEAREST_H
#define CZ_COLLISION_PROXIMITY_NEAREST_H

#include "server/collision/proximity/descent.h"
#include "server/collision/proximity/minima.h"

typedef struct cz_nearest {
    cz_descent descent; /* its limit is the least distance so far */
    bool found;
    cz_foothold holds[2];
} cz_nearest;

cz_nearest cz_nearest_start(cz_couple *couple, double limit);

/* Searches a branch of one rigid body against the whole of the other. */
void cz_nearest_search(cz_nearest *best, int side, const cz_branch *branch);

/* Keeps two triangles that have met, if they are the nearest. Of equals the lowest places win. */
void cz_nearest_offer(cz_nearest *best, const cz_foothold *holds, double distance);

/* False, with the gap as it was, if none was within the limit. */
bool cz_nearest_take(cz_nearest *best, cz_minimum *gap);

/* Runs a descent from two branches of rigid bodies, with the processor's best instructions. */
void cz_descend(cz_descent *descent, const cz_branch *a, const cz_branch *b);

/* The same over the whole of both. A deformed body has no cones, so its finder proposes every near pair. */
void cz_descend_whole(cz_descent *descent);

#endif
