#include "proto/limits.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"

#define LEAST_MESSAGE_BYTES 1024
/* Of memory: from what any small request needs to a terabyte. */
#define LEAST_BYTES (UINT64_C(1) << 20)
#define MOST_BYTES (UINT64_C(1) << 40)
#define MOST_PAIRS 1000000000 /* a contact's points are counted in 32 bits */
/* Each request looks through all of these. */
#define MOST_WORLDS 65536
#define MOST_CLIENTS 65536

const cz_limits cz_default_limits = {
    .max_message_bytes = UINT64_C(1) << 30,
    .max_decoded_bytes = UINT64_C(4) << 30,
    .max_vertices = CZ_MAX_VERTICES,
    .max_triangles = UINT64_C(10) * 1000 * 1000,
    .max_shapes = CZ_MAX_SHAPES,
    .max_bodies = CZ_MAX_BODIES,
    .max_pairs = UINT64_C(20) * 1000 * 1000,
    .max_waiting_edit_bytes = UINT64_C(4) << 30,
    .max_worlds = 4096,
    .max_clients = CZ_MAX_SESSIONS,
};

#define FIELD(key) #key, offsetof(cz_limits, key)

static const struct range {
    const char *key;
    size_t offset;
    uint64_t least, most;
    const char *variable; /* NULL unless an embedded service has this limit */
} ranges[] = {
    {FIELD(max_message_bytes), LEAST_MESSAGE_BYTES, INT32_MAX, NULL},
    {FIELD(max_decoded_bytes), LEAST_BYTES, MOST_BYTES, NULL},
    {FIELD(max_vertices), 1, CZ_MAX_VERTICES, "COLLIZONE_MAX_VERTICES"},
    {FIELD(max_triangles), 1, CZ_MAX_TRIANGLES, "COLLIZONE_MAX_TRIANGLES"},
    {FIELD(max_shapes), 1, CZ_MAX_SHAPES, "COLLIZONE_MAX_SHAPES"},
    {FIELD(max_bodies), 1, CZ_MAX_BODIES, "COLLIZONE_MAX_BODIES"},
    {FIELD(max_pairs), 1, MOST_PAIRS, "COLLIZONE_MAX_PAIRS"},
    {FIELD(max_waiting_edit_bytes), LEAST_BYTES, MOST_BYTES, "COLLIZONE_MAX_WAITING_EDIT_BYTES"},
    {FIELD(max_worlds), 1, MOST_WORLDS, "COLLIZONE_MAX_WORLDS"},
    {FIELD(max_clients), 1, MOST_CLIENTS, NULL},
};

cz_status cz_limit_check(const char *key, uint64_t value, uint64_t least, uint64_t most, cz_error *error)
{
    if (value < least || value > most) {
        return cz_fail(error, CZ_ERROR_INVALID, "%s is %" PRIu64 "; expected from %" PRIu64 " to %" PRIu64,
                       key, value, least, most);
    }
    return CZ_OK;
}

cz_status cz_limit_parts(size_t count, cz_error *error)
{
    if (count > CZ_MAX_PARTS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "the shape has %zu parts; the limit is %d", count,
                       CZ_MAX_PARTS);
    }
    return CZ_OK;
}

static uint64_t *field_of(cz_limits *limits, const struct range *range)
{
    return (uint64_t *)((char *)limits + range->offset);
}

cz_status cz_limits_set(cz_limits *limits, const char *key, uint64_t value, cz_error *error)
{
    const struct range *range = ranges;
    while (strcmp(range->key, key) != 0) {
        range++;
    }
    CZ_TRY(cz_limit_check(key, value, range->least, range->most, error));
    *field_of(limits, range) = value;
    return CZ_OK;
}

cz_status cz_limits_from_environment(cz_limits *limits, cz_error *error)
{
    *limits = cz_default_limits;
    for (const struct range *range = ranges; range < ranges + CZ_COUNT_OF(ranges); range++) {
        const char *text = range->variable ? getenv(range->variable) : NULL;
        if (!text || !text[0]) {
            continue;
        }
        char *end = NULL;
        double value = strtod(text, &end); /* so that 5e7 will do, as it does for `serve` */
        if (*end || value != floor(value) || value < (double)range->least || value > (double)range->most) {
            return cz_fail(error, CZ_ERROR_INVALID,
                           "%s is \"%.40s\"; expected a whole number from %" PRIu64 " to %" PRIu64,
                           range->variable, text, range->least, range->most);
        }
        *field_of(limits, range) = (uint64_t)value;
    }
    return CZ_OK;
}
