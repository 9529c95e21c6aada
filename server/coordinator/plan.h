/* Chooses the size of a world's zones and shares them out, from where its moving bodies are. */
#ifndef CZ_COORDINATOR_PLAN_H
#define CZ_COORDINATOR_PLAN_H

#include "server/coordinator/world.h"

/* Fills in the zone size and the cuts of an Open that has its workers, and gives every body its holder. */
cz_status cz_plan_placement(cz_world_state *world, cz_message *opening, cz_error *error);

#endif
