/* The deterministic operators, which never lengthen a pion. */
#ifndef CZ_COLLISION_PROXIMITY_SLIDE_H
#define CZ_COLLISION_PROXIMITY_SLIDE_H

#include "server/collision/proximity/minima.h"
#include "server/collision/proximity/regions.h"

/* Slides a pion downhill, and is true if it has come to rest before the couple's tests reach `last_test`.
 * Only its genes are read.
 *
 * On meshes each step is the thesis's wide snap, but tries only the neighbours that lead most steeply down.
 * On patches it goes on over the true surface. A cloud has no slopes, so there the regions around the ends
 * are searched for their nearest points. */
bool cz_slide(cz_couple *couple, const cz_regions *regions, uint64_t last_test, cz_minimum *gap);

/* The thesis's snap: the nearest points of the ends' own triangles. */
void cz_snap(cz_couple *couple, cz_pion *pion);

/* Moves one end, on a rigid body, to the nearest point to the other end. False, with no move, if that is
 * farther than `limit`. */
bool cz_aim(cz_couple *couple, int side, double limit, cz_pion *pion);

/* Moves one end to the point of a triangle that is nearest to the other end. */
void cz_put_end(cz_couple *couple, int side, uint32_t place, cz_pion *pion);

/* Moves one end of a pion over its triangles, to where it is locally nearest to the other end. */
void cz_follow(cz_couple *couple, int side, cz_pion *pion);

/* Shortens a pion that has an end on patches over the true surface. */
void cz_polish(cz_couple *couple, cz_pion *pion);

#endif
