/* Reads the certificates and the key. */
#include "proto/net/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <string.h>

#include "proto/net/monitor.h"

enum {
    /* A chain of several large certificates, and little enough to take from a stranger. */
    MOST_CHAIN_BYTES = 32 * 1024
};

typedef struct contexts {
    SSL_CTX *dialling, *accepting;
} contexts;

struct cz_tls {
    cz_monitor monitor;
    contexts current;
};

/* The setting may hold the file's text by mistake, which must not be repeated. */
static cz_status open_file(const char *what, const char *path, FILE **file, cz_error *error)
{
    if (strstr(path, "-----") || strchr(path, '\n')) {
        return cz_fail(error, CZ_ERROR_INVALID, "expected the path of the TLS %s, and not its text", what);
    }
    *file = fopen(path, "re");
    return *file ? CZ_OK
                 : cz_fail(error, CZ_ERROR_INVALID, "cannot read the TLS %s %s: %s", what, path,
                           strerror(errno));
}

static cz_status load_certificates(SSL_CTX *context, int (*load)(SSL_CTX *, const char *), const char *what,
                                   const char *path, cz_error *error)
{
    FILE *file = NULL;
    CZ_TRY(open_file(what, path, &file, error));
    fclose(file);
    ERR_clear_error();
    if (load(context, path) == 1) {
        return CZ_OK;
    }
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    return cz_fail(error, CZ_ERROR_INVALID, "the TLS %s %s holds no usable certificate in PEM form (%s)",
                   what, path, reason ? reason : "it cannot be read");
}

/* NOLINTNEXTLINE(readability-non-const-parameter): OpenSSL's type. */
static int decline_passphrase(char *room, int size, int writing, void *asked)
{
    (void)room;
    (void)size;
    (void)writing;
    *(bool *)asked = true;
    return -1;
}

static cz_status load_identity(SSL_CTX *context, const cz_tls_files *files, cz_error *error)
{
    CZ_TRY(load_certificates(context, SSL_CTX_use_certificate_chain_file, "certificate", files->cert, error));
    FILE *file = NULL;
    CZ_TRY(open_file("key", files->key, &file, error));
    bool encrypted = false;
    EVP_PKEY *key = PEM_read_PrivateKey(file, NULL, decline_passphrase, &encrypted);
    fclose(file);
    if (!key) {
        return cz_fail(error, CZ_ERROR_INVALID, "the TLS key %s %s", files->key,
                       encrypted ? "has a passphrase; `openssl pkey` writes a copy without"
                                 : "holds no private key in PEM form");
    }
    bool fits = SSL_CTX_use_PrivateKey(context, key) == 1 && SSL_CTX_check_private_key(context) == 1;
    EVP_PKEY_free(key);
    return fits ? CZ_OK
                : cz_fail(error, CZ_ERROR_INVALID, "the TLS key %s is not that of the certificate %s",
                          files->key, files->cert);
}

static cz_status make_context(const cz_tls_files *files, const char *ca, SSL_CTX **made, cz_error *error)
{
    SSL_CTX *context = *made = SSL_CTX_new(TLS_method());
    CZ_NEED(context);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_max_cert_list(context, MOST_CHAIN_BYTES);
    CZ_TRY(files->cert ? load_identity(context, files, error) : CZ_OK);
    return ca ? load_certificates(context, SSL_CTX_load_verify_file, "authority", ca, error) : CZ_OK;
}

static cz_status make_contexts(const cz_tls_files *files, contexts *made, cz_error *error)
{
    if (!files->cert != !files->key) {
        return cz_fail(error, CZ_ERROR_INVALID, "a TLS %s was given without its %s",
                       files->cert ? "certificate" : "key", files->cert ? "key" : "certificate");
    }
    CZ_TRY(make_context(files, files->ca, &made->dialling, error));
    CZ_NEED(files->ca || SSL_CTX_set_default_verify_paths(made->dialling));
    SSL_CTX_set_verify(made->dialling, SSL_VERIFY_PEER, NULL);
    CZ_TRY(make_context(files, files->client_ca, &made->accepting, error));
    if (files->client_ca) {
        SSL_CTX_set_verify(made->accepting, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    }
    return CZ_OK;
}

static void free_contexts(contexts old)
{
    SSL_CTX_free(old.dialling);
    SSL_CTX_free(old.accepting);
}

cz_status cz_tls_reload(cz_tls *tls, const cz_tls_files *files, cz_error *error)
{
    contexts made = {0};
    cz_status status = make_contexts(files, &made, error);
    ERR_clear_error();
    if (status != CZ_OK) {
        free_contexts(made);
        return status;
    }
    cz_monitor_enter(&tls->monitor);
    free_contexts(tls->current);
    tls->current = made;
    cz_monitor_leave(&tls->monitor);
    return CZ_OK;
}

cz_status cz_tls_open(const cz_tls_files *files, cz_tls **tls, cz_error *error)
{
    cz_tls *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    made->monitor = CZ_MONITOR;
    cz_status status = cz_tls_reload(made, files, error);
    if (status != CZ_OK) {
        cz_free(made);
        return status;
    }
    *tls = made;
    return CZ_OK;
}

SSL *cz_tls_begin(cz_tls *tls, bool accepting)
{
    cz_monitor_enter(&tls->monitor);
    SSL *connection = SSL_new(accepting ? tls->current.accepting : tls->current.dialling);
    cz_monitor_leave(&tls->monitor);
    return connection;
}

void cz_tls_close(cz_tls *tls)
{
    if (tls) {
        free_contexts(tls->current);
        cz_free(tls);
    }
}
