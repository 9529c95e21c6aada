/* A growing set of small numbers. A zeroed one is empty. */
#ifndef CZ_BASE_BITS_H
#define CZ_BASE_BITS_H

#include <stdint.h>

#include "server/base/array.h"
#include "server/base/id_map.h"

typedef cz_words cz_bits;

/* Makes `number` and all below it usable. False when memory has run out. */
static inline bool cz_bits_cover(cz_bits *bits, uint32_t number)
{
    while (bits->count <= number / 64) {
        if (!cz_array_push(bits, 0)) {
            return false;
        }
    }
    return true;
}

static inline bool cz_bits_has(const cz_bits *bits, uint32_t number)
{
    return bits->items[number / 64] >> (number % 64) & 1;
}

static inline void cz_bits_set(cz_bits *bits, uint32_t number, bool member)
{
    uint64_t bit = UINT64_C(1) << (number % 64);
    bits->items[number / 64] = member ? bits->items[number / 64] | bit : bits->items[number / 64] & ~bit;
}

static inline void cz_bits_clear(cz_bits *bits)
{
    for (size_t word = 0; word < bits->count; word++) {
        bits->items[word] = 0;
    }
}

static inline size_t cz_bits_count(const cz_bits *bits)
{
    size_t count = 0;
    for (size_t word = 0; word < bits->count; word++) {
        count += (size_t)__builtin_popcountll(bits->items[word]);
    }
    return count;
}

/* The least member from `from` on, or CZ_NONE. */
static inline uint32_t cz_bits_next(const cz_bits *bits, uint32_t from)
{
    uint64_t wanted = UINT64_MAX << (from % 64);
    for (size_t word = from / 64; word < bits->count; word++) {
        if (bits->items[word] & wanted) {
            return (uint32_t)(word * 64 + (size_t)__builtin_ctzll(bits->items[word] & wanted));
        }
        wanted = UINT64_MAX;
    }
    return CZ_NONE;
}

/* A loop over the members in rising order. The body may remove the present one. */
#define CZ_EACH_BIT(name, bits)                                                                              \
    for (uint32_t name = cz_bits_next(bits, 0); (name) != CZ_NONE; (name) = cz_bits_next(bits, (name) + 1))

#endif
