/* How a group's step sees the dynamic bodies that are not in it.
 *
 * As a rule a copy of the partner is simulated along with the group, from its last known state. Its holder
 * does the same the other way round, so in a collision both work out much the same impulse. The copy knows
 * nothing of the partner's other contacts, so a partner that is held up is a wall in two cases. If it lies
 * underneath, the wall moves as it does (Guendelman, Bridson and Fedkiw, 2003). If both bodies are slow, the
 * wall stands still: each then only lowers the energy that the other has left, and so a heap comes to rest.
 */
#ifndef CZ_WORKER_AUTONOMOUS_PARTNERS_H
#define CZ_WORKER_AUTONOMOUS_PARTNERS_H

#include "server/worker/autonomous/autonomy.h"
#include "server/worker/forces/meeting.h"

/* What goes with each of a step's movers. */
typedef struct cz_standing {
    uint32_t slot;
    bool is_copy;
    bool was_pushed; /* by an earlier step, since it was set */
    cz_copy state;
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
uint32_t cz_partners_mover(cz_share *share, const cz_group *group, uint32_t slot, cz_view view);

/* Finds a pair's contact at the group's time, and chooses its movers. */
bool cz_partners_meet(cz_share *share, const cz_group *group, const cz_pair *pair, const cz_bond *bond,
                      const cz_grip_shelf *shelf, cz_meeting *meeting);

/* After the substeps. */
bool cz_partners_keep_copies(cz_share *share, cz_group *group);

void cz_copies_free(cz_copies *copies);

#endif
