/* In place of tls.c and tls_session.c, for a client-only build without OpenSSL. No cz_tls can be opened, so
 * there is never a session, and the rest is here only because a conduit names it. */
#include "proto/net/tls.h"

cz_status cz_tls_open(const cz_tls_files *files, cz_tls **tls, cz_error *error)
{
    (void)files, (void)tls;
    return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                   "this client-only libcollizone was built without OpenSSL, which a tls+tcp address needs");
}

void cz_tls_close(cz_tls *tls)
{
    (void)tls;
}

cz_tls_session *cz_tls_connect(cz_tls *tls, const char *name)
{
    (void)tls, (void)name;
    return NULL;
}

void cz_tls_feed(cz_tls_session *session, cz_span sealed)
{
    (void)session, (void)sealed;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the header's type. */
size_t cz_tls_read(cz_tls_session *session, uint8_t *room, size_t size)
{
    (void)session, (void)room, (void)size;
    return 0;
}

bool cz_tls_write(cz_tls_session *session, cz_span plain)
{
    (void)session, (void)plain;
    return false;
}

void cz_tls_finish(cz_tls_session *session)
{
    (void)session;
}

size_t cz_tls_waiting(cz_tls_session *session)
{
    (void)session;
    return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the header's type. */
void cz_tls_drain(cz_tls_session *session, uint8_t *room)
{
    (void)session, (void)room;
}

const char *cz_tls_fault(const cz_tls_session *session)
{
    (void)session;
    return "there is no TLS in this build";
}

void cz_tls_session_free(cz_tls_session *session)
{
    (void)session;
}
