#include "server/base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <string.h>

#include "server/base/blocks.h"
#include "server/base/memory.h"

struct cz_arena_block {
    struct cz_arena_block *older;
    max_align_t bytes[];
};

enum {
    SMALLEST_BLOCK = 1024,
    LARGEST_SHARED_BLOCK = 64 * 1024
};

static char *add_block(cz_arena *arena, size_t size)
{
    if (arena->budget && size > arena->budget - arena->total) {
        return NULL;
    }
    struct cz_arena_block *block = cz_block_take(sizeof *block + size);
    if (!block) {
        return NULL;
    }
    block->older = arena->blocks;
    arena->blocks = block;
    arena->total += size;
    return (char *)block->bytes;
}

void *cz_arena_take(cz_arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) {
        return NULL;
    }
    bytes = (CZ_MAX(bytes, 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (bytes > arena->left) {
        size_t shared = CZ_MIN(CZ_MAX(arena->total, SMALLEST_BLOCK), LARGEST_SHARED_BLOCK);
        shared = arena->budget ? CZ_MIN(shared, arena->budget - arena->total) : shared;
        if (bytes > shared / 2) {
            return add_block(arena, bytes);
        }
        char *block = add_block(arena, shared);
        if (!block) {
            return NULL;
        }
        arena->next = block;
        arena->left = shared;
    }
    void *taken = arena->next;
    arena->next += bytes;
    arena->left -= bytes;
    return taken;
}

void *cz_arena_copy(cz_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = cz_arena_take(arena, count, size);
    if (copy && count) {
        memcpy(copy, items, count * size);
    }
    return copy;
}

char *cz_arena_copy_text(cz_arena *arena, const char *text)
{
    return cz_arena_copy(arena, text, strlen(text) + 1, 1);
}

void cz_arena_free(cz_arena *arena)
{
    while (arena->blocks) {
        struct cz_arena_block *block = arena->blocks;
        arena->blocks = block->older;
        cz_block_give_back(block);
    }
    *arena = (cz_arena){.budget = arena->budget};
}
