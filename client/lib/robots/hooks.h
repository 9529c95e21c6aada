/* What the rest of the library tells a world's robots and attached bodies. Each does nothing if it has none.
 */
#ifndef CZ_CLIENT_LIB_ROBOTS_HOOKS_H
#define CZ_CLIENT_LIB_ROBOTS_HOOKS_H

#include <collizone/world.h>

#include "proto/schema.h"

/* Before a step, a read or a search: sends the moves that bring every carried body to where it now belongs.
 * The world may be NULL. */
cz_status cz_fleet_settle(cz_world *world, cz_error *error);

/* After an edit has been taken. */
cz_status cz_fleet_hear(cz_world *world, const cz_pb_edit *edit, cz_error *error);

void cz_fleet_free(cz_world *world);

#endif
