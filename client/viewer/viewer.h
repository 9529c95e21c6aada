/* The viewer's pages on an HTTP port. Each open page has a thread, and is an ordinary client of the service.
 * docs/viewer.md has the messages. */
#ifndef CZ_VIEWER_VIEWER_H
#define CZ_VIEWER_VIEWER_H

#include <collizone/collizone.h>

#include "proto/grant.h"
#include "server/daemon/http.h"

/* What a page's client waits for each answer. */
#define CZ_VIEWER_TIMEOUT_SECONDS 4.0

typedef struct cz_viewer cz_viewer;

/* The callbacks run on any thread, with a token that is "" if the page has none. */
typedef struct cz_viewer_def {
    void *context;
    const cz_grant *(*identify)(void *context, const char *token); /* NULL keeps the page out */
    cz_status (*connect)(void *context, const cz_grant *grant, cz_service **service, cz_error *error);
    bool guarded;     /* whether a token is needed */
    const char *host; /* that the port was given, by which it may be opened without one */
} cz_viewer_def;

/* Why this build has no viewer, or NULL if it has one. Without one, its only page says so. */
const char *cz_viewer_absence(void);

cz_status cz_viewer_open(const cz_viewer_def *def, cz_viewer **viewer, cz_http_site *site, cz_error *error);

/* Whether any page has been sent a picture of a world. */
bool cz_viewer_has_shown(cz_viewer *viewer);

/* On the loop's thread: sends the pages away, and lets in no more. True once all have left their worlds. */
bool cz_viewer_dismiss(cz_viewer *viewer);

/* The same, and waits for their threads. No route may run from then on. Accepts NULL. */
void cz_viewer_close(cz_viewer *viewer);

#endif
