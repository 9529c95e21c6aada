/* A call to the HTTP port that has become a websocket (RFC 6455). One thread uses it, and may wait on it. */
#ifndef CZ_DAEMON_WEBSOCKET_H
#define CZ_DAEMON_WEBSOCKET_H

#include "server/daemon/http.h"

enum {
    CZ_WEBSOCKET_MOST_MESSAGE_BYTES = 4096, /* of one that comes */
    CZ_WEBSOCKET_GOING_AWAY = 1001,
    CZ_WEBSOCKET_BAD_MESSAGE = 1008,
    CZ_WEBSOCKET_FAILED = 1011,
    CZ_WEBSOCKET_FULL = 1013
};

typedef struct cz_websocket cz_websocket;

/* Finishes the call, on the loop's thread. NULL if it was refused: it was no handshake, did not offer the
 * protocol, or came from a page of another origin. One that is not `admitted` stays a stranger. */
cz_websocket *cz_websocket_accept(cz_http_call *call, const char *protocol, bool admitted);

/* The next text message, for cz_free, or NULL if none has come by the deadline, a time by cz_seconds_now. */
char *cz_websocket_receive(cz_websocket *socket, double deadline);

/* Waits while the other end is far behind in reading. After a failure the socket is not open. */
void cz_websocket_send(cz_websocket *socket, bool binary, cz_span message);

bool cz_websocket_is_open(cz_websocket *socket);

/* On any thread: ends its waits, and makes it not open. */
void cz_websocket_interrupt(cz_websocket *socket);

/* Tells the other end why, if it is still there, and frees the socket. It does not wait. */
void cz_websocket_close(cz_websocket *socket, uint16_t code, const char *reason);

#endif
