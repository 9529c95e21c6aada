/* Keeps the bodies' trails, and grows their bounds over them. */
#ifndef CZ_WORKER_TRAILS_H
#define CZ_WORKER_TRAILS_H

#include "server/collision/swept/path.h"
#include "server/worker/share.h"

/* Starts a tick. `sweeping` is whether the world has anything continuous. */
void cz_trails_begin(cz_share *share, bool sweeping);

/* For a held body that has changed, in a world that is sweeping, once it has the bounds of its pose. False
 * when memory has run out. */
bool cz_trail_cover(cz_share *share, uint32_t slot, double reach, cz_dop *bounds);

/* Starts the next tick's trails, before the bodies move. */
cz_status cz_trails_renew(cz_share *share, cz_error *error);

/* The body's motion since the last tick. False if it has been put where it is, and so has none. */
bool cz_body_flight(const cz_body *body, uint64_t tick, cz_flight *flight);

/* CZ_TRAIL_VALUES, or 0 if none of the bodies has a trail. */
size_t cz_trails_width(const cz_share *share, const cz_indices *slots);

static inline const cz_trail *cz_body_trail_values(const cz_body *body)
{
    static const cz_trail none;
    return body->trail ? body->trail : &none;
}

/* Takes a row of a column, which may be empty. */
cz_status cz_trail_take(cz_share *share, cz_body *body, const double *values, size_t count, size_t rows,
                        size_t row, cz_error *error);

#endif
