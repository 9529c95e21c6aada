/* The sending end of a link to another process: it greets, carries parcels through dropped connections, and
 * sends heartbeats from a thread of its own. */
#ifndef CZ_PROTO_NET_LINK_H
#define CZ_PROTO_NET_LINK_H

#include "proto/net/credentials.h"
#include "proto/net/secret.h"
#include "proto/net/sequence.h"
#include "proto/net/wire.h"

#define CZ_HEARTBEAT_SECONDS 0.25

typedef struct cz_link cz_link;

/* What a link shows to the other end, and checks of it. */
typedef struct cz_link_credentials {
    cz_token_text token; /* for a link to the coordinator */
    bool has_pass;       /* for one to a worker process */
    cz_secret pass;
    cz_tls *tls; /* these two as in cz_dialer_def */
    const char *tls_name;
} cz_link_credentials;

typedef struct cz_link_def {
    cz_address address;
    uint64_t from, to;  /* the keys of the two processes */
    cz_pb_member *join; /* may be NULL; must outlive the link */
    void *context;
    void (*changed)(void *context); /* on any thread: it was reached or refused, or could not connect */
    cz_link_credentials credentials;
} cz_link_def;

typedef struct cz_link_health {
    bool reached; /* it has been greeted back, at some time */
    bool refused; /* for good */
    uint64_t answers;
    uint64_t failed_attempts; /* since the last answer */
    uint64_t rebuffs;         /* those of them that found nothing listening */
    cz_error fault;           /* the refusal, or the latest reason for silence */
} cz_link_health;

cz_status cz_link_open(const cz_link_def *def, cz_link **link, cz_error *error);

/* On any thread, without waiting. Retains the parcel. False when memory has run out. */
bool cz_link_post(cz_link *link, const cz_route *route, cz_parcel *parcel);

cz_link_health cz_link_examine(cz_link *link);

/* For a connection that may have died without a word. */
void cz_link_redial(cz_link *link);

/* Waits until all that was posted has been acknowledged, while there is a connection, for at most so long. */
void cz_link_flush(cz_link *link, double seconds);

/* Accepts NULL. */
void cz_link_close(cz_link *link);

#endif
