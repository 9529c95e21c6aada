/* Makes a world from an Archive, which may be anything. */
#ifndef CZ_COORDINATOR_RESTORE_H
#define CZ_COORDINATOR_RESTORE_H

#include "server/coordinator/world.h"

/* `shelf` has the Records with the shapes that the archive only names. The world has no members, and its
 * scheduled edits have not been looked at. */
cz_status cz_restore_world(const cz_context *context, uint64_t id, cz_message *owner,
                           const cz_pb_archive *archive, const cz_messages *shelf, const cz_limits *limits,
                           cz_world_state **world, cz_error *error);

#endif
