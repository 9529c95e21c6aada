/* The page's files, which are part of the program. */
#ifndef CZ_VIEWER_ASSETS_H
#define CZ_VIEWER_ASSETS_H

#include "server/daemon/http.h"

/* Answers for a path and the file under CZ_VIEWER_ASSETS. */
#define CZ_EACH_ASSET(X)                                                                                     \
    X(page, "/", "index.html", "text/html; charset=utf-8")                                                   \
    X(script, "/viewer.js", "viewer.js", "text/javascript; charset=utf-8")                                   \
    X(style, "/viewer.css", "viewer.css", "text/css; charset=utf-8")                                         \
    X(icon, "/icon.svg", "icon.svg", "image/svg+xml")                                                        \
    X(licences, "/licences.txt", "licences.txt", "text/plain; charset=utf-8")

#define CZ_DECLARE_ASSET(name, path, file, type)                                                             \
    void cz_asset_answer_##name(void *context, cz_http_call *call);
CZ_EACH_ASSET(CZ_DECLARE_ASSET)

#endif
