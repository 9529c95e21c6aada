/* The allocator. Every call may return NULL, and none does so for a size of zero alone. */
#ifndef CZ_BASE_MEMORY_H
#define CZ_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

#define CZ_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CZ_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CZ_MAX(a, b) ((a) > (b) ? (a) : (b))

/* For a function that only prefetches. GCC takes one for having no effect, and drops calls that are not
 * inlined. */
#define CZ_FETCHER static inline __attribute__((always_inline)) void

/* Zeroed. */
void *cz_allocate(size_t count, size_t size);

/* New bytes are not zeroed; on failure the old block stands. */
void *cz_reallocate(void *block, size_t count, size_t size);

char *cz_copy_text(const char *text);

void cz_free(void *block);

/* For tests: the allocation after the next `count` fails, once. A negative count turns this off.
 * Returns whether an earlier call's failure was still to come. */
bool cz_memory_fail_after(long count);

#endif
