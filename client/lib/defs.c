#include "client/lib/defs.h"

#include "proto/limits.h"
#include "proto/schema.h"

enum {
    DEFAULT_TIMEOUT_SECONDS = 60,
    DEFAULT_RECONNECT_SECONDS = 30
};

void cz_shape_def_init(cz_shape_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_shape_def){0}, sizeof *def);
}

void cz_service_def_init(cz_service_def *def, size_t size)
{
    cz_def_init(def, size,
                &(cz_service_def){.timeout = DEFAULT_TIMEOUT_SECONDS, .reconnect = DEFAULT_RECONNECT_SECONDS},
                sizeof *def);
}

void cz_pair_def_init(cz_pair_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_pair_def){.pose_a.orientation[3] = 1, .pose_b.orientation[3] = 1},
                sizeof *def);
}

void cz_world_def_init(cz_world_def *def, size_t size)
{
    cz_def_init(def, size,
                &(cz_world_def){.name = "world",
                                .dt = 0.01,
                                .drivers = 1,
                                .driver = true,
                                .clock = CZ_CLOCK_LOCKSTEP,
                                .gravity = {0, 0, -CZ_DEFAULT_GRAVITY},
                                .sleep = true},
                sizeof *def);
}

void cz_join_def_init(cz_join_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_join_def){.name = "world", .driver = true}, sizeof *def);
}

void cz_body_def_init(cz_body_def *def, size_t size)
{
    static const cz_body_def defaults = {.motion = CZ_MOTION_KINEMATIC,
                                         .pose.orientation[3] = 1,
                                         .layers = CZ_LAYER_DEFAULT,
                                         .mask = CZ_ALL_LAYERS,
                                         .density = CZ_DEFAULT_DENSITY,
                                         .friction = CZ_DEFAULT_FRICTION};
    cz_def_init(def, size, &defaults, sizeof *def);
}

void cz_move_def_init(cz_move_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_move_def){0}, sizeof *def);
}

void cz_push_def_init(cz_push_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_push_def){0}, sizeof *def);
}

cz_status cz_check_batch(const void *array, size_t count, cz_error *error)
{
    if (count > CZ_MAX_BODIES) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a batch of %zu; the limit is %d", count, CZ_MAX_BODIES);
    }
    return cz_need_argument(array || count == 0, "the batch's array", error);
}
