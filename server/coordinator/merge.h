/* Makes one answer of the workers' answers. */
#ifndef CZ_COORDINATOR_MERGE_H
#define CZ_COORDINATOR_MERGE_H

#include "server/coordinator/world.h"

/* The next Report, from the findings at their posts. Its contacts go into the ledger. */
cz_status cz_merge_findings(cz_world_state *world, cz_message **reply, cz_error *error);

#endif
