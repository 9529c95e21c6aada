/* The REQ end of a connection. It dials again whenever it drops. Nothing is carried over from one connection
 * to the next, so the owner decides what is sent again, and in which order. */
#ifndef CZ_PROTO_NET_DIALER_H
#define CZ_PROTO_NET_DIALER_H

#include "proto/net/address.h"
#include "proto/net/tls.h"

typedef struct cz_dialer cz_dialer;

/* No callback runs inside a call to the dialer, so the owner may hold its own lock around both. */
typedef struct cz_dialer_def {
    cz_address address;
    double patience;          /* seconds for one attempt to connect */
    double pulse_interval;    /* seconds */
    size_t max_reply_bytes;   /* 0 for no limit */
    double keepalive_seconds; /* 0 for an owner that has heartbeats */
    /* For an address with TLS. Both must outlive the dialer. A NULL name stands for the address's host. */
    cz_tls *tls;
    const char *tls_name;
    void *context;

    /* One at a time, on the dialer's thread. */
    void (*connected)(void *context);
    void (*pulse)(void *context); /* while connected; may be NULL */
    /* An attempt failed or the connection dropped. Its `sent` and `replied` calls are over. */
    void (*disconnected)(void *context, const char *cause);
    /* Just before that, if the machine answered that nothing listens there. May be NULL. */
    void (*rebuffed)(void *context);

    /* On nng's threads. Replies come one at a time. */
    void (*sent)(void *context, size_t count); /* so many messages have been written; may be NULL */
    void (*replied)(void *context, uint32_t tag, cz_received wire);
} cz_dialer_def;

/* A tag is the id of an nng request, and comes back with the reply. */
#define CZ_MAX_TAG 0x7fffffffU

/* Sets `dialer` before any callback runs. */
cz_status cz_dialer_open(const cz_dialer_def *def, cz_dialer **dialer, cz_error *error);

/* Takes the message, and never waits. Messages leave in the order of the calls. One that cannot be sent, such
 * as NULL after a failed allocation, ends the connection, so no later one overtakes it. True if it has been
 * written already, and so will not be counted by `sent`. */
bool cz_dialer_send(cz_dialer *dialer, cz_parcel *wire, uint32_t tag);

/* Ends the present connection, if there is one. */
void cz_dialer_redial(cz_dialer *dialer);

/* Waits for callbacks that are running, so call it from none, and without their locks. Accepts NULL. */
void cz_dialer_close(cz_dialer *dialer);

#endif
