/* The bodies near a linkage, which the workers pool so that each can answer whole questions by itself. */
#ifndef CZ_WORKER_QUERIES_OBSTACLES_H
#define CZ_WORKER_QUERIES_OBSTACLES_H

#include "server/collision/linkage/judge.h"
#include "server/worker/queries/inquiry.h"

/* Visits at least the bodies of a tree that the ball meets. A visit may lower the walk's limit, which is the
 * radius. */
void cz_obstacles_walk(const cz_bvh *tree, cz_ball ball, cz_bvh_walk *walk);

/* A table, in `note`, of the held bodies that count and may be in the ball. It leaves out those that only
 * their holder can test, and the farthest of very many. NULL when memory has run out. */
cz_pb_bodies *cz_obstacles_survey(cz_inquiry *inquiry, cz_ball ball, cz_message *note);

/* Fills an empty index from all the workers' tables, and excludes those bodies from the inquiry's own. */
cz_status cz_obstacles_pool(cz_inquiry *inquiry, const cz_pb_inquiry *asked, cz_search_index *pool,
                            cz_error *error);

/* Lists up to `most` of the held bodies that count, are not in the pool, and may be in the ball. Gives how
 * many. */
size_t cz_obstacles_list(cz_inquiry *inquiry, cz_ball ball, const cz_target **bodies, size_t most);

#endif
