/* Moves the cuts between a world's workers so that each takes about as long over a tick. */
#ifndef CZ_COORDINATOR_BALANCE_H
#define CZ_COORDINATOR_BALANCE_H

#include "server/coordinator/world.h"

/* With a tick's findings at their posts: decides what the next step's commands ask for. */
cz_status cz_balance_review(cz_world_state *world, cz_error *error);

#endif
