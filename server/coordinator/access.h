/* Which requests a grant allows. */
#ifndef CZ_COORDINATOR_ACCESS_H
#define CZ_COORDINATOR_ACCESS_H

#include "proto/grant.h"
#include "proto/message.h"

bool cz_access_covers(const cz_grant *grant, const char *world);

/* For a valid request. It looks at no world, so a refusal does not tell whether one exists. A request to a
 * world that the session is in needs no name: the session has had the same grant since it joined. */
cz_status cz_access_check(const cz_grant *grant, const cz_pb_request *request, cz_error *error);

#endif
