/* Many allocations with one lifetime. A zeroed arena is empty and has no budget. */
#ifndef CZ_BASE_ARENA_H
#define CZ_BASE_ARENA_H

#include <stddef.h>

typedef struct cz_arena {
    struct cz_arena_block *blocks;
    char *next;
    size_t left;
    size_t total;  /* bytes taken from the allocator */
    size_t budget; /* the most that `total` may reach, or 0 for no limit */
} cz_arena;

/* Not zeroed; aligned for any scalar. NULL when memory or the budget has run out. */
void *cz_arena_take(cz_arena *arena, size_t count, size_t size);

void *cz_arena_copy(cz_arena *arena, const void *items, size_t count, size_t size);

char *cz_arena_copy_text(cz_arena *arena, const char *text);

void cz_arena_free(cz_arena *arena);

#endif
