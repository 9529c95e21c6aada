/* How a group's step sees the bodies that are not in it.
 *
 * A dynamic partner is simulated along with the group, from its last known state, and the result is thrown
 * away. Its holder does the same the other way round, so in a collision both work out much the same impulse.
 * What its other contacts do is learnt from step to step. But it is a wall where its path is known already,
 * and where it lies underneath and is held up, which lets a stack settle from the bottom (Guendelman and
 * others, 2003). */
#ifndef CZ_WORKER_AUTONOMOUS_PARTNERS_H
#define CZ_WORKER_AUTONOMOUS_PARTNERS_H

#include "server/worker/autonomous/autonomy.h"
#include "server/worker/forces/meeting.h"

/* What goes with each of a step's movers. */
typedef struct cz_standing {
    uint32_t slot;
    bool copy; /* it is a dynamic partner that is being simulated */
    cz_pose pose;
    cz_twist twist;
    cz_wrench backing;
} cz_standing;

/* Whether a body is one whose step this is, and that feels forces. */
static inline bool cz_group_moves(const cz_share *share, const cz_group *group, uint32_t slot)
{
    return cz_bits_has(&share->bodies.lively, slot) &&
           cz_body_period(share, &share->bodies.records.items[slot]) == group->period;
}

/* These are false, or 0, when memory has run out. */

bool cz_partners_start(cz_share *share);

/* A body's mover at the group's time. */
uint32_t cz_partners_mover(cz_share *share, const cz_group *group, uint32_t slot, bool wall);

/* Finds a pair's contact at the group's time, and chooses its movers. */
bool cz_partners_meet(cz_share *share, const cz_group *group, const cz_pair *pair, cz_meeting *meeting);

/* After the substeps. */
bool cz_partners_learn(cz_share *share, cz_group *group);

void cz_backing_free(cz_backing *backing);

#endif
