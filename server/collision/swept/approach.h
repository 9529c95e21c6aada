/* The distance of two convex sets that move, as a function of time: where it first comes down to a level, and
 * where it is least. Both are proved from a few glances at the pair, by two bounds between each two of them.
 *
 * The gap along a glance's normal bounds the distance by a line, as in conservative advancement (Mirtich,
 * 1996). That alone takes for ever where a body turns close to another. So the gap along a direction that
 * goes steadily from one normal to the next is used too. It sags below the chord between the two distances by
 * no more than a parabola, which shrinks with the square of the span. */
#ifndef CZ_COLLISION_SWEPT_APPROACH_H
#define CZ_COLLISION_SWEPT_APPROACH_H

#include "server/collision/dispatch.h"

typedef struct cz_moment {
    double time;
    cz_distance contact;
} cz_moment;

typedef struct cz_glance {
    cz_moment at;
    double slope; /* of the distance, as the witnesses have it. It only guides the search */
    /* The gap along the normal grows at least this fast, with time going forwards and going backwards. */
    double ahead, behind;
} cz_glance;

typedef struct cz_approach {
    void (*look)(struct cz_approach *approach, double time, cz_glance *glance);
    /* For n going from the first normal to the second as s goes from 0 to 1, and any point of each core: a
     * bound on the second derivative, by s, of n . (b - a). */
    double (*bend)(const struct cz_approach *approach, const cz_glance *first, const cz_glance *second);
    double padding; /* the radii of the balls that are swept over the two cores */
    int looks_left;
} cz_approach;

/* True if the distance is down to `gap` by the time `until`. It is then within half a tolerance above it, or
 * under it at the start. Should the looks run out, this is the last moment that is known to be clear, marked
 * as not converged. */
bool cz_approach_touch(cz_approach *approach, const cz_glance *start, double until, double gap,
                       cz_moment *first);

/* Of the distance itself: how well a least one is proved, once its tolerance has turned out to be costly. */
#define CZ_DIP_SHARE 1e-3

/* True if the distance is under `ceiling` at some time between two glances, with the least to half a
 * tolerance. One that is less than that under the ceiling may be passed over. `proved` is cleared if the
 * looks ran out. */
bool cz_approach_dip(cz_approach *approach, const cz_glance *start, const cz_glance *end, double ceiling,
                     cz_moment *least, bool *proved);

#endif
