/* What happened to a pair between two ticks that its contacts at those ticks do not show. */
#ifndef CZ_COLLISION_SWEPT_PASSAGE_H
#define CZ_COLLISION_SWEPT_PASSAGE_H

#include "server/collision/swept/impact.h"

typedef struct cz_passage {
    bool touched; /* they were apart at the start, and touched at `first` */
    bool dipped;  /* at `least` they were within the margin, and nearer than at either end */
    bool converged;
    cz_moment first, least;
} cz_passage;

/* `now` is the contact at the paths' end, or NULL if that is outside the margin. A pair that overlaps at both
 * ends has dipped only if it was twice as deep in between. If it cannot be proved that a pair kept outside
 * its margin, it has dipped to that, and has not converged. Returns whether there is anything to tell. */
bool cz_pair_passage(const cz_flight *a, const cz_flight *b, double margin, const cz_contact *now,
                     cz_passage *passage);

#endif
