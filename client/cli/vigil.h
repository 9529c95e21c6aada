/* Says on standard error why a command has stalled: its service has gone, or its world waits for a worker.
 * It has a thread of its own, since the command's may be inside any call. */
#ifndef CZ_CLI_VIGIL_H
#define CZ_CLI_VIGIL_H

#include "client/cli/connect.h"

typedef struct cz_vigil cz_vigil;

/* NULL for an embedded service, or if there is no thread to be had. The other calls accept that. */
cz_vigil *cz_vigil_start(const cz_connection *connection, cz_service *service, const char *world);

/* The command has made progress. */
void cz_vigil_reassure(cz_vigil *vigil);

/* If the error is a timeout, adds what the world waits for. */
void cz_vigil_explain(cz_vigil *vigil, cz_error *error);

/* Before the service is closed. */
void cz_vigil_stop(cz_vigil *vigil);

#endif
