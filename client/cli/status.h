/* What `status` and `world list` print. */
#ifndef CZ_CLI_STATUS_H
#define CZ_CLI_STATUS_H

#include <collizone/service.h>

/* Returns an exit status, having said what went wrong. */
int cz_status_show(cz_service *service, bool with_workers, bool json);

#endif
