/* Growing arrays of any type. A zeroed one is empty. The macros evaluate `array` more than once. */
#ifndef CZ_BASE_ARRAY_H
#define CZ_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "server/base/memory.h"

#define CZ_ARRAY(type)                                                                                       \
    struct {                                                                                                 \
        __typeof__(type) *items;                                                                             \
        size_t count, capacity;                                                                              \
    }

typedef CZ_ARRAY(uint32_t) cz_indices;
typedef CZ_ARRAY(uint64_t) cz_words;

/* Returns the grown block, or the old one with `capacity` unchanged when memory has run out. */
void *cz_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Makes room for `wanted` items in all; false when memory has run out. */
#define cz_array_reserve(array, wanted)                                                                      \
    ((wanted) <= (array)->capacity ||                                                                        \
     ((array)->items = cz_array_grow((array)->items, &(array)->capacity, (wanted), sizeof *(array)->items),  \
      (wanted) <= (array)->capacity))

/* Appends a value; false when memory has run out. */
#define cz_array_push(array, ...)                                                                            \
    (cz_array_reserve(array, (array)->count + 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

/* Replaces the items with a copy of `wanted` of them; false when memory has run out. */
#define cz_array_assign(array, values, wanted)                                                               \
    (cz_array_reserve(array, (wanted) + 1) &&                                                                \
     ((array)->count = (wanted),                                                                             \
      !(array)->count || __builtin_memcpy((array)->items, values, (array)->count * sizeof *(array)->items)))

/* Removes an item by moving the last into its place. */
#define cz_array_remove(array, index) ((array)->items[index] = (array)->items[--(array)->count])

#define cz_array_free(array)                                                                                 \
    (cz_free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

#endif
