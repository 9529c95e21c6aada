/* The random operators of the search. Each changes a pion's genes, and works out the rest. */
#ifndef CZ_COLLISION_PROXIMITY_OPERATORS_H
#define CZ_COLLISION_PROXIMITY_OPERATORS_H

#include "server/base/draw.h"
#include "server/collision/proximity/couple.h"

/* Anywhere, about evenly by area. */
cz_locus cz_draw_locus(uint64_t *random, const cz_atlas *atlas);

/* These explore, and are always taken. */
void cz_pion_restart(cz_couple *couple, uint64_t *random, cz_pion *pion);
void cz_pion_wander(cz_couple *couple, uint64_t *random, uint32_t hops, cz_pion *pion);

/* The shorter of the two that have an end of each parent. */
cz_pion cz_pion_cross(cz_couple *couple, const cz_pion *mother, const cz_pion *father);

/* These exploit, and are taken only if they shorten it. */
void cz_pion_jitter(cz_couple *couple, uint64_t *random, cz_pion *pion);
void cz_pion_resample(cz_couple *couple, uint64_t *random, cz_pion *pion);

#endif
