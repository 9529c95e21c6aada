/* What the store must be given before a request may take effect. */
#ifndef CZ_COORDINATOR_ENTRIES_H
#define CZ_COORDINATOR_ENTRIES_H

#include "server/coordinator/worlds.h"

/* Adds the changes for a request that lasts, or with NULL for the end of the session. It adds none for one
 * that is bound to be refused. Any that comes or goes must follow the effects of all before it. */
cz_status cz_entries_write(const cz_context *context, cz_worlds *worlds, uint64_t session,
                           cz_message *request, cz_deposit *deposit, cz_error *error);

/* These are false when memory has run out. */

/* Erases the world's seal, and holds its next tick until that is done. */
bool cz_entries_write_opening(cz_world_state *world, cz_deposit *deposit);

bool cz_entries_erase_world(uint64_t world, cz_deposit *deposit);

#endif
