/* The bytes of one connection, over an nng stream and perhaps TLS. It always reads, and queues what is sent.
 */
#ifndef CZ_PROTO_NET_CONDUIT_H
#define CZ_PROTO_NET_CONDUIT_H

#include <nng/nng.h>

#include "proto/net/tls.h"

enum {
    CZ_MAX_HEAD_BYTES = 48
};

typedef struct cz_conduit cz_conduit;

/* The callbacks run on nng's threads, and never inside a call to the conduit. */
typedef struct cz_conduit_user {
    void *context;
    /* One at a time: where the next bytes go, with room for at least one, and then how many came. `filled`
     * returns an nng error, which ends the conduit. */
    nng_iov (*room)(void *context);
    int (*filled)(void *context, size_t count);
    void (*sent)(void *context, size_t count); /* so many parcels have been written; may be NULL */
    /* The last, with an nng error, and what TLS has to say or NULL. The conduit then frees itself. */
    void (*ended)(void *context, int failure, const char *cause);
    atomic_uint_fast64_t *bytes_written; /* is added to; may be NULL */
} cz_conduit_user;

/* Takes the stream and the session, which may be NULL. NULL when memory has run out. */
cz_conduit *cz_conduit_create(nng_stream *stream, cz_tls_session *tls);

/* Only for one that was never started. */
void cz_conduit_free(cz_conduit *conduit);

/* Sends `opening`, which may be empty, and reads. Callbacks may come before it returns. */
void cz_conduit_start(cz_conduit *conduit, const cz_conduit_user *user, cz_span opening);

/* Before the start, or from `filled`: how long each later read may take. At first, for ever. */
void cz_conduit_set_patience(cz_conduit *conduit, nng_duration milliseconds);

/* Sends a copy of the head, and then the parcel, which it takes. It never waits. A parcel that cannot be
 * queued, such as NULL, ends the conduit. True if it has been written already, and so will not be counted by
 * `sent`. */
bool cz_conduit_send(cz_conduit *conduit, cz_span head, cz_parcel *parcel);

/* Ends it once all that is queued has been written. */
void cz_conduit_finish(cz_conduit *conduit);

void cz_conduit_end(cz_conduit *conduit);

#endif
