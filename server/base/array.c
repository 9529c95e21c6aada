#include "server/base/array.h"

#include <string.h>
#include <sys/mman.h>

enum {
    FIRST_CAPACITY = 8,
    HUGE_PAGE_BYTES = 2 << 20
};

/* Gives up the old pages as it goes, so that a large array never takes up twice its size. */
static void move_out(char *to, char *from, size_t size)
{
    size_t done = CZ_MIN(size, -(uintptr_t)from % HUGE_PAGE_BYTES);
    memcpy(to, from, done);
    for (; size - done >= HUGE_PAGE_BYTES; done += HUGE_PAGE_BYTES) {
        memcpy(to + done, from + done, HUGE_PAGE_BYTES);
        madvise(from + done, HUGE_PAGE_BYTES, MADV_DONTNEED);
    }
    memcpy(to + done, from + done, size - done);
}

/* On ordinary pages, nearly every random read of a large array also misses the cache of addresses. The kernel
 * must be asked before the pages are first written. */
static void *move_to_huge_pages(void *items, size_t used_bytes, size_t count, size_t item_size)
{
    char *block = cz_reallocate(NULL, count, item_size);
    if (block) {
        size_t skipped = -(uintptr_t)block % HUGE_PAGE_BYTES;
        madvise(block + skipped, (count * item_size - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES,
                MADV_HUGEPAGE);
        if (items) {
            move_out(block, items, used_bytes);
        }
        cz_free(items);
    }
    return block;
}

void *cz_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = CZ_MAX(*capacity + *capacity / 2, CZ_MAX(wanted, FIRST_CAPACITY));
    void *block = grown > 2 * (size_t)HUGE_PAGE_BYTES / item_size
                      ? move_to_huge_pages(items, *capacity * item_size, grown, item_size)
                      : cz_reallocate(items, grown, item_size);
    if (!block) {
        return items;
    }
    *capacity = grown;
    return block;
}
