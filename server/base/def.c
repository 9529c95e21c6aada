#include "server/base/def.h"

#include <string.h>

#include "server/base/memory.h"

/* No definition will ever be this large, so such a size is memory that no init call has filled. */
enum {
    LARGEST_DEF_BYTES = 4096
};

void cz_def_init(void *def, size_t size, const void *defaults, size_t defaults_size)
{
    if (def && size >= sizeof size) {
        memset(def, 0, size);
        memcpy(def, defaults, CZ_MIN(size, defaults_size));
        memcpy(def, &size, sizeof size);
    }
}

cz_status cz_def_read(void *def, const void *array, size_t index, size_t stride, cz_error *error)
{
    const char *given = (const char *)array + index * stride;
    size_t own_size = 0;
    size_t size = 0;
    memcpy(&own_size, def, sizeof own_size);
    memcpy(&size, given, sizeof size);
    if (size <= sizeof size || size > LARGEST_DEF_BYTES) {
        return cz_fail_at(error, CZ_ERROR_INVALID, index, "a definition was not filled by its init call");
    }
    if (index > 0 && stride < size) {
        return cz_fail_at(error, CZ_ERROR_INVALID, index, "the stride is %zu, but a definition has %zu bytes",
                          stride, size);
    }
    for (size_t i = own_size; i < size; i++) {
        if (given[i]) {
            return cz_fail_at(error, CZ_ERROR_UNSUPPORTED, index,
                              "a definition sets a field that is newer than this library, version %s",
                              CZ_VERSION_TEXT);
        }
    }
    memcpy((char *)def + sizeof size, given + sizeof size, CZ_MIN(size, own_size) - sizeof size);
    return CZ_OK;
}
