/* The random operators of the search. Each changes a pion's genes, and works out the rest. */
#ifndef CZ_COLLISION_PROXIMITY_OPERATORS_H
#define CZ_COLLISION_PROXIMITY_OPERATORS_H

#include "server/collision/proximity/couple.h"

/* SplitMix64 (Steele, Lea and Flood, 2014). */
CZ_INLINE uint64_t cz_draw_bits(uint64_t *random)
{
    uint64_t bits = *random += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* A key for one of the streams that another key stands for. */
CZ_INLINE uint64_t cz_key_with(uint64_t key, uint64_t part)
{
    key = cz_draw_bits(&key) ^ part;
    return cz_draw_bits(&key);
}

CZ_INLINE uint32_t cz_draw_below(uint64_t *random, uint32_t limit)
{
    return (uint32_t)((cz_draw_bits(random) >> 32) * limit >> 32);
}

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
