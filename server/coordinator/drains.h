/* Requests to drain workers, which are answered once those hold nothing. */
#ifndef CZ_COORDINATOR_DRAINS_H
#define CZ_COORDINATOR_DRAINS_H

#include "server/coordinator/batches.h"

typedef struct cz_open_drain {
    cz_call call;
    cz_message *request;
} cz_open_drain;

typedef CZ_ARRAY(cz_open_drain) cz_drains;

/* Marks the workers, all or none. Their worlds leave them when they next advance. */
cz_status cz_drains_take(cz_context *context, cz_drains *drains, cz_call call, cz_message *request,
                         cz_error *error);

/* Answers those that are done. */
void cz_drains_advance(cz_context *context, cz_drains *drains, const cz_batches *batches);

void cz_drains_free(cz_drains *drains);

#endif
