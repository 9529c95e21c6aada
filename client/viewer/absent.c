/* In place of the viewer, in a build that could not make it. */
#include "client/viewer/viewer.h"

const char *cz_viewer_absence(void)
{
    return "this build has no viewer, since " CZ_VIEWER_ABSENCE;
}

static void explain(void *context, cz_http_call *call)
{
    (void)context;
    cz_http_reply_line(call, CZ_HTTP_NOT_FOUND, "%s", cz_viewer_absence());
}

cz_status cz_viewer_open(const cz_viewer_def *def, cz_viewer **viewer, cz_http_site *site, cz_error *error)
{
    static const cz_http_route routes[] = {{"/", explain}};
    (void)def;
    (void)error;
    *viewer = NULL;
    *site = (cz_http_site){routes, CZ_COUNT_OF(routes), NULL};
    return CZ_OK;
}

bool cz_viewer_has_shown(cz_viewer *viewer)
{
    (void)viewer;
    return false;
}

bool cz_viewer_dismiss(cz_viewer *viewer)
{
    (void)viewer;
    return true;
}

void cz_viewer_close(cz_viewer *viewer)
{
    (void)viewer;
}
