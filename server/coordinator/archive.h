/* Writes a world into an Archive, in three goes, since its parts are known at different times. */
#ifndef CZ_COORDINATOR_ARCHIVE_H
#define CZ_COORDINATOR_ARCHIVE_H

#include "server/coordinator/world.h"

enum {
    CZ_ARCHIVE_VERSION = 1
};

/* A Record with what the coordinator knows, at a moment when the workers have been given every accepted edit.
 * NULL when memory has run out. */
cz_message *cz_archive_draft(const cz_context *context, const cz_world_state *world, uint64_t tick);

/* These are false when memory has run out. */

/* While the world's next tick is the archive's. */
bool cz_archive_add_report(cz_world_state *world, cz_message *record);

/* While the journal's checkpoint is the archive's. */
bool cz_archive_add_states(const cz_world_state *world, cz_message *record);

#endif
