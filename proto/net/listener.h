/* The REP end of any number of connections, each with many calls open at once. */
#ifndef CZ_PROTO_NET_LISTENER_H
#define CZ_PROTO_NET_LISTENER_H

#include "proto/net/door.h"

typedef struct cz_listener cz_listener;

/* A message that has come and has not been finished. */
typedef struct cz_call cz_call;

typedef struct cz_connection {
    uint64_t id;        /* nonzero, and never used again */
    const char *origin; /* for the log */
    /* The rest are the owner's, and start at zero. */
    bool greeted, client;
    bool suspect;                 /* it has shown a wrong token */
    uint64_t process;             /* the key of the only one whose frames it may carry; 0 for any */
    const struct cz_token *token; /* that it was let in with */
} cz_connection;

/* The callbacks run on nng's threads. Those of one connection come one at a time and in order, and a slow
 * one holds up no other connection. */
typedef struct cz_listener_def {
    cz_address address;
    size_t max_message_bytes; /* a larger message ends its connection */
    void *context;
    void (*received)(void *context, cz_connection *connection, cz_call *call, cz_received wire); /* lent */
    void (*closed)(void *context, cz_connection *connection);
    void (*warn)(void *context, const char *text);
    /* Gets the first CZ_SCREENED_BYTES of each message until it has let the connection in. Its error is the
     * reply to the others. NULL lets everybody in. */
    cz_status (*screen)(void *context, cz_connection *connection, cz_span start, cz_error *error);
    cz_tls *tls;
    cz_door_limits limits; /* a link gets in past that on connections */
} cz_listener_def;

cz_status cz_listener_open(const cz_listener_def *def, cz_listener **listener, cz_error *error);

/* As it was bound: a numeric host, and the port that was chosen. */
const cz_address *cz_listener_address(const cz_listener *listener);

/* Once for each call, on any thread. The first takes the reply; given NULL, after a failed allocation, it
 * ends the connection, so that the caller asks again. */
void cz_call_reply(cz_call *call, cz_parcel *reply);
void cz_call_dismiss(cz_call *call);

/* Ends the connections that were let in with the token. */
void cz_listener_expel(cz_listener *listener, const struct cz_token *token);

/* Whether every reply so far has been written. */
bool cz_listener_is_flushed(cz_listener *listener);

/* Waits for callbacks that are running, and frees the calls that are open. Accepts NULL. */
void cz_listener_close(cz_listener *listener);

#endif
