/* Finds the first wall that one particle's move brings it, its edges or its faces to. */
#ifndef CZ_COLLISION_CAVITY_SWEEP_H
#define CZ_COLLISION_CAVITY_SWEEP_H

#include "server/collision/cavity/flood.h"
#include "server/collision/cavity/mobile.h"

/* The particle that moves: a vertex, a bead, or with neither one that is joined to nothing. */
typedef struct cz_runner {
    cz_walker *walker;
    cz_mobile *mobile;
    cz_mote *mote;
    uint32_t vertex, bead; /* or CZ_NONE */
} cz_runner;

/* The next particle along one of a runner's edges. */
typedef struct cz_partner {
    const cz_mote *mote;
    uint32_t edge;
    double ratio, own_ratio; /* where each is on that edge */
    size_t gap;              /* the index that a bead between them would have */
} cz_partner;

typedef struct cz_block {
    cz_bump_kind kind;
    double time;
    cz_dart wall;
    cz_vec3 point, normal;
    cz_partner partner; /* for an edge */
    uint32_t triangle;  /* for a face */
} cz_block;

size_t cz_runner_partner_count(const cz_runner *runner);
cz_partner cz_runner_partner(const cz_runner *runner, size_t index);

/* Whether the edge between them is clear. If not, `found` gets a wall in its way and a point on that. */
bool cz_edge_is_clear(cz_walker *walker, const cz_berth *from, const cz_berth *to, cz_piercing *found);

/* Moves nothing. `end` is set unless it is a collision, and `block` unless it is free. */
cz_outcome cz_runner_sweep(const cz_runner *runner, cz_vec3 goal, cz_berth *end, cz_block *block);

#endif
