/* Lists of segments that have stopped getting shorter. */
#ifndef CZ_COLLISION_PROXIMITY_MINIMA_H
#define CZ_COLLISION_PROXIMITY_MINIMA_H

#include "server/collision/proximity/features.h"

typedef struct cz_minimum {
    cz_pion pion;
    uint64_t keys[2]; /* of the two vertices, edges or faces */
    /* Its features do not set it apart from its neighbours: it is on a plateau, on a crossing, in a cloud or
     * on a patch. Such ones are told apart by how far they are from each other. */
    bool vague;
} cz_minimum;

typedef CZ_ARRAY(cz_minimum) cz_minima;

/* From two classified footholds. On patches its points are then moved to the true surface. */
cz_minimum cz_minimum_of(cz_couple *couple, const cz_foothold *holds, bool vague);

/* Whether both ends of one are within `spacing` of the other's. */
CZ_INLINE bool cz_pions_are_near(const cz_pion *a, const cz_pion *b, double spacing)
{
    cz_vec3 first = cz_sub(a->at[0], b->at[0]);
    cz_vec3 second = cz_sub(a->at[1], b->at[1]);
    return cz_greater(cz_dot(first, first), cz_dot(second, second)) <= spacing * spacing;
}

CZ_INLINE bool cz_minima_are_alike(const cz_minimum *a, const cz_minimum *b, double spacing)
{
    return (a->keys[0] == b->keys[0] && a->keys[1] == b->keys[1]) ||
           (a->vague && b->vague && cz_pions_are_near(&a->pion, &b->pion, spacing));
}

/* Leaves one of each two features, and of those the `most` shortest, in order. The result does not depend on
 * the order in which they came. Returns whether any was lost to the limit. */
bool cz_minima_order(cz_minima *list, size_t most);

/* Takes out of an ordered list each vague one that is near a shorter. With `chained`, that one need not stay
 * itself, so that of a whole slope only the foot is left. */
void cz_minima_thin(cz_minima *list, double spacing, bool chained);

#endif
