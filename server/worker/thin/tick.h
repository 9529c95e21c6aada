/* What a worker has on its thin bodies within one tick. An *island* is the bodies of one solve: thin ones
 * whose bounds overlap or that are sewn, and those that feel forces and overlap them or are their anchors. It
 * is on the worker that holds its *root*, the thin body with the lowest id. */
#ifndef CZ_WORKER_THIN_TICK_H
#define CZ_WORKER_THIN_TICK_H

#include "server/dynamics/rigid/mover.h"
#include "server/dynamics/thin/rig.h"

/* As in Exchange.links. */
typedef struct cz_thin_link {
    uint64_t thin, thin_holder, other, other_holder;
} cz_thin_link;

typedef CZ_ARRAY(cz_thin_link) cz_thin_links;

/* A body that some link names. */
typedef struct cz_islander {
    cz_id id;
    uint32_t holder;
    uint32_t parent; /* in the end, the root */
    bool thin;       /* it has been first in a link, as every root has */
} cz_islander;

/* These three begin with their sort keys, of which the first is the id of their island's root. */
typedef struct cz_cast_body {
    cz_id root, id;
    uint32_t slot;
    uint32_t flags; /* of its notice */
    uint32_t snag_vertex;
    cz_id snag_other;
} cz_cast_body;

typedef struct cz_cast_pair {
    cz_id root;
    uint64_t index; /* in the pair table */
} cz_cast_pair;

typedef struct cz_cast_other {
    cz_id root, id;
    uint32_t slot;
    bool tied;
} cz_cast_other;

/* Beside each of those. */
typedef struct cz_cast_motion {
    bool joined;    /* it is in the island, and not only in its way */
    bool is_new;    /* it has just been added, given another shape, or put here from afar */
    cz_pose start;  /* where the step finds it */
    cz_pose target; /* where it would end the tick by itself */
    cz_twist twist; /* that takes it there, in the frame that the step has for it */
    cz_wrench lent; /* that its substeps were given in advance */
} cz_cast_motion;

/* A spring of the substeps that a body of an island stands on. It begins with its sort keys. */
typedef struct cz_cast_footing {
    cz_id id, other;
    uint64_t spring;
} cz_cast_footing;

typedef struct cz_island {
    cz_cast_body *bodies;
    cz_cast_other *others;
    cz_cast_motion *motions;
    const cz_cast_pair *pairs;
    size_t body_count, other_count, pair_count;
    bool stepped;
} cz_island;

typedef struct cz_thin_tick {
    bool has_had_any;
    bool in_world; /* some worker holds a thin body on this tick */
    cz_thin_links outgoing, ties, links;
    cz_id_map islander_of_id;
    CZ_ARRAY(cz_islander) islanders;
    cz_words gathered; /* as in Findings.migrated */

    CZ_ARRAY(cz_cast_body) bodies;
    CZ_ARRAY(cz_cast_pair) pairs;
    CZ_ARRAY(cz_cast_other) others;
    CZ_ARRAY(cz_cast_motion) motions;
    CZ_ARRAY(cz_island) islands;
    CZ_ARRAY(cz_cast_footing) footings;
    cz_id_map first_footing;
    CZ_ARRAY(cz_obstacle_part) parts; /* of the island in hand */
    cz_vectors vertices;              /* of the body in hand */
} cz_thin_tick;

/* The id of the root of a body's island, or its own. */
static inline cz_id cz_thin_root_of(const cz_thin_tick *tick, cz_id id)
{
    uint32_t index = cz_id_map_get(&tick->islander_of_id, id);
    return index == CZ_NONE ? id : tick->islanders.items[tick->islanders.items[index].parent].id;
}

void cz_thin_tick_free(cz_thin_tick *tick);

#endif
