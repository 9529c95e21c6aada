/* The pairs of convex pieces, which are triangles, parts or whole shapes, that two bodies on their paths may
 * bring near each other, and when. */
#ifndef CZ_COLLISION_SWEPT_PIECES_H
#define CZ_COLLISION_SWEPT_PIECES_H

#include "server/collision/swept/duel.h"

/* A visitor may lower `level`, `until` and `work_left`. */
typedef struct cz_piece_walk {
    void (*visit)(struct cz_piece_walk *walk, cz_duel *duel, double from, double to);
    double level;         /* pieces that stay further apart are of no interest */
    double until;         /* nor are later times */
    uint32_t features[2]; /* of the pieces that are being visited */
    int work_left;
    double doubt; /* the earliest time that was left out for lack of work, or infinity */
} cz_piece_walk;

/* A unit of work is a test of eight boxes, or a look at two pieces. This many take about half a second. */
enum {
    CZ_MOST_PIECE_WORK = 1 << 20
};

/* Set the first three fields. Two pieces may be visited for several spans of time. */
void cz_pieces_walk(cz_piece_walk *walk, const cz_flight *a, const cz_flight *b);

#endif
