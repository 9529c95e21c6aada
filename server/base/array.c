#include "server/base/array.h"

enum {
    FIRST_CAPACITY = 8
};

void *cz_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = CZ_MAX(*capacity + *capacity / 2, CZ_MAX(wanted, FIRST_CAPACITY));
    void *block = cz_reallocate(items, grown, item_size);
    if (!block) {
        return items;
    }
    *capacity = grown;
    return block;
}
