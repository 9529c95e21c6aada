/* TLS as a filter of bytes, by OpenSSL. nng's own would do, but it gives one error for every mistake, takes
 * no IP address in a certificate, and cannot change certificates while it listens. */
#ifndef CZ_PROTO_NET_TLS_H
#define CZ_PROTO_NET_TLS_H

#include "proto/net/parcel.h"

/* Paths of PEM files. Any may be NULL. */
typedef struct cz_tls_files {
    const char *ca;         /* vouches for what is dialled; NULL: the system's authorities */
    const char *cert, *key; /* this end's own, both or neither */
    const char *client_ca;  /* vouches for whoever connects; NULL: they need no certificate */
} cz_tls_files;

/* What those files held. Any thread may use it. */
typedef struct cz_tls cz_tls;

cz_status cz_tls_open(const cz_tls_files *files, cz_tls **tls, cz_error *error);

/* For connections from now on. After a failure nothing has changed. */
cz_status cz_tls_reload(cz_tls *tls, const cz_tls_files *files, cz_error *error);

/* Accepts NULL. Sessions may outlive it. */
void cz_tls_close(cz_tls *tls);

/* One connection's state, for one thread at a time. */
typedef struct cz_tls_session cz_tls_session;

/* Both return NULL when memory has run out. With `anonymous`, `client_ca` does not apply. `name` is the DNS
 * name or the IP address that the other end's certificate must have. */
cz_tls_session *cz_tls_accept(cz_tls *tls, bool anonymous);
cz_tls_session *cz_tls_connect(cz_tls *tls, const char *name);

/* Takes bytes from the other end. */
void cz_tls_feed(cz_tls_session *session, cz_span sealed);

/* Returns how many bytes it has put in `room`, which is 0 until more are fed. */
size_t cz_tls_read(cz_tls_session *session, uint8_t *room, size_t size);

/* Takes all the bytes, or none while the handshake goes on. */
bool cz_tls_write(cz_tls_session *session, cz_span plain);

/* Says that nothing more will be written. */
void cz_tls_finish(cz_tls_session *session);

/* How many bytes wait to go to the other end, and moving all of them to `room`. */
size_t cz_tls_waiting(cz_tls_session *session);
void cz_tls_drain(cz_tls_session *session, uint8_t *room);

/* NULL until the session has failed. Then the reason, for people, which is empty after an orderly end. */
const char *cz_tls_fault(const cz_tls_session *session);

/* Accepts NULL. */
void cz_tls_session_free(cz_tls_session *session);

/* The first byte of a hello and of an alert. */
static inline bool cz_tls_starts_record(uint8_t byte)
{
    return byte == 0x16 || byte == 0x15;
}

/* For tls_session.c: a new OpenSSL connection, or NULL. */
struct ssl_st *cz_tls_begin(cz_tls *tls, bool accepting);

#endif
