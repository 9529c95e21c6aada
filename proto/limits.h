/* What a service accepts. docs/limits.md has the same figures for users. */
#ifndef CZ_PROTO_LIMITS_H
#define CZ_PROTO_LIMITS_H

#include <stdint.h>

#include "server/base/error.h"

/* Those that an operator can set. Each is named as its key in the configuration. */
typedef struct cz_limits {
    uint64_t max_message_bytes, max_decoded_bytes; /* of one request */
    uint64_t max_vertices, max_triangles;          /* in one shape */
    uint64_t max_shapes, max_bodies;               /* in one world */
    uint64_t max_pairs;              /* of bodies whose bounds overlap, in one world: each may be a contact */
    uint64_t max_waiting_edit_bytes; /* the memory of one world's edits that wait for their tick */
    uint64_t max_worlds, max_clients;
} cz_limits;

extern const cz_limits cz_default_limits;

/* Sets the one with this key, which must exist, unless the value is out of its range. */
cz_status cz_limits_set(cz_limits *limits, const char *key, uint64_t value, cz_error *error);

/* For an embedded service, which has no configuration but the variables COLLIZONE_MAX_PAIRS and so on. */
cz_status cz_limits_from_environment(cz_limits *limits, cz_error *error);

cz_status cz_limit_check(const char *key, uint64_t value, uint64_t least, uint64_t most, cz_error *error);

cz_status cz_limit_parts(size_t count, cz_error *error);

/* Ends the message of a refusal, so that the reader knows what to change. */
#define CZ_LIMIT_KEY(key) " (the service's " #key ")"

/* The rest are fixed, or the most that can be set. */
enum {
    CZ_MAX_NAME_BYTES = 255,
    CZ_MAX_LAYERS = 64,
    CZ_MAX_NAMES = 1024, /* of worlds or layers in one request, since each is looked for among them all */
    CZ_MAX_VERTICES = 4 * 1000 * 1000,   /* in one shape */
    CZ_MAX_TRIANGLES = 40 * 1000 * 1000, /* likewise; enough for 4097 by 4097 heights */
    CZ_MAX_PARTS = 65536,
    CZ_MAX_THIN_VERTICES = 65536,     /* of a cable or a cloth, which may have four times as many triangles */
    CZ_MAX_SHAPES = 16 * 1000 * 1000, /* in one world */
    CZ_MAX_BODIES = 16 * 1000 * 1000, /* in one world, and rows in one batch */
    CZ_MAX_SCHEDULED_EDITS = 100 * 1000,
    CZ_MAX_WISHES = 100 * 1000,    /* that one owner has not heard yet */
    CZ_MAX_SUBSTEPS = 1000,        /* in one tick */
    CZ_MAX_RATE = 20 * 1000,       /* a body's steps a second */
    CZ_LONGEST_PERIOD_TICKS = 100, /* of a body that feels forces, since its step has all their substeps */
    CZ_MAX_RATES = 32,             /* different ones in a world, since each has steps of its own */
    CZ_MAX_BACKLOG = 100 * 1000,   /* commands that a worker has yet to take, on the autonomous clock */
    CZ_MAX_SESSIONS = 4096,
    CZ_MAX_OPEN_REQUESTS = 64, /* in one session; and as many replies are remembered */
    CZ_MAX_WORKERS = 1024,
    /* A world's past reports: as many as a reader that is behind may need, and as many as are kept anyway. */
    CZ_MAX_HISTORY_TICKS = 16384,
    CZ_MAX_HISTORY_BYTES = 256 << 20,
    CZ_SPARE_HISTORY_BYTES = 4 << 20
};

/* How long a session outlives its connection: many redials, yet a killed client's world soon goes. */
#define CZ_SESSION_GRACE_SECONDS 3.0

/* A world that has fallen behind wall time catches up by this many seconds at most. Beyond that it lets steps
 * go, since a long burst of them would be of no use to anyone who is watching. */
#define CZ_LONGEST_CATCH_UP 0.25

#endif
