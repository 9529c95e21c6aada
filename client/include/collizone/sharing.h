/* Sharing a world with other clients: following its reports, and who owns which body. */
#ifndef COLLIZONE_SHARING_H
#define COLLIZONE_SHARING_H

#include <collizone/world.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A body is selected if it passes each of `bodies`, `layers` and `region` that is given, and a pair if one of
 * its bodies is. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): fields are only ever added at the end. */
typedef struct cz_subscription_def {
    size_t struct_size;
    uint64_t from_tick;   /* CZ_LATEST_TICK */
    bool only_changes;    /* leave out the rows that persist, but for the first report and after a gap */
    const cz_id *bodies;  /* it is one of these, which need not exist yet */
    size_t body_count;    /* 0, the default, is not given */
    uint64_t layers;      /* it is in one of these; 0, the default, is not given */
    const double *region; /* 6: the low and the high corner of a box that its origin is in or on */
    bool contacts;        /* reports have the selected pairs; true */
    bool poses;           /* reports have the selected bodies: see cz_report_bodies */
} cz_subscription_def;

/* In place of a tick: the latest that has run, or else tick 0. */
#define CZ_LATEST_TICK UINT64_MAX

CZ_API void cz_subscription_def_init(cz_subscription_def *def, size_t size);

/* Follows the world's reports, without ever holding it back. A NULL definition takes the defaults. It
 * replaces this client's subscription before. With poses, layers or a region it may start only at the next
 * tick that runs; cz_bodies_read shows a world that stands still. */
CZ_API cz_status cz_world_subscribe(cz_world *world, const cz_subscription_def *def, cz_error *error);

/* The subscription's next report. `timeout` is in seconds, and nothing is lost by it. Once the world has been
 * deleted and its last report taken, this fails with CZ_ERROR_NOT_FOUND. */
CZ_API cz_status cz_world_next(cz_world *world, double timeout, cz_report **report, cz_error *error);

/* For a subscription with poses, and otherwise NULL: the selected bodies that are new to the reader or have
 * changed in any way, as they stood when the tick's contacts were found. They go with the report. */
CZ_API const cz_bodies *cz_report_bodies(const cz_report *report);

/* Whether those are all of the selected bodies, as in the first report and after a gap. */
CZ_API bool cz_report_has_all_bodies(const cz_report *report);

/* The bodies that have been removed or have left the selection, in order of id. */
CZ_API size_t cz_report_gone_count(const cz_report *report);
CZ_API const cz_id *cz_report_gone(const cz_report *report);

typedef struct cz_shapes cz_shapes;

/* The definitions of a world's shapes, whoever added them. No id may repeat. An id never gets another shape,
 * so each needs reading once. */
CZ_API cz_status cz_shapes_read(cz_world *world, const cz_id *ids, size_t count, cz_shapes **shapes,
                                cz_error *error);

/* By its place in `ids`. NULL for a shape that has been removed, which no body has any longer. */
CZ_API const cz_shape_def *cz_shapes_def(const cz_shapes *shapes, size_t index);

CZ_API void cz_shapes_free(cz_shapes *shapes);

typedef struct cz_layers cz_layers;

/* The names of a world's layers so far, whoever made them. Unlike cz_world_layer, it makes none. */
CZ_API cz_status cz_layers_read(cz_world *world, cz_layers **layers, cz_error *error);

/* That of the bit 1 << index, or NULL from the first bit that has none. */
CZ_API const char *cz_layers_name(const cz_layers *layers, size_t index);

CZ_API void cz_layers_free(cz_layers *layers);

/* Where the work is now, which never changes an answer. The first gives the id of the worker that holds each
 * body, or 0 if none does, as before its first tick or after its removal. No id may repeat. The second gives
 * the one that has the zone of each point, x y z in the world frame, or 0 before the world's first tick. */
CZ_API cz_status cz_world_find_holders(cz_world *world, const cz_id *ids, size_t count, uint64_t *workers,
                                       cz_error *error);
CZ_API cz_status cz_world_find_hosts(cz_world *world, const double *points, size_t count, uint64_t *workers,
                                     cz_error *error);

/* Asks for bodies. Those that have no owner become this client's at once, and the owners of the rest hear of
 * the wish. `owners`, which may be NULL, receives each body's owner afterwards. */
CZ_API cz_status cz_bodies_ask(cz_world *world, const cz_id *ids, size_t count, uint64_t *owners,
                               cz_error *error);

/* Which of this client's bodies others have asked for, and who, in the order of asking. Each wish is in one
 * report only, of a step or a subscription. */
CZ_API size_t cz_report_wish_count(const cz_report *report);
CZ_API const cz_id *cz_report_wish_bodies(const cz_report *report);
CZ_API const uint64_t *cz_report_wish_clients(const cz_report *report);

/* Gives bodies to a client, at once, all or none. Each must be this client's or have no owner. This client's
 * own number claims them, and 0 releases them. */
CZ_API cz_status cz_bodies_transfer(cz_world *world, const cz_id *ids, size_t count, uint64_t client,
                                    cz_error *error);

#ifdef __cplusplus
}
#endif

#endif
