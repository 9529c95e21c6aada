/* The answer to a status request. */
#ifndef CZ_COORDINATOR_OVERVIEW_H
#define CZ_COORDINATOR_OVERVIEW_H

#include "proto/grant.h"
#include "server/coordinator/worlds.h"

/* A grant that is limited to some worlds gets those, and no figure that others have a part in. */
cz_status cz_overview_reply(cz_context *context, const cz_worlds *worlds, const cz_grant *grant, cz_call call,
                            cz_error *error);

#endif
