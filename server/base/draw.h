/* Seeded random numbers that are the same everywhere: SplitMix64 (Steele, Lea and Flood, 2014). */
#ifndef CZ_BASE_DRAW_H
#define CZ_BASE_DRAW_H

#include <stdint.h>

static inline uint64_t cz_draw_bits(uint64_t *random)
{
    uint64_t bits = *random += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* A key for one of the streams that another key stands for. */
static inline uint64_t cz_key_with(uint64_t key, uint64_t part)
{
    key = cz_draw_bits(&key) ^ part;
    return cz_draw_bits(&key);
}

static inline uint32_t cz_draw_below(uint64_t *random, uint32_t limit)
{
    return (uint32_t)((cz_draw_bits(random) >> 32) * limit >> 32);
}

#endif
