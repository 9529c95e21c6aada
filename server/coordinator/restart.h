/* Makes the worlds again from the store's records, with their clients' sessions. */
#ifndef CZ_COORDINATOR_RESTART_H
#define CZ_COORDINATOR_RESTART_H

#include "server/coordinator/worlds.h"

/* The records so far, in order of key. A zeroed one is empty. */
typedef cz_deposit cz_recalled;

/* `opening` gets what must be written before a request is taken. Sessions last until `expiry`. */
cz_status cz_restart(cz_context *context, cz_worlds *worlds, const cz_recalled *records, double expiry,
                     cz_deposit *opening, cz_error *error);

#endif
