/* The time of impact of two rigid bodies that move and turn. The pairing is a supported one. */
#ifndef CZ_COLLISION_SWEPT_IMPACT_H
#define CZ_COLLISION_SWEPT_IMPACT_H

#include "server/collision/swept/approach.h"
#include "server/collision/swept/path.h"

/* True if the signed distance comes down to `gap`, with the first such moment, to within the pair's
 * tolerance. A negative gap is a depth, of one triangle or part where a shape has those. The work is bounded:
 * should it run out, this is the last moment that is known to be clear, marked as not converged. */
bool cz_pair_impact(const cz_flight *a, const cz_flight *b, double gap, cz_moment *first);

/* The same, up to the time `until`, for a pair that is known to be further apart at the start. */
bool cz_pair_impact_before(const cz_flight *a, const cz_flight *b, double gap, double until,
                           cz_moment *first);

/* cz_pair_distance, at one time of the paths. A mesh that deforms has the vertices of their end. */
bool cz_pair_look(const cz_flight *a, const cz_flight *b, double time, double margin, cz_moment *moment);

#endif
