/* Sharing a world with other clients: following its reports, and who owns which body. */
#ifndef COLLIZONE_SHARING_H
#define COLLIZONE_SHARING_H

#include <collizone/world.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cz_subscription_def {
    size_t struct_size;
    uint64_t from_tick;  /* CZ_LATEST_TICK */
    bool only_changes;   /* leave out the rows that persist, but for the first report and after a gap */
    const cz_id *bodies; /* only pairs with one of these; with none, the default, all pairs */
    size_t body_count;
} cz_subscription_def;

/* In place of a tick: the latest that has run, or else tick 0. */
#define CZ_LATEST_TICK UINT64_MAX

CZ_API void cz_subscription_def_init(cz_subscription_def *def, size_t size);

/* Follows the world's reports, without ever holding it back. A NULL definition takes the defaults. It
 * replaces this client's subscription before. */
CZ_API cz_status cz_world_subscribe(cz_world *world, const cz_subscription_def *def, cz_error *error);

/* The subscription's next report. `timeout` is in seconds, and nothing is lost by it. Once the world has been
 * deleted and its last report taken, this fails with CZ_ERROR_NOT_FOUND. */
CZ_API cz_status cz_world_next(cz_world *world, double timeout, cz_report **report, cz_error *error);

/* Gives bodies to a client, at once, all or none. Each must be this client's or have no owner. This client's
 * own number claims them, and 0 releases them. */
CZ_API cz_status cz_bodies_transfer(cz_world *world, const cz_id *ids, size_t count, uint64_t client,
                                    cz_error *error);

#ifdef __cplusplus
}
#endif

#endif
