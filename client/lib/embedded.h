/* More clients of a service that is in this process, for the command's viewer. */
#ifndef CZ_CLIENT_LIB_EMBEDDED_H
#define CZ_CLIENT_LIB_EMBEDDED_H

#include <collizone/service.h>

#include "server/host/host.h"

/* For a service that was opened with no URL. */
cz_host *cz_embedded_host(const cz_service *service);

/* Close it before the host, which the grant must outlive. */
cz_status cz_service_open_resident(cz_host *host, const cz_grant *grant, double timeout, cz_service **service,
                                   cz_error *error);

#endif
