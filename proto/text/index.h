/* Finds things by name, or by any other bytes. A zeroed index is empty. Keys are not copied. */
#ifndef CZ_PROTO_TEXT_INDEX_H
#define CZ_PROTO_TEXT_INDEX_H

#include "server/base/array.h"
#include "server/base/id_map.h"

typedef struct cz_text_entry {
    const void *key;
    size_t size;
    uint32_t value;
} cz_text_entry;

typedef struct cz_text_index {
    cz_id_map by_hash;
    CZ_ARRAY(cz_text_entry) entries; /* in the order in which they came */
} cz_text_index;

/* The key's value, or CZ_NONE. */
uint32_t cz_text_index_get(const cz_text_index *index, const void *key, size_t size);

/* Adds or replaces. False when memory has run out. */
bool cz_text_index_put(cz_text_index *index, const void *key, size_t size, uint32_t value);

void cz_text_index_free(cz_text_index *index);

#endif
