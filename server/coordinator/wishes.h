/* What other clients have asked one owner for, until it hears of it. */
#ifndef CZ_COORDINATOR_WISHES_H
#define CZ_COORDINATOR_WISHES_H

#include "server/coordinator/registry.h"

typedef struct cz_wish {
    cz_id body;
    uint64_t client;
    uint32_t earlier; /* for the same body, or CZ_NONE */
} cz_wish;

/* A zeroed one is empty. */
typedef struct cz_wishes {
    CZ_ARRAY(cz_wish) all; /* in order of arrival */
    cz_id_map latest_of_body;
} cz_wishes;

/* One that is there already is not added again. */
cz_status cz_wishes_add(cz_wishes *wishes, cz_id body, uint64_t client, cz_error *error);

/* Takes back all but the first `count`. */
void cz_wishes_undo(cz_wishes *wishes, size_t count);

void cz_wishes_withdraw(cz_wishes *wishes, uint64_t client);

/* Gives `report` those whose bodies are still the owner's. False when memory has run out. */
bool cz_wishes_write(const cz_wishes *wishes, const cz_registry *registry, uint64_t owner, cz_message *reply,
                     cz_pb_report *report);

void cz_wishes_free(cz_wishes *wishes);

#endif
