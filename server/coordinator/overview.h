/* The answer to a status request. */
#ifndef CZ_COORDINATOR_OVERVIEW_H
#define CZ_COORDINATOR_OVERVIEW_H

#include "server/coordinator/worlds.h"

cz_status cz_overview_reply(cz_context *context, const cz_worlds *worlds, cz_call call, cz_error *error);

#endif
