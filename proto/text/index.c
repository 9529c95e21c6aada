#include "proto/text/index.h"

#include <string.h>
#include <xxhash.h>

/* Keys whose hashes collide take the next odd hash that is free. */
static uint32_t find(const cz_text_index *index, const void *key, size_t size, uint64_t *hash)
{
    for (*hash = XXH3_64bits(key, size) | 1;; *hash += 2) {
        uint32_t at = cz_id_map_get(&index->by_hash, *hash);
        if (at == CZ_NONE ||
            (index->entries.items[at].size == size && memcmp(index->entries.items[at].key, key, size) == 0)) {
            return at;
        }
    }
}

uint32_t cz_text_index_get(const cz_text_index *index, const void *key, size_t size)
{
    uint64_t hash = 0;
    uint32_t at = find(index, key, size, &hash);
    return at == CZ_NONE ? CZ_NONE : index->entries.items[at].value;
}

bool cz_text_index_put(cz_text_index *index, const void *key, size_t size, uint32_t value)
{
    uint64_t hash = 0;
    uint32_t at = find(index, key, size, &hash);
    if (at != CZ_NONE) {
        index->entries.items[at].value = value;
        return true;
    }
    return cz_array_reserve(&index->entries, index->entries.count + 1) &&
           cz_id_map_put(&index->by_hash, hash, (uint32_t)index->entries.count) &&
           cz_array_push(&index->entries, (cz_text_entry){key, size, value});
}

void cz_text_index_free(cz_text_index *index)
{
    cz_id_map_free(&index->by_hash);
    cz_array_free(&index->entries);
}
