/* One connection's TLS, and words for what goes wrong with it. */
#include "proto/net/tls.h"

#include <ctype.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>

struct cz_tls_session {
    SSL *ssl;
    char *name; /* that is verified; NULL at the end that accepted */
    bool fed;
    cz_error fault;
};

#define FAIL(session, ...) cz_error_set(&(session)->fault, CZ_ERROR_UNAVAILABLE, -1, __VA_ARGS__)

static void blame_name(cz_tls_session *session, bool numeric)
{
    FAIL(session, "its TLS certificate is not for the %s %s; %s", numeric ? "IP address" : "name",
         session->name,
         "dial a name that it has, or set that name in COLLIZONE_TLS_NAME (for workers, tls_worker_name)");
}

static void blame_certificate(cz_tls_session *session, long verdict)
{
    switch (verdict) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
        blame_name(session, verdict == X509_V_ERR_IP_ADDRESS_MISMATCH);
        break;
    case X509_V_ERR_CERT_HAS_EXPIRED:
        FAIL(session, "its TLS certificate, or its authority's, has expired");
        break;
    case X509_V_ERR_CERT_NOT_YET_VALID:
        FAIL(session, "its TLS certificate is not valid yet; is this machine's clock right?");
        break;
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_CERT_SIGNATURE_FAILURE:
        FAIL(session, "its TLS certificate is not from a trusted authority%s",
             session->name ? "; give that authority's certificate in COLLIZONE_TLS_CA" : " (tls_client_ca)");
        break;
    default:
        FAIL(session, "its TLS certificate is not accepted: %s", X509_verify_cert_error_string(verdict));
    }
}

static void blame_protocol(cz_tls_session *session, unsigned long failure)
{
    const char *reason = ERR_reason_error_string(failure);
    switch (ERR_GET_LIB(failure) == ERR_LIB_SSL ? ERR_GET_REASON(failure) : 0) {
    case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE:
        FAIL(session, "it showed no TLS certificate, and tls_client_ca asks for one");
        break;
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
        FAIL(session, "it asks for a client certificate; set COLLIZONE_TLS_CERT and COLLIZONE_TLS_KEY");
        break;
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
    case SSL_R_TLSV1_ALERT_DECRYPT_ERROR:
        FAIL(session, "it does not trust the authority of this end's TLS certificate");
        break;
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
        FAIL(session, "it says that this end's TLS certificate has expired");
        break;
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE:
        FAIL(session, "it refuses this end's TLS certificate, as for its name or its purpose");
        break;
    default:
        FAIL(session, "TLS failed: %s", reason ? reason : "out of memory");
    }
}

/* OpenSSL reports through a queue for each thread, which must be empty before each call. */
static bool succeeded(cz_tls_session *session, int result)
{
    int kind = result == 1 ? SSL_ERROR_NONE : SSL_get_error(session->ssl, result);
    if (kind == SSL_ERROR_NONE || kind == SSL_ERROR_WANT_READ) {
        return result == 1;
    }
    long verdict = SSL_get_verify_result(session->ssl);
    if (kind == SSL_ERROR_ZERO_RETURN) {
        session->fault.code = CZ_ERROR_UNAVAILABLE;
    } else if (verdict != X509_V_OK) {
        blame_certificate(session, verdict);
    } else {
        blame_protocol(session, ERR_peek_error());
    }
    ERR_clear_error();
    return false;
}

static cz_tls_session *begin(cz_tls *tls, bool accepting)
{
    cz_tls_session *session = cz_allocate(1, sizeof *session);
    if (session && (session->ssl = cz_tls_begin(tls, accepting))) {
        SSL_set0_rbio(session->ssl, BIO_new(BIO_s_mem()));
        SSL_set0_wbio(session->ssl, BIO_new(BIO_s_mem()));
        if (SSL_get_rbio(session->ssl) && SSL_get_wbio(session->ssl)) {
            return session;
        }
    }
    cz_tls_session_free(session);
    return NULL;
}

