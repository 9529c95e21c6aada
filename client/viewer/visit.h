/* One page's stay: what it asks for, and what it is sent. */
#ifndef CZ_VIEWER_VISIT_H
#define CZ_VIEWER_VISIT_H

#include "client/viewer/deck.h"
#include "server/daemon/websocket.h"

/* Codes of a close, from the range that is left to applications. */
enum {
    CZ_VISIT_NEEDS_TOKEN = 4401,
    CZ_VISIT_WRONG_HOST = 4403
};

#define CZ_VISIT_UNKNOWN_TOKEN "the service does not know this token; it may have been revoked"

typedef struct cz_visit_def {
    const cz_viewer_def *viewer;
    cz_decks *decks;
    atomic_bool *has_shown;
    cz_websocket *socket;
    cz_token_text token;
} cz_visit_def;

typedef struct cz_farewell {
    uint16_t code;
    cz_error reason;
} cz_farewell;

/* Returns when the socket is no longer open, or should be closed. */
cz_farewell cz_visit(const cz_visit_def *def);

#endif
