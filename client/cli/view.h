/* The viewer of `collizone run --view`, on an HTTP port of its own. */
#ifndef CZ_CLI_VIEW_H
#define CZ_CLI_VIEW_H

#include "client/cli/connect.h"

typedef struct cz_view cz_view;

/* Takes the port, so that a bad one is refused before anything is done. `address` may be NULL. Close the view
 * even if this fails. */
cz_status cz_view_open(const char *address, const cz_connection *connection, cz_view **view, cz_error *error);

/* Lets pages in, says where, and starts a browser if there is a display. Returns once that shows the world,
 * or has had long enough; or with `patient`, once any page does. A signal ends the wait. */
cz_status cz_view_show(cz_view *view, cz_service *service, const char *world, bool patient, cz_error *error);

/* Before the service is closed. Accepts NULL. */
void cz_view_close(cz_view *view);

#endif
