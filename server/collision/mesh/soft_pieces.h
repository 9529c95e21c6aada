/* The swept tests' pairs of pieces, where a body is a deformed mesh. */
#ifndef CZ_COLLISION_MESH_SOFT_PIECES_H
#define CZ_COLLISION_MESH_SOFT_PIECES_H

#include "server/collision/mesh/triangle.h"
#include "server/collision/swept/pieces.h"

/* As cz_pieces_walk, for two flights of which neither is a compound. `parts` are the features of convex ones.
 */
void cz_soft_pieces_walk(cz_piece_walk *walk, const cz_flight *const *flights, const uint32_t *parts);

/* A triangle whose corners go in straight lines during a span of time, or else a convex shape on its path. */
typedef struct cz_drifter {
    cz_tri ends[2]; /* in the world frame */
    double radius;
    const cz_flight *convex;
    double lever; /* of that, from its axis */
} cz_drifter;

/* Two of those, of which at most one is convex. Only the duel's approach is used. */
typedef struct cz_drift {
    cz_duel duel;
    const cz_drifter *sides[2];
    double from, to;
} cz_drift;

void cz_drift_init(cz_drift *drift, const cz_drifter *a, const cz_drifter *b, double from, double to);

#endif
