/* The two long-running processes of a service. Each runs until SIGINT or SIGTERM, and logs to standard error.
 */
#ifndef CZ_DAEMON_DAEMON_H
#define CZ_DAEMON_DAEMON_H

#include "server/daemon/config.h"

/* The coordinator, with workers of its own. */
cz_status cz_daemon_serve(const cz_config *config, cz_error *error);

/* Workers that join a coordinator. */
cz_status cz_daemon_work(const cz_config *config, cz_error *error);

#endif
