/* A map from nonzero 64-bit keys to 32-bit indices. A zeroed one is empty. Keys that are small for their
 * number, as most ids are, index an array, and the rest are hashed. */
#ifndef CZ_BASE_ID_MAP_H
#define CZ_BASE_ID_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No index. */
#define CZ_NONE UINT32_MAX

typedef struct __attribute__((packed, aligned(4))) cz_id_entry {
    uint64_t key;
    uint32_t index;
} cz_id_entry;

typedef struct cz_id_map {
    size_t count;
    uint32_t *direct; /* for every key below its size; CZ_NONE for one that is absent */
    size_t direct_size;
    cz_id_entry *entries;
    size_t hashed;
    size_t capacity; /* a power of two, or 0 */
    uint64_t salt;   /* secret, so that nobody can choose many keys with one home */
} cz_id_map;

/* Runs of eight consecutive keys stay neighbours, so a batch in id order reads memory in order. */
static inline size_t cz_id_map_home(const cz_id_map *map, uint64_t key)
{
    uint64_t mixed = ((key >> 3) ^ map->salt) * 0x9e3779b97f4a7c15U;
    return (size_t)((mixed >> __builtin_clzll(map->capacity - 1)) + (key & 7)) & (map->capacity - 1);
}

/* The key's index, or CZ_NONE. */
static inline uint32_t cz_id_map_get(const cz_id_map *map, uint64_t key)
{
    if (key < map->direct_size) {
        return map->direct[key];
    }
    if (map->hashed == 0) {
        return CZ_NONE;
    }
    for (size_t at = cz_id_map_home(map, key); map->entries[at].key; at = (at + 1) & (map->capacity - 1)) {
        if (map->entries[at].key == key) {
            return map->entries[at].index;
        }
    }
    return CZ_NONE;
}

/* After this, puts cannot fail until the map holds `count` keys. False when memory has run out. */
bool cz_id_map_reserve(cz_id_map *map, size_t count);

/* Adds or replaces; the index is not CZ_NONE. False when memory has run out; replacing never fails. */
bool cz_id_map_put(cz_id_map *map, uint64_t key, uint32_t index);

void cz_id_map_remove(cz_id_map *map, uint64_t key);

void cz_id_map_free(cz_id_map *map);

#endif
