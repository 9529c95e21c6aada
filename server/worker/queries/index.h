/* A worker's held bodies as its searches last saw them, in a tree. It never writes to the share's own. */
#ifndef CZ_WORKER_QUERIES_INDEX_H
#define CZ_WORKER_QUERIES_INDEX_H

#include "server/collision/tree/bvh.h"
#include "server/worker/share.h"

typedef struct cz_target {
    cz_id id; /* 0 where the slot has no held body */
    uint64_t layers;
    const cz_geometry *geometry;
    cz_pose pose;
    bool sensor;
    uint64_t mask;
    cz_id shape;
} cz_target;

typedef struct cz_search_index {
    CZ_ARRAY(cz_target) targets; /* by slot, which is the tree's item */
    cz_bvh tree;
    uint64_t revision;
    uint64_t worn_steps; /* taken in the tree while it was worn */
    uint64_t builds;
} cz_search_index;

/* Brings the share's index up to date, in one pass over its bodies if any may have changed. False, and the
 * share has no index, when memory has run out. */
bool cz_search_index_refresh(cz_share *share);

void cz_search_index_rebuild(cz_search_index *index);

/* A build costs about this many steps for each body. */
#define CZ_BUILD_STEPS 32

/* Tells of a walk. A worn tree is built again once walking it has cost as much as that does, so neither a
 * lone ray nor a million pay more than twice what foresight would. */
static inline void cz_search_index_walked(cz_search_index *index, uint64_t steps)
{
    if (index->tree.worn && (index->worn_steps += steps) > CZ_BUILD_STEPS * index->tree.item_count) {
        cz_search_index_rebuild(index);
    }
}

/* More than a shape's part of any pair's tolerance. */
double cz_search_slack(const cz_geometry *geometry, const cz_pose *pose);

/* A box that clears the shape by its slack, so that no answer is nearer than two such boxes are. */
cz_box cz_search_box(const cz_geometry *geometry, const cz_pose *pose);

#endif
