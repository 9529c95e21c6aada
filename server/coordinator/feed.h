/* A world's recent reports, and the drivers and subscribers that read them. */
#ifndef CZ_COORDINATOR_FEED_H
#define CZ_COORDINATOR_FEED_H

#include "server/coordinator/world.h"

/* Takes a step, subscribe or poll request. */
cz_status cz_feed_request(cz_context *context, cz_world_state *world, cz_member *member, cz_call call,
                          const cz_pb_request *request, cz_error *error);

cz_status cz_feed_subscribe(cz_context *context, cz_world_state *world, cz_member *member,
                            const cz_pb_subscription *wish, cz_error *error);

/* Gives a restored world its last report: a Reply without contacts, and their table. False when memory has
 * run out. */
bool cz_feed_start(cz_world_state *world, cz_message *report, cz_message *contacts);

/* A Reply without contacts. A tick has run. */
cz_message *cz_feed_latest(const cz_world_state *world);

/* Before a STEP command goes out, while the registry is still that of its tick: sets `wanted_bodies`. */
cz_status cz_feed_prepare(cz_world_state *world, cz_error *error);

/* Takes the report that ends a tick, with the bodies of those workers whose findings are at their posts, and
 * answers the readers who wait for it. */
cz_status cz_feed_publish(cz_context *context, cz_world_state *world, cz_message *report, cz_error *error);

/* Drops the reports that no reader is owed, and for which there is no room. */
void cz_feed_trim(cz_world_state *world);

/* Whether a late lockstep driver, who may lose no report, has left no room for another. */
bool cz_feed_is_full(const cz_world_state *world);

#endif