cz_tls_session *cz_tls_accept(cz_tls *tls, bool anonymous)
{
    cz_tls_session *session = begin(tls, true);
    if (session) {
        SSL_set_accept_state(session->ssl);
    }
    if (session && anonymous) {
        SSL_set_verify(session->ssl, SSL_VERIFY_NONE, NULL);
    }
    return session;
}

static bool expect_name(SSL *ssl, const char *name)
{
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), name) == 1 ||
           (SSL_set1_host(ssl, name) == 1 && SSL_set_tlsext_host_name(ssl, name) == 1);
}

cz_tls_session *cz_tls_connect(cz_tls *tls, const char *name)
{
    cz_tls_session *session = begin(tls, false);
    if (!session || !(session->name = cz_copy_text(name)) || !expect_name(session->ssl, name)) {
        cz_tls_session_free(session);
        return NULL;
    }
    ERR_clear_error();
    succeeded(session, SSL_connect(session->ssl));
    return session;
}

/* In words that the other end can read: HTTP's if it began with a letter, and otherwise a TLS alert. */
static void turn_away_plain(cz_tls_session *session, uint8_t first)
{
    static const char page[] =
        "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nContent-Length: 19\r\n"
        "Connection: close\r\n\r\nthis port uses TLS\n";
    static const uint8_t alert[] = {SSL3_RT_ALERT, 3, 3, 0, 2, SSL3_AL_FATAL, SSL_AD_PROTOCOL_VERSION};
    if (isupper(first)) {
        BIO_write(SSL_get_wbio(session->ssl), page, (int)strlen(page));
    } else {
        BIO_write(SSL_get_wbio(session->ssl), alert, sizeof alert);
    }
    FAIL(session, "it does not use TLS, and this port does");
}

void cz_tls_feed(cz_tls_session *session, cz_span sealed)
{
    if (sealed.size == 0 || cz_tls_fault(session)) {
        return;
    }
    bool plain = !session->fed && !cz_tls_starts_record(sealed.bytes[0]);
    session->fed = true;
    if (plain && session->name) {
        FAIL(session, "what listens there does not use TLS; dial tcp:// in place of tls+tcp://");
    } else if (plain) {
        turn_away_plain(session, sealed.bytes[0]);
    } else if (BIO_write(SSL_get_rbio(session->ssl), sealed.bytes, (int)sealed.size) != (int)sealed.size) {
        FAIL(session, "out of memory");
    }
}

size_t cz_tls_read(cz_tls_session *session, uint8_t *room, size_t size)
{
    size_t count = 0;
    ERR_clear_error();
    return !cz_tls_fault(session) && succeeded(session, SSL_read_ex(session->ssl, room, size, &count)) ? count
                                                                                                       : 0;
}

static bool is_established(const cz_tls_session *session)
{
    return !cz_tls_fault(session) && SSL_is_init_finished(session->ssl);
}

bool cz_tls_write(cz_tls_session *session, cz_span plain)
{
    size_t count = 0;
    ERR_clear_error();
    return is_established(session) &&
           succeeded(session, SSL_write_ex(session->ssl, plain.bytes, plain.size, &count));
}

void cz_tls_finish(cz_tls_session *session)
{
    if (is_established(session) && !(SSL_get_shutdown(session->ssl) & SSL_SENT_SHUTDOWN)) {
        SSL_shutdown(session->ssl);
    }
}

size_t cz_tls_waiting(cz_tls_session *session)
{
    return BIO_ctrl_pending(SSL_get_wbio(session->ssl));
}

void cz_tls_drain(cz_tls_session *session, uint8_t *room)
{
    BIO_read(SSL_get_wbio(session->ssl), room, (int)cz_tls_waiting(session));
}

const char *cz_tls_fault(const cz_tls_session *session)
{
    return session->fault.code == CZ_OK ? NULL : session->fault.message;
}

void cz_tls_session_free(cz_tls_session *session)
{
    if (session) {
        SSL_free(session->ssl);
        cz_free(session->name);
        cz_free(session);
    }
}
