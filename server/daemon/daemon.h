/* The two long-running processes of a service. Each runs until SIGINT or SIGTERM, and logs to standard error.
 */
#ifndef CZ_DAEMON_DAEMON_H
#define CZ_DAEMON_DAEMON_H

#include "server/daemon/guard.h"
#include "server/host/host.h"

/* What else is on the coordinator's HTTP port, with clients that are residents of its host. */
typedef struct cz_annex {
    void *context;
    cz_status (*open)(void *context, cz_host *host, cz_guard *guard, cz_http_site *site, cz_error *error);
    bool (*dismiss)(void *context); /* asks its clients to leave, without waiting; true once all have */
    void (*close)(void *context);   /* whether or not it was opened; its routes are not called again */
} cz_annex;

/* The coordinator, with workers of its own. */
cz_status cz_daemon_serve(const cz_config *config, const cz_annex *annex, cz_error *error);

/* Workers that join a coordinator. */
cz_status cz_daemon_work(const cz_config *config, cz_error *error);

#endif
