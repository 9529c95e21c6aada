/* What rigid bodies do in a world with forces. */
#ifndef CZ_WORKER_KINDS_DYNAMIC_H
#define CZ_WORKER_KINDS_DYNAMIC_H

#include "server/worker/share.h"

cz_status cz_dynamic_push(cz_share *share, uint32_t slot, const cz_pb_pushes *table, size_t row,
                          cz_error *error);

/* For a held body that has changed, before its bounds are made: works out a kinematic one's drift. */
cz_status cz_dynamic_prepare(cz_share *share, uint32_t slot, const cz_timing *timing, cz_error *error);

/* In its place, in a world that no longer has forces. */
static inline void cz_dynamic_forget_drift(cz_body *body)
{
    if (body->matter) {
        body->matter->jump = body->matter->drift = (cz_twist){0};
    }
}

/* Grows bounds to hold all that they pass through on the way. */
void cz_dop_stretch(cz_dop *bounds, cz_vec3 way);

/* Bounds that also hold all that the body may come to touch within the tick. */
void cz_dynamic_bounds(cz_body *body, double margin, const cz_timing *timing, cz_dop *bounds);

/* Whether it wakes the sleepers that it touches, and keeps others from falling asleep. */
bool cz_dynamic_is_restless(const cz_body *body, uint64_t tick);

void cz_dynamic_init_mover(const cz_body *body, const cz_timing *timing, uint64_t tick, cz_mover *mover);

/* After the substeps, for a body that is lively: moves a dynamic one, and may put it to sleep. */
cz_status cz_dynamic_finish(cz_share *share, uint32_t slot, cz_mover *mover, const cz_timing *timing,
                            cz_error *error);

/* After all have moved, for a held body that cz_dynamic_prepare has seen. */
cz_status cz_dynamic_settle(cz_share *share, uint32_t slot, cz_error *error);

#endif
