/* A service with tokens and certificates, in the folder of cz_test_folder_enter, and ways to ask it things.
 */
#ifndef CZ_TESTS_ACCESS_SITE_H
#define CZ_TESTS_ACCESS_SITE_H

#include <stdlib.h>

#include "proto/net/wire.h"
#include "tests/system/cluster/cluster.h"

#define CZ_WRONG_TOKEN "czt_0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

/* Adds a token to the file "tokens", and returns it. The world may be NULL. */
const char *cz_site_token(const char *name, const char *role, const char *world);

/* For the children that are started from now on, and for the library. NULL for none. */
void cz_site_use_token(const char *token);

/* By the script that users get. */
void cz_site_make_certificates(const char *folder, const char *name);

/* The file NAME.yaml, with the certificates NAME.crt and NAME.key of the folder "tls", and more lines. */
const char *cz_site_tls_config(const char *name, const char *more);

typedef struct cz_site {
    bool tls;
    cz_process *server, *worker;
    const char *url;
    const char *admin, *worker_token;
} cz_site;

/* A coordinator with a worker of its own, and a worker process, both with HTTP ports. Make other tokens
 * first. Afterwards children have the admin's token, and trust the authority. */
cz_site cz_site_start(bool tls);
cz_process *cz_site_join(const cz_site *site);

/* Stops both, and asserts that neither has logged a token or a key. */
void cz_site_stop(const cz_site *site);

const char *cz_site_http_url(cz_process *daemon);

/* By curl: the body, and then the status on a line of its own. The token may be NULL. */
const char *cz_site_fetch(cz_process *daemon, const char *path, const char *token);

/* An ordinary nng REQ socket. */
nng_socket cz_site_dial(const char *url);

/* With its body at the defaults. The token may be NULL, and is not copied. */
cz_message *cz_site_request(unsigned kind, uint64_t session, const char *token);

/* These return the error that the reply holds. The first releases the request, and sets `reply` unless that
 * is NULL. */
cz_status cz_site_ask(nng_socket socket, cz_message *request, cz_message **reply, cz_error *error);
cz_status cz_site_send(nng_socket socket, cz_parcel *wire, cz_error *error);

/* Returns the session. */
uint64_t cz_site_greet(nng_socket socket, const char *token);

#endif
