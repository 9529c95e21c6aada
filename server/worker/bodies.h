/* The bodies that a worker knows of: those that it holds, and guests, which others hold. */
#ifndef CZ_WORKER_BODIES_H
#define CZ_WORKER_BODIES_H

#include "server/collision/broad/zone.h"
#include "server/collision/geometry.h"

typedef struct cz_body {
    /* What a zone agent needs to propose a pair. */
    cz_id id; /* 0 in a free slot */
    uint64_t layers, mask;
    double diameter;
    uint32_t holder; /* a rank, or CZ_NONE where it is gone or unknown */
    uint8_t motion;
    bool sensor;
    bool listed; /* its proxy's bounds count on this worker */
    bool wide;   /* it stays out of the grid, and every worker has a copy */

    /* What the narrow phase needs. */
    const cz_geometry *geometry;
    cz_pose pose;
    double margin;
    uint64_t changed_tick; /* when its pose, shape or margin last changed */
    uint64_t reset_tick;   /* when its shape or motion type did */

    /* What only the holder needs. */
    cz_id shape;
    uint64_t audience; /* bit (rank mod 64): that worker may have it as a guest */
    cz_bounds_hint hint;
    uint32_t wide_tree; /* the number of the tree that has its present bounds */
    double velocity[3], angular_velocity[3];
} cz_body;

/* A body keeps its slot while this worker knows of it, whoever holds it. */
typedef struct cz_body_table {
    CZ_ARRAY(cz_body) records;
    CZ_ARRAY(cz_proxy) proxies;
    cz_id_map slot_of_id;
    cz_indices free_slots;
    cz_bits touched;  /* all its pairs are proposed afresh this tick, and those that are not, end */
    cz_bits coasting; /* held, with a velocity */
    cz_bits posed;    /* a guest whose pose came this tick */
} cz_body_table;

/* False for a body that its filter keeps from every other, such as one that is parked for later. */
static inline bool cz_body_can_pair(const cz_body *body)
{
    return body->listed && body->layers && body->mask;
}

static inline uint64_t cz_audience_bit(uint32_t rank)
{
    return UINT64_C(1) << (rank % 64);
}

static inline uint32_t cz_body_find(const cz_body_table *bodies, cz_id id)
{
    return cz_id_map_get(&bodies->slot_of_id, id);
}

/* The body's slot, made empty if it had none. CZ_NONE when memory has run out, or for the id 0. */
uint32_t cz_body_find_or_make(cz_body_table *bodies, cz_id id);

static inline void cz_body_touch(cz_body_table *bodies, uint32_t slot)
{
    cz_bits_set(&bodies->touched, slot, true);
}

/* Ends a tick: frees the touched slots that no zone, tree or pair refers to now, and clears the marks. */
void cz_body_table_settle(cz_body_table *bodies);

void cz_body_table_free(cz_body_table *bodies);

#endif
