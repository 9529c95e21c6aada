/* A scenario's bodies and questions. Each is a function of the seed, its number and the tick alone, so the
 * clients and the verifier work them out apart, and the number of clients does not change the world. */
#ifndef CZ_LOAD_CROWD_H
#define CZ_LOAD_CROWD_H

#include "client/load/scenario.h"

/* A point that bounces about in a cube whose centre is the origin. */
typedef struct cz_load_path {
    double start[3], velocity[3];
    double side;
} cz_load_path;

typedef struct cz_load_crowd {
    const cz_load_scenario *scenario;
    double side, cluster_side;
    cz_load_path *clusters;
} cz_load_crowd;

/* Who fills one of the scenario's places for a body. Zeroed, it is nobody. */
typedef struct cz_load_body {
    cz_id id;
    uint32_t shape; /* an index into the scenario's */
    bool moves;
    const cz_load_path *cluster; /* that its path is relative to, or NULL */
    cz_load_path path;
    double orientation[4], turned[4]; /* at time 0, and half a turn later */
    double spin;
} cz_load_body;

typedef enum cz_load_search_kind {
    CZ_LOAD_RAYS,
    CZ_LOAD_OVERLAPS,
    CZ_LOAD_NEAREST,
    CZ_LOAD_SEARCH_KINDS
} cz_load_search_kind;

typedef struct cz_load_question {
    cz_pose pose;
    double direction[3]; /* of a ray; unit */
    uint32_t shape;      /* of the other kinds */
} cz_load_question;

cz_status cz_load_crowd_make(const cz_load_scenario *scenario, cz_load_crowd *crowd, cz_error *error);
void cz_load_crowd_free(cz_load_crowd *crowd);

/* Makes `body` the one that has this place on this tick. Returns whether that is another than it was. */
bool cz_load_body_renew(const cz_load_crowd *crowd, uint64_t place, uint64_t tick, cz_load_body *body);

cz_pose cz_load_body_pose(const cz_load_crowd *crowd, const cz_load_body *body, uint64_t tick);

static inline uint64_t cz_load_place_of(const cz_load_crowd *crowd, cz_id id)
{
    return (id - 1) % crowd->scenario->bodies;
}

/* How many of a kind each client asks before each tick. */
uint64_t cz_load_question_count(const cz_load_scenario *scenario, cz_load_search_kind kind);

cz_load_question cz_load_question_of(const cz_load_crowd *crowd, uint64_t client, uint64_t tick,
                                     cz_load_search_kind kind, uint64_t index);

#endif
