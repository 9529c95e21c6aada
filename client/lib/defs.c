#include "client/lib/defs.h"

#include <string.h>

#include "proto/limits.h"
#include "server/base/memory.h"

enum {
    DEFAULT_TIMEOUT_SECONDS = 60,
    /* No definition will ever be this large, so such a size is memory that no init call has filled. */
    LARGEST_DEF_BYTES = 4096
};

/* Every definition begins with its size. */
static void init(void *def, size_t size, const void *defaults, size_t defaults_size)
{
    if (def && size >= sizeof size) {
        memset(def, 0, size);
        memcpy(def, defaults, CZ_MIN(size, defaults_size));
        memcpy(def, &size, sizeof size);
    }
}

void cz_shape_def_init(cz_shape_def *def, size_t size)
{
    init(def, size, &(cz_shape_def){0}, sizeof *def);
}

void cz_service_def_init(cz_service_def *def, size_t size)
{
    init(def, size, &(cz_service_def){.timeout = DEFAULT_TIMEOUT_SECONDS}, sizeof *def);
}

void cz_pair_def_init(cz_pair_def *def, size_t size)
{
    init(def, size, &(cz_pair_def){.pose_a.orientation[3] = 1, .pose_b.orientation[3] = 1}, sizeof *def);
}

void cz_world_def_init(cz_world_def *def, size_t size)
{
    init(def, size,
         &(cz_world_def){
             .name = "world", .dt = 0.01, .drivers = 1, .driver = true, .clock = CZ_CLOCK_LOCKSTEP},
         sizeof *def);
}

void cz_join_def_init(cz_join_def *def, size_t size)
{
    init(def, size, &(cz_join_def){.name = "world", .driver = true}, sizeof *def);
}

void cz_body_def_init(cz_body_def *def, size_t size)
{
    static const cz_body_def defaults = {.motion = CZ_MOTION_KINEMATIC,
                                         .pose.orientation[3] = 1,
                                         .layers = CZ_LAYER_DEFAULT,
                                         .mask = CZ_ALL_LAYERS};
    init(def, size, &defaults, sizeof *def);
}

void cz_move_def_init(cz_move_def *def, size_t size)
{
    init(def, size, &(cz_move_def){0}, sizeof *def);
}

void cz_subscription_def_init(cz_subscription_def *def, size_t size)
{
    init(def, size, &(cz_subscription_def){.from_tick = CZ_LATEST_TICK}, sizeof *def);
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

cz_status cz_check_batch(const void *array, size_t count, cz_error *error)
{
    if (count > CZ_MAX_BODIES) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a batch of %zu; the limit is %d", count, CZ_MAX_BODIES);
    }
    return cz_need_argument(array || count == 0, "the batch's array", error);
}
