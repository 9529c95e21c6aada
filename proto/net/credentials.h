/* What a client or a worker shows, and checks, when it dials a service. */
#ifndef CZ_PROTO_NET_CREDENTIALS_H
#define CZ_PROTO_NET_CREDENTIALS_H

#include "proto/net/address.h"
#include "proto/net/tls.h"

enum {
    CZ_MAX_TOKEN_BYTES = 127
};

/* Empty for none. */
typedef struct cz_token_text {
    char text[CZ_MAX_TOKEN_BYTES + 1];
} cz_token_text;

/* Where one is NULL, its environment variable counts. An empty one is none. */
typedef struct cz_credentials_def {
    const char *token, *token_file;
    const char *tls_ca, *tls_cert, *tls_key, *tls_name;
} cz_credentials_def;

typedef struct cz_credentials {
    cz_token_text token;
    cz_tls *tls;    /* NULL unless the address has TLS */
    char *tls_name; /* may be NULL */
} cz_credentials;

/* For a client of the service at `address`. Close them even if this fails. */
cz_status cz_credentials_open(const cz_credentials_def *def, const cz_address *address,
                              cz_credentials *credentials, cz_error *error);
void cz_credentials_close(cz_credentials *credentials);

bool cz_token_is_in(cz_span text);

/* Refuses a path that holds a token, without repeating it. `what` names the file. */
cz_status cz_token_check_path(const char *path, const char *what, cz_error *error);

/* From `text`, or if that is NULL from the file at `path`, which may be NULL too. */
cz_status cz_token_read(const char *text, const char *path, cz_token_text *token, cz_error *error);

/* Without a byte-order mark or white space around it. */
cz_span cz_token_trim(cz_span text);

/* Takes a packed Request, which may be NULL, and returns it with the token. NULL when memory has run out. */
cz_parcel *cz_token_attach(const cz_token_text *token, cz_parcel *request);

/* The token in the first bytes of a packed Request, or an empty span. It decodes nothing, and allocates
 * nothing. */
cz_span cz_token_peek(cz_span request);

#endif
