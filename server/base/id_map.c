#include "server/base/id_map.h"

#include <sys/random.h>

#include "server/base/array.h"

enum {
    FIRST_CAPACITY = 16,
    /* A smaller table is quick however its keys fall, and not worth a system call. */
    SALTED_CAPACITY = 1024,
    /* The array is used while it has no more places than this for each key, and so is no larger than a table.
     */
    PLACES_A_KEY = 8
};

/* The entry that holds the key, or the empty one where it belongs. */
static cz_id_entry *probe(const cz_id_map *map, uint64_t key)
{
    size_t at = cz_id_map_home(map, key);
    while (map->entries[at].key && map->entries[at].key != key) {
        at = (at + 1) & (map->capacity - 1);
    }
    return &map->entries[at];
}

bool cz_id_map_reserve(cz_id_map *map, size_t count)
{
    if (count <= map->capacity / 2) {
        return true;
    }
    cz_id_map grown = *map;
    grown.capacity = CZ_MAX(map->capacity, FIRST_CAPACITY);
    while (count > grown.capacity / 2) {
        grown.capacity *= 2;
    }
    if (grown.capacity >= SALTED_CAPACITY && !grown.salt &&
        getrandom(&grown.salt, sizeof grown.salt, GRND_NONBLOCK) < 0) {
        grown.salt = (uintptr_t)&grown; /* the stack's place is random too */
    }
    grown.entries = cz_allocate(grown.capacity, sizeof *grown.entries);
    if (!grown.entries) {
        return false;
    }
    for (size_t i = 0; map->hashed && i < map->capacity; i++) {
        if (map->entries[i].key) {
            *probe(&grown, map->entries[i].key) = map->entries[i];
        }
    }
    cz_free(map->entries);
    *map = grown;
    return true;
}

/* Closes the gap by moving later entries back (Knuth's algorithm 6.4R), so there are no tombstones. */
static void remove_entry(cz_id_map *map, size_t gap)
{
    size_t mask = map->capacity - 1;
    for (size_t at = (gap + 1) & mask; map->entries[at].key; at = (at + 1) & mask) {
        size_t home = cz_id_map_home(map, map->entries[at].key);
        if (((at - home) & mask) >= ((at - gap) & mask)) {
            map->entries[gap] = map->entries[at];
            gap = at;
        }
    }
    map->entries[gap].key = 0;
    map->hashed--;
}

/* If there is no memory for it, the table serves instead. */
static void grow_array(cz_id_map *map, uint64_t key)
{
    size_t before = map->direct_size;
    map->direct = cz_array_grow(map->direct, &map->direct_size, key + 1, sizeof *map->direct);
    for (size_t i = before; i < map->direct_size; i++) {
        map->direct[i] = CZ_NONE;
    }
    for (size_t at = 0; map->hashed && at < map->capacity; at++) {
        for (const cz_id_entry *entry = &map->entries[at]; entry->key && entry->key < map->direct_size;) {
            map->direct[entry->key] = entry->index;
            remove_entry(map, at);
        }
    }
}

bool cz_id_map_put(cz_id_map *map, uint64_t key, uint32_t index)
{
    bool is_new = cz_id_map_get(map, key) == CZ_NONE;
    if (is_new && key >= map->direct_size && key / PLACES_A_KEY <= map->count + FIRST_CAPACITY) {
        grow_array(map, key);
    }
    if (key < map->direct_size) {
        map->direct[key] = index;
    } else if (!is_new || cz_id_map_reserve(map, map->hashed + 1)) {
        *probe(map, key) = (cz_id_entry){key, index};
        map->hashed += is_new;
    } else {
        return false;
    }
    map->count += is_new;
    return true;
}

void cz_id_map_remove(cz_id_map *map, uint64_t key)
{
    if (cz_id_map_get(map, key) == CZ_NONE) {
        return;
    }
    map->count--;
    if (key < map->direct_size) {
        map->direct[key] = CZ_NONE;
    } else {
        remove_entry(map, (size_t)(probe(map, key) - map->entries));
    }
}

void cz_id_map_free(cz_id_map *map)
{
    cz_free(map->direct);
    cz_free(map->entries);
    *map = (cz_id_map){0};
}
