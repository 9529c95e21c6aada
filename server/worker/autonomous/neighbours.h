/* Which workers hear of which bodies, on the autonomous clock. A body goes to the hosts of the zones that it
 * reaches. A worker that sees two others' bodies overlap introduces them, and from then on each holder sends
 * its body straight to the other, until that one has no more use for it. */
#ifndef CZ_WORKER_AUTONOMOUS_NEIGHBOURS_H
#define CZ_WORKER_AUTONOMOUS_NEIGHBOURS_H

#include "server/worker/autonomous/autonomy.h"

/* Keeps a peer's note until it can be taken. */
cz_status cz_neighbours_hear(cz_share *share, cz_node from, cz_message *note, cz_error *error);

cz_status cz_neighbours_take(cz_share *share, cz_error *error);
cz_status cz_neighbours_send(cz_share *share, cz_error *error);

/* These are false when memory has run out. */

/* Refreshes the bounds of the held bodies that have changed, and queues them for those who should hear. */
bool cz_neighbours_note_touched(cz_share *share);

/* Makes proposals of the share's overlaps, and sees that all who need a body get it. */
bool cz_neighbours_propose(cz_share *share);

void cz_neighbour_free(cz_neighbour *neighbour);

#endif
