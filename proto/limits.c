#include "proto/limits.h"

const cz_limits cz_default_limits = {
    .max_message_bytes = UINT64_C(1) << 30,
    .max_decoded_bytes = UINT64_C(4) << 30,
    .max_vertices = CZ_MAX_VERTICES,
    .max_shapes = CZ_MAX_SHAPES,
    .max_bodies = CZ_MAX_BODIES,
    .max_pairs = UINT64_C(20) * 1000 * 1000,
    .max_waiting_edit_bytes = UINT64_C(4) << 30,
    .max_worlds = 4096,
    .max_clients = CZ_MAX_SESSIONS,
};
