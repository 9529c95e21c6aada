/* Stable sorting of records that begin with unsigned 64-bit keys. */
#ifndef CZ_BASE_SORT_H
#define CZ_BASE_SORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Sorts records of `size` bytes, a multiple of 8 up to 64, by their first word or, with `keys` of 2, their
 * first two. Takes linear time. False when memory has run out. */
bool cz_sort(void *records, size_t count, size_t size, size_t keys);

/* A key that orders as the number does. */
static inline uint64_t cz_sort_key_of_float(float value)
{
    union {
        float value;
        uint32_t bits;
    } number = {value};
    return number.bits >> 31 ? ~number.bits : number.bits | 0x80000000U;
}

/* Orders pairs of ids: negative, zero or positive. */
static inline int cz_pair_order(uint64_t a, uint64_t b, uint64_t other_a, uint64_t other_b)
{
    return a != other_a ? (a < other_a ? -1 : 1) : (b > other_b) - (b < other_b);
}

/* For qsort and bsearch. */
static inline int cz_compare_ids(const void *a, const void *b)
{
    return cz_pair_order(*(const uint64_t *)a, 0, *(const uint64_t *)b, 0);
}

static inline int cz_compare_indices(const void *a, const void *b)
{
    return cz_pair_order(*(const uint32_t *)a, 0, *(const uint32_t *)b, 0);
}

#endif
