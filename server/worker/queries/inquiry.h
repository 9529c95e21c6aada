/* One search, while a worker answers it. */
#ifndef CZ_WORKER_QUERIES_INQUIRY_H
#define CZ_WORKER_QUERIES_INQUIRY_H

#include <string.h>

#include "proto/search.h"
#include "server/base/pose.h"
#include "server/collision/dispatch.h"
#include "server/worker/queries/index.h"

/* What it costs to look at a body, which in a large world is seldom in the cache, and to find a shape's box.
 */
#define CZ_VISIT_EFFORT 8
#define CZ_BOX_EFFORT 8

typedef struct cz_finding {
    cz_id body; /* 0 for none */
    cz_id placed;
    cz_hit hit;
    double time; /* along a path */
} cz_finding;

typedef struct cz_inquiry {
    cz_bvh_walk walk; /* first, so that a visit finds the rest */
    const cz_share *share;
    cz_search_index *index;
    const cz_pb_search *search;
    cz_id_map excluded; /* the placed bodies too */
    cz_effort effort;
    double limit;               /* of distance, in the question in hand */
    cz_finding best;            /* of the question in hand */
    CZ_ARRAY(cz_finding) found; /* by OVERLAPS, over all questions so far */
    bool out_of_memory;
    void *question; /* whatever the kind's visit needs */
} cz_inquiry;

static inline bool cz_inquiry_is_exhausted(const cz_inquiry *inquiry)
{
    return inquiry->effort > CZ_MAX_SEARCH_EFFORT;
}

/* The body of a visit, or NULL if the search leaves it out or must stop. */
static inline const cz_target *cz_inquiry_target(cz_inquiry *inquiry, uint32_t slot)
{
    const cz_target *target = &inquiry->index->targets.items[slot];
    inquiry->effort += CZ_VISIT_EFFORT;
    if (cz_inquiry_is_exhausted(inquiry)) {
        inquiry->walk.limit = -INFINITY;
        return NULL;
    }
    bool counts = (target->layers & inquiry->search->mask) && (inquiry->search->sensors || !target->sensor) &&
                  cz_id_map_get(&inquiry->excluded, target->id) == CZ_NONE;
    return counts ? target : NULL;
}

/* A mesh can be deeper in a body than their boxes are in each other, so only a gap between boxes rules it
 * out. */
static inline void cz_inquiry_set_limit(cz_inquiry *inquiry, double limit)
{
    inquiry->limit = limit;
    inquiry->walk.limit = limit < 0 && inquiry->share->shapes.has_had_concave ? 0 : limit;
}

/* Before each question. */
static inline void cz_inquiry_begin(cz_inquiry *inquiry, void (*visit)(cz_bvh_walk *, uint32_t), double limit)
{
    uint64_t mask = inquiry->search->mask;
    inquiry->walk = (cz_bvh_walk){.visit = visit, .wanted = {{mask, 0}}};
    cz_inquiry_set_limit(inquiry, limit);
    inquiry->walk.limit = mask ? inquiry->walk.limit : -INFINITY;
}

/* After each walk. */
static inline void cz_inquiry_walked(cz_inquiry *inquiry)
{
    inquiry->effort += inquiry->walk.steps;
    cz_search_index_walked(inquiry->index, inquiry->walk.steps);
    inquiry->walk.steps = 0;
}

static inline cz_hit_rank cz_finding_rank(const cz_finding *finding)
{
    return (cz_hit_rank){finding->placed, finding->body, finding->hit.distance, finding->hit.collides,
                         finding->time};
}

/* Keeps the finding if it is the best so far, and says so. */
static inline bool cz_inquiry_offer(cz_inquiry *inquiry, const cz_finding *finding)
{
    bool better = !inquiry->best.body ||
                  cz_hit_precedes(inquiry->search, cz_finding_rank(finding), cz_finding_rank(&inquiry->best));
    if (better) {
        inquiry->best = *finding;
    }
    return better;
}

static inline cz_pose cz_search_pose(const cz_pb_search *search, size_t row)
{
    cz_pose pose = {.orientation = {0, 0, 0, 1}};
    memcpy(pose.position, search->positions + 3 * row, sizeof pose.position);
    if (search->n_orientations) {
        memcpy(pose.orientation, search->orientations + 4 * row, sizeof pose.orientation);
        cz_quaternion_normalize(pose.orientation);
    }
    return pose;
}

/* True, with the hit on `body`, if it is within `limit` of the probe, whose id orders the two as in a tick.
 * The hit's bits do not depend on the limit. It collides if it is closer than the clearance. */
bool cz_inquiry_measure(cz_inquiry *inquiry, const cz_target *probe, const cz_target *body, double limit,
                        cz_hit *hit);

/* Each answers one question: into `best`, which is empty, or for overlaps onto `found`. */
void cz_inquiry_ray(cz_inquiry *inquiry, size_t question);
void cz_inquiry_cast(cz_inquiry *inquiry, size_t question, const cz_geometry *shape);
void cz_inquiry_overlaps(cz_inquiry *inquiry, size_t question, const cz_geometry *shape);
void cz_inquiry_nearest(cz_inquiry *inquiry, size_t question, const cz_geometry *shape);

#endif
